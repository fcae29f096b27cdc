// Kinds: the types that say what one row of a column holds. Every kind is a fixed shape, or a list of some kind.
#pragma once

#include <array>
#include <cstddef>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

#include "../core/tensor_view.hpp"

namespace unjag {
namespace detail {

struct kind_tag {};

template <class K>
concept kind = std::is_class_v<K> && std::is_base_of_v<kind_tag, K>;

/// Stands for an extent that differs from row to row.
inline constexpr std::size_t ragged_extent = std::dynamic_extent - 1;

}  // namespace detail

/// An integer, a float, `bool`, or a user's plain type such as a 16-bit float.
template <class T>
concept element = std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && !std::is_const_v<T> &&
                  !std::is_array_v<T> && !std::is_pointer_v<T> && !detail::kind<T>;

/// The fixed shape `[N...]`. A lone extent may be `std::dynamic_extent`: the same in every row, but known at run time.
template <element T, std::size_t... N>
struct dense : detail::kind_tag {
  using element_type = T;
  static constexpr std::array<std::size_t, sizeof...(N)> extents{N...};
  static constexpr std::size_t stride = (std::size_t{1} * ... * (N < detail::ragged_extent ? N : 1));
  static constexpr bool at_run_time = ((N >= detail::ragged_extent) || ...);
  static_assert(!at_run_time || sizeof...(N) == 1 || (std::size_t{0} + ... + (N == detail::ragged_extent)) == 1,
                "unjag: std::dynamic_extent must be an item's only extent");
  static_assert(stride > 0, "unjag: a fixed extent must be at least 1");
};

/// One `T` in each row; a batch is `[B]`.
template <element T>
using scalar = dense<T>;

/// A string. Its bytes are carried, never interpreted.
struct utf8 : detail::kind_tag {
  using element_type = char;
  using item = scalar<char>;
};

/// `[n, N...]`, where `n` differs from row to row; or, if `T` is itself a kind, a list of those.
template <class T, std::size_t... N>
struct ragged : detail::kind_tag {
  using element_type = T;
  using item = dense<T, N...>;
};

template <detail::kind Item>
  requires requires { typename Item::item; }
struct ragged<Item> : detail::kind_tag {
  using element_type = typename Item::element_type;
  using item = Item;
};

/// `[height, width, Channels]`, contiguous, where both the height and the width differ from row to row.
template <element T, std::size_t Channels = std::dynamic_extent>
using image = ragged<T, detail::ragged_extent, Channels>;

namespace detail {

template <class K>
concept fixed_kind = kind<K> && requires { K::stride; };

template <class K>
concept scalar_kind = fixed_kind<K> && K::extents.size() == 0;

template <class K>
concept list_kind = kind<K> && requires { typename K::item; };

/// A list whose items lie back to back in memory.
template <class K>
concept flat_list_kind = list_kind<K> && fixed_kind<typename K::item>;

/// `ragged<T, N...>`, whose items are called tokens. Sequence operations and padding work on these.
template <class K>
concept token_kind = flat_list_kind<K> && !std::same_as<K, utf8>;

template <class K>
concept nested_token_kind = list_kind<K> && token_kind<typename K::item>;

template <class K>
concept text_kind = std::same_as<K, utf8> || std::same_as<K, ragged<utf8>>;

template <class Item>
struct list_of_impl {
  using type = ragged<Item>;
};
template <class T, std::size_t... N>
struct list_of_impl<dense<T, N...>> {
  using type = ragged<T, N...>;
};
template <class Item>
using list_of = typename list_of_impl<Item>::type;

/// The fixed shape at the bottom of any lists.
template <class K>
struct leaf_impl {
  using type = K;
};
template <list_kind K>
struct leaf_impl<K> : leaf_impl<typename K::item> {};
template <class K>
using leaf_of = typename leaf_impl<K>::type;

/// A kind whose items have an extent that is known only at run time, such as an image's width.
template <class K>
concept run_time_kind = kind<K> && leaf_of<K>::at_run_time;

template <class K>
concept image_kind = run_time_kind<K> && leaf_of<K>::extents[0] == ragged_extent;

/// The number of axes in one row of a fixed or token kind.
template <class K>
inline constexpr std::size_t row_rank = leaf_of<K>::extents.size() + (list_kind<K> ? 1 : 0);

/// The row of a fixed kind that starts at `first`: a value for a scalar, and otherwise a `tensor_view`.
template <fixed_kind K>
UNJAG_INLINE constexpr auto fixed_view(const typename K::element_type* first) {
  if constexpr (scalar_kind<K>) {
    return *first;
  } else {
    return tensor_view<const typename K::element_type, K::extents.size()>(first, K::extents);
  }
}

/// A view of the `length` items at `first`: a `string_view`, a `span` or a `tensor_view`, as the kind requires.
template <flat_list_kind K>
UNJAG_INLINE constexpr auto list_row(const typename K::element_type* first, std::size_t length) {
  using T = typename K::element_type;
  if constexpr (std::same_as<K, utf8>) {
    return std::string_view(first, length);
  } else if constexpr (scalar_kind<typename K::item>) {
    return std::span<const T>(first, length);
  } else {
    std::array<std::size_t, K::item::extents.size() + 1> shape{length};
    for (std::size_t axis = 1; axis < shape.size(); ++axis) shape[axis] = K::item::extents[axis - 1];
    return tensor_view<const T, shape.size()>(first, shape);
  }
}

/// The number of items in a row of a list kind.
template <class Row>
UNJAG_INLINE constexpr std::size_t list_length(const Row& row) {
  if constexpr (requires { row.shape(); }) {
    return row.shape()[0];
  } else if constexpr (requires { row.size(); }) {
    return static_cast<std::size_t>(row.size());
  } else {
    Row lazy = row;  // a filter can't be walked while it is const
    return static_cast<std::size_t>(std::ranges::distance(lazy));
  }
}

}  // namespace detail
}  // namespace unjag
