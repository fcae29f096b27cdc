// How C++ values relate to kinds: which kind a type has, and which kinds it can be stored as.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../core/index_iterator.hpp"
#include "../core/result.hpp"
#include "kinds.hpp"

namespace unjag {

/// Specialise this to let `map` return, and `borrow` read, a tensor type:
///
///     using element_type = float;
///     using kind = unjag::dense<float, 3, 3>;     // only if the type fixes the shape
///     static auto shape(const Tensor&);           // a sized range of extents
///     static auto elements(const Tensor&);        // a row-major iterator; `borrow` needs a pointer
///     static auto evaluate(const Tensor&);        // only for a lazy type: the value that a record keeps
template <class Tensor>
struct tensor_traits {};

template <class Tensor>
  requires std::derived_from<Tensor, tensor_view<typename Tensor::element_type, Tensor::rank>>
struct tensor_traits<Tensor> {
  using element_type = typename Tensor::value_type;
  static constexpr auto shape(const Tensor& value) { return value.shape(); }
  static constexpr const element_type* elements(const Tensor& value) { return value.data(); }
};

namespace detail {

/// The checks below verify a `plain_struct` without reflection, by trying to initialise it from *probes*: objects that
/// convert only to certain types. Brace elision flattens nested aggregates, so each probe initialises one *leaf*: a
/// `T`, a non-aggregate or an empty class.
template <class Member, class T>
concept leaf_member = std::same_as<Member, T> || !std::is_aggregate_v<Member> || std::is_empty_v<Member>;

/// Whether a member may consist only of `T`s. A class with private members can't be inspected, so it passes unless its
/// `value_type` is another number type.
template <class Member, class T>
constexpr bool holds_only() {
  if constexpr (std::same_as<Member, T>) {
    return true;
  } else if constexpr (std::is_enum_v<Member>) {
    return holds_only<std::underlying_type_t<Member>, T>();
  } else if constexpr (!std::is_class_v<Member> || numeric<Member>) {
    return dtype_of<Member> == dtype_of<T> && dtype_of<T> != dtype::opaque;
  } else if constexpr (requires { requires numeric<typename Member::value_type>; }) {
    return holds_only<typename Member::value_type, T>();
  } else {
    return true;
  }
}

/// Converts to any leaf or, if `Suitable`, only to a leaf that `holds_only<Member, T>`.
template <class T, bool Suitable>
struct leaf_probe {
  template <leaf_member<T> Member>
    requires(!Suitable || holds_only<Member, T>())
  operator Member() const;
};

template <class Struct, class Probe, std::size_t... I>
constexpr bool takes_leaves(std::index_sequence<I...> /*count*/) {
  return requires { Struct{(void(I), Probe{})...}; };
}

/// Whether every leaf of `Struct` holds only `T`s. It searches for the number of leaves, from `Least` to `Most`.
/// Bisection is used only on a large range, since too few initialisers also fail to compile if a member has no default
/// constructor, and that looks the same as too many.
template <class Struct, class T, std::size_t Least, std::size_t Most,
          std::size_t Guess = (Most - Least < 64 ? Most : (Least + Most) / 2)>
constexpr bool leaves_suit() {
  constexpr std::make_index_sequence<Guess> count;
  if constexpr (!takes_leaves<Struct, leaf_probe<T, false>>(count)) {
    if constexpr (Guess > Least) return leaves_suit<Struct, T, Least, Guess - 1>();
    return true;
  } else if constexpr (!takes_leaves<Struct, leaf_probe<T, true>>(count)) {
    return false;
  } else if constexpr (Guess < Most) {
    return leaves_suit<Struct, T, Guess + 1, Most>();
  } else {
    return true;
  }
}

/// Initialises a leaf that is exactly a `T`, with 1 in each byte.
template <class T>
struct element_probe {
  template <std::same_as<T> Member>
  constexpr operator Member() const {
    std::array<unsigned char, sizeof(T)> bytes{};
    bytes.fill(1);
    return std::bit_cast<T>(bytes);
  }
};

/// Whether the first elements of `Struct` are back to back. Reading padding is not a constant expression, so with a gap
/// between them the call fails to be one.
template <class Struct, class T, std::size_t... I>
constexpr bool starts_without_gaps(std::index_sequence<I...> /*count*/) {
  struct alignas(Struct) front {
    unsigned char bytes[sizeof(T) * sizeof...(I)];
  };
  const auto seen = std::bit_cast<front>(Struct{(void(I), element_probe<T>{})...});
  for (const unsigned char byte : seen.bytes) {
    if (byte != 1) return false;
  }
  return true;
}

/// Whether the type proves that everything after its first `sizeof...(I)` elements is padding.
template <class Struct, class T, std::size_t... I>
constexpr bool ends_in_padding(std::index_sequence<I...> /*count*/) {
  using probe = element_probe<T>;
  if constexpr (!std::is_aggregate_v<Struct> || sizeof(Struct) != round_up(sizeof(T) * sizeof...(I), alignof(Struct))) {
    return false;
  } else if constexpr (
      !requires { Struct{(void(I), probe{})...}; } || requires { Struct{(void(I), probe{})..., {}}; } ||
      requires { Struct{(void(I), probe{})..., leaf_probe<T, false>{}}; }) {
    return false;
  } else {
    return requires { typename std::enable_if_t<starts_without_gaps<Struct, T>(std::index_sequence<I...>{})>; };
  }
}

/// Initialises a leaf that is no class.
struct scalar_probe {
  template <class Member>
    requires std::is_scalar_v<Member>
  operator Member() const;
};

/// Whether the first `Count` leaves hold only `T`s. It passes if one of them is a class, which may hold several
/// elements and so hides how many leaves to check.
template <class Struct, class T, std::size_t Count>
constexpr bool first_leaves_suit() {
  constexpr std::make_index_sequence<Count> count;
  return !takes_leaves<Struct, scalar_probe>(count) || takes_leaves<Struct, leaf_probe<T, true>>(count);
}

/// Refuses a struct that isn't what its `tensor_traits` say.
template <class Struct>
constexpr void require_plain() {
  using T = typename tensor_traits<Struct>::element_type;
  constexpr std::size_t elements = tensor_traits<Struct>::kind::stride;
  static_assert(std::is_trivially_copyable_v<Struct> && sizeof(Struct) >= sizeof(T) * elements,
                "unjag: a plain_struct must be trivially copyable, and as large as its elements");
  if constexpr (!tensor_traits<Struct>::is_whole) {
    if constexpr (std::is_aggregate_v<Struct>) {
      static_assert(first_leaves_suit<Struct, T, 1>() && first_leaves_suit<Struct, T, elements>(),
                    "unjag: a struct_prefix must start with members of its element type");
    }
  } else if constexpr (sizeof(Struct) > sizeof(T) * elements) {
    static_assert(ends_in_padding<Struct, T>(std::make_index_sequence<elements>{}),
                  "unjag: this plain_struct is larger than its elements, and the rest may not be padding at its end; "
                  "if the elements come first and the rest can be left out, derive from struct_prefix instead");
  } else if constexpr (std::is_aggregate_v<Struct>) {
    constexpr std::size_t empty_bases = 4;  // an empty base class counts as a leaf too
    static_assert(leaves_suit<Struct, T, 0, elements + empty_bases, elements>(),
                  "unjag: every member of a plain_struct must be of its element type; read this struct with a "
                  "function that returns a std::array");
  }
}

/// A `std::bitset`, known by its members so that its header isn't needed.
template <class V>
concept bit_set = requires(const V& bits) {
  bits.to_ullong();
  { bits.test(0) } -> std::same_as<bool>;
  std::integral_constant<std::size_t, V{}.size()>{};
};

}  // namespace detail

/// A base for the `tensor_traits` of a struct that is nothing but `[N...]` elements, and any padding after them.
/// Containers of it can be borrowed.
///
///     template <>
///     struct unjag::tensor_traits<glm::vec3> : unjag::plain_struct<float, 3> {};
template <element T, std::size_t... N>
struct plain_struct {
  using element_type = T;
  using kind = dense<T, N...>;
  static constexpr bool is_plain = true;
  static constexpr bool is_whole = true;

