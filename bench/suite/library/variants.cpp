// Other outputs and sources, one row for each source row.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::field<"frames", uj::ragged<float, frame{}.size()>> frames;
constexpr uj::masking masking{.mask_id = mask_id, .vocab_size = vocab_size, .special_ids = {cls_id, sep_id}};

constexpr uj::collator left{uj::padded<std::int64_t>(col::ids, {.side = uj::side::left}),
                            uj::mask(col::mask, col::ids)};
constexpr uj::collator int32{uj::padded(col::ids), uj::mask<std::int32_t>(uj::named<"mask">, col::ids)};
constexpr uj::collator floats{uj::padded(frames), uj::mask<float>(uj::named<"mask">, frames)};
constexpr uj::collator flat{uj::flat<std::int64_t>(col::ids), uj::positions(col::positions, col::ids),
                            uj::cu_seqlens(col::starts, col::ids)};
constexpr uj::collator corrupt{uj::corrupted(uj::padded<std::int64_t>(col::ids), masking),
                               uj::mask(col::mask, col::ids), uj::corruption_labels(col::labels, col::ids, masking)};

std::unique_ptr<runner> from_frames(const sample& data) {
  std::vector<std::vector<frame>> lists(data.rows.size());
  for (std::size_t row = 0; row < lists.size(); ++row) lists[row] = frames_of(data.rows[row]);
  return collating<floats>(data, [rows = uj::table{frames = lists}](picks picked) { return rows.take(picked); });
}

const enrolment entries{BENCH_BUILD,
                        {{job::pad_left, BENCH_NAME, from_table<left>},
                         {job::pad_int32, BENCH_NAME, from_table<int32>},
                         {job::pad_borrowed, BENCH_NAME, from_lists<ids_and_mask>},
                         {job::frames, BENCH_NAME, from_frames},
                         {job::flat, BENCH_NAME, from_table<flat>},
                         {job::masked_lm, BENCH_NAME, from_table<corrupt>}}};

}  // namespace
}  // namespace bench
