// `batch_plan`: the row numbers of each batch in an epoch, and ways to skip, shard and undo that order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "../../core/buffer.hpp"
#include "../../core/index_iterator.hpp"
#include "../../core/options.hpp"
#include "../../source/row_group.hpp"
#include "../../way_back/pool.hpp"
#include "balance.hpp"

namespace unjag {

/// What `shard` does with the batches that don't divide among the ranks.
enum class sharding : std::uint8_t {
  equal,     ///< every rank gets as many batches, by repeating some; for training
  disjoint,  ///< no row is repeated, so counts may differ by one; for evaluation
};

/// For `shard`: the batches of one step cost about the same, so that no rank waits long for another.
struct balanced {
  /// By default a batch costs its cells. With this, it also costs the sum of its squared sequence lengths, divided by
  /// `quadratic_at`: the length at which attention takes as long as the rest of the model.
  detail::size_option quadratic_at{};
  unjag::sharding sharding = sharding::equal;
};

namespace detail {

struct planned_batch {
  std::size_t first = 0;  ///< the index of its first row in `plan_parts::order`
  std::size_t rows = 0;
  std::uint64_t tokens = 0;
  std::uint64_t cells = 0;
  bool open = false;          ///< the rows ran out before it was full
  std::uint64_t squares = 0;  ///< attention's cost: summed squares of padded widths, or of flat documents' lengths
};

constexpr status validate_shard(size_option rank, size_option world) {
  return rank.valid() && *rank < *world ? status() : bad_option("rank must be from 0 to world - 1");
}

struct plan_parts {
  shared_array<std::size_t> order;
  shared_array<planned_batch> batches;
  std::size_t dropped = 0;
  std::optional<std::uint64_t> epoch;
  std::optional<std::uint64_t> epoch_of_rows;
  allocator memory;
};

struct plan_access;

}  // namespace detail

/// A range of `row_group`s, one for each batch. Copies share it.
class batch_plan : public detail::indexed_range<batch_plan, row_group> {
 public:
  batch_plan() = default;

  [[nodiscard]] std::size_t size() const { return parts_.batches.size(); }

  row_group operator[](std::size_t index) const& {
    const detail::planned_batch& one = parts_.batches[index];
    return {{parts_.order.data() + one.first, one.rows}, {parts_.order.size(), parts_.epoch, parts_.epoch_of_rows}};
  }
  void operator[](std::size_t index) const&& = delete;

  [[nodiscard]] std::size_t rows() const { return total(&detail::planned_batch::rows); }
  /// The number of rows that `drop_last` left out.
  [[nodiscard]] std::size_t rows_dropped() const { return parts_.dropped; }
  [[nodiscard]] std::uint64_t tokens() const { return total(&detail::planned_batch::tokens); }
  [[nodiscard]] std::uint64_t cells() const { return total(&detail::planned_batch::cells); }
  /// The share of cells that are padding.
  [[nodiscard]] double padding() const {
    const std::uint64_t all = cells();
    return all == 0 ? 0 : static_cast<double>(all - tokens()) / static_cast<double>(all);
  }

  /// This plan without its first `count` batches, to resume an epoch.
  [[nodiscard]] batch_plan skip(std::size_t count) const {
    batch_plan rest = *this;
    count = detail::smaller(count, size());
    rest.parts_.batches = parts_.batches.subarray(count, size() - count);
    return rest;
  }

  /// Batches `rank`, `rank + world`... Every rank must have made the same plan.
  result<batch_plan> try_shard(detail::size_option rank, detail::size_option world,
                               sharding how = sharding::equal) const {
    UNJAG_TRY(detail::validate_shard(rank, world));
    return deal(*rank, *world, how, [&](std::size_t turn) { return turn % size(); });
  }
  /// Batches `rank`, `rank + world`... Every rank must have made the same plan.
  template <class = detail::this_build>
  [[nodiscard]] batch_plan shard(detail::size_option rank, detail::size_option world,
                                 sharding how = sharding::equal) const {
    return try_shard(rank, world, how).value();
  }

