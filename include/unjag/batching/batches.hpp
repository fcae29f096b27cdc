// Batches as a single-pass range.
#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <utility>

#include "plan.hpp"

namespace unjag {
namespace detail {

/// Gives `begin` and `end` to a class with `result<bool> try_next(Batch&)`. One batch is refilled at each step.
template <class Derived, class Batch>
class pulled_range {
 public:
  using batch_type = Batch;

  class iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    explicit iterator(pulled_range* range = nullptr) : range_(range) {}

    Batch& operator*() const { return range_->current_; }
    template <class = this_build>
    iterator& operator++() {
      if (!static_cast<Derived*>(range_)->try_next(range_->current_).value()) range_ = nullptr;
      return *this;
    }
    template <class = this_build>
    void operator++(int) {
      ++*this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return range_ == nullptr; }

   private:
    pulled_range* range_;
  };

  template <class = this_build>
  iterator begin() {
    return ++iterator(this);
  }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

 protected:
  explicit pulled_range(allocator memory) : current_(memory) {}

 private:
  Batch current_;
};

/// `next_rows()` is the next batch's dataset, nothing at the end, or an error.
template <class Collator, class NextRows>
class batch_range : public pulled_range<batch_range<Collator, NextRows>, typename Collator::batch_type> {
 public:
  batch_range(const Collator& collate, NextRows next_rows, allocator from)
      : batch_range::pulled_range(from), collate_(collate), next_rows_(std::move(next_rows)), memory_(from) {}

  /// Fills `out` with the next batch. False at the end.
  template <class = this_build>
  result<bool> try_next(typename Collator::batch_type& out) {
    for (;; --skipped_) {
      const auto rows = next_rows_();
      UNJAG_TRY(rows);
      if (!*rows) return false;
      if (skipped_ != 0) continue;
      UNJAG_TRY(collate_.try_into(out, **rows));
      return true;
    }
  }

  /// Passes over `count` batches without collating them, to resume an epoch.
  batch_range skip(std::size_t count) && {
    skipped_ += count;
    return std::move(*this);
  }

  [[nodiscard]] allocator memory() const { return memory_; }

 private:
  Collator collate_;
  NextRows next_rows_;
  allocator memory_;
  std::size_t skipped_ = 0;
};

/// The rows of each group of a plan in turn.
template <class D>
struct planned_rows {
  using view = decltype(std::declval<const D&>().take(row_group{}));

  D rows;
  result<batch_plan> groups;
  std::size_t next = 0;

  result<std::optional<view>> operator()() {
    UNJAG_TRY(groups);
    if (next == groups->size()) return std::optional<view>();
    return transform(rows.try_take((*groups)[next++]), [](view taken) { return std::optional(std::move(taken)); });
  }
};

}  // namespace detail

/// Collates each group of a plan in turn.
template <detail::any_dataset D, detail::any_collator Collator>
auto batches(const D& rows, const Collator& collate, batch_plan groups) {
  return detail::batch_range(collate, detail::planned_rows<D>{rows, std::move(groups)}, rows.memory());
}

/// Plans, then collates. An error in planning shows at the first step.
template <detail::any_dataset D, detail::any_collator Collator, detail::plan_policy Policy, class = detail::this_build>
auto batches(const D& rows, const Collator& collate, const Policy& policy) {
  return detail::batch_range(collate, detail::planned_rows<D>{rows, try_plan(rows, collate, policy)}, rows.memory());
}

}  // namespace unjag
