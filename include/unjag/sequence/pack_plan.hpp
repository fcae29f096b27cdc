// The options of `pack`, and its plan: which tokens of which rows go into each pack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "clipped.hpp"
#include "tightest.hpp"

namespace unjag {

/// How `pack` chooses the documents of each pack.
enum class packing : std::uint8_t {
  best_fit,  ///< best-fit decreasing
  tightest,  ///< exact filling; never more packs than `best_fit`
  wrapped,   ///< in order, splitting a row wherever a pack is full
  in_order,  ///< in order, starting a new pack where the next row doesn't fit
};

/// What becomes of a row that is longer than a pack.
enum class too_long : std::uint8_t { error, cut, split, drop };

/// What a pack may hold, and how `pack` fills it.
struct pack_options {
  detail::size_option capacity{};  ///< required
  packing strategy = packing::best_fit;
  unjag::too_long too_long = too_long::error;  ///< `wrapped` always splits
  detail::size_option max_documents{};         ///< a pack with this many takes no more
};

namespace detail {

/// The documents in pack order, and where each pack starts among them.
struct pack_plan {
  cut_plan documents;
  buffer<std::size_t> starts;
};

constexpr bool keeps_order(packing strategy) { return strategy == packing::wrapped || strategy == packing::in_order; }

constexpr bin_limits limits_of(pack_options options) {
  return {*options.capacity, options.max_documents.value_or(none)};
}

/// Cuts, splits or drops the rows that are too long. For a strategy that keeps the order, it also assigns the packs.
template <class F, class D>
result<pack_plan> cut_documents(const D& rows, pack_options options) {
  const auto& column = column_of(rows, F{});
  const std::size_t capacity = *options.capacity;
  const bool ordered = keeps_order(options.strategy);
  const bool wraps = options.strategy == packing::wrapped;
  pack_plan plan{cut_plan(rows.memory()), buffer<std::size_t>(rows.memory())};
  fit_report& report = plan.documents.report;
  UNJAG_TRY(plan.documents.reserve(rows.size()));
  bin_limits left{};  // the room left in the last pack
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::size_t length = row_length(column, row);
    if (length > capacity && !wraps) {
      if (options.too_long == too_long::error) {
        return fault(errc::too_long, "a length of %a exceeds the capacity of %e; choose cut, split or drop", capacity,
                     length)
            .at(F::name, rows.source_row(row));
      }
      if (options.too_long == too_long::cut) count_cut(report, std::exchange(length, capacity), capacity);
      if (options.too_long == too_long::drop) report.tokens_dropped += std::exchange(length, 0);
    }
    if (length == 0) ++report.rows_dropped;
    // Only a row that is cut or split can lose its target.
    consecutive target = wraps || row_length(column, row) > capacity ? target_of(column, row) : consecutive{};
    const std::size_t before = plan.documents.size();
    for (std::size_t first = 0; first < length;) {
      if (ordered && (left.items == 0 || left.capacity < (wraps ? 1 : length - first))) {
        UNJAG_TRY(plan.starts.push_back(plan.documents.size()));
        left = limits_of(options);
      }
      const std::size_t count = smaller(ordered ? left.capacity : capacity, length - first);
      UNJAG_TRY(plan.documents.add(row, {first, count}, target));
      first += count;
      if (ordered) left = {left.capacity - count, left.items - 1};
    }
    if (plan.documents.size() > before + 1) ++report.rows_split;
  }
  UNJAG_TRY(plan.starts.push_back(plan.documents.size()));
  return plan;
}

inline result<pack_plan> fill_bins(const cut_plan& documents, pack_options options, allocator memory) {
  const auto length_of = [&](std::size_t i) { return documents.ranges[i].count; };
  std::size_t longest = 0;
  for (std::size_t i = 0; i < documents.size(); ++i) longest = larger(longest, length_of(i));
  auto bins = and_then(group_by(documents.size(), longest + 1, length_of, std::identity{}, memory),
                       [&](const grouping& by_length) {
                         return (options.strategy == packing::tightest ? tightest_fit : best_fit_decreasing)(
                             by_length, limits_of(options), memory);
                       });
  UNJAG_TRY(bins);
  pack_plan plan{cut_plan(memory), std::move(bins->starts)};
  plan.documents.report = documents.report;
  UNJAG_TRY(plan.documents.rows.resize(documents.size()));
  UNJAG_TRY(plan.documents.ranges.resize(documents.size()));
  for (std::size_t i = 0; i < documents.size(); ++i) {
    plan.documents.rows[i] = documents.rows[bins->items[i]];
    plan.documents.ranges[i] = documents.ranges[bins->items[i]];
  }
  return plan;
}

template <class F, class D>
result<pack_plan> plan_packs(const D& rows, pack_options options) {
  if (!positive(options.capacity)) return bad_option("capacity must be given, and at least 1").at(F::name);
  if (!positive_if_stated(options.max_documents)) return bad_option("max_documents must be at least 1").at(F::name);
  UNJAG_TRY(rows.validate());
  auto plan = cut_documents<F>(rows, options);
  if (!plan || keeps_order(options.strategy)) return plan;
  return fill_bins(plan->documents, options, rows.memory());
}

}  // namespace detail
}  // namespace unjag
