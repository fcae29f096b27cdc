// Gives decoder.py the tensors for a step: one JSON object a line, in and out.
#include <iostream>
#include <unjag/serving.hpp>

#include "conformance/translate.hpp"

namespace {

using numbers = std::vector<std::int32_t>;

struct request {
  numbers tokens, blocks, parents;
  int computed = 0, scheduled = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(request, tokens, blocks, parents, computed, scheduled)

constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;
constexpr uj::field<"parents", uj::ragged<std::int32_t>> parents;
constexpr auto done = uj::named<"done">;
constexpr auto now = uj::named<"now">;
constexpr auto logits = uj::logits_indices(uj::named<"logits_indices">, col::ids);

json tensors_for(const json& given) {
  const std::vector<request> running = given["requests"];
  const auto step =
      uj::resume(uj::borrow(running, col::ids = &request::tokens, blocks = &request::blocks,
                            parents = &request::parents, done = &request::computed, now = &request::scheduled),
                 col::ids, done, now);
  const auto positions = uj::positions(col::positions, col::ids);
  uj::key_options keys;
  read_option(given, "width", keys.width);
  if (given["kind"] == "paged") {
    const uj::page_options pages{given["block_size"].get<int>()};
    return outputs_of(uj::collator{
        uj::flat(col::ids, {.sizes = {4, 8, 16, 32}}), uj::row_mask(uj::named<"used">, {.multiple_of = 2}), positions,
        logits, uj::slot_mapping(uj::named<"slot_mapping">, col::ids, blocks, pages),
        uj::cu_seqlens(uj::named<"query_start">, col::ids), uj::context_lengths(uj::named<"context_lengths">, col::ids),
        uj::block_table(uj::named<"block_table">, blocks, {.value = -1}),
        uj::page_offsets(uj::named<"page_offsets">, col::ids, pages),
        uj::page_indices(uj::named<"page_indices">, col::ids, blocks, pages),
        uj::last_page_lengths(uj::named<"last_page_lengths">, col::ids, pages)}(step));
  }
  const auto ids = uj::padded(col::ids, {.side = side_of(given)});
  if (given["kind"] == "keys")
    return outputs_of(uj::collator{ids, positions, logits, uj::key_mask(col::mask, col::ids, keys)}(step));
  if (given["kind"] == "tree") {
    return outputs_of(uj::collator{ids, uj::tree_positions(col::positions, col::ids, parents),
                                   uj::tree_mask<float>(col::mask, col::ids, parents, keys)}(step));
  }
  return outputs_of(uj::collator{ids, positions, logits, uj::cached_mask<float>(col::mask, col::ids, keys)}(step));
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  for (std::string line; std::getline(std::cin, line);)
    std::cout << tensors_for(json::parse(line)) << '\n' << std::flush;
}
