// Between the cases' JSON and the library's types.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <unjag/unjag.hpp>
#include <vector>

#include "support/fields.hpp"

using json = nlohmann::json;
using token_lists = std::vector<std::vector<std::int32_t>>;

json pad_case(const json& given);
json frames_case(const json& given);
json seq2seq_case(const json& given);
json tags_case(const json& given);
json choices_case(const json& given);
json flatten_case(const json& given);
json pair_case(const json& given);
json windows_case(const json& given);
json pack_case(const json& given);
json budget_case(const json& given);
json features_case(const json& given);
json images_case(const json& given);
json graphs_case(const json& given);
json half_case(const json& given);
json step_case(const json& given);
json context_case(const json& given);
json aligned_case(const json& given);
json scored_case(const json& given);
json widths_case(const json& given);

inline bool has(const json& given, const char* key) { return given.contains(key) && !given[key].is_null(); }

/// Hands an option the number as it was written, so that the library judges whether it fits.
template <class Option>
void read_option(const json& given, const char* key, Option& option) {
  if (!has(given, key)) return;
  const json& value = given[key];
  if (value.is_number_unsigned()) {
    option = value.get<std::uint64_t>();
  } else if (value.is_number_integer()) {
    option = value.get<std::int64_t>();
  } else {
    option = value.get<double>();
  }
}

inline uj::side side_of(const json& given) {
  const std::string side = has(given, "side") ? given["side"].get<std::string>() : "right";
  if (side != "left" && side != "right") throw std::invalid_argument("unknown side " + side);
  return side == "left" ? uj::side::left : uj::side::right;
}

/// Through a checked cast, since JSON's own conversion would wrap.
template <class Field>
auto token_table(Field field, const json& rows) {
  constexpr uj::field<"wide", uj::ragged<std::int64_t>> wide;
  constexpr uj::field<"wide", uj::ragged<std::int32_t>> narrow;
  return uj::table{wide = rows.get<std::vector<std::vector<std::int64_t>>>()}.cast(narrow).rename(narrow, field);
}

inline token_lists tokens_of(const json& rows) {
  token_lists lists;
  for (const auto row : token_table(col::ids, rows)) lists.emplace_back(row[col::ids].begin(), row[col::ids].end());
  return lists;
}

template <class T, std::size_t Rank>
json to_json(uj::tensor_view<T, Rank> view) {
  if constexpr (Rank == 0) {
    return view();
  } else {
    json items = json::array();
    for (std::size_t i = 0; i < view.shape()[0]; ++i) {
      if constexpr (Rank == 1) {
        items.push_back(view[i]);
      } else {
        items.push_back(to_json(view[i]));
      }
    }
    return items;
  }
}

template <class Batch>
json outputs_of(const Batch& batch) {
  json all = json::object();
  batch.for_each([&](auto field, auto view) { all[std::string(field.name)] = to_json(view); });
  return all;
}

template <class Dataset, class Field>
json lists_of(const Dataset& rows, Field field) {
  json lists = json::array();
  for (const auto row : rows) {
    const auto tokens = row[field];
    lists.push_back(std::vector<std::int32_t>(tokens.begin(), tokens.end()));
  }
  return lists;
}
