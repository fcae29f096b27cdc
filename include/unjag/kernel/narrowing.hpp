// A fast test that values fit a narrower type. It may fail for some that do, such as NaN, so a failure must be
// confirmed with `fits`.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "dispatch.hpp"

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
struct narrowing_loop {
  using bits = unsigned_bits<From>;
  static constexpr auto rule = sieve_for<To, From>();

  template <class Vectors>
  UNJAG_INLINE static bool run(const From* values, std::size_t count) {
    using vector = typename Vectors::template vector<bits>;
    constexpr std::size_t lanes = larger(Vectors::lanes, lanes_in<vector, bits>);
    vector seen{};
    const auto sift_step = [&](const From* first) UNJAG_INLINE_LAMBDA {
      UNJAG_UNROLL
      for (std::size_t i = 0; i < lanes; i += lanes_in<vector, bits>) {
        vector some;
        std::memcpy(static_cast<void*>(&some), first + i, sizeof some);
        sift(seen, some);
      }
    };
    bits all = 0;
    if (count >= lanes) {
      // Several steps at a time, which repeat the last one if need be, so that most rows take one turn of the loop.
      std::size_t done = 0;
      do {
        UNJAG_UNROLL
        for (std::size_t i = 0; i < 64; i += lanes) sift_step(values + smaller(done + i, count - lanes));
      } while ((done += 64) < count);
    } else {
      bool loaded = false;
      if constexpr (lanes == Vectors::lanes) {
        alignas(cache_line) From few[lanes];
        loaded = count != 0 && Vectors::loads_up_to(values + count - 1);
        if (loaded) {
          Vectors::load_first(few, values, static_cast<int>(count), values[count - 1]);
          sift_step(few);
        }
      }
      for (std::size_t i = 0; !loaded && i < count; ++i) sift(all, std::bit_cast<bits>(values[i]));
    }
    bits each[lanes_in<vector, bits>];
    std::memcpy(each, &seen, sizeof seen);
    UNJAG_UNROLL
    for (const bits one : each) all |= one;
    if ((all & rule.alarm) != 0) return false;
    if constexpr (std::floating_point<From> && std::integral<To>) return all_whole(values, count);
    return true;
  }

 private:
  template <class Vector>
  UNJAG_INLINE static void sift(Vector& seen, const Vector& values) {
    seen |= static_cast<Vector>((values & rule.keep) + rule.bias);
    if constexpr (std::floating_point<From> && std::is_unsigned_v<To>) seen |= values;
  }

  /// For floats that are known to be small.
  UNJAG_INLINE static bool all_whole(const From* next, std::size_t left) {
    const auto change = [](From value) {
      return std::bit_cast<bits>(value) ^ std::bit_cast<bits>(static_cast<From>(static_cast<std::int32_t>(value)));
    };
    bits changed[most_lanes] = {};
    for (; left >= most_lanes; left -= most_lanes, next += most_lanes) {
      for (std::size_t i = 0; i < most_lanes; ++i) changed[i] |= change(next[i]);
    }
    for (; left != 0; --left) changed[0] |= change(*next++);
    for (const bits one : changed) changed[0] |= one;
    return changed[0] == 0;
  }
};

/// True only if every value fits a `To`.
template <class To, path Path = path::UNJAG_KERNEL, class From>
UNJAG_INLINE bool surely_fit([[maybe_unused]] const From* values, [[maybe_unused]] std::size_t count) {
  if constexpr (for_speed && built_in<From> && (built_in<To> || half_and_float<To, From>)) {
    return dispatch<Path, narrowing_loop<To, From>>(values, count);
  } else {
    return false;
  }
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
