// A field is a name and a kind, both in its type. `field = value` pairs it with a value.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "kinds.hpp"
#include "name.hpp"
#include "traits.hpp"

namespace unjag {
namespace detail {

/// The kind of a field that declares none, such as `named<"x">`. It is deduced from the first value bound to it.
struct deduced {};

/// The default alignment. An *aligned group* is the fields that have the same length in every row, and its *anchor* is
/// the field that the others name in `aligned_with`. An unaligned field is its own anchor.
struct unaligned {
  template <class Own>
  using anchor = Own;
  static constexpr int fill = 0;
};

template <class Anchor, auto Fill>
struct alignment {
  template <class Own>
  using anchor = Anchor;
  static constexpr auto fill = Fill;
};

/// The alignment of a list that has one item for each document that was packed into the field `Anchor`.
template <class Anchor>
struct per_document_of : unaligned {
  using documents = Anchor;
};

/// The result of `field = value`. It may refer to an lvalue, so functions accept it only as a temporary: one that was
/// stored in a variable could dangle.
template <class Field, class Value>
struct [[nodiscard]] binding {
  using field = Field;
  Value value;
};

/// The value of `field = {...}`. Braces always list the rows of a column, never the items of one row.
template <class Row>
struct braces : std::vector<Row> {
  using std::vector<Row>::vector;
};

/// A string inside braces. Unlike `std::string` it has no two-argument constructor, which would take `{"a", "b"}` for a
/// pair of iterators.
struct text_literal {
  template <text_like Text>
  text_literal(const Text& given) : text(std::string_view(given)) {}
  operator std::string_view() const { return text; }

  std::string text;
};

/// The C++ type in which braces spell one row of kind `K`.
template <class K>
struct literal_impl {
  using type = std::vector<typename literal_impl<inner_of<K>>::type>;
};
template <scalar_kind K>
struct literal_impl<K> {
  using type = typename K::element_type;
};
template <>
struct literal_impl<utf8> {
  using type = text_literal;
};
template <>
struct literal_impl<deduced> {
  using type = deduced;
};
template <class K>
using literal_of = typename literal_impl<K>::type;

}  // namespace detail

/// A name and a kind, both in the type. `field = value` pairs it with a value, for the length of that expression.
template <detail::name Name, class Kind = detail::deduced, class Alignment = detail::unaligned>
struct field {
  static_assert(
      detail::about<(detail::kind<Kind> || std::same_as<Kind, detail::deduced>), detail::key<Name>>,
      "unjag: a field's kind is scalar<T>, dense<T, N...>, ragged<T, N...>, utf8, or a ragged of the last two");

  using as_field = std::type_identity<field>;
  using kind = Kind;
  using key = detail::key<Name>;
  using alignment = Alignment;
  /// The field that this one is aligned with, or itself.
  using anchor = typename Alignment::template anchor<key>;
  /// Null-terminated.
  static constexpr std::string_view name = key::text;

  static_assert(
      detail::about<(std::same_as<anchor, key> || !(detail::fixed_kind<Kind> || std::same_as<Kind, utf8>)), key>,
      "unjag: only a ragged field can be aligned with another");

  template <class Value>
  constexpr detail::binding<field, Value> operator=(Value&& value) const {  // NOLINT(*-assign*)
    return {std::forward<Value>(value)};
  }

  template <class T>
    requires std::same_as<Kind, detail::deduced>
  auto operator=(std::initializer_list<T> rows) const {  // NOLINT(*-assign*)
    return detail::binding<field, detail::braces<T>>{rows};
  }

  template <class K = Kind>
  auto operator=(std::initializer_list<detail::literal_of<K>> rows) const {  // NOLINT(*-assign*)
    return detail::binding<field, detail::braces<detail::literal_of<K>>>{rows};
  }
};

/// A field known by name alone. It reads a column of any kind, and takes the kind of a value given to it.
template <detail::name Name>
inline constexpr field<Name> named{};

/// A field's third template argument: in every row, the field has one item for each item of `Field`. It holds `Fill`
/// wherever `join` adds special tokens or other fields.
template <auto Field, auto Fill = 0>
using aligned_with = detail::alignment<typename std::remove_cvref_t<decltype(Field)>::anchor, Fill>;

namespace detail {

// These concepts avoid partial specialisation, because nvcc can neither deduce nor substitute a `name` argument.
template <class F>
concept any_field = std::same_as<typename F::as_field, std::type_identity<F>>;

template <class B>
concept any_binding = std::same_as<B, binding<typename B::field, decltype(B::value)>>;

template <class F>
using element_of = typename F::kind::element_type;

template <class F, class Kind>
using with_kind = field<F::key::letters, Kind, typename F::alignment>;

template <class F, class Anchor, class Key = typename F::key>
using with_anchor =
    field<Key::letters, typename F::kind,
          std::conditional_t<std::same_as<Anchor, Key>, unaligned, alignment<Anchor, F::alignment::fill>>>;

template <class F, class Alignment>
using with_alignment = field<F::key::letters, typename F::kind, Alignment>;

/// `F` is a list that `pack` made, with an item for each document.
template <class F>
concept lists_documents = requires { typename F::alignment::documents; };

/// `F` has an item for each document of `G`.
template <class F, class G>
concept lists_documents_of = std::same_as<typename F::alignment::documents, typename G::anchor>;

template <class F, class G>
concept same_name = std::same_as<typename F::key, typename G::key>;

template <class F, class G>
concept same_anchor = std::same_as<typename F::anchor, typename G::anchor>;

template <class Text>
constexpr void refuse_name() {
  static_assert(about<false, Text>,
                "unjag: names are known at compile time: index with the field, or with unjag::named<\"name\">");
}

template <class F, class Given>
constexpr void refuse_value() {
  using key = typename F::key;
  if constexpr (std::same_as<Given, double> && std::same_as<element_of<F>, float>) {
    static_assert(about<false, key>,
                  "unjag: wrong type for this field: doubles would narrow. Give floats, or declare the field as double "
                  "and convert in the output, as in padded<float>(field)");
  } else if constexpr (std::is_class_v<Given> && !text_like<Given> && !number<Given> && number<element_of<F>>) {
    static_assert(about<false, key, Given>,
                  "unjag: wrong type for this field: declare what the struct holds, as in "
                  "template <> struct unjag::tensor_traits<vec3> : unjag::plain_struct<float, 3> {};");
  } else {
    static_assert(about<false, key>,
                  "unjag: wrong type for this field: the value has another shape, or its elements would narrow");
  }
}

/// Returns `F`, with its kind deduced from `V` if it declares none. Fails to compile if a `V` can't be stored in it.
template <class F, class V>
constexpr auto settle() {
  if constexpr (std::same_as<typename F::kind, deduced>) {
    static_assert(about<kind<kind_of<V>>, typename F::key>,
                  "unjag: this value's type doesn't fix its shape; declare the field's kind");
    return with_kind<F, std::conditional_t<kind<kind_of<V>>, kind_of<V>, utf8>>{};
  } else {
    static_assert(about<!run_time_kind<typename F::kind>, typename F::key>,
                  "unjag: a field with a run-time extent can be borrowed, but not stored in a table or a record");
    if constexpr (!can_store<V, typename F::kind>()) refuse_value<F, typename decltype(innermost<V>())::type>();
    return F{};
  }
}

template <class F, class V>
using settled = decltype(settle<F, V>());

}  // namespace detail
}  // namespace unjag
