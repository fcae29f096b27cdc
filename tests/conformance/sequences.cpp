#include <map>

#include "translate.hpp"

namespace {

constexpr int cls = 1;
constexpr int sep = 2;
constexpr uj::pattern pair_pattern{cls, col::question, sep, col::answer, sep};

template <class Choice>
Choice strategy_of(const json& given, const std::map<std::string, Choice>& known) {
  const auto found = known.find(given.at("strategy").get<std::string>());
  if (found == known.end()) throw std::invalid_argument("unknown strategy");
  return found->second;
}

template <class Dataset>
json windows_of(const Dataset& windows) {
  json sources = json::array();
  for (const auto window : windows) sources.push_back(window.source_row());
  return {{"input_ids", lists_of(windows, col::ids)}, {"source_row", sources}};
}

}  // namespace

json pair_case(const json& given) {
  uj::join_options options{.cut = strategy_of<uj::part_set>(given, {{"longest_first", uj::longest_first},
                                                                    {"only_first", uj::only_first},
                                                                    {"only_second", uj::only_second}}),
                           .side = side_of(given)};
  read_option(given, "max_length", options.max_length);
  const uj::table rows{col::question = tokens_of(json::array({given.at("first")})),
                       col::answer = tokens_of(json::array({given.at("second")}))};
  const uj::collator collate{uj::flat<std::int64_t>(col::ids), uj::type_ids(col::types, col::ids)};
  return outputs_of(collate(uj::join(rows, col::ids, pair_pattern, options)));
}

json windows_case(const json& given) {
  uj::window_options options{.side = side_of(given)};
  read_option(given, "max_length", options.max_length);
  read_option(given, "overlap", options.overlap);
  const bool specials = has(given, "specials") && given["specials"].get<bool>();
  if (has(given, "questions")) {
    const uj::table rows{col::question = tokens_of(given["questions"]), col::answer = tokens_of(given.at("rows"))};
    if (specials) return windows_of(uj::windows(rows, col::ids, pair_pattern, col::answer, options));
    return windows_of(uj::windows(rows, col::ids, uj::pattern{col::question, col::answer}, col::answer, options));
  }
  const auto rows = token_table(col::ids, given.at("rows"));
  if (specials) return windows_of(uj::windows(rows, col::ids, uj::pattern{cls, col::ids, sep}, col::ids, options));
  return windows_of(uj::windows(rows, col::ids, options));
}

json pack_case(const json& given) {
  auto options = strategy_of<uj::pack_options>(
      given, {{"bfd", {.too_long = uj::too_long::cut}},
              {"bfd_split", {.too_long = uj::too_long::split}},
              {"wrapped", {.strategy = uj::packing::wrapped}},
              {"in_order", {.strategy = uj::packing::in_order, .too_long = uj::too_long::cut}},
              {"tightest", {.strategy = uj::packing::tightest, .too_long = uj::too_long::cut}}});
  read_option(given, "capacity", options.capacity);
  read_option(given, "max_documents", options.max_documents);
  const auto packs = uj::pack(token_table(col::ids, given.at("rows")), col::ids, options);
  constexpr auto lengths = uj::named<"seq_lengths">;
  const uj::collator collate{uj::flat<std::int64_t>(col::ids), uj::lengths(lengths, col::ids)};
  json all{{"input_ids", json::array()}, {"seq_lengths", json::array()}, {"tokens_cut", packs.report().tokens_cut}};
  for (const auto one : packs) {
    const auto batch = collate(one);
    all["input_ids"].push_back(to_json(batch[col::ids]));
    all["seq_lengths"].push_back(to_json(batch[lengths]));
  }
  return all;
}
