// Element types as values, for consumers that learn them at run time.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "../core/error.hpp"
#include "../schema/name.hpp"

namespace unjag {

enum class dtype : std::uint8_t {
  opaque,  ///< a type for which `dtype_of` isn't stated
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
};

namespace detail {

enum class encoding : std::uint8_t { unknown, boolean, signed_integer, unsigned_integer, ieee_float, brain_float };

struct dtype_facts {
  std::string_view name;
  detail::encoding encoding;
  std::size_t bytes;
};

/// In the order of `dtype`.
inline constexpr std::array<dtype_facts, 14> dtypes{{
    {"opaque", encoding::unknown, 0},
    {"bool", encoding::boolean, 1},
    {"int8", encoding::signed_integer, 1},
    {"int16", encoding::signed_integer, 2},
    {"int32", encoding::signed_integer, 4},
    {"int64", encoding::signed_integer, 8},
    {"uint8", encoding::unsigned_integer, 1},
    {"uint16", encoding::unsigned_integer, 2},
    {"uint32", encoding::unsigned_integer, 4},
    {"uint64", encoding::unsigned_integer, 8},
    {"float16", encoding::ieee_float, 2},
    {"bfloat16", encoding::brain_float, 2},
    {"float32", encoding::ieee_float, 4},
    {"float64", encoding::ieee_float, 8},
}};

constexpr const dtype_facts& facts_of(dtype type) { return dtypes[static_cast<std::size_t>(type)]; }

template <class T>
constexpr encoding encoding_of() {
  if (std::same_as<T, bool>) return encoding::boolean;
  if (std::integral<T>) return std::is_signed_v<T> ? encoding::signed_integer : encoding::unsigned_integer;
  if (!std::floating_point<T>) return encoding::unknown;
  return std::numeric_limits<T>::digits == 8 ? encoding::brain_float : encoding::ieee_float;
}

template <class T>
constexpr dtype builtin_dtype() {
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    if (dtypes[i].encoding == encoding_of<T>() && dtypes[i].bytes == sizeof(T)) return static_cast<dtype>(i);
  }
  return dtype::opaque;
}

}  // namespace detail

/// Specialise it for your own type: `template <> inline constexpr uj::dtype uj::dtype_of<half> = uj::dtype::float16;`
template <class T>
inline constexpr dtype dtype_of = detail::builtin_dtype<T>();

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
