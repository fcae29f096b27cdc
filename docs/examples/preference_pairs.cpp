// Preference pairs: the chosen and the rejected answer each follow the prompt, at one width.
#include <cstdint>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"prompt", uj::ragged<std::int32_t>> prompt;
inline constexpr uj::field<"chosen", uj::ragged<std::int32_t>> chosen;
inline constexpr uj::field<"rejected", uj::ragged<std::int32_t>> rejected;
inline constexpr uj::field<"chosen_labels", uj::ragged<std::int64_t>> chosen_labels;
inline constexpr uj::field<"rejected_labels", uj::ragged<std::int64_t>> rejected_labels;
}  // namespace col

constexpr int pad = 0;
constexpr int eos = 2;

int main() {
  const uj::table votes{col::prompt = {{10, 11}, {20}},  //
                        col::chosen = {{12}, {21, 22}},  //
                        col::rejected = {{13, 14, 15}, {23}}};

  const auto after_prompt = [](const auto& rows, auto answer) {
    return uj::join(rows, answer, uj::pattern{col::prompt, answer, eos});
  };
  const auto pairs = after_prompt(after_prompt(votes, col::chosen), col::rejected);

  const uj::collator collate{
      uj::padded<std::int64_t>(col::chosen, {.value = pad}),
      uj::padded<std::int64_t>(col::rejected, uj::width_of(col::chosen), {.value = pad}),
      uj::causal_labels(col::chosen_labels, col::chosen, {.parts = {1}}),
      uj::causal_labels(col::rejected_labels, col::rejected, {.parts = {1}}),
  };
  const auto batch = collate(pairs);

  constexpr int none = -100;
  expect(batch[col::chosen][0], {10, 11, 12, eos, pad, pad});
  expect(batch[col::rejected][0], {10, 11, 13, 14, 15, eos});
  expect(batch[col::chosen_labels][1], {none, 21, 22, eos, none, none});
  expect(batch[col::rejected_labels][1], {none, 23, eos, none, none, none});
}
