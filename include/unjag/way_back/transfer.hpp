// Copies one row of a model's output to its *place* in the destination of `restore_order`: a row of another tensor, or
// a value such as a struct's member.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>
#include <ranges>
#include <type_traits>

#include "../core/strided_view.hpp"
#include "../kernel/copy.hpp"
#include "../kernel/narrowing.hpp"
#include "../schema/traits.hpp"

namespace unjag::detail {

template <class V>
concept viewable_with_strides = requires(V& tensor) { strided_view(tensor); };

/// A random-access range of values. A range with a `shape()` is excluded, so that a tensor isn't read as a flat list.
template <class V>
concept value_list =
    std::ranges::random_access_range<V> && std::ranges::sized_range<V> && !requires(V& values) { values.shape(); };

template <class V>
concept result_rows = viewable_with_strides<V> || (value_list<V> && std::ranges::contiguous_range<V>);

template <class V>
concept place_rows = viewable_with_strides<V> || value_list<V>;

/// A view of one member of each struct in an array.
template <class V>
inline constexpr bool members_of_array = false;
template <std::ranges::contiguous_range V, class Member, class Struct>
inline constexpr bool members_of_array<std::ranges::transform_view<V, Member Struct::*>> =
    !std::is_function_v<Member> && std::derived_from<std::ranges::range_value_t<V>, Struct>;

/// The elements of an array or a plain struct, and their shape. Any other value is one element.
template <class V>
struct value_layout {
  using element_type = V;
  static constexpr std::array<std::size_t, 0> shape{};
};

template <class V>
  requires(plain_tensor<V> || (array_size<V> != unknown_size && fixed_kind<kind_of<V>>))
struct value_layout<V> {
  static_assert(laid_out_as<V, kind_of<V>>,
                "unjag: an array or a plain_struct must be exactly as large as its elements");
  using element_type = typename kind_of<V>::element_type;
  static constexpr auto shape = kind_of<V>::extents;
};

template <class V>
UNJAG_INLINE auto* first_element(V* value) {
  using element_type = typename value_layout<std::remove_const_t<V>>::element_type;
  return reinterpret_cast<std::conditional_t<std::is_const_v<V>, const element_type, element_type>*>(value);
}

/// Turns a view of arrays or plain structs into a view of their elements. Axes of extent 1 are appended until it has
/// `Least`.
template <std::size_t Least, class V, std::size_t Rank>
UNJAG_INLINE auto unfolded(const strided_view<V, Rank>& values) {
  constexpr auto inner = value_layout<std::remove_const_t<V>>::shape;
  constexpr std::size_t rank = larger(Least, Rank + inner.size());
  std::array<std::size_t, rank> shape{};
  std::array<std::ptrdiff_t, rank> strides{};
  std::ptrdiff_t step = 1;
  UNJAG_UNROLL
  for (std::size_t axis = rank; axis > Rank; --axis) {
    shape[axis - 1] = axis - Rank <= inner.size() ? inner[axis - 1 - Rank] : 1;
    strides[axis - 1] = step;
    step *= static_cast<std::ptrdiff_t>(shape[axis - 1]);
  }
  UNJAG_UNROLL
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    shape[axis] = values.shape()[axis];
    strides[axis] = values.strides()[axis] * step;
  }
  return strided_view(first_element(values.data()), shape, strides);
}

/// A strided view of a tensor, or a one-axis view of a list. For a list that isn't contiguous, only the shape is valid,
/// and the address is null.
template <place_rows V>
UNJAG_INLINE auto view_of_rows(V& rows) {
  if constexpr (viewable_with_strides<V>) {
    return strided_view(rows);
  } else {
    using value = std::remove_reference_t<std::ranges::range_reference_t<V>>;
    value* first = nullptr;
    if constexpr (std::ranges::contiguous_range<V>) first = std::ranges::data(rows);
    return strided_view<value, 1>(first, {static_cast<std::size_t>(std::ranges::size(rows))}, {1});
  }
}

template <class V>
using unfolded_view = decltype(unfolded<1>(view_of_rows(std::declval<V&>())));

/// An enum is stored as its underlying type.
template <class T>
using number_in = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;

