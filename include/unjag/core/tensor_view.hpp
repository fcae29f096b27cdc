#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>  // for enable_borrowed_range, at a fraction of the cost of <ranges>
#include <type_traits>

#include "arithmetic.hpp"

namespace unjag {
namespace detail {

template <std::size_t Rank>
UNJAG_INLINE constexpr std::size_t element_count(const std::array<std::size_t, Rank>& shape) {
  std::size_t count = 1;
  UNJAG_UNROLL
  for (const std::size_t extent : shape) count = saturating_multiply(count, extent);
  return count;
}

template <std::size_t Rank, std::same_as<std::size_t>... More>
UNJAG_INLINE constexpr std::array<std::size_t, Rank + sizeof...(More)> extended(
    const std::array<std::size_t, Rank>& shape, More... more) {
  std::array<std::size_t, Rank + sizeof...(More)> longer{};
  std::size_t axis = 0;
  for (const std::size_t extent : shape) longer[axis++] = extent;
  ((longer[axis++] = more), ...);
  return longer;
}

/// The extents from axis `First` on.
template <std::size_t First, std::size_t Rank>
constexpr std::array<std::size_t, Rank - First> trailing(const std::array<std::size_t, Rank>& shape) {
  std::array<std::size_t, Rank - First> rest{};
  for (std::size_t axis = First; axis < Rank; ++axis) rest[axis - First] = shape[axis];
  return rest;
}

}  // namespace detail

/// Dense row-major elements that someone else owns. As a range, it is all its elements in order.
template <class T, std::size_t Rank>
class UNJAG_VIEW tensor_view {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using shape_type = std::array<std::size_t, Rank>;
  static constexpr std::size_t rank = Rank;

  constexpr tensor_view() = default;
  constexpr tensor_view(T* first, const shape_type& extents) : data_(first), shape_(extents) {}
  template <class Mutable>
    requires std::same_as<const Mutable, T>
  constexpr tensor_view(const tensor_view<Mutable, Rank>& other) : data_(other.data()), shape_(other.shape()) {}

  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr shape_type shape() const { return shape_; }
  [[nodiscard]] constexpr std::size_t size() const { return data_ == nullptr ? 0 : detail::element_count(shape_); }
  [[nodiscard]] constexpr T* begin() const { return data_; }
  [[nodiscard]] constexpr T* end() const { return data_ + size(); }

  /// One element. Indices are not checked.
  template <std::integral... Index>
    requires(sizeof...(Index) == Rank)
  constexpr T& operator()(Index... index) const {
    std::size_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset = offset * shape_[axis++] + static_cast<std::size_t>(index)), ...);
    return data_[offset];
  }

  /// One step along the first axis: a view of one rank less, or an element.
  constexpr decltype(auto) operator[](std::size_t index) const
    requires(Rank > 0)
  {
    if constexpr (Rank == 1) {
      return data_[index];
    } else {
      const auto inner = detail::trailing<1>(shape_);
      return tensor_view<T, Rank - 1>(data_ + index * detail::element_count(inner), inner);
    }
  }

 private:
  T* data_ = nullptr;
  shape_type shape_{};
};

}  // namespace unjag

template <class T, std::size_t Rank>
inline constexpr bool std::ranges::enable_borrowed_range<unjag::tensor_view<T, Rank>> = true;
