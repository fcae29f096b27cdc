// What the command finds out, apart from how it is shown.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input.hpp"
#include "progress.hpp"
#include "settings.hpp"

namespace bench {

inline const std::vector<std::string> strategy_names{"arrival", "buckets", "budget",   "grouped",
                                                     "optimal", "packed",  "tightest", "flat"};

struct strategy {
  std::string name, summary, code;
  bool shares_rows = false;  ///< several sequences lie in one row, so the model must keep them apart
  std::size_t batches = 0;
  std::optional<std::size_t> packs{};
  std::uint64_t cells = 0;
  double padding = 0;  ///< the share of the cells
  /// For all the rows, once.
  std::optional<double> plan_seconds{}, collate_seconds{};
};

struct comparison {
  std::vector<std::size_t> lengths;  ///< before any cut, rising
  std::uint64_t tokens = 0;          ///< likewise
  std::uint64_t rows_cut = 0, tokens_cut = 0;
  std::size_t rows_with_mask = 0;
  std::uint64_t padding_removed = 0;  ///< by those masks, before anything was counted
  std::size_t budget = 0, pack_length = 0;
  std::string first_batch;
  std::vector<strategy> strategies;
  std::optional<double> hand_seconds;  ///< for the batches of `arrival()`

  [[nodiscard]] std::size_t median_length() const { return lengths[lengths.size() / 2]; }
  [[nodiscard]] std::uint64_t tokens_kept() const { return tokens - tokens_cut; }
  [[nodiscard]] const strategy& arrival() const { return strategies.front(); }
  [[nodiscard]] const strategy& named(const std::string& name) const {
    return *std::ranges::find(strategies, name, &strategy::name);
  }

  /// The fewest cells, and then batches, that any model can take.
  [[nodiscard]] const strategy& best() const {
    return *std::ranges::min_element(strategies, {}, [](const strategy& one) {
      return std::array<std::uint64_t, 3>{one.shares_rows, one.cells, one.batches};
    });
  }
};

/// Runs each strategy on rows that hold at least one token, checks what it writes, and times it.
comparison compare_strategies(const input_rows& file, const settings& given, progress& tell);

}  // namespace bench
