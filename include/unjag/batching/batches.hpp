// `batches`: a single-pass range that collates one batch after another.
#pragma once

#include <cstddef>
#include <iterator>
#include <utility>

#include "batch_stages.hpp"
#include "plan/plan.hpp"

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

template <class Collator, class Stage>
class batch_range : public pulled_range<batch_range<Collator, Stage>, typename Collator::batch_type> {
 public:
  batch_range(const Collator& outputs, Stage stage, allocator from, bool ended = false)
      : batch_range::pulled_range(from), collate_(outputs), stage_(std::move(stage)), memory_(from), ended_(ended) {}

  /// Fills `out` with the next batch. False at the end. An error or an exception ends the range.
  template <class = this_build>
  result<bool> try_next(typename Collator::batch_type& out) {
    if (std::exchange(ended_, true)) return false;
    const auto next = stage_();
    UNJAG_TRY(next);
    if (!*next) return false;
    const auto rows = (*next)->try_take();
    UNJAG_TRY(rows);
    UNJAG_TRY(collate_.try_into(out, *rows));
    ended_ = false;
    return true;
  }

  /// Passes over `count` batches without collating them, to resume an epoch.
  auto skip(std::size_t count) && { return next_stage(skipping<Stage>{std::move(stage_), count}); }

  /// Collates only batches `rank`, `rank + world`... Every rank must read the same rows.
  auto shard(size_option rank, size_option world, sharding how = sharding::equal) && {
    return next_stage(dealing<Stage>{std::move(stage_), rank, world, how});
  }

  [[nodiscard]] allocator memory() const { return memory_; }

 private:
  template <class Next>
  batch_range<Collator, Next> next_stage(Next stage) const {
    return {collate_, std::move(stage), memory_, ended_};
  }

  Collator collate_;
  Stage stage_;
  allocator memory_;
  bool ended_;
};

template <class R>
inline constexpr bool is_batch_range = false;
template <class Collator, class Stage>
inline constexpr bool is_batch_range<batch_range<Collator, Stage>> = true;

}  // namespace detail

/// Collates each group of a plan in turn.
template <detail::any_dataset D, detail::plain_or_bound_collator Collator>
auto batches(const D& rows, const Collator& collate, batch_plan groups) {
  const status fits = detail::validate_planned(detail::plan_access::rows(groups), rows.size());
  return detail::batch_range(collate, detail::each_group<D>{rows, detail::if_valid(fits, std::move(groups))},
                             rows.memory());
}

/// Plans, then collates. An error in planning shows at the first step.
template <detail::any_dataset D, detail::plain_or_bound_collator Collator, detail::plan_policy Policy = token_budget,
          class = detail::this_build>
auto batches(const D& rows, const Collator& collate, const Policy& policy) {
  return detail::batch_range(collate, detail::each_group<D>{rows, try_plan(rows, collate, policy)}, rows.memory());
}

}  // namespace unjag
