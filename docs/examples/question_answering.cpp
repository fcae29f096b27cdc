// Extractive question answering: a long context is read in windows, and the best span maps back to its text.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"text", uj::utf8> text;
inline constexpr uj::field<"question", uj::ragged<std::int32_t>> question;
inline constexpr uj::field<"context", uj::ragged<std::int32_t>> context;
inline constexpr uj::field<"offsets", uj::ragged<std::uint32_t, 2>, uj::aligned_with<context>> offsets;  // in `text`
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"token_type_ids", uj::ragged<std::int64_t>> types;
}  // namespace col

constexpr int cls = 1;
constexpr int sep = 2;

int main() {
  const uj::table examples{
      col::text = {"Yes", "The cat sat on the red mat"},
      col::question = {{50}, {60, 61}},
      col::context = {{9}, {10, 11, 12, 13, 14, 15, 16}},
      col::offsets = {{{0, 3}}, {{0, 3}, {4, 7}, {8, 11}, {12, 14}, {15, 18}, {19, 22}, {23, 26}}},
  };

  // Every window repeats the question.
  const uj::pattern pair{cls, col::question, sep, col::context, sep};
  const auto windows = uj::windows(examples, col::ids, pair, col::context, {.max_length = 9, .overlap = 1});

  const uj::collator collate{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids),
                             uj::type_ids(col::types, col::ids)};
  const auto batch = collate(windows);
  expect(batch.source_rows(), {0, 1, 1});
  expect(batch[col::ids][1], {cls, 60, 61, sep, 10, 11, 12, 13, sep});
  expect(batch[col::ids][2], {cls, 60, 61, sep, 13, 14, 15, 16, sep});
  expect(batch[col::types][2], {0, 0, 0, 0, 1, 1, 1, 1, 1});

  // The text that a span of a window covers. Only part 1, the context, can hold an answer.
  const auto answer = [&](std::size_t window, std::size_t first_column, std::size_t last_column) {
    const auto first = batch.origin(window, first_column);
    const auto last = batch.origin(window, last_column);
    for (const auto& token : {first, last}) {
      if (!token || token->special || token->part != 1) return std::string_view();
    }
    const auto example = examples[first->source_row];
    const std::size_t begin = example[col::offsets](first->index, 0);
    const std::size_t end = example[col::offsets](last->index, 1);
    return example[col::text].substr(begin, end - begin);
  };
  expect(answer(2, 5, 7) == "the red mat");
  expect(answer(2, 1, 2).empty());
}
