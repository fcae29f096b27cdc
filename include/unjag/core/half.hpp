// 16-bit floats. Every such type is converted through its bits, so the compiler's, an engine's and ours agree.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "build.hpp"
#include "dtype.hpp"

namespace unjag {
namespace detail {

template <class T>
concept half_float =
    sizeof(T) == 2 && !std::integral<T> && (dtype_of<T> == dtype::float16 || dtype_of<T> == dtype::bfloat16);

/// All ones if `a > b`, for numbers below 2^31. With no branch, a loop of conversions becomes vectors.
UNJAG_INLINE constexpr std::uint32_t ones_if_above(std::uint32_t a, std::uint32_t b) { return 0 - ((b - a) >> 31U); }

UNJAG_INLINE constexpr std::uint32_t blend(std::uint32_t mask, std::uint32_t set, std::uint32_t clear) {
  return (set & mask) | (clear & ~mask);
}

/// As IEEE 754 has it: to the nearest, ties to even, with subnormals; a NaN keeps its payload and becomes quiet.
template <dtype Format>
struct half_format;

template <>
struct half_format<dtype::float16> {
  static constexpr std::uint16_t lowest = 0xfbff;
  /// The bits of the greatest float that rounds to a finite value.
  static constexpr std::uint32_t limit = 0x477fefff;

  UNJAG_INLINE static constexpr std::uint16_t narrow(std::uint32_t bits) {
    const std::uint32_t size = bits & 0x7fffffffU;
    const std::uint32_t normal = (size - 0x38000000U + 0xfffU + (size >> 13U & 1U)) >> 13U;
    // In a sum with 0.5, a float's last bit is worth the least 16-bit subnormal, so the addition does the rounding.
    const std::uint32_t tiny = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000U;
    const std::uint32_t special = 0x7c00U | (ones_if_above(size, 0x7f800000U) & (0x200U | (size >> 13U & 0x3ffU)));
    const std::uint32_t finite = blend(ones_if_above(size, 0x387fffffU), normal, tiny);
    return static_cast<std::uint16_t>((bits >> 16U & 0x8000U) | blend(ones_if_above(size, limit), special, finite));
  }

  UNJAG_INLINE static constexpr std::uint32_t widen(std::uint32_t bits) {
    const std::uint32_t size = bits & 0x7fffU;
    const auto tiny = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<std::int32_t>(size)) * 0x1p-24F);
    const std::uint32_t finite = blend(ones_if_above(size, 0x3ffU), (size << 13U) + 0x38000000U, tiny);
    return (bits & 0x8000U) << 16U | finite | (ones_if_above(size, 0x7bffU) & 0x7f800000U) |
           (ones_if_above(size, 0x7c00U) & 0x400000U);
  }
};

template <>
struct half_format<dtype::bfloat16> {
  static constexpr std::uint16_t lowest = 0xff7f;
  static constexpr std::uint32_t limit = 0x7f7f7fff;

  UNJAG_INLINE static constexpr std::uint16_t narrow(std::uint32_t bits) {
    const std::uint32_t nan = ones_if_above(bits & 0x7fffffffU, 0x7f800000U);
    return static_cast<std::uint16_t>(blend(nan, bits | 0x400000U, bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U);
  }

  UNJAG_INLINE static constexpr std::uint32_t widen(std::uint32_t bits) { return bits << 16U; }
};

template <half_float T>
using format_of = half_format<dtype_of<T>>;

/// Rounds `value` to a float, taking the odd neighbour where it is inexact. Rounding that to 16 bits then gives what
/// rounding `value` directly would.
template <class T>
UNJAG_INLINE constexpr std::uint32_t float_bits(T value) {
  if constexpr (std::floating_point<T> && sizeof(T) > sizeof(float)) {
    constexpr auto most = static_cast<T>(0x1.fffffep127);
    if (value > most || value < -most) return value < 0 ? 0xff800000U : 0x7f800000U;
    const auto nearest = static_cast<T>(static_cast<float>(value));
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (!(nearest < value || nearest > value)) return bits;
    return (bits - ((nearest > value) == (value > 0) ? 1U : 0U)) | 1U;
  } else {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  }
}

/// The only conversion between element types. It keeps the value, if that `fits`.
template <class To, class From>
UNJAG_INLINE constexpr To cast_to(const From& value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (half_float<From> && (half_float<To> || std::is_arithmetic_v<To>)) {
    return cast_to<To>(std::bit_cast<float>(format_of<From>::widen(std::bit_cast<std::uint16_t>(value))));
  } else if constexpr (half_float<To> && std::is_arithmetic_v<From>) {
    return std::bit_cast<To>(format_of<To>::narrow(float_bits(value)));
  } else {
    static_assert(!(std::is_arithmetic_v<From> && std::is_aggregate_v<To>),
                  "unjag: a number would become this struct's bits; state its dtype_of, or give it a constructor");
    return static_cast<To>(value);
  }
}

template <dtype Format>
struct basic_half {
  std::uint16_t bits;

  basic_half() = default;

  /// The nearest value, or infinity.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr explicit basic_half(Number value) : bits(half_format<Format>::narrow(float_bits(value))) {}

  /// Exact.
  constexpr operator float() const { return std::bit_cast<float>(half_format<Format>::widen(bits)); }
};

}  // namespace detail

/// IEEE 754's binary16, for storage. It converts to `float`, and `bits` is its pattern.
using float16 = detail::basic_half<dtype::float16>;

/// The upper half of a `float`, for storage. It converts to `float`, and `bits` is its pattern.
using bfloat16 = detail::basic_half<dtype::bfloat16>;

template <dtype Format>
inline constexpr dtype dtype_of<detail::basic_half<Format>> = Format;

}  // namespace unjag
