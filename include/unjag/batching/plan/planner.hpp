// Implements each planning policy: orders the rows, and cuts that order into batches. Costs come from the collator that
// will write the batches, so they count its real widths.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "budget.hpp"
#include "optimal.hpp"
#include "order.hpp"
#include "radix_sort.hpp"

namespace unjag::detail {

template <class C, class Visit>
void for_each_document_length(const C& column, std::size_t row, Visit visit) {
  if constexpr (C::traits.packed) {
    std::size_t length = 0;
    for_each_segment(column, row, [&](const piece& part) {
      if (part.offset == 0) visit(length);
      length = part.offset + part.length;
    });
    visit(length);
  } else {
    visit(row_length(column, row));
  }
}

template <class D, class Measurer>
class planner {
 public:
  /// `salt` makes the chunks of a stream shuffle differently.
  planner(const D& rows, Measurer work, std::uint64_t salt)
      : rows_(rows), work_(work), salt_(salt), order_(rows.memory()), keys_(rows.memory()), batches_(rows.memory()) {}

  template <class Policy>
  result<plan_parts> run(const Policy& policy) && {
    UNJAG_TRY(work_.prepare());
    auto order = count_to(rows_.size(), rows_.memory());
    UNJAG_TRY(order);
    order_ = std::move(*order);
    UNJAG_TRY(apply(policy));
    const auto own_epoch = context_of(rows_).has_epoch ? std::optional(rows_.epoch()) : std::nullopt;
    return plan_parts{std::move(order_).share(), std::move(batches_).share(), 0, epoch_, own_epoch, rows_.memory()};
  }

 private:
  using layouts = typename Measurer::layouts;

  status apply(const fixed_rows& policy) { return cut({0, order_.size()}, limits_from(policy.rows, {}, true)); }

  status apply(const token_budget& policy) {
    if (policy.sort) {
      UNJAG_TRY(sort_by_cost());
    }
    return cut({0, order_.size()}, limits_from(policy.max_rows, policy.cells));
  }

  status apply(const length_buckets& policy) {
    const auto limits = limits_from(policy.max_rows, policy.cells);
    UNJAG_TRY(limits);
    UNJAG_TRY(keys_.resize(order_.size()));
    for (std::size_t axis = Measurer::design::no_axis; axis-- > 0;) {
      for (std::size_t i = 0; i < order_.size(); ++i) keys_[i] = widths_of(order_[i])[axis].width;
      UNJAG_TRY(sort_by_key(keys_, order_));
    }
    const auto same_bucket = [&](std::size_t a, std::size_t b) {
      if constexpr (Measurer::design::no_axis == 1) return keys_[a] == keys_[b];
      return std::ranges::equal(widths_of(order_[a]), widths_of(order_[b]), {}, &extents::width, &extents::width);
    };
    for (std::size_t first = 0, last = 0; first < order_.size(); first = last) {
      while (last < order_.size() && same_bucket(first, last)) ++last;
      UNJAG_TRY(cut({first, last - first}, limits));
    }
    return {};
  }

  status apply(const length_grouped& policy) {
    if (!is_share(policy.jitter)) return bad_option("jitter must be from 0 to 1");
    UNJAG_TRY(validate_seed(policy.seed, policy.epoch));
    const auto limits = limits_from(policy.rows, {}, true);
    UNJAG_TRY(limits);
    epoch_ = policy.epoch.value_or(rows_.epoch());
    const auto key = [&](random_use use) { return random_key(*policy.seed, *epoch_, use).with(salt_); };
    constexpr std::uint64_t one = 4096;
    const auto spread = static_cast<std::uint64_t>(policy.jitter * one);
    const random_key noise = key(random_use::length_noise);
    UNJAG_TRY(cost_each_row());
    for (std::size_t row = 0; row < keys_.size(); ++row) {
      keys_[row] = saturating_multiply(keys_[row], one - spread + noise.with(row).below(2 * spread + 1));
    }
    if (policy.drop_last) sort_last_at_random(keys_.size() % limits->rows, key(random_use::split));
    UNJAG_TRY(sort_by_key(keys_, order_));
    // Rows of equal weight are shuffled too, or without jitter they would stay in order.
    const random_key ties = key(random_use::shuffle);
    for (std::size_t first = 0, last = 0; first < keys_.size(); first = last) {
      while (last < keys_.size() && keys_[last] == keys_[first]) ++last;
      permute(order_.data() + first, last - first, ties.with(first));
    }
    UNJAG_TRY(cut({0, order_.size()}, limits));
    permute(batches_.data(), batches_.size(), key(random_use::batch_order));
    return {};
  }

  status apply(const least_padding& policy) {
    if (policy.batches.stated() == policy.batch_cost.stated() || !positive_if_stated(policy.batches) ||
        !policy.batch_cost.valid() || !positive_if_stated(policy.max_rows)) {
      return bad_option("give either batches or batch_cost; batches and max_rows must be at least 1");
    }
    if (order_.size() == 0) return {};
    const std::size_t max_rows = policy.max_rows.value_or(overflowed);
    if (const std::size_t least = divide_up(order_.size(), max_rows); policy.batches.value_or(least) < least) {
      return fault(errc::invalid_option, "with this max_rows the rows need %e batches, not %a", least, *policy.batches);
    }
    UNJAG_TRY(sort_by_cost());
    optimal_splitter splitter({keys_.data(), keys_.size()}, max_rows, rows_.memory());
    const auto bounds =
        policy.batches.stated() ? splitter.for_count(*policy.batches) : splitter.for_cost(*policy.batch_cost);
    UNJAG_TRY(bounds);
    for (std::size_t i = 1; i < bounds->size(); ++i) {
      const std::size_t count = (*bounds)[i] - (*bounds)[i - 1];
      UNJAG_TRY(cut({(*bounds)[i - 1], count}, batch_limits{.rows = count, .exact = true}));
    }
    return {};
  }

