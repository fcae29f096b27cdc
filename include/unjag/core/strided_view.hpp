#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ranges.hpp"
#include "result.hpp"
#include "tensor_view.hpp"

namespace unjag {
namespace detail {

/// `std::mdspan`, or one of its forerunners, over plain memory.
template <class V>
concept mdspan_like = requires(const V& view) {
  requires V::is_always_strided() && std::is_pointer_v<typename V::data_handle_type>;
  requires std::is_lvalue_reference_v<typename V::reference>;
  view.extent(V::rank());
};

/// An xtensor container, or a view of one that has strides.
template <class V>
concept xtensor_like = requires(V& view) {
  requires std::is_pointer_v<decltype(view.data() + view.data_offset())>;
  view.strides();
  view.shape();
};

template <class V>
concept gives_strides = mdspan_like<V> || requires(const V& view) { view.strides(); };

}  // namespace detail

/// Elements that someone else owns, with a stride for each axis. As in `std::mdspan`, strides count elements and not
/// bytes; here they may be negative too. A view that was made with a bad argument has no elements, and gives an error
/// where it is used.
template <class T, std::size_t Rank>
class UNJAG_VIEW strided_view {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using shape_type = std::array<std::size_t, Rank>;
  using strides_type = std::array<std::ptrdiff_t, Rank>;
  static constexpr std::size_t rank = Rank;

  constexpr strided_view() = default;
  constexpr strided_view(T* first, const shape_type& extents, const strides_type& distances)
      : data_(first), shape_(extents), strides_(distances) {}

  template <class U>
    requires std::same_as<U, T> || std::same_as<const U, T>
  constexpr strided_view(const tensor_view<U, Rank>& dense) : data_(dense.data()), shape_(dense.shape()) {
    std::size_t step = 1;
    for (std::size_t axis = Rank; axis-- != 0; step *= shape_[axis]) strides_[axis] = static_cast<std::ptrdiff_t>(step);
  }

  template <class Mutable>
    requires std::same_as<const Mutable, T>
  constexpr strided_view(const strided_view<Mutable, Rank>& other)
      : data_(other.data()), shape_(other.shape()), strides_(other.strides()), valid_(other.validate().ok()) {}

  template <detail::mdspan_like View>
    requires(View::rank() == Rank)
  constexpr strided_view(const View& other) : data_(other.data_handle()) {
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      shape_[axis] = static_cast<std::size_t>(other.extent(axis));
      strides_[axis] = static_cast<std::ptrdiff_t>(other.stride(axis));
    }
  }

  template <detail::xtensor_like View>
  constexpr strided_view(View& other) : valid_(std::size(other.shape()) == Rank) {
    if (!valid_) return;
    data_ = other.data() + other.data_offset();
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      shape_[axis] = static_cast<std::size_t>(other.shape()[axis]);
      strides_[axis] = static_cast<std::ptrdiff_t>(other.strides()[axis]);
    }
  }

  /// The element whose indices are all 0.
  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr shape_type shape() const { return shape_; }
  [[nodiscard]] constexpr strides_type strides() const { return strides_; }
  [[nodiscard]] constexpr std::size_t size() const { return data_ == nullptr ? 0 : detail::element_count(shape_); }

  /// One element. Indices are not checked.
  template <std::integral... Index>
    requires(sizeof...(Index) == Rank)
  constexpr T& operator()(Index... index) const {
    [[maybe_unused]] std::size_t axis = 0;
    std::ptrdiff_t offset = 0;
    ((offset += static_cast<std::ptrdiff_t>(index) * strides_[axis++]), ...);
    return data_[offset];
  }

  /// `count` steps along one axis, from `first` on: a crop, or some of an image's channels.
  [[nodiscard]] constexpr strided_view slice(std::size_t axis, std::size_t first, std::size_t count) const {
    if (axis >= Rank || first > shape_[axis] || count > shape_[axis] - first) return invalid();
    strided_view made = *this;
    made.shape_[axis] = count;
    if (made.size() != 0) made.data_ += static_cast<std::ptrdiff_t>(first) * strides_[axis];
    return made;
  }

  /// One axis backwards: BGR as RGB, or an image whose lines go from the bottom up.
  [[nodiscard]] constexpr strided_view reversed(std::size_t axis) const {
    if (axis >= Rank) return invalid();
    strided_view made = *this;
    if (size() != 0) made.data_ += static_cast<std::ptrdiff_t>(shape_[axis] - 1) * strides_[axis];
    made.strides_[axis] = -strides_[axis];
    return made;
  }

  /// Two axes swapped: `[layers, B, H]` as `[B, layers, H]`.
  [[nodiscard]] constexpr strided_view transposed(std::size_t one, std::size_t other) const {
    if (one >= Rank || other >= Rank) return invalid();
    strided_view made = *this;
    std::swap(made.shape_[one], made.shape_[other]);
    std::swap(made.strides_[one], made.strides_[other]);
    return made;
  }

  /// Whether the arguments that made it were right.
  constexpr status validate() const {
    return valid_ ? status()
                  : detail::fault(errc::out_of_range, "the view names an axis or a range that its tensor lacks");
  }

 private:
  static constexpr strided_view invalid() {
    strided_view made;
    made.valid_ = false;
    return made;
  }

  T* data_ = nullptr;
  shape_type shape_{};
  strides_type strides_{};
  bool valid_ = true;
};

template <class T, std::size_t Rank>
strided_view(const tensor_view<T, Rank>&) -> strided_view<T, Rank>;
template <detail::mdspan_like View>
strided_view(const View&) -> strided_view<typename View::element_type, View::rank()>;
template <detail::xtensor_like View>
strided_view(View& view) -> strided_view<std::remove_pointer_t<decltype(view.data())>,
                                         std::tuple_size_v<std::remove_cvref_t<decltype(view.shape())>>>;

namespace detail {

/// From a view's lowest element to its highest.
template <class T, std::size_t Rank>
address_range memory_of(const strided_view<T, Rank>& view) {
  if (view.size() == 0) return {};
  std::ptrdiff_t below = 0;
  std::ptrdiff_t above = 0;
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    const std::ptrdiff_t reach = static_cast<std::ptrdiff_t>(view.shape()[axis] - 1) * view.strides()[axis];
    (reach < 0 ? below : above) += reach;
  }
  return memory_of(view.data() + below, static_cast<std::size_t>(above - below) + 1);
}

}  // namespace detail
}  // namespace unjag
