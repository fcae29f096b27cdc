// What the caller's memory for one output can be: a span, a dense tensor, or a view with strides.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <ranges>
#include <span>
#include <type_traits>

#include "../../kernel/strided_pointer.hpp"

namespace unjag::detail {

/// Dense memory whose rank may be known only at run time.
template <class T>
class shaped_span : public std::span<T> {
 public:
  template <class Tensor>
  constexpr explicit shaped_span(Tensor& given) : std::span<T>(std::ranges::data(given), std::ranges::size(given)) {
    for (const auto count : given.shape()) {
      if (rank_ < extents_.size()) extents_[rank_++] = static_cast<std::size_t>(count);
    }
  }

  [[nodiscard]] constexpr std::span<const std::size_t> shape() const { return {extents_.data(), rank_}; }

 private:
  std::array<std::size_t, stride_map::most_axes> extents_{};
  std::size_t rank_ = 0;
};

template <class Buffer>
concept has_shape = requires(const Buffer& given) { given.shape(); };

/// An xtensor type that is dense and row-major whatever its value.
template <class V>
concept always_dense =
    requires { requires V::contiguous_layout && V::static_layout == decltype(V::static_layout)::row_major; };

template <class Memory, class V = std::remove_cvref_t<Memory>>
constexpr auto buffer_from(Memory& given) {
  if constexpr (gives_strides<V> && !always_dense<V>) {
    return strided_view(given);
  } else {
    using T = std::remove_pointer_t<decltype(std::ranges::data(given))>;
    if constexpr (has_shape<V> && !std::same_as<T, std::byte>) {
      return shaped_span<T>(given);
    } else {
      return std::span<T>(std::ranges::data(given), std::ranges::size(given));
    }
  }
}

/// A reference, or a view that owns nothing. An xtensor view is taken by name, as its type doesn't say.
template <class Memory>
concept outlives_call = std::is_lvalue_reference_v<Memory> || std::ranges::borrowed_range<Memory> ||
                        (std::is_trivially_copyable_v<std::remove_reference_t<Memory>> &&
                         (mdspan_like<std::remove_cvref_t<Memory>> || requires(Memory view) { view.reversed(0); }));

constexpr status shape_mismatch(std::size_t needed, std::size_t given) {
  return fault(errc::wrong_shape, "the destination has an axis of %a where the batch has %e", needed, given);
}

/// Axes of 1 don't count.
constexpr status validate_shape(std::span<const std::size_t> given, std::span<const std::size_t> needed) {
  const auto next_in = [](std::span<const std::size_t>& shape) {
    std::size_t extent = 1;
    for (; extent == 1 && !shape.empty(); shape = shape.subspan(1)) extent = shape[0];
    return extent;
  };
  while (!given.empty() || !needed.empty()) {
    const std::size_t own = next_in(given);
    if (const std::size_t wanted = next_in(needed); own != wanted) return shape_mismatch(wanted, own);
  }
  return {};
}

/// Where the elements of a tensor lie, in bytes.
class footprint {
 public:
  template <class T, std::size_t Rank>
  explicit footprint(const strided_view<T, Rank>& view) : memory_(memory_of(view)), element_(sizeof(T)) {
    for (std::size_t axis = 0; axis < Rank && view.size() != 0; ++axis) {
      const auto step = static_cast<std::size_t>(std::abs(view.strides()[axis])) * sizeof(T);
      if (view.shape()[axis] != 1) axes_[rank_++] = {step, step * (view.shape()[axis] - 1)};
    }
  }
  explicit footprint(address_range dense) : memory_(dense), element_(dense.bytes) {}

  /// Each axis must step over all those with smaller strides.
  [[nodiscard]] bool overlaps_itself() const {
    return std::ranges::any_of(axes(), [&](const spaced_axis& outer) {
      std::size_t inner = element_;
      for (const spaced_axis& other : axes()) inner += &other != &outer && other.step <= outer.step ? other.reach : 0;
      return outer.step < inner;
    });
  }

  /// Views that interleave, such as some columns each of one matrix, are apart if they are so modulo a stride.
  [[nodiscard]] bool overlaps(const footprint& other) const {
    const auto apart = [&](const spaced_axis& period) {
      const std::size_t own = memory_.first % period.step;
      const std::size_t gap = (other.memory_.first % period.step + period.step - own) % period.step;
      return bytes_within(period.step) <= gap && gap + other.bytes_within(period.step) <= period.step;
    };
    return memory_.overlaps(other.memory_) && std::ranges::none_of(axes(), apart) &&
           std::ranges::none_of(other.axes(), apart);
  }

 private:
  struct spaced_axis {
    std::size_t step;
    std::size_t reach;  ///< from its first element to its last
  };

  [[nodiscard]] std::span<const spaced_axis> axes() const { return {axes_.data(), rank_}; }

  [[nodiscard]] std::size_t bytes_within(std::size_t period) const {
    std::size_t bytes = element_;
    for (const spaced_axis& one : axes()) bytes += one.step % period == 0 ? 0 : one.reach;
    return bytes;
  }

  address_range memory_;
  std::size_t element_;
  std::array<spaced_axis, stride_map::most_axes> axes_{};
  std::size_t rank_ = 0;
};

}  // namespace unjag::detail
