// Borrowed rows that are views with strides: crops, channels in another order, transposed matrices.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <ranges>
#include <type_traits>

#include "../core/index_iterator.hpp"
#include "../core/strided_view.hpp"
#include "opaque.hpp"

namespace unjag::detail {

template <fixed_kind Kind>
struct computed_row;

template <class Kind>
using strided_view_of = strided_view<const typename Kind::element_type, row_rank<Kind>>;

/// `V` is a view with the elements of a row of `K`, which can be found only through its strides.
template <class V, class K>
concept strided_as =
    (token_kind<K> || fixed_kind<K>) && !scalar_kind<K> && gives_strides<V> &&
    !dense_tensor_of<V, typename K::element_type> && (tensor_like<V> || !std::ranges::contiguous_range<const V>) &&
    std::same_as<typename V::value_type, typename K::element_type> &&
    std::constructible_from<strided_view_of<K>, const V&>;

/// Copies the sub-tensor at `first`, with the axes from `Axis` on, to `out` in row-major order. Returns the end.
template <std::size_t Axis, class T, std::size_t Rank>
UNJAG_INLINE constexpr T* copy_strided(T* out, const T* first, const strided_view<const T, Rank>& view) {
  if constexpr (Axis == Rank) {
    *out++ = *first;
  } else {
    for (std::size_t i = 0; i < view.shape()[Axis]; ++i)
      out = copy_strided<Axis + 1>(out, first + static_cast<std::ptrdiff_t>(i) * view.strides()[Axis], view);
  }
  return out;
}

/// Whether the view's last axes are those of a fixed kind.
template <fixed_kind Item, class View>
constexpr status validate_item(const View& view) {
  for (std::size_t axis = 0; axis != Item::extents.size(); ++axis) {
    const std::size_t actual = view.shape()[View::rank - Item::extents.size() + axis];
    UNJAG_TRY(validate_extent(actual, Item::extents[axis] < ragged_extent ? Item::extents[axis] : actual));
  }
  return {};
}

template <class Item>
struct arrays_of {
  using type = std::array<typename arrays_of<inner_of<Item>>::type, Item::extents[0]>;
};
template <class Item>
  requires scalar_kind<Item> || run_time_kind<Item>
struct arrays_of<Item> {
  using type = typename Item::element_type;
};

/// A row with strides, or an empty one if default-constructed. It stores the view itself, since an xtensor view may own
/// its elements. If the items have a compile-time shape, it is also a range that returns copies of them.
template <class Kind, class View>
class strided_row : public indexed_range<strided_row<Kind, View>, typename arrays_of<leaf_of<Kind>>::type> {
  using item = leaf_of<Kind>;

 public:
  constexpr strided_row() = default;
  constexpr explicit strided_row(View given) : held_(std::move(given)) {}

  [[nodiscard]] constexpr strided_view_of<Kind> strided() const {
    return held_ ? strided_view_of<Kind>(*held_) : strided_view_of<Kind>();
  }
  [[nodiscard]] constexpr auto shape() const { return strided().shape(); }
  [[nodiscard]] constexpr std::size_t size() const { return shape()[0]; }

  constexpr auto operator[](std::size_t index) const
    requires(!run_time_kind<Kind>)
  {
    const auto view = strided();
    std::array<typename Kind::element_type, item::stride> elements{};
    if (validate_item<item>(view))
      copy_strided<1>(elements.data(), view.data() + static_cast<std::ptrdiff_t>(index) * view.strides()[0], view);
    return std::bit_cast<typename arrays_of<item>::type>(elements);
  }

 private:
  std::optional<View> held_;
};

template <class Row>
concept has_strides = requires(const Row& row) { row.strided(); };

/// A column whose row `i` is the strided view `read(i)`. A row of a fixed shape is copied to the stack, so that outputs
/// can treat it as contiguous.
template <class Kind, class Read>
struct strided_rows {
  using kind = Kind;
  using reference = std::invoke_result_t<const Read&, std::size_t>;
  static constexpr bool copied = fixed_kind<Kind> && !run_time_kind<Kind>;
  static constexpr column_traits traits{.borrows = true, .opaque = !copied, .calls_user = true};

  static_assert(!copied || leaf_of<Kind>::stride * sizeof(typename Kind::element_type) <= 65536,
                "unjag: a dense row with strides is copied to the stack, and this one is too large; declare it as "
                "ragged or as an image");

  Read read;

  constexpr auto operator[](std::size_t row) const {
    if constexpr (copied) {
      const auto given = hold(row);
      computed_row<Kind> own{};
      if (const auto view = given.strided(); validate_item<Kind>(view)) copy_strided<0>(own.data(), view.data(), view);
      return own;
    } else {
      return hold(row);
    }
  }

  constexpr status validate(std::size_t row) const {
    const auto given = hold(row);
    const auto view = given.strided();
    UNJAG_TRY(view.validate());
    if (view.data() == nullptr && element_count(view.shape()) != 0)
      return fault(errc::out_of_range, "the view has elements, but no address");
    return validate_item<leaf_of<Kind>>(view);
  }

  template <class Wanted, class Visit>
  void sources(std::size_t row, Wanted /*wanted*/, Visit& visit) const {
    if constexpr (std::is_lvalue_reference_v<reference>) visit(memory_of(address_of(read(row))));
    visit(memory_of(hold(row).strided()));
  }

 private:
  constexpr auto hold(std::size_t row) const {
    using value = std::remove_cvref_t<reference>;
    if constexpr (xtensor_like<const value> && !std::is_lvalue_reference_v<reference>) {
      return strided_row<Kind, value>(read(row));
    } else {
      const value& given = read(row);
      return strided_row<Kind, strided_view_of<Kind>>(strided_view_of<Kind>(given));
    }
  }
};

}  // namespace unjag::detail
