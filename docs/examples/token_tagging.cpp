// Token tagging: the first token of each word learns its tag, and predictions return to their sentences.
#include <cstdint>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"word_ids", uj::ragged<std::int32_t>, uj::aligned_with<ids, -1>> word_ids;
inline constexpr uj::field<"word_tags", uj::ragged<std::int32_t>> word_tags;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
}  // namespace col

constexpr int cls = 1;
constexpr int sep = 2;

int main() {
  // The first word of the first sentence is two tokens long.
  const uj::table sentences{col::ids = {{10, 11, 12}, {20}},   //
                            col::word_ids = {{0, 0, 1}, {0}},  //
                            col::word_tags = {{7, 8}, {9}}};

  // The word ids are aligned with the tokens, so they follow them through the join.
  const auto inputs = uj::join(sentences, col::ids, uj::pattern{cls, col::ids, sep});

  const uj::collator collate{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids),
                             uj::word_labels(col::labels, col::word_ids, col::word_tags)};
  const auto batch = collate(inputs);
  expect(batch[col::ids][0], {cls, 10, 11, 12, sep});
  expect(batch[col::labels][0], {-100, 7, -100, 8, -100});
  expect(batch[col::labels][1], {-100, 9, -100, -100, -100});

  // A model's output for each token goes back without the padding and the special tokens.
  const auto predictions = uj::unpad(batch, batch[col::labels]);
  expect(predictions[0], {7, -100, 8});
  expect(predictions[1], {9});
}
