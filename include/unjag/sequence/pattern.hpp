// `pattern`: the order of fields and special tokens in a joined row.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

#include "../core/options.hpp"
#include "../schema/schema.hpp"
#include "../source/parts.hpp"

namespace unjag {

/// A special token in a `pattern` that belongs to the given part, instead of to the part before it.
struct special {
  detail::option<std::int64_t> token{};
  detail::size_option part{};
};

namespace detail {

template <class Item>
concept token_span = std::same_as<Item, std::span<typename Item::element_type, Item::extent>>;

template <class Item>
concept pattern_item = any_field<Item> || std::integral<Item> || std::same_as<Item, special> || token_span<Item>;

}  // namespace detail

/// What `join` makes of a row: `pattern{cls, col::question, sep, col::context, sep}`. The fields are parts 0, 1...
/// A token, or a span of them, belongs to the part before it; leading ones to part 0.
template <detail::pattern_item... Items>
struct pattern {
  constexpr explicit pattern(Items... given) : items(given...) {}

  std::tuple<Items...> items;
};

namespace detail {

template <class... Items>
auto fields_among(const pattern<Items...>&) -> decltype((field_list<>{} + ... + only_if<any_field<Items>, Items>{}));

/// Special tokens of a pattern, in the joined field's element type.
template <class T>
struct literal {
  T token{};
  const T* tokens = nullptr;  ///< a caller's span, instead of `token`
  std::size_t length = 1;
  std::uint8_t part = 0;
  bool valid = true;
};

template <class T, class Item>
constexpr literal<T> make_literal(const Item& item, std::size_t fields_before) {
  literal<T> made{.part = static_cast<std::uint8_t>(larger<std::size_t>(fields_before, 1) - 1)};
  if constexpr (token_span<Item>) {
    static_assert(about<std::same_as<typename Item::value_type, T>, T>,
                  "unjag: a span of special tokens must have the field's element type");
    made.tokens = item.data();
    made.length = item.size();
  } else if constexpr (std::same_as<Item, special>) {
    made = make_literal<T>(*item.token, fields_before);
    made.valid = made.valid && item.token.valid() && item.part.valid() && *item.part < part_set::capacity;
    made.part = static_cast<std::uint8_t>(item.part.value_or(made.part));
  } else {
    made.valid = fits<T>(item);
    if (made.valid) made.token = static_cast<T>(item);
  }
  return made;
}

/// For each literal of a pattern, the number of fields before it.
template <class... Items>
inline constexpr auto literal_places = [] {
  std::array<std::size_t, (std::size_t{0} + ... + (any_field<Items> ? 0 : 1))> places{};
  std::size_t next = 0;
  std::size_t fields = 0;
  for (const bool is_part : {any_field<Items>...}) is_part ? ++fields : places[next++] = fields;
  return places;
}();

template <class T, class... Items>
constexpr auto literals_of(const pattern<Items...>& shape) {
  std::array<literal<T>, literal_places<Items...>.size()> literals{};
  std::size_t fields = 0;
  [[maybe_unused]] std::size_t next = 0;
  const auto add = [&]<class Item>([[maybe_unused]] const Item& item) {
    if constexpr (any_field<Item>) {
      ++fields;
    } else {
      literals[next++] = make_literal<T>(item, fields);
    }
  };
  std::apply([&](const auto&... items) { (add(items), ...); }, shape.items);
  return literals;
}

}  // namespace detail
}  // namespace unjag