  static constexpr auto shape(const auto& /*value*/) { return kind::extents; }

  template <class Struct>
  static const T* elements(const Struct& value) {
    detail::require_plain<Struct>();
    return reinterpret_cast<const T*>(&value);
  }
};

/// `plain_struct` for a struct that only starts with `[N...]` elements. The rest, such as a fourth lane, is left out.
template <element T, std::size_t... N>
struct struct_prefix : plain_struct<T, N...> {
  static constexpr bool is_whole = false;
};

template <detail::bit_set Bits>
struct tensor_traits<Bits> {
  using element_type = bool;
  using kind = dense<bool, Bits{}.size()>;
  static constexpr auto shape(const Bits& /*bits*/) { return kind::extents; }
  static constexpr auto elements(const Bits& bits) { return detail::index_iterator<Bits, bool, false>(&bits, 0); }
};

namespace detail {

template <class V>
concept plain_tensor = tensor_traits<V>::is_plain;

template <class V>
concept tensor_like = requires { typename tensor_traits<V>::element_type; };

template <class V>
concept text_like = std::convertible_to<const V&, std::string_view> && !std::same_as<V, std::nullptr_t>;

template <class V>
concept list_like = std::ranges::input_range<const V> && !tensor_like<V> && !text_like<V>;

template <class V>
using item_of = std::ranges::range_value_t<const V>;

inline constexpr std::size_t unknown_size = overflowed;

template <class V>
inline constexpr std::size_t array_size = unknown_size;
template <class T, std::size_t N>
inline constexpr std::size_t array_size<std::array<T, N>> = N;
template <class T, std::size_t N>
inline constexpr std::size_t array_size<T[N]> = N;

template <std::size_t First, class T, std::size_t... Rest>
dense<T, First, Rest...> add_axis(dense<T, Rest...>);
template <class T, std::size_t First, std::size_t... Rest>
dense<T, Rest...> peel_axis(dense<T, First, Rest...>);
template <class T, std::size_t... N>
dense<T, N...> peel_axis(ragged<T, N...>)
  requires(!kind<T>);
template <kind Item>
Item peel_axis(ragged<Item>);

/// The kind of `row[i]`: `K` without its outermost axis.
template <class K>
using inner_of = decltype(peel_axis(K{}));

/// The kind that `V` has by its type alone, or `void`.
template <class V>
constexpr auto deduce_kind() {
  if constexpr (tensor_like<V>) {
    if constexpr (plain_tensor<V>) require_plain<V>();
    if constexpr (requires { typename tensor_traits<V>::kind; }) return typename tensor_traits<V>::kind{};
  } else if constexpr (text_like<V>) {
    return utf8{};
  } else if constexpr (list_like<V>) {
    using item = decltype(deduce_kind<item_of<V>>());
    if constexpr (array_size<V> != unknown_size && fixed_kind<item>) {
      return decltype(add_axis<array_size<V>>(item{})){};
    } else if constexpr (kind<item>) {
      return list_of<item>{};
    }
  } else if constexpr (element<V>) {
    return scalar<V>{};
  }
}

template <class V>
using kind_of = decltype(deduce_kind<V>());

/// An object of this type is exactly the elements of one `K`.
template <class V, class K>
concept laid_out_as = std::same_as<kind_of<V>, K> && (!tensor_like<V> || plain_tensor<V>) &&
                      sizeof(V) == sizeof(typename K::element_type) * K::stride;

/// A struct that starts with the elements of one `K`, and is larger.
template <class V, class K>
concept padded_as = plain_tensor<V> && std::same_as<kind_of<V>, K> && !laid_out_as<V, K>;

template <class V, class K>
concept starts_as = laid_out_as<V, K> || padded_as<V, K>;

/// A pointer to the elements of an array of `V`. If `V` has padding, it reaches only those of the first object.
template <class K, starts_as<K> V>
UNJAG_INLINE constexpr const typename K::element_type* elements_at(const V* first) {
  const void* const address = first;
  return static_cast<const typename K::element_type*>(address);
}

/// Whether a `V` can be a row of `K` with no loss. Extents that the type doesn't fix are checked with the value.
template <class V, class K>
constexpr bool can_store() {
  using T = typename K::element_type;
  if constexpr (std::same_as<K, utf8>) {
    return text_like<V>;
  } else if constexpr (scalar_kind<K> && !tensor_like<V>) {
    return widens_to<V, T>;
  } else if constexpr (tensor_like<V>) {
    constexpr bool converts = widens_to<typename tensor_traits<V>::element_type, T> || (bit_set<V> && numeric<T>);
    if constexpr (!(fixed_kind<K> || token_kind<K>) || !converts) {
      return false;
    } else if constexpr (fixed_kind<kind_of<V>>) {
      constexpr auto stated = kind_of<V>::extents;
      constexpr std::size_t lists = token_kind<K> ? 1 : 0;
      if constexpr (stated.size() != leaf_of<K>::extents.size() + lists) {
        return false;
      } else {
        return trailing<lists>(stated) == leaf_of<K>::extents;
      }
    } else {
      return true;
    }
  } else if constexpr (list_like<V>) {
    if constexpr (fixed_kind<K>) {
      if (array_size<V> != unknown_size && array_size<V> != K::extents[0]) return false;
    }
    return can_store<item_of<V>, inner_of<K>>();
  } else {
    return false;
  }
}

/// The element type inside all of `V`'s nested lists.
template <class V>
constexpr auto innermost() {
  if constexpr (tensor_like<V>) {
    return std::type_identity<typename tensor_traits<V>::element_type>{};
  } else if constexpr (list_like<V>) {
    return innermost<item_of<V>>();
  } else {
    return std::type_identity<V>{};
  }
}

constexpr status validate_extent(std::size_t actual, std::size_t expected) {
  if (actual == expected) return {};
  return fault(errc::wrong_shape, "an axis has %a elements, not %e", expected, actual);
}

/// Checks a tensor's shape against a fixed or token kind, and gives its number of items.
template <class K, tensor_like V>
constexpr result<std::size_t> count_items(const V& value) {
  constexpr std::size_t lists = token_kind<K> ? 1 : 0;
  constexpr auto& extents = leaf_of<K>::extents;
  const auto& shape = tensor_traits<V>::shape(value);
  if (std::size(shape) != extents.size() + lists) {
    return fault(errc::wrong_shape, "the tensor has %a axes, not %e", extents.size() + lists, std::size(shape));
  }
  auto given = std::begin(shape);
  const std::size_t items = lists == 0 ? 1 : static_cast<std::size_t>(*given++);
  for (const std::size_t extent : extents) {
    const auto actual = static_cast<std::size_t>(*given++);
    UNJAG_TRY(validate_extent(actual, extent < ragged_extent ? extent : actual));
  }
  return items;
}

}  // namespace detail
}  // namespace unjag
