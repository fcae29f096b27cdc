// Gives decoder.py the tensors for a step: one JSON object a line, in and out.
#include <iostream>
#include <unjag/serving.hpp>

#include "conformance/translate.hpp"

namespace {

using numbers = std::vector<std::int32_t>;

struct request {
  numbers tokens, blocks, parents, held;
  int computed = 0, scheduled = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(request, tokens, blocks, parents, held, computed, scheduled)

constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;
constexpr uj::field<"parents", uj::ragged<std::int32_t>> parents;
constexpr uj::field<"held", uj::ragged<std::int32_t>> held;
constexpr auto done = uj::named<"done">;
constexpr auto now = uj::named<"now">;
constexpr auto logits = uj::logits_indices(uj::named<"logits_indices">, col::ids);

/// The recipe of docs/sequences.md.
json packed(const std::vector<request>& documents, const json& given) {
  uj::causal_options sight;
  read_option(given, "window", sight.window);
  const auto packs = uj::pack(uj::borrow(documents, col::ids = &request::tokens), col::ids,
                              {.capacity = given["capacity"].get<int>(), .strategy = uj::packing::in_order});
  return outputs_of(uj::collator{uj::padded<std::int64_t>(col::ids), uj::positions(col::positions, col::ids),
                                 uj::causal_labels(col::labels, col::ids),
                                 uj::causal_mask<float>(col::mask, col::ids, sight)}(packs));
}

/// With `held`, the step's key mask is also what the next one is given.
json dense(const auto& step, const json& given, auto... gaps) {
  uj::key_options all_keys;
  read_option(given, "width", all_keys.width);
  read_option(given, "filled", all_keys.filled);
  uj::key_options keys = all_keys;
  read_option(given, "window", keys.window);
  const auto collate = [&](auto... outputs) {
    return outputs_of(uj::collator{uj::padded(col::ids, {.side = side_of(given)}), logits,
                                   uj::key_mask(held, col::ids, gaps, all_keys)..., outputs...}(step));
  };
  const auto positions = uj::positions(col::positions, col::ids);
  if (given["kind"] == "keys") return collate(positions, uj::key_mask(col::mask, col::ids, gaps..., keys));
  if (given["kind"] == "pairs") return collate(positions, uj::cached_mask<float>(col::mask, col::ids, gaps..., keys));
  return collate(uj::tree_positions(col::positions, col::ids, parents),
                 uj::tree_mask<float>(col::mask, col::ids, parents, gaps..., keys));
}

json tensors_for(const json& given) {
  const std::vector<request> running = given["requests"];
  if (given["kind"] == "packed") return packed(running, given);
  const auto step = uj::resume(
      uj::borrow(running, col::ids = &request::tokens, blocks = &request::blocks, parents = &request::parents,
                 held = &request::held, done = &request::computed, now = &request::scheduled),
      col::ids, done, now);
  const auto positions = uj::positions(col::positions, col::ids);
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
  return given.value("gaps", false) ? dense(step, given, held) : dense(step, given);
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << tensors_for(json::parse(line)) << '\n' << std::flush;
    } catch (const std::exception& refusal) {
      std::cout << json(refusal.what()) << '\n' << std::flush;
    }
  }
}
