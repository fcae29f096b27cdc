// Reads the input range of a stream, one element at a time.
#pragma once

#include <memory>
#include <new>
#include <optional>
#include <ranges>
#include <utility>

#include "../../core/owner.hpp"

namespace unjag::detail {

/// Reads a single-pass range, advancing only when the next element is wanted. The range is kept in its own allocation,
/// because its iterator may point into it and the reader may be moved.
template <class Range>
class range_reader {
  using iterator = std::ranges::iterator_t<Range>;

 public:
  range_reader(Range&& range, allocator memory) : block_(owner::of_bytes(sizeof(state), memory)) {
    if (block_) state_.reset(::new (block_->data()) state{std::forward<Range>(range)});
  }
  range_reader(range_reader&&) noexcept = default;
  range_reader& operator=(range_reader&&) = delete;
  ~range_reader() = default;

  /// An iterator at the next element, or null at the end.
  result<iterator*> next() {
    UNJAG_TRY(block_);
    if (state_ == nullptr || state_->ended) return nullptr;
    auto& [range, at, ended] = *state_;
    if (at) {
      ++*at;
    } else {
      at.emplace(std::ranges::begin(range));
    }
    ended = *at == std::ranges::end(range);
    return ended ? nullptr : std::addressof(*at);
  }

  /// Only after `next` has given an element.
  [[nodiscard]] const auto& range() const { return state_->range; }

 private:
  struct state {
    Range range;
    std::optional<iterator> at{};
    bool ended = false;
  };
  static_assert(alignof(state) <= allocator::alignment);

  struct destroy {
    void operator()(state* held) const { std::destroy_at(held); }
  };

  result<owner> block_;
  std::unique_ptr<state, destroy> state_;
};

}  // namespace unjag::detail
