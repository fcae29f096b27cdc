// Element types as values.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

// Before GCC 13, only x86 has `_Float16` in C++.
#if defined(__FLT16_MANT_DIG__) && !defined(__CUDACC__) && (defined(__clang__) || __GNUC__ >= 13 || defined(__SSE2__))
#define UNJAG_DETAIL_FLOAT16 1
#endif

namespace unjag {

/// An element type as a run-time value, for engines that aren't templates.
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
#ifdef UNJAG_DETAIL_FLOAT16
  if (std::same_as<T, _Float16>) return encoding::ieee_float;
#endif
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

}  // namespace unjag
