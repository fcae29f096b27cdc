// A sample in the containers that an application would have. A job's hand loop and the library get the same ones.
#pragma once

#include <array>

#include "workloads.hpp"

namespace bench {

template <class T = std::int32_t>
using token_lists = std::vector<std::vector<T>>;

template <class T = std::int32_t>
token_lists<T> lists_of(const jagged& rows);

using frame = std::array<float, 8>;
/// A frame for each token.
std::vector<frame> frames_of(std::span<const std::int32_t> tokens);

struct candidate {
  std::vector<std::int32_t> query, passage;
};
/// The sample's rows are the passages.
std::vector<candidate> candidates_of(const sample& data);

/// `choice_count` lists for each row.
std::vector<token_lists<>> questions_of(const sample& data);

/// `bag_count` lists for each row.
std::vector<token_lists<>> bags_of(const sample& data);

struct unit {
  using neighbour = std::array<float, 4>;

  std::int32_t kind;
  float health;
  std::array<float, 12> state;
  std::vector<neighbour> nearby;
};
/// A neighbour for each token.
std::vector<unit> units_of(const sample& data);

/// A model's output for the widest batch, between -1 and 1.
std::vector<float> hidden_states_of(const sample& data);

}  // namespace bench
