// Masked language modelling: each epoch hides other tokens, and the same epoch hides the same ones in any batch.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
}  // namespace col

constexpr int pad = 0;
constexpr int cls = 1;
constexpr int sep = 2;
constexpr int hidden = 3;

int main() {
  std::vector<std::int32_t> tokens(1000);
  std::iota(tokens.begin(), tokens.end(), 100);
  const uj::table books{col::ids = {tokens}};
  const auto pages = uj::windows(books, col::ids, uj::pattern{cls, col::ids, sep}, col::ids, {.max_length = 128});

  // The inputs and the labels agree because they are given the same options.
  const uj::masking masking{.mask_id = hidden, .vocab_size = 30'000, .special_ids = {pad, cls, sep, hidden}, .seed = 7};
  const uj::collator collate{
      uj::corrupted(uj::padded<std::int64_t>(col::ids, {.value = pad}), masking),
      uj::corruption_labels(col::labels, col::ids, masking),
      uj::mask(col::mask, col::ids),
  };
  const auto batch = collate(pages);

  int chosen = 0;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    for (std::size_t column = 0; column < 128; ++column) {
      const std::int64_t label = batch[col::labels](row, column);
      if (label == -100) continue;
      const auto origin = batch.origin(row, column);
      expect(origin && !origin->special && label == tokens[origin->index]);
      ++chosen;
    }
  }
  expect(chosen > 110 && chosen < 190);  // about 15%

  const auto alone = collate(pages.slice(3, 1));
  const auto next_epoch = collate(pages.with_epoch(1));
  expect(std::ranges::equal(alone[col::ids], batch[col::ids][3]));
  expect(!std::ranges::equal(next_epoch[col::ids], batch[col::ids]));
}