/// Whether `Results` can be copied to `All`. If not, compilation fails here with the reason.
template <class Results, class All>
constexpr bool require_transferable() {
  using from = typename unfolded_view<const Results>::value_type;
  using to = typename unfolded_view<All>::value_type;
  constexpr bool writable =
      !std::is_const_v<typename unfolded_view<All>::element_type> && (viewable_with_strides<All> || requires(All& all) {
        requires std::is_lvalue_reference_v<decltype(*std::ranges::begin(all))>;
      });
  constexpr bool converts = widens_to<from, to> || (std::integral<from> && std::integral<number_in<to>>);
  constexpr bool has_range = !std::is_enum_v<to> || std::same_as<from, to> || requires { to{number_in<to>{}}; };
  constexpr bool has_axes = unfolded_view<const Results>::rank >= unfolded_view<All>::rank;
  static_assert(writable, "unjag: restore_order can't write there: the destination is const, or gives copies");
  static_assert(converts,
                "unjag: these results can't be stored in the destination: only integers narrow, and a struct needs "
                "tensor_traits that derive from plain_struct");
  static_assert(has_range,
                "unjag: an enum with no underlying type has no range to check; declare it as `enum e : int`");
  static_assert(has_axes, "unjag: the results have fewer axes than the destination");
  return writable && converts && has_range && has_axes;
}