  /// Gives `count` random rows the largest key, so that they form the short batch that `drop_last` drops. Otherwise the
  /// longest rows would be dropped in every epoch. The rows are drawn by Floyd's sampling.
  void sort_last_at_random(std::size_t count, random_key key) {
    if (count == 0) return;
    const std::uint64_t last = saturating_add(*std::ranges::max_element(keys_), 1);
    for (std::size_t row = keys_.size() - count; row < keys_.size(); ++row) {
      const auto drawn = static_cast<std::size_t>(key.with(row).below(row + 1));
      keys_[keys_[drawn] == last ? row : drawn] = last;
    }
  }

  /// The widths that a row would get in a batch by itself. A row that is too long is left for `cut` to report.
  [[nodiscard]] layouts widths_of(std::size_t row) const {
    layouts alone{};
    work_.add_row(alone, row);
    work_.choose_widths(alone);
    for (std::size_t axis = 0; axis < alone.size(); ++axis) {
      if (!work_.writes(axis)) alone[axis].width = 0;
      if (Measurer::design::images[axis])
        alone[axis].width = saturating_multiply(alone[axis].width, alone[axis].breadth);
    }
    return alone;
  }

  status cost_each_row() {
    UNJAG_TRY(keys_.resize(rows_.size()));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      layouts alone{};
      work_.add_row(alone, row);
      const auto cost = price(work_, alone);
      UNJAG_TRY(cost);
      keys_[row] = cost->cells;
    }
    return {};
  }

  status sort_by_cost() {
    UNJAG_TRY(cost_each_row());
    return sort_by_key(keys_, order_);
  }

  /// Cuts a range of `order_` into batches, each as full as the limits allow.
  status cut(consecutive range, const result<batch_limits>& limits) {
    UNJAG_TRY(limits);
    const std::size_t end = range.first + range.count;
    for (std::size_t first = range.first; first < end; first += batches_.back().rows) {
      auto fitting = fullest_batch({first, smaller(end - first, limits->rows)}, *limits);
      UNJAG_TRY(fitting);
      fitting->first = first;
      fitting->open = first + fitting->rows == end && fitting->rows < limits->rows;
      UNJAG_TRY(batches_.push_back(*fitting));
    }
    return {};
  }

  /// The longest prefix of `candidates` that fits. It first adds as many rows as the last batch had, and then halves
  /// the step. Adding rows in groups is faster: sorted rows are scattered in memory, and their cache misses overlap
  /// only if no cost is computed between them.
  result<planned_batch> fullest_batch(consecutive candidates, batch_limits limits) const {
    layouts accepted{};
    planned_batch fitting;
    std::size_t step = batches_.size() == 0 ? 1 : batches_.back().rows;
    for (; fitting.rows < candidates.count; step = divide_up(step, 2)) {
      step = smaller(step, candidates.count - fitting.rows);
      layouts shapes = accepted;
      for (std::size_t i = 0; i < step; ++i) work_.add_row(shapes, order_[candidates[fitting.rows + i]]);
      const auto cost = price(work_, shapes);
      UNJAG_TRY(cost);
      if (cost->cells <= limits.cells) {
        accepted = shapes;
        fitting = *cost;
      } else if (limits.exact) {
        return fault(errc::too_long,
                     "a batch of %a rows from this one on doesn't fit the collator's sizes; use a token_budget", 0,
                     candidates.count)
            .at(Measurer::design::axis_names[0], rows_.source_row(order_[candidates.first]));
      } else if (step == 1) {
        if (fitting.rows != 0) break;
        return over_budget(work_, cost->cells, limits.cells, rows_.source_row(order_[candidates.first]));
      }
    }
    fitting.squares = squares_of({candidates.first, fitting.rows}, accepted, typename Measurer::design::axes{});
    return fitting;
  }

  /// The quadratic cost of attention for a batch. Attention covers the whole width of a padded line, but each document
  /// of a flat axis separately.
  template <class... Axes>
  [[nodiscard]] std::uint64_t squares_of(consecutive batch, layouts shapes, field_list<Axes...> /*axes*/) const {
    work_.choose_widths(shapes);
    std::uint64_t sum = 0;
    [[maybe_unused]] const auto add_axis = [&]<class Axis>(Axis /*axis*/) {
      const auto add = [&](std::uint64_t a, std::uint64_t b) { sum = saturating_add(sum, saturating_multiply(a, b)); };
      constexpr std::size_t axis = listing<field_list<Axes...>, Axis>::index;
      if (!work_.writes(axis)) return;
      if constexpr (Measurer::design::forms[axis] == form::flat) {
        for (std::size_t i = 0; i < batch.count; ++i) {
          for_each_document_length(column_of(rows_, typename Axis::along{}), order_[batch[i]],
                                   [&](std::size_t length) { add(length, length); });
        }
      } else {
        add(cells_of(Measurer::design::forms[axis], shapes[axis]), shapes[axis].width);
      }
    };
    (add_axis(Axes{}), ...);
    return sum;
  }

  const D& rows_;
  Measurer work_;
  std::uint64_t salt_;
  buffer<std::size_t> order_;
  buffer<std::uint64_t> keys_;  ///< what `order_` is sorted by
  buffer<planned_batch> batches_;
  std::optional<std::uint64_t> epoch_;
};

}  // namespace unjag::detail
