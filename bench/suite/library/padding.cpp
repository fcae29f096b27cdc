// The main job: ids and a mask from a table.
#include "collating.hpp"

namespace bench {
namespace {

std::unique_ptr<runner> pad_fixed(const sample& data) {
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, {.width = data.shape.cap}),
                             uj::mask(col::mask, col::ids)};
  using batch_type = decltype(collate)::batch_type;
  const auto step = [collate, rows = table_of(data)](batch_type& batch, picks picked) {
    collate.into(batch, rows.take(picked));
  };
  return stepping(data, batch_type{}, step, tensors_of<batch_type>);
}

const enrolment entries{BENCH_BUILD,
                        {{job::pad, BENCH_NAME, from_table<ids_and_mask>}, {job::pad_fixed, BENCH_NAME, pad_fixed}}};

}  // namespace
}  // namespace bench
