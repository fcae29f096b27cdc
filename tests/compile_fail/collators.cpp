// Mistakes with collators, batches and sequences.
#include <unjag/unjag.hpp>

#include "support/fields.hpp"

[[maybe_unused]] constexpr uj::collator collate{uj::padded(col::ids)};

void mistakes([[maybe_unused]] const uj::table<col::ids, col::answer>& rows,
              [[maybe_unused]] decltype(collate)::batch_type& batch) {
#if CASE == 1
  // error: (?=.*unknown field)(?=.*"label")
  (void)uj::collator{uj::stacked(col::label)}(rows);
#elif CASE == 2
  // error: (?=.*no such output)(?=.*"attention_mask")
  (void)batch[col::mask];
#elif CASE == 3
  // error: (?=.*use stacked)(?=.*"label")
  (void)uj::padded(col::label);
#elif CASE == 4
  // error: (?=.*use padded)(?=.*"input_ids")
  (void)uj::stacked(col::ids);
#elif CASE == 5
  // error: (?=.*duplicate field name)(?=.*"input_ids")
  (void)uj::collator{uj::padded(col::ids), uj::mask(col::ids, col::ids)};
#elif CASE == 6
  // error: (?=.*view of a temporary)(?=.*"input_ids")
  (void)collate(rows)[col::ids];
#elif CASE == 7
  // error: (?=.*fixed size per row)(?=.*"input_ids")
  static uj::static_batch<decltype(collate), 4> frame;
#elif CASE == 8
  // error: (?=.*drop it first)(?=.*"answer")
  (void)uj::pack(rows, col::ids, {.capacity = 8});
#elif CASE == 9
  // error: (?=.*wrong type for this buffer)(?=.*"input_ids")
  std::vector<float> input(8);
  (void)collate.try_into(uj::buffers{col::ids = input}, rows);
#elif CASE == 10
  // error: (convert|conversion).*tensor_view
  const uj::tensor_view<const std::int32_t, 2> a_row_is_no_batch = rows[0][col::ids];
#elif CASE == 11
  // error: holds a yes or no
  uj::pending_batch pending(collate, {.cells = 8});
  if (pending.try_add(rows)) return;
#elif CASE == 12
  // error: (?=.*negative fill)(?=.*"word_ids")
  constexpr uj::field<"word_ids", uj::ragged<int>, uj::aligned_with<col::ids>> words;
  (void)uj::word_labels(col::labels, words, col::answer);
#elif CASE == 13
  // error: view of a temporary
  (void)uj::pad(std::vector<std::vector<int>>{})[0];
#elif CASE == 14
  // error: the destination goes first
  auto reused = collate(rows);
  collate.into(rows, reused);
#elif CASE == 15
  // error: (?=.*with_range goes directly around)(?=.*"attention_mask")
  (void)uj::with_range(uj::mask(col::mask, col::ids), 0, 2);
#elif CASE == 16
  // error: (?=.*field of integers)(?=.*"samples")
  (void)uj::with_range(uj::padded(uj::field<"samples", uj::ragged<float>>{}), 0, 2);
#endif
}
