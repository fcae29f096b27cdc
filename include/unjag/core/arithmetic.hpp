// Size arithmetic that can't wrap, and conversions that can't lose a value unnoticed.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "build.hpp"
#include "half.hpp"

namespace unjag::detail {

// `min` and `max` are macros on Windows.
template <class T>
inline constexpr T highest = (std::numeric_limits<T>::max)();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();

template <class T>
UNJAG_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
UNJAG_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

/// A size that overflows becomes this value and keeps it, so one test after a chain of operations finds an overflow in
/// any of them.
inline constexpr std::size_t overflowed = highest<std::size_t>;

/// No object can be larger.
inline constexpr std::size_t largest_size = overflowed / 2;

template <std::unsigned_integral T>
UNJAG_INLINE constexpr T saturating_add(T a, std::type_identity_t<T> b) {
  return a + b < a ? highest<T> : a + b;
}

template <std::unsigned_integral T>
UNJAG_INLINE constexpr T saturating_multiply(T a, std::type_identity_t<T> b) {
#if defined(__GNUC__) && !defined(__NVCC__)  // whose builtin isn't constexpr
  T product = 0;
  return __builtin_mul_overflow(a, b, &product) ? highest<T> : product;
#else
  return b != 0 && a > highest<T> / b ? highest<T> : a * b;
#endif
}

UNJAG_INLINE constexpr std::size_t round_up(std::size_t size, std::size_t multiple) {
  if (multiple == 1) return size;
  const std::size_t excess = (multiple & (multiple - 1)) == 0 ? size & (multiple - 1) : size % multiple;
  return excess == 0 ? size : saturating_add(size, multiple - excess);
}

constexpr std::size_t divide_up(std::size_t size, std::size_t divisor) {
  return size / divisor + (size % divisor != 0 ? 1 : 0);
}

template <class T>
concept number = std::is_arithmetic_v<T>;

template <class T>
concept any_float = std::floating_point<T> || half_float<T>;

/// An element whose value the library understands.
template <class T>
concept numeric = number<T> || half_float<T>;

/// A float's bits without its sign. Under `-ffast-math` a compiler assumes that no float is NaN, and reasons from there
/// even about its bits, unless it can't see where they came from.
template <std::floating_point T>
constexpr auto magnitude_bits(const T& value) {
  using plain = std::conditional_t<sizeof(T) <= sizeof(float), float, double>;
  using bits = std::conditional_t<sizeof(T) <= sizeof(float), std::uint32_t, std::uint64_t>;
  auto seen = std::bit_cast<bits>(static_cast<plain>(value));
#if defined(__GNUC__) && __FINITE_MATH_ONLY__
  if (!std::is_constant_evaluated()) [&] { asm("" : "+g"(seen)); }();
#endif
  return static_cast<bits>(seen & highest<bits> / 2);
}

template <class Bits>
inline constexpr Bits infinite_bits = static_cast<Bits>(sizeof(Bits) == 4 ? 0x7f800000U : 0x7ff0000000000000U);

template <std::floating_point T>
constexpr bool is_nan(const T& value) {
  return magnitude_bits(value) > infinite_bits<decltype(magnitude_bits(value))>;
}

template <std::floating_point T>
constexpr bool is_finite(T value) {
  return magnitude_bits(value) < infinite_bits<decltype(magnitude_bits(value))>;
}

/// From 0 to 1.
constexpr bool is_share(const double& value) { return !is_nan(value) && value >= 0 && value <= 1; }

/// Every value of `From` can be held by a `To` exactly.
template <class From, class To>
concept widens_to = std::same_as<From, To> || (half_float<From> && std::floating_point<To> && sizeof(To) > 2) ||
                    (number<From> && number<To> && (std::integral<From> || std::floating_point<To>) &&
                     (std::is_unsigned_v<From> || std::is_signed_v<To>) &&
                     std::numeric_limits<From>::digits <= std::numeric_limits<To>::digits);

/// Whether `value` survives conversion. A narrower float may round, but not overflow; all else must be exact.
/// A user's own element type decides for itself in its constructor.
template <class To, class From>
constexpr bool fits(const From& value) {
  if constexpr (widens_to<From, To> || !numeric<From> || !numeric<To>) {
    return true;
  } else if constexpr (half_float<From>) {
    return fits<To>(cast_to<float>(value));
  } else if constexpr (half_float<To> && std::integral<From>) {
    const auto rounded = cast_to<float>(cast_to<To>(value));
    return fits<From>(rounded) && static_cast<From>(rounded) == value;
  } else if constexpr (half_float<To>) {
    return (float_bits(value) & 0x7fffffffU) <= format_of<To>::limit ||
           magnitude_bits(value) >= infinite_bits<decltype(magnitude_bits(value))>;
  } else if constexpr (std::integral<From> && std::integral<To>) {
    if constexpr (std::is_signed_v<From>) {
      if (value < 0) return static_cast<std::intmax_t>(value) >= static_cast<std::intmax_t>(lowest<To>);
    }
    return static_cast<std::uintmax_t>(value) <= static_cast<std::uintmax_t>(highest<To>);
  } else if constexpr (std::integral<From>) {
    const auto rounded = static_cast<To>(value);
    return fits<From>(rounded) && static_cast<From>(rounded) == value;
  } else if constexpr (std::integral<To>) {
    // The highest integer may round up as a float; the power of two above it is exact.
    constexpr auto half = highest<To> / 2 + 1;
    constexpr From end = static_cast<From>(half) * 2;
    return !is_nan(value) && value >= static_cast<From>(lowest<To>) && value < end &&
           static_cast<From>(static_cast<To>(value)) == value;
  } else {
    const bool finite =
        sizeof(From) > sizeof(double) ? value >= lowest<From> && value <= highest<From> : is_finite(value);
    return !finite || (value >= static_cast<From>(lowest<To>) && value <= static_cast<From>(highest<To>));
  }
}

/// The nearest `int64`, for error reports.
template <number T>
constexpr std::int64_t clamp_to_int64(T value) {
  if constexpr (std::floating_point<T>) {
    if (is_nan(value)) return lowest<std::int64_t>;
    if (value > static_cast<T>(-0x1p63) && value < static_cast<T>(0x1p63)) return static_cast<std::int64_t>(value);
    return value > 0 ? highest<std::int64_t> : lowest<std::int64_t>;
  } else {
    return fits<std::int64_t>(value) ? static_cast<std::int64_t>(value) : highest<std::int64_t>;
  }
}

}  // namespace unjag::detail
