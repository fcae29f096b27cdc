#include <unjag/serving.hpp>

#include "translate.hpp"

namespace {

constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;
constexpr uj::field<"parents", uj::ragged<std::int32_t>> parents;
constexpr uj::field<"computed", uj::scalar<std::int64_t>> computed;
constexpr uj::field<"scheduled", uj::scalar<std::int64_t>> scheduled;

struct request {
  std::vector<std::int32_t> tokens, blocks, parents;
  std::int64_t computed = 0, scheduled = 0;
};

std::vector<std::int64_t> numbers(const json& given, const char* key) {
  return has(given, key) ? given[key].get<std::vector<std::int64_t>>() : std::vector<std::int64_t>();
}

std::vector<std::int32_t> list_of(const json& values) { return tokens_of(json::array({values}))[0]; }

/// 0 stands for an option that isn't given.
template <class Option>
void read_unless_zero(const json& given, const char* key, Option& option) {
  if (has(given, key) && given[key] != 0) read_option(given, key, option);
}

/// Each row's own part of a tensor that is padded on its second axis, or on its third behind one of 1.
json without_padding(const json& tensor, const std::vector<request>& rows, uj::side side, bool behind_one) {
  json kept = json::array();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const json& line = behind_one ? tensor[row][0] : tensor[row];
    const auto count = static_cast<std::ptrdiff_t>(rows[row].tokens.size());
    const auto first = side == uj::side::left ? line.end() - count : line.begin();
    kept.push_back(json::array_t(first, first + count));
  }
  return kept;
}

}  // namespace

json step_case(const json& given) {
  std::vector<request> running;
  for (const json& one : given.at("requests")) {
    running.push_back(
        {list_of(one.at("tokens")), list_of(one.at("blocks")), {}, one.at("computed"), one.at("scheduled")});
  }
  uj::page_options pages;
  read_option(given, "block_size", pages.block_size);
  const uj::collator collate{uj::flat(col::ids, {.sizes = numbers(given, "token_sizes")}),
                             uj::row_mask(uj::named<"used_rows">, {.sizes = numbers(given, "row_sizes")}),
                             uj::positions(uj::named<"positions">, col::ids),
                             uj::slot_mapping(uj::named<"slot_mapping">, col::ids, blocks, pages),
                             uj::cu_seqlens(uj::named<"query_start">, col::ids),
                             uj::context_lengths(uj::named<"context_lengths">, col::ids),
                             uj::logits_indices(uj::named<"logits_indices">, col::ids),
                             uj::block_table(uj::named<"block_table">, blocks, {.value = -1}),
                             uj::page_offsets(uj::named<"kv_indptr">, col::ids, pages),
                             uj::page_indices(uj::named<"kv_indices">, col::ids, blocks, pages),
                             uj::last_page_lengths(uj::named<"last_page_lengths">, col::ids, pages)};
  const auto rows = uj::borrow(running, col::ids = &request::tokens, blocks = &request::blocks,
                               computed = &request::computed, scheduled = &request::scheduled);
  return outputs_of(collate(uj::resume(rows, col::ids, computed, scheduled)));
}

json context_case(const json& given) {
  const bool tree = has(given, "parents");
  std::vector<request> running;
  for (std::size_t row = 0; row < given.at("past").size(); ++row) {
    running.push_back({.tokens = std::vector<std::int32_t>(given.at("new").at(row).get<std::size_t>()),
                       .blocks = {},
                       .parents = tree ? list_of(given["parents"].at(row)) : std::vector<std::int32_t>(),
                       .computed = given["past"][row]});
  }
  const uj::side side = side_of(given);
  uj::key_options all_keys{.side = side};
  read_unless_zero(given, "columns", all_keys.width);
  uj::key_options keys = all_keys;
  read_unless_zero(given, "window", keys.window);
  const auto held =
      uj::borrow(running, col::ids = &request::tokens, parents = &request::parents, computed = &request::computed);
  const auto collate = [&](auto mask, auto positions) {
    return outputs_of(uj::collator{uj::padded(col::ids, {.side = side}),
                                   uj::key_mask(uj::named<"key_mask">, col::ids, all_keys), mask,
                                   positions}(uj::after_cache(held, col::ids, computed)));
  };
  constexpr auto mask = uj::named<"mask">;
  constexpr auto positions = uj::named<"positions">;
  constexpr uj::mask_options<int> ones{.attend = 1, .ignore = 0};
  json all = tree ? collate(uj::tree_mask<int>(mask, col::ids, parents, keys, ones),
                            uj::tree_positions(positions, col::ids, parents))
                  : collate(uj::cached_mask<int>(mask, col::ids, keys, ones), uj::positions(positions, col::ids));
  all["mask"] = without_padding(all["mask"], running, side, true);
  all["positions"] = without_padding(all["positions"], running, side, false);
  return all;
}

json aligned_case(const json& given) {
  uj::flat_options<std::int64_t> options{.filler = uj::filler::no_sequence};
  read_option(given, "multiple", options.multiple_of);
  read_option(given, "document_multiple", options.document_multiple);
  const uj::collator collate{uj::flat<std::int64_t>(col::ids, options),
                             uj::cu_seqlens(uj::named<"cu_seqlens">, col::ids),
                             uj::padded_offsets(uj::named<"padded_offsets">, col::ids)};
  return outputs_of(collate(token_table(col::ids, given.at("rows"))));
}
