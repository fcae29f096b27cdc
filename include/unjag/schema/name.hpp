// Field names as compile-time values and types, and a way to get them into compiler messages.
#pragma once

#include <cstddef>
#include <string_view>

namespace unjag::detail {

/// A string literal as a template argument.
template <std::size_t Size>
struct name {
  char text[Size] = {};

  constexpr name(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
};

/// A name as a type, which compilers compare far faster than strings.
template <name Name>
struct key {
  static constexpr auto letters = Name;
  /// Null-terminated.
  static constexpr std::string_view text{letters.text, sizeof letters.text - 1};
};

/// For `static_assert(about<condition, Key>, "...")`. C++20 can't put a name into the message, but compilers print
/// the condition, and with it the field.
template <bool Holds, class... Subjects>
inline constexpr bool about = Holds;

}  // namespace unjag::detail
