// Text classification: tokenize, cut to length, batch by a token budget, and put the scores back in order.
#include <cstdint>
#include <string_view>
#include <vector>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"text", uj::utf8> text;
inline constexpr uj::field<"label", uj::scalar<std::int64_t>> label;
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
}  // namespace col

constexpr int cls = 1;
constexpr int sep = 2;

// Stands in for a tokenizer: a token for each letter.
std::vector<std::int32_t> encode(std::string_view text) { return {text.begin(), text.end()}; }

int main() {
  const uj::table reviews{col::text = {"wonderful", "bad", "fine", "no"}, col::label = {1, 0, 1, 0}};
  const auto tokens = reviews.map([](auto row) { return uj::record{col::ids = encode(row[col::text])}; });
  const auto inputs =
      uj::join(tokens, col::ids, uj::pattern{cls, col::ids, sep}, {.max_length = 6, .cut = uj::only_first});
  expect(inputs.report().tokens_cut == 5);

  const uj::collator collate{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids),
                             uj::stacked(col::label)};

  const auto first_two = collate(inputs.slice(0, 2));
  expect(first_two[col::ids], {cls, 'w', 'o', 'n', 'd', sep,  //
                               cls, 'b', 'a', 'd', sep, 0});
  expect(first_two[col::mask][1], {1, 1, 1, 1, 1, 0});

  // Rows of similar length share a batch. A perfect model answers each with its label.
  std::vector<std::int64_t> answers(inputs.size());
  const uj::tensor_view<std::int64_t, 1> all(answers.data(), {answers.size()});
  for (const auto& batch : uj::batches(inputs, collate, uj::token_budget{.cells = 12, .sort = true})) {
    expect(batch.size() == 2);
    uj::restore_order(batch, batch[col::label], all);
  }
  expect(answers, {1, 0, 1, 0});
}
