#include "inputs.hpp"

#include <numeric>
#include <random>

namespace bench {
namespace {

/// Rows that are independent of any workload's own.
token_lists<> other_lists(const shape& of) { return lists_of(sample({"", job::pad, of}, 2).rows); }

template <class Floats>
Floats counting_from(std::int32_t first) {
  Floats floats;
  std::iota(floats.begin(), floats.end(), static_cast<float>(first));
  return floats;
}

}  // namespace

template <class T>
token_lists<T> lists_of(const jagged& rows) {
  token_lists<T> lists;
  for (std::size_t row = 0; row < rows.size(); ++row) lists.emplace_back(rows[row].begin(), rows[row].end());
  return lists;
}
template token_lists<std::uint16_t> lists_of(const jagged&);
template token_lists<std::int32_t> lists_of(const jagged&);
template token_lists<std::int64_t> lists_of(const jagged&);

std::vector<frame> frames_of(std::span<const std::int32_t> tokens) {
  std::vector<frame> frames(tokens.size());
  std::ranges::transform(tokens, frames.begin(), counting_from<frame>);
  return frames;
}

std::vector<candidate> candidates_of(const sample& data) {
  const auto queries = other_lists({data.shape.rows, 10, 0.5, 32, data.shape.pool});
  const auto passages = lists_of(data.rows);
  std::vector<candidate> candidates(passages.size());
  for (std::size_t row = 0; row < candidates.size(); ++row) candidates[row] = {queries[row], passages[row]};
  return candidates;
}

std::vector<token_lists<>> questions_of(const sample& data) {
  shape of = data.shape;
  of.pool *= choice_count;
  const auto lists = other_lists(of);
  std::vector<token_lists<>> questions(data.shape.pool);
  for (std::size_t i = 0; i < lists.size(); ++i) questions[i / choice_count].push_back(lists[i]);
  return questions;
}

std::vector<token_lists<>> bags_of(const sample& data) {
  std::mt19937 random(7);
  std::vector<token_lists<>> all(data.rows.size(), token_lists<>(bag_count));
  for (token_lists<>& row : all) {
    for (auto& bag : row) {
      const auto ids = data.rows[random() % data.rows.size()];
      bag.assign(ids.begin(), ids.end());
    }
  }
  return all;
}

std::vector<unit> units_of(const sample& data) {
  std::vector<unit> units(data.rows.size());
  for (std::size_t row = 0; row < units.size(); ++row) {
    const auto tokens = data.rows[row];
    units[row] = {tokens[0], static_cast<float>(row), counting_from<decltype(unit::state)>(-tokens[0]),
                  std::vector<unit::neighbour>(tokens.size())};
    std::ranges::transform(tokens, units[row].nearby.begin(), counting_from<unit::neighbour>);
  }
  return units;
}

std::vector<float> hidden_states_of(const sample& data) {
  std::mt19937 random(1);
  std::vector<float> states(data.shape.rows * data.shape.cap * hidden_size);
  std::ranges::generate(states, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  return states;
}

}  // namespace bench
