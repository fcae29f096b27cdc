#include "operations.hpp"

namespace {

template <class... Operations>
steps alone(op::each_of<Operations...> /*operations*/) {
  return {step{Operations::name, [](trial& run) { op::result_of<Operations>::read(run, finish{}); }}...};
}

}  // namespace

steps single_operations() {
  using namespace op;
  return together(alone(views{}), alone(each_of<take_span, slice, filter, drop_longer, sort, shuffle, split, renumbered,
                                                joined_windows, resume, after_cache, map, flat_map_datasets,
                                                map_batches, concat, pending, stream_rows, shards, stream_datasets>{}));
}
