// Splits rows that are sorted by width into the batches with the fewest cells, by dynamic programming. A batch costs
// its number of rows times the width of its last. That cost is Monge, so the best start of the last batch only moves
// forward as rows are added, and the least total is convex in the number of batches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "../../core/buffer.hpp"

namespace unjag::detail {

class optimal_splitter {
 public:
  /// 0, then the end of each batch.
  using bounds = buffer<std::size_t>;

  optimal_splitter(std::span<const std::uint64_t> ascending_widths, std::size_t max_rows, allocator memory)
      : widths_(ascending_widths),
        max_rows_(smaller(max_rows, widths_.size())),
        steps_(memory),
        best_(memory),
        start_(memory),
        queue_(memory) {}

  /// Here each width stands for several rows, which stay in one batch. `rows_before[i]` is the number of rows before
  /// width `i`, and its last element is the total.
  optimal_splitter(std::span<const std::uint64_t> ascending_widths, const std::size_t* rows_before, allocator memory)
      : optimal_splitter(ascending_widths, overflowed, memory) {
    rows_before_ = rows_before;
  }

  result<bounds> for_cost(std::uint64_t batch_cost) {
    UNJAG_TRY(prepare());
    return solve(2 * smaller(batch_cost, prohibitive()) + 1);
  }

  /// The best split into `count` batches. It searches for the penalty per batch that makes that count best (Lagrangian
  /// relaxation).
  result<bounds> for_count(std::size_t count) {
    UNJAG_TRY(prepare());
    // Costs are doubled and the penalties odd, so that splits of different counts never tie.
    auto many = count_to(widths_.size() + 1, best_.memory());
    auto few = solve(2 * prohibitive() + 1);
    UNJAG_TRY(many);
    UNJAG_TRY(few);
    while (many->size() - 1 > count && few->size() - 1 < count) {
      // Try the penalty at which the two known splits cost the same. It gives a split with a count between theirs,
      // unless both are already best for it.
      const std::uint64_t tie = (cells(*few) - cells(*many)) / (many->size() - few->size());
      bool improved = false;
      for (const std::uint64_t penalty : {2 * tie + 1, 2 * larger<std::uint64_t>(tie, 1) - 1}) {
        auto found = solve(penalty);
        UNJAG_TRY(found);
        improved = found->size() > few->size() && found->size() < many->size();
        if (improved) {
          *(found->size() - 1 >= count ? many : few) = std::move(*found);
          break;
        }
      }
      if (!improved) return splice(*few, *many, count);
    }
    return std::move(few->size() - 1 >= count ? few : many);
  }

 private:
  /// The first row of each distinct width.
  struct step {
    std::uint64_t width;
    std::size_t row;
  };

  struct candidate {
    std::size_t start;
    std::size_t from;  ///< the first end for which it is the best
  };

  [[nodiscard]] std::uint64_t rows_between(std::size_t start, std::size_t end) const {
    return rows_before_ == nullptr ? end - start : rows_before_[end] - rows_before_[start];
  }

  /// A penalty per batch that is at least what any further batch could save.
  [[nodiscard]] std::uint64_t prohibitive() const {
    return saturating_multiply(rows_between(0, widths_.size()), widths_.back());
  }

  status prepare() {
    const std::uint64_t most_batches = divide_up(widths_.size(), max_rows_) + 2;
    if (saturating_multiply(saturating_add(prohibitive(), 1), 4 * most_batches) == highest<std::uint64_t>) {
      return fault(errc::overflow, "the cost of these rows overflows");
    }
    for (std::size_t row = 0; row < widths_.size(); ++row) {
      if (row != 0 && widths_[row] == widths_[row - 1]) continue;
      UNJAG_TRY(steps_.push_back({widths_[row], row}));
    }
    UNJAG_TRY(best_.resize(widths_.size() + 1));
    UNJAG_TRY(start_.resize(widths_.size() + 1));
    return queue_.resize(widths_.size() + 1);
  }

  [[nodiscard]] std::uint64_t cells(const bounds& split) const {
    std::uint64_t total = 0;
    for (std::size_t i = 1; i < split.size(); ++i)
      total += rows_between(split[i - 1], split[i]) * widths_[split[i] - 1];
    return total;
  }

  /// The first end at which a last batch that starts at `later` is as good as one that starts at `earlier`, or at which
  /// the latter would exceed `max_rows`.
  [[nodiscard]] std::size_t takeover(std::size_t earlier, std::size_t later) const {
    const std::uint64_t extra = best_[later] - best_[earlier];
    const std::uint64_t rows = 2 * rows_between(earlier, later);
    const step* found =
        std::partition_point(steps_.begin(), steps_.end(), [&](step at) { return at.width * rows < extra; });
    return smaller((found == steps_.end() ? widths_.size() : found->row) + 1, earlier + max_rows_ + 1);
  }

  result<bounds> solve(std::uint64_t penalty) {
    const std::size_t rows = widths_.size();
    candidate* head = queue_.begin();
    candidate* tail = head;
    best_[0] = 0;
    *tail = {0, 0};
    for (std::size_t end = 1; end <= rows; ++end) {
      while (head != tail && head[1].from <= end) ++head;
      start_[end] = head->start;
      best_[end] = best_[head->start] + 2 * rows_between(head->start, end) * widths_[end - 1] + penalty;
      std::size_t from = takeover(tail->start, end);
      while (tail != head && from <= tail->from) from = takeover((--tail)->start, end);
      if (from <= rows) *++tail = {end, from};
    }
    bounds split(best_.memory());
    for (std::size_t end = rows; end != 0; end = start_[end]) {
      UNJAG_TRY(split.push_back(end));
    }
    UNJAG_TRY(split.push_back(0));
    std::reverse(split.begin(), split.end());
    return split;
  }

  /// Makes a split with `count` batches from two that are both best for one penalty. It follows `many` up to a batch
  /// that lies inside one of `few`, and then follows `few`. By the Monge property, that is best too.
  [[nodiscard]] result<bounds> splice(const bounds& few, const bounds& many, std::size_t count) const {
    const std::size_t gain = count - (few.size() - 1);
    std::size_t at = 0;
    while (many[at + gain + 1] > few[at + 1]) ++at;
    bounds split(best_.memory());
    UNJAG_TRY(split.append(many.data(), at + gain + 1));
    UNJAG_TRY(split.append(few.data() + at + 1, few.size() - at - 1));
    return split;
  }

  std::span<const std::uint64_t> widths_;
  const std::size_t* rows_before_ = nullptr;
  std::size_t max_rows_;
  buffer<step> steps_;
  buffer<std::uint64_t> best_;  ///< the least cost of the first so many rows
  buffer<std::size_t> start_;   ///< where the last batch starts in that split
  buffer<candidate> queue_;
};

}  // namespace unjag::detail
