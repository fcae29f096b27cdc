// The main job: ids and a mask from a table.
#include "collating.hpp"

namespace bench {
namespace {

using padded_batch = decltype(ids_and_mask)::batch_type;
using retained_batch = uj::retained<padded_batch>;

outputs shown(const padded_batch& batch) { return tensors_of(batch); }
outputs shown(const retained_batch& batch) { return tensors_of(*batch); }

template <class Batch>
std::unique_ptr<runner> pad_into(const sample& data, const decltype(ids_and_mask)& collate) {
  const auto step = [collate, rows = table_of(data)](Batch& batch, picks picked) {
    collate.into(batch, rows.take(picked));
  };
  return stepping(data, Batch{}, step, [](const Batch& batch) { return shown(batch); });
}

std::unique_ptr<runner> pad_retained(const sample& data) { return pad_into<retained_batch>(data, ids_and_mask); }

template <class Batch>
std::unique_ptr<runner> pad_fixed(const sample& data) {
  return pad_into<Batch>(
      data, uj::collator{uj::padded<std::int64_t>(col::ids, {.width = data.shape.cap}), uj::mask(col::mask, col::ids)});
}

const enrolment entries{BENCH_BUILD,
                        {{job::pad, BENCH_NAME, from_table<ids_and_mask>},
                         {job::pad, BENCH_NAME "-retained", pad_retained},
                         {job::pad_fixed, BENCH_NAME, pad_fixed<padded_batch>},
                         {job::pad_fixed, BENCH_NAME "-retained", pad_fixed<retained_batch>}}};

}  // namespace
}  // namespace bench
