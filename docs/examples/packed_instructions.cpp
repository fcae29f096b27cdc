// Instruction tuning: conversations are packed, and only the answers carry loss.
#include <cstdint>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"prompt", uj::ragged<std::int32_t>> prompt;
inline constexpr uj::field<"answer", uj::ragged<std::int32_t>> answer;
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
inline constexpr uj::field<"position_ids", uj::ragged<std::int64_t>> positions;
inline constexpr uj::field<"cu_seqlens", uj::scalar<std::int32_t>> boundaries;
inline constexpr auto mask = uj::named<"attention_mask">;
}  // namespace col

constexpr int bos = 1;
constexpr int eos = 2;

int main() {
  const uj::table conversations{col::prompt = {{10, 11}, {20, 21, 22, 23}, {30}},
                                col::answer = {{15, 16}, {25, 26, 27, 28}, {35}}};

  // The prompt is part 0 and the answer part 1. A special token belongs to the part before it, so `eos` is learnt too.
  const auto joined = uj::join(conversations, col::ids, uj::pattern{bos, col::prompt, col::answer, eos});
  const auto packs = uj::pack(joined.select(col::ids), col::ids, {.capacity = 10, .strategy = uj::packing::tightest});
  expect(packs.size() == 2);

  // flash-attention's variable-length kernels take the documents' boundaries.
  const uj::collator collate{
      uj::flat<std::int64_t>(col::ids),
      uj::causal_labels(col::labels, col::ids, {.parts = {1}}),
      uj::positions(col::positions, col::ids),
      uj::cu_seqlens(col::boundaries, col::ids),
  };
  const auto batch = collate(packs.slice(1, 1));

  constexpr int none = -100;
  expect(batch[col::ids], {bos, 10, 11, 15, 16, eos, bos, 30, 35, eos});
  expect(batch[col::labels], {none, none, none, 15, 16, eos, none, none, 35, eos});
  expect(batch[col::positions], {0, 1, 2, 3, 4, 5, 0, 1, 2, 3});
  expect(batch[col::boundaries], {0, 6, 10});
  expect(batch.origin(8)->source_row == 2);

  // transformers' eager and sdpa attention take a mask. Positions alone don't keep the documents apart.
  const uj::collator with_mask{
      uj::padded<std::int64_t>(col::ids),
      uj::causal_labels(col::labels, col::ids, {.parts = {1}}),
      uj::positions(col::positions, col::ids),
      uj::causal_mask(col::mask, col::ids),
  };
  const auto masked = with_mask(packs);
  expect(masked[col::mask](1, 0, 7, 6) == 0);  // a token sees its own conversation,
  expect(masked[col::mask](1, 0, 7, 5) < 0);   // and not the one before
}
