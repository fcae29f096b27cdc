// Translation: sources and targets have widths of their own, and the decoder reads the targets one step late.
#include <cstdint>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> source;
inline constexpr uj::field<"target", uj::ragged<std::int32_t>> target;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
inline constexpr uj::field<"decoder_input_ids", uj::ragged<std::int64_t>> decoder_ids;
}  // namespace col

constexpr int pad = 0;
constexpr int eos = 1;
constexpr int start = 2;

int main() {
  const uj::table pairs{col::source = {{10, 11, 12, 13, 14, eos}, {20, eos}}, col::target = {{30, eos}, {40, 41, eos}}};

  // The tokenizer has already ended each row, so the cut spares the last token.
  const auto inputs = uj::truncate(pairs, col::source, {.max_length = 4}, uj::keep_ends{.last = 1});

  const uj::collator collate{
      uj::padded<std::int64_t>(col::source, {.value = pad}),
      uj::mask(col::mask, col::source),
      uj::padded(col::labels, col::target, {.value = -100}),
      uj::decoder_inputs(col::decoder_ids, col::target, {.start = start, .value = pad}),
  };
  const auto batch = collate(inputs);

  expect(batch[col::source][0], {10, 11, 12, eos});
  expect(batch[col::source][1], {20, eos, pad, pad});
  expect(batch[col::labels][0], {30, eos, -100});
  expect(batch[col::decoder_ids][0], {start, 30, pad});
  expect(batch[col::decoder_ids][1], {start, 40, 41});
}
