// A destination with strides, indexed as if it were dense and row-major. Outputs are written through it unchanged.
#pragma once

#include <array>
#include <cstddef>

#include "../core/strided_view.hpp"

namespace unjag::detail {

/// A view's axes from the innermost out. Those of one element are left out, and neighbours with no gap are merged.
struct stride_map {
  static constexpr std::size_t most_axes = 8;

  std::size_t rank = 1;
  std::array<std::size_t, most_axes> extents{1};
  std::array<std::ptrdiff_t, most_axes> strides{1};

  template <class T, std::size_t Rank>
    requires(Rank <= most_axes)
  constexpr explicit stride_map(const strided_view<T, Rank>& view) {
    for (std::size_t axis = view.size() == 0 ? 0 : Rank; axis-- != 0;) {
      const std::size_t extent = view.shape()[axis];
      if (extent == 1) continue;
      if (view.strides()[axis] != static_cast<std::ptrdiff_t>(extents[rank - 1]) * strides[rank - 1]) {
        rank += extents[rank - 1] == 1 ? 0U : 1U;
        extents[rank - 1] = 1;
        strides[rank - 1] = view.strides()[axis];
      }
      extents[rank - 1] *= extent;
    }
  }

  [[nodiscard]] constexpr bool dense() const { return rank == 1 && strides[0] == 1; }
};

// The functions that take one call kernels, so their symbols must name the build.
inline namespace UNJAG_DETAIL_BUILD {

/// A *run* is the elements along the innermost axis. It remembers the last one that it was in, so only a step into
/// another takes divisions. Threads need a copy each.
template <class T>
class strided_pointer {
 public:
  strided_pointer(T* first, const stride_map& map) : first_(first), map_(&map), run_(first) {}

  UNJAG_INLINE T& operator[](std::size_t offset) const {
    if (index_ + offset - run_start_ >= map_->extents[0]) enter_run(index_ + offset);
    return run_[static_cast<std::ptrdiff_t>(index_ + offset - run_start_) * map_->strides[0]];
  }
  UNJAG_INLINE T& operator*() const { return (*this)[0]; }

  UNJAG_INLINE strided_pointer operator+(std::size_t offset) const {
    strided_pointer moved = *this;
    moved.index_ += offset;
    return moved;
  }

  /// It is never left out of a batch.
  bool operator==(std::nullptr_t) const { return false; }

  /// How many of the next `count` elements, which is not 0, lie side by side in memory.
  [[nodiscard]] UNJAG_INLINE std::size_t adjacent(std::size_t count) const {
    return map_->strides[0] != 1 ? 1 : smaller(count, map_->extents[0] - static_cast<std::size_t>(&**this - run_));
  }

  /// Calls `visit(address, elements before it, elements)` for each group of adjacent ones among the next `count`.
  template <class Visit>
  UNJAG_INLINE void for_each_adjacent(std::size_t count, Visit visit) const {
    strided_pointer next = *this;
    for (std::size_t done = 0, some = 0; done != count; done += some, next.index_ += some) {
      some = next.adjacent(count - done);
      visit(&*next, done, some);
    }
  }

 private:
  void enter_run(std::size_t index) const {
    std::size_t rest = index / map_->extents[0];
    run_start_ = rest * map_->extents[0];
    std::ptrdiff_t offset = 0;
    for (std::size_t axis = 1; axis + 1 < map_->rank; rest /= map_->extents[axis++])
      offset += static_cast<std::ptrdiff_t>(rest % map_->extents[axis]) * map_->strides[axis];
    run_ = first_ + offset + static_cast<std::ptrdiff_t>(rest) * map_->strides[map_->rank - 1];
  }

  T* first_;
  const stride_map* map_;
  std::size_t index_ = 0;
  mutable T* run_;
  mutable std::size_t run_start_ = 0;
};

}  // namespace UNJAG_DETAIL_BUILD

template <class Pointer>
inline constexpr bool is_strided_pointer = false;
template <class T>
inline constexpr bool is_strided_pointer<strided_pointer<T>> = true;

}  // namespace unjag::detail
