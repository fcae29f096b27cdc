// A float as text in 64 bits, so that an error can carry it, and only a program that reports one has the code.
#pragma once

#include <concepts>
#include <cstdint>

namespace unjag::detail {

/// Four bits for each letter, the first one lowest. 0 ends the text.
inline constexpr char decimal_letters[] = " 0123456789.-e";

/// The fewest digits that tell a finite `value` from its neighbours, or else nine.
template <std::floating_point T>
constexpr std::uint64_t pack_decimal(T value) {
  enum letter : std::uint8_t { zero = 1, point = 11, minus, e };
  std::uint64_t text = 0;
  const auto prepend = [&](int code) { text = text << 4U | static_cast<std::uint64_t>(code); };
  const auto prepend_number = [&](std::int64_t digits, int decimals) {
    do {
      prepend(zero + static_cast<int>(digits % 10));
      if (--decimals == 0) prepend(point);
    } while ((digits /= 10) != 0 || decimals >= 0);
  };

  using wide = decltype(value + 0.0);
  const auto size = static_cast<wide>(value < 0 ? -value : value);
  wide scaled = size;
  int exponent = 0;
  for (; scaled >= 10; ++exponent) scaled /= 10;
  for (; scaled != 0 && scaled < 1; --exponent) scaled *= 10;

  std::int64_t digits = 0;
  int decimals = 0;
  for (;; ++decimals, scaled *= 10) {
    digits = (static_cast<std::int64_t>(2 * scaled) + 1) / 2;
    const wide miss = (static_cast<wide>(digits) - scaled) * (sizeof(T) > 4 ? 1e13 : 0x1p24);
    if (decimals == 8 || (miss <= scaled && -miss <= scaled)) break;
  }
  if (decimals == 0 && digits == 10) digits = 1, ++exponent;

  if (exponent >= -4 && exponent < 9) {
    for (decimals -= exponent; decimals < 0; ++decimals) digits *= 10;
  } else {
    prepend_number(exponent < 0 ? -exponent : exponent, 0);
    if (exponent < 0) prepend(minus);
    prepend(e);
  }
  prepend_number(digits, decimals);
  if (value < 0) prepend(minus);
  return text;
}

}  // namespace unjag::detail
