// Checks on element types, for consumers that learn them at run time.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "../core/dtype.hpp"
#include "../core/error.hpp"
#include "../schema/name.hpp"

namespace unjag {

namespace detail {

template <class T>
constexpr dtype checked_dtype() {
  static_assert(about<(dtype_of<T> == dtype::opaque || facts_of(dtype_of<T>).bytes == sizeof(T)), T>,
                "unjag: dtype_of states a type of another size");
  return dtype_of<T>;
}

/// An error's reason is static text, so there is one for each pair of types.
template <class = void>
inline constexpr auto type_reasons = [] {
  std::array<std::array<std::array<char, 48>, dtypes.size()>, dtypes.size()> reasons{};
  for (std::size_t pair = 0; pair < dtypes.size() * dtypes.size(); ++pair) {
    const std::size_t expected = pair / dtypes.size();
    const std::size_t actual = pair % dtypes.size();
    char* next = reasons[expected][actual].data();
    using words = std::string_view;
    for (const words part : {words("the elements are "), dtypes[actual].name, words(", not "), dtypes[expected].name}) {
      for (const char letter : part) *next++ = letter;
    }
  }
  return reasons;
}();

template <class Lazy = void>
constexpr error type_fault(dtype expected, dtype actual) {
  const auto wanted = static_cast<std::size_t>(expected);
  const auto given = static_cast<std::size_t>(actual);
  return fault(errc::wrong_type, type_reasons<Lazy>[wanted][given].data(), wanted, given);
}

}  // namespace detail
}  // namespace unjag