  /// This rank's batch of each step, where a step is `world` batches of like cost. Steps are as shuffled as the plan.
  result<batch_plan> try_shard(detail::size_option rank, detail::size_option world, balanced how) const {
    UNJAG_TRY(detail::validate_shard(rank, world));
    if (!detail::positive_if_stated(how.quadratic_at)) return detail::bad_option("quadratic_at must be at least 1");
    detail::buffer<std::uint64_t> costs(parts_.memory);
    UNJAG_TRY(costs.resize(size()));
    std::ranges::transform(parts_.batches, costs.begin(), [&](const detail::planned_batch& one) {
      return detail::saturating_add(one.cells, how.quadratic_at.stated() ? one.squares / *how.quadratic_at : 0);
    });
    const auto steps = detail::steps_of_like_cost(std::move(costs), *world);
    UNJAG_TRY(steps);
    // A short last step is completed by repeating its own batches, which have a similar cost.
    return deal(*rank, *world, how.sharding, [&, spare = size() % *world](std::size_t turn) {
      return (*steps)[turn < size() ? turn : size() - spare + (turn - size()) % spare];
    });
  }
  /// This rank's batch of each step, where a step is `world` batches of like cost. Steps are as shuffled as the plan.
  template <class = detail::this_build>
  [[nodiscard]] batch_plan shard(detail::size_option rank, detail::size_option world, balanced how) const {
    return try_shard(rank, world, how).value();
  }

  /// Copies `results`, which follow this plan's rows, to `all`, which follows the planned dataset's.
  /// A row may have several consecutive elements in both, as in a `tensor_view`.
  template <std::ranges::random_access_range Results, std::ranges::random_access_range All, class = detail::this_build>
  status try_restore_order(const Results& results, All&& all) const {
    const auto given = static_cast<std::size_t>(std::ranges::size(results));
    const auto room = static_cast<std::size_t>(std::ranges::size(all));
    const std::size_t planned = parts_.order.size();
    const std::size_t stride = planned == 0 ? 0 : room / planned;
    if (stride * planned != room) {
      return detail::fault(errc::wrong_row_count, "%a elements don't divide among %e rows", planned, room);
    }
    if (given != stride * rows()) {
      return detail::fault(errc::wrong_row_count, "%a results where %e are needed", stride * rows(), given);
    }
    if constexpr (std::ranges::contiguous_range<const Results> && std::ranges::contiguous_range<All>) {
      UNJAG_TRY(detail::validate_distinct(std::span(results), std::span(all)));
    }
    const auto step = static_cast<std::ptrdiff_t>(stride);
    auto next = std::ranges::begin(results);
    for (const row_group group : *this) {
      for (const std::size_t row : group) {
        std::copy_n(next, step, std::ranges::begin(all) + static_cast<std::ptrdiff_t>(row) * step);
        next += step;
      }
    }
    return {};
  }

  /// Copies `results`, which follow this plan's rows, to `all`, in the dataset's order. Throws if the sizes differ.
  template <std::ranges::random_access_range Results, std::ranges::random_access_range All, class = detail::this_build>
  void restore_order(const Results& results, All&& all) const {
    try_restore_order(results, all).value();
  }

 private:
  friend detail::plan_access;

  /// The plan of one rank. Ranks take turns, and turn `t` gets batch `batch_at(t)`. With `sharding::equal`, `t` may
  /// exceed the number of batches in the last step.
  template <class BatchAt>
  result<batch_plan> deal(std::size_t rank, std::size_t world, sharding how, BatchAt batch_at) const {
    const std::size_t count =
        detail::divide_up(how == sharding::equal ? size() : size() - detail::smaller(rank, size()), world);
    detail::buffer<detail::planned_batch> own(parts_.memory);
    UNJAG_TRY(own.resize(count));
    for (std::size_t i = 0; i < count; ++i) own[i] = parts_.batches[batch_at(rank + i * world)];
    batch_plan part = *this;
    part.parts_.batches = std::move(own).share();
    return part;
  }

  template <class Count>
  [[nodiscard]] Count total(Count detail::planned_batch::* member) const {
    Count sum = 0;
    for (const detail::planned_batch& one : parts_.batches) sum += one.*member;
    return sum;
  }

  detail::plan_parts parts_;
};

struct detail::plan_access {
  static batch_plan make(plan_parts parts) {
    batch_plan made;
    made.parts_ = std::move(parts);
    return made;
  }
  /// The size of the dataset that was planned.
  static std::size_t rows(const batch_plan& groups) { return groups.parts_.order.size(); }
};

}  // namespace unjag