inline namespace UNJAG_DETAIL_BUILD {

/// Copies rows of `Results` to places in `All`. The caller must validate a row before it copies it.
template <class Results, class All>
class transfer {
  using from_type = typename unfolded_view<const Results>::value_type;
  using to_type = typename unfolded_view<All>::value_type;
  using number_type = number_in<to_type>;
  static constexpr std::size_t rank = unfolded_view<const Results>::rank;
  static constexpr bool same = std::same_as<from_type, to_type>;
  static constexpr bool narrows = !same && !widens_to<from_type, number_type>;

 public:
  static constexpr bool evenly_spaced =
      viewable_with_strides<All> || std::ranges::contiguous_range<All> || members_of_array<std::remove_const_t<All>>;

  /// The places are small arrays or structs that take the results as they are, so a copy can be unrolled.
  static constexpr bool fixed_size =
      same && numeric<to_type> && !viewable_with_strides<All> && rank > 1 &&
      rank == unfolded_view<All>::rank&& requires { requires sizeof(std::ranges::range_value_t<All>) <= 1024; };

  UNJAG_INLINE transfer(const Results& results, All& all)
      : valid_(view_of_rows(results).validate() && view_of_rows(all).validate()),
        from_(unfolded<rank>(view_of_rows(results))),
        to_(unfolded<rank>(view_of_rows(all))),
        first_(first_place(all)),
        read_(memory_of(from_)) {
    for (; block_axis_ > 1; --block_axis_) {
      const std::size_t axis = block_axis_ - 1;
      const auto step = static_cast<std::ptrdiff_t>(block_);
      if (from_.shape()[axis] != 1 && (from_.strides()[axis] != step || to_.strides()[axis] != step)) break;
      block_ *= from_.shape()[axis];
    }
  }

  UNJAG_INLINE status validate(std::size_t documents) const {
    if (!valid_) return fault(errc::out_of_range, "the view names an axis or a range that its tensor lacks");
    for (std::size_t axis = 1; axis < rank; ++axis) UNJAG_TRY(validate_extent(from_.shape()[axis], to_.shape()[axis]));
    if (from_.shape()[0] == documents) return {};
    return fault(errc::wrong_shape, "there are %a results, but the batch needs %e: one for each document or unused row",
                 documents, from_.shape()[0]);
  }

  [[nodiscard]] UNJAG_INLINE std::size_t places() const { return to_.shape()[0]; }
  [[nodiscard]] UNJAG_INLINE address_range read() const { return read_; }

  [[nodiscard]] UNJAG_INLINE address_range written(std::size_t row) const {
    if constexpr (viewable_with_strides<All>) {
      return memory_of(to_.slice(0, row, 1));
    } else {
      return {place(row), sizeof(std::ranges::range_value_t<All>)};
    }
  }

  /// A quick test that all values of the first `count` results fit the destination's type. It may return false when
  /// they do.
  [[nodiscard]] UNJAG_INLINE bool surely_fit([[maybe_unused]] std::size_t count) const {
    if constexpr (narrows) {
      return block_axis_ == 1 && from_.strides()[0] == static_cast<std::ptrdiff_t>(block_) &&
             kernel::surely_fit<number_type>(from_.data(), count * block_);
    }
    return true;
  }

  /// A value of this document that its place can't hold, or null.
  [[nodiscard]] UNJAG_INLINE const from_type* find_misfit([[maybe_unused]] std::size_t document) const {
    if constexpr (narrows) return find_misfit<1>(result(document));
    return nullptr;
  }

  [[nodiscard]] UNJAG_INLINE error misfit_error([[maybe_unused]] std::size_t document) const {
    if constexpr (narrows) return narrowing_fault<number_type>(*find_misfit(document));
    return {};
  }

  UNJAG_INLINE void copy(std::size_t document, std::size_t row) const { copy_from<1>(place(row), result(document)); }

  [[nodiscard]] UNJAG_INLINE bool allows_vectors() const { return !fixed_size || from_.strides().back() == 1; }

  /// `copy` with vector instructions. Call it only if `allows_vectors()`.
  template <class Vectors>
  UNJAG_INLINE void copy_in_vectors(std::size_t document, std::size_t row) const {
    if constexpr (fixed_size) {
      copy_fixed<Vectors, 1>(place(row), result(document));
    } else {
      copy(document, row);
    }
  }

 private:
  UNJAG_INLINE static auto first_place([[maybe_unused]] All& all) {
    if constexpr (viewable_with_strides<All>) {
      return nullptr;
    } else {
      return std::ranges::begin(all);
    }
  }

  [[nodiscard]] UNJAG_INLINE const from_type* result(std::size_t document) const {
    return from_.data() + static_cast<std::ptrdiff_t>(document) * from_.strides()[0];
  }

  [[nodiscard]] UNJAG_INLINE to_type* place(std::size_t row) const {
    if constexpr (viewable_with_strides<All>) {
      return to_.data() + static_cast<std::ptrdiff_t>(row) * to_.strides()[0];
    } else {
      return first_element(std::addressof(first_[static_cast<std::ranges::range_difference_t<All>>(row)]));
    }
  }

  template <std::size_t Axis>
  [[nodiscard]] UNJAG_INLINE const from_type* find_misfit(const from_type* from) const {
    if constexpr (Axis == rank) {
      return fits<number_type>(*from) ? nullptr : from;
    } else {
      for (std::ptrdiff_t i = 0; static_cast<std::size_t>(i) < from_.shape()[Axis]; ++i) {
        if (const from_type* misfit = find_misfit<Axis + 1>(from + i * from_.strides()[Axis])) return misfit;
      }
      return nullptr;
    }
  }

  /// Copies a row of a fixed size, unrolled. Rows are short, so a call of `memcpy` for each would take 1.5 times as
  /// long.
  template <class Vectors, std::size_t Axis>
  UNJAG_INLINE void copy_fixed(to_type* to, const to_type* from) const {
    constexpr auto shape = value_layout<std::ranges::range_value_t<All>>::shape;
    constexpr std::size_t count = shape[Axis - 1];
    if constexpr (Axis + 1 == rank) {
      constexpr std::size_t step = kernel::cache_line / sizeof(to_type);
      constexpr std::size_t rest = count % step;
      UNJAG_UNROLL
      for (std::size_t i = 0; i != count - rest; i += step) Vectors::template convert<step>(to + i, from + i);
      if constexpr (rest != 0) kernel::copy(to + count - rest, from + count - rest, rest);
    } else {
      constexpr std::size_t inner = element_count(trailing<Axis>(shape));
      UNJAG_UNROLL
      for (std::size_t i = 0; i != count; ++i)
        copy_fixed<Vectors, Axis + 1>(to + i * inner, from + static_cast<std::ptrdiff_t>(i) * from_.strides()[Axis]);
    }
  }

  template <std::size_t Axis>
  UNJAG_INLINE void copy_from(to_type* to, const from_type* from) const {
    if constexpr (Axis != rank) {
      if constexpr (same && numeric<to_type>) {
        if (Axis == block_axis_) return kernel::copy(to, from, block_);
      }
      for (std::ptrdiff_t i = 0; static_cast<std::size_t>(i) < from_.shape()[Axis]; ++i)
        copy_from<Axis + 1>(to + i * to_.strides()[Axis], from + i * from_.strides()[Axis]);
    } else if constexpr (numeric<number_type>) {
      // Stored as bytes, to avoid aliasing: a plain struct's member may be an enum over the element type.
      const auto value = cast_to<number_type>(*from);
      std::memcpy(to, &value, sizeof value);
    } else {
      *to = *from;
    }
  }

  bool valid_;
  strided_view<const from_type, rank> from_;
  strided_view<to_type, rank> to_;
  decltype(first_place(std::declval<All&>())) first_;
  address_range read_;
  std::size_t block_axis_ = rank;  ///< from here on, both sides are contiguous
  std::size_t block_ = 1;          ///< the elements in those axes
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
