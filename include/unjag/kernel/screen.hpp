// Shows quickly that values fit a narrower type. It can doubt some that do, such as NaN; `fits` has the last word.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "paint.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

/// A value passes if `(bits & keep) + bias` has no `alarm` bit, so the results of many can be or-ed together.
template <class Bits>
struct sieve {
  Bits keep = highest<Bits>;
  Bits bias = 0;
  Bits alarm = 0;
};

template <built_in To, built_in From>
constexpr auto sieve_for() {
  using bits = unsigned_bits<From>;
  constexpr auto sign = static_cast<bits>(highest<bits> / 2 + 1);
  constexpr int digits = smaller(std::numeric_limits<To>::digits, std::numeric_limits<From>::digits);
  if constexpr (std::floating_point<From>) {
    // Magnitudes sort as their bits do. Integers go up to those that every path converts.
    constexpr From most = std::integral<To> ? static_cast<From>((std::int64_t{1} << smaller(digits, 24)) - 1)
                                            : static_cast<From>(highest<To>);
    return sieve<bits>{std::is_signed_v<To> ? sign - 1 : highest<bits>, sign - 1 - std::bit_cast<bits>(most), sign};
  } else {
    constexpr auto most = static_cast<bits>(highest<bits> >> (8 * sizeof(bits) - digits));
    constexpr auto below_zero = static_cast<bits>(std::is_signed_v<From> && std::is_signed_v<To> ? most + 1 : 0);
    return sieve<bits>{.bias = below_zero, .alarm = static_cast<bits>(~(most + below_zero))};
  }
}

template <half_float To, std::same_as<float> From>
constexpr auto sieve_for() {
  return sieve<std::uint32_t>{0x7fffffff, 0x7fffffff - format_of<To>::limit, 0x80000000};
}

template <class To, class From>
struct screen_loop {
  using bits = unsigned_bits<From>;
  static constexpr auto rule = sieve_for<To, From>();

  template <class Vectors, class Strokes>
  UNJAG_INLINE static bool run(Strokes strokes) {
    using vector = typename Vectors::template vector<bits>;
    constexpr std::size_t lanes = smaller<std::size_t>(lanes_in<vector, bits>, 32);
    const std::size_t cover = smaller(typical_length(strokes), narrow_width);
    vector seen{};
    bits seen_singly = 0;
    for (std::size_t i = 0; i < strokes.size(); ++i) {
      prefetch<4>(strokes[smaller(i + 4, strokes.size() - 1)].brush.from);
      auto one = strokes[i];
      if (one.repeats) one.length = smaller<std::size_t>(one.length, 1);
      const std::size_t first = smaller(one.length, lanes);
      constexpr bool masked = stores_first<Vectors, fill<bits>>;
      if (masked ? one.length == 0 || leaves_pages(one, 0, one.length - first + lanes_in<vector, bits>) != 0
                 : one.length < lanes) {
        for (std::size_t k = 0; k < one.length; ++k) sift(seen_singly, std::bit_cast<bits>(one.brush.from[k]));
        continue;
      }
      for (std::size_t column = 0, end = larger(one.length, cover); column < end; column += lanes) {
        const From* const from = one.brush.from + smaller(column, one.length - first);
        vector values{};
        if constexpr (masked) {
          Vectors::read_first(values, from, first);
        } else {
          std::memcpy(static_cast<void*>(&values), from, sizeof values);
        }
        sift(seen, values);
      }
    }
    bits each[lanes_in<vector, bits>];
    std::memcpy(each, &seen, sizeof seen);
    for (const bits one : each) seen_singly |= one;
    if ((seen_singly & rule.alarm) != 0) return false;
    if constexpr (std::floating_point<From> && std::integral<To>) return all_whole(strokes);
    return true;
  }

 private:
  template <class Vector>
  UNJAG_INLINE static void sift(Vector& seen, const Vector& values) {
    seen |= static_cast<Vector>((values & rule.keep) + rule.bias);
    if constexpr (std::floating_point<From> && std::is_unsigned_v<To>) seen |= values;
  }

  /// For floats that are known to be small.
  template <class Strokes>
  UNJAG_INLINE static bool all_whole(const Strokes& strokes) {
    const auto change = [](From value) {
      return std::bit_cast<bits>(value) ^ std::bit_cast<bits>(static_cast<From>(static_cast<std::int32_t>(value)));
    };
    constexpr std::size_t block = 16;
    bits changed[block] = {};
    for (std::size_t i = 0; i < strokes.size(); ++i) {
      const auto one = strokes[i];
      std::size_t left = one.repeats ? smaller<std::size_t>(one.length, 1) : one.length;
      const From* next = one.brush.from;
      for (; left >= block; left -= block, next += block) {
        for (std::size_t k = 0; k < block; ++k) changed[k] |= change(next[k]);
      }
      for (; left != 0; --left) changed[0] |= change(*next++);
    }
    for (const bits one : changed) changed[0] |= one;
    return changed[0] == 0;
  }
};

/// True only if every value that the strokes would read fits their output.
template <path Path = path::UNJAG_KERNEL, stroke_list Strokes>
UNJAG_INLINE bool surely_fit([[maybe_unused]] const Strokes& strokes) {
  using To = typename brush_of<Strokes>::output;
  using From = typename brush_of<Strokes>::input;
  if constexpr (for_speed && built_in<From> && (built_in<To> || half_and_float<To, From>)) {
    return dispatch<Path, screen_loop<To, From>>(chosen_path<Path>(), strokes);
  } else {
    return false;
  }
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
