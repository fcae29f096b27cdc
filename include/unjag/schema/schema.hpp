// Compile-time lists of fields, and `by_field`, a tuple indexed by field. A field is looked up by deduction from a flat
// set of base classes, which compiles in linear time.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "field.hpp"

namespace unjag {
namespace detail {

template <class Key, class Field, std::size_t Index>
struct listed {
  using field = Field;
  static constexpr std::size_t index = Index;
};

template <class Indices, class... Fields>
struct directory;
template <std::size_t... Index, class... Fields>
struct directory<std::index_sequence<Index...>, Fields...> : listed<typename Fields::key, Fields, Index>... {};

/// Finds the base class for `Key`. For a name that is listed twice the call is ambiguous, so the name counts as absent.
template <class Key, class Field, std::size_t Index>
listed<Key, Field, Index> look_up(const listed<Key, Field, Index>*);

template <class... Fields>
struct field_list {
  static constexpr std::size_t size = sizeof...(Fields);
  using names = directory<std::index_sequence_for<Fields...>, Fields...>;

  template <class Visit>
  UNJAG_INLINE static constexpr decltype(auto) apply(Visit&& visit) {
    return visit(Fields{}...);
  }

  template <class... More>
  friend constexpr field_list<Fields..., More...> operator+(field_list /*these*/, field_list<More...> /*those*/) {
    return {};
  }
};

/// `List` has a field with `F`'s name.
template <class List, class F>
concept lists = requires(const typename List::names* names) { look_up<typename F::key>(names); };

template <class List, class F>
using listing = decltype(look_up<typename F::key>(static_cast<const typename List::names*>(nullptr)));

/// The field of `List` with `F`'s name.
template <class List, class F>
using field_in = typename listing<List, F>::field;

template <bool Keep, class F>
using only_if = std::conditional_t<Keep, field_list<F>, field_list<>>;

template <class... Fields, class Other>
auto subtract(field_list<Fields...>, Other)
    -> decltype((field_list<>{} + ... + only_if<!lists<Other, Fields>, Fields>{}));
template <class List, class Other>
using without = decltype(subtract(List{}, Other{}));

/// The union of two lists. Where both have a name, the left one's field is kept.
template <class... Fields, class... More>
auto operator|(field_list<Fields...>, field_list<More...>)
    -> decltype(field_list<Fields...>{} + without<field_list<More...>, field_list<Fields...>>{});

/// The aligned group of `F`: the fields of the list that have the same anchor.
template <class F, class... Fields>
auto group_in(field_list<Fields...>) -> decltype((field_list<>{} + ... + only_if<same_anchor<Fields, F>, Fields>{}));
template <class List, class F>
using group_of = decltype(group_in<field_in<List, F>>(List{}));

template <class Key, bool Unique>
struct require_unique {
  static_assert(about<Unique, Key>, "unjag: duplicate field name (an output takes its own name first)");
};

template <class... Fields>
struct unique_names {
  static_assert((std::size_t{1} + ... +
                 sizeof(require_unique<typename Fields::key, lists<field_list<Fields...>, Fields>>)) > 0);
};

/// Whether `List` has `F`, with the kind that `F` declares. If not, compilation fails here with the field's name.
template <class List, class F>
constexpr bool require_field() {
  static_assert(about<lists<List, F>, typename F::key>, "unjag: unknown field: there is none of this name here");
  if constexpr (lists<List, F>) {
    constexpr bool agrees =
        std::same_as<typename F::kind, deduced> || std::same_as<typename F::kind, typename field_in<List, F>::kind>;
    static_assert(about<agrees, typename F::key>, "unjag: wrong type for this field: here it has another kind");
    return agrees;
  }
  return false;
}

template <class Key, class Field, class Value>
struct keyed {
  using field = Field;
  using type = Value;
  Value value;
};

template <class Field, class Value>
using entry = keyed<typename Field::key, Field, Value>;

template <class Field, class Value>
UNJAG_INLINE constexpr entry<Field, Value> make_entry(Value value) {
  return {std::move(value)};
}

/// A value for each field. Each of `Entries` is an `entry<Field, Value>`, which `value_at` finds by name.
template <class... Entries>
struct by_field : unique_names<typename Entries::field...>, Entries... {
  using fields = field_list<typename Entries::field...>;

  constexpr by_field()
    requires(sizeof...(Entries) > 0)
  = default;
  UNJAG_INLINE constexpr explicit by_field(Entries... entries) : Entries(std::move(entries))... {}
};

template <class Key, class Field, class Value>
UNJAG_INLINE constexpr Value& value_at(keyed<Key, Field, Value>& found) {
  return found.value;
}
template <class Key, class Field, class Value>
UNJAG_INLINE constexpr const Value& value_at(const keyed<Key, Field, Value>& found) {
  return found.value;
}

}  // namespace detail

/// A list of fields: `schema<col::ids, col::label>`.
template <auto... Fields>
using schema = detail::field_list<std::remove_cvref_t<decltype(Fields)>...>;

}  // namespace unjag
