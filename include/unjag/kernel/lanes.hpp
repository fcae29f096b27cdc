// Element types as the lanes of a vector.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../core/arithmetic.hpp"

namespace unjag::detail::kernel {

inline constexpr std::size_t cache_line = 64;

/// No instruction set takes more tokens in one step.
inline constexpr std::size_t most_lanes = 16;

template <class T>
concept lane = sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8;

/// On the scalar path, a vector is one `T`.
template <class Vector, class T>
inline constexpr std::size_t lanes_in = sizeof(Vector) / sizeof(T);  // NOLINT(bugprone-sizeof-expression)

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool>;

template <lane T>
using signed_bits = std::conditional_t<
    sizeof(T) == 1, std::int8_t,
    std::conditional_t<sizeof(T) == 2, std::int16_t, std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>>;

template <lane T>
using unsigned_bits = std::make_unsigned_t<signed_bits<T>>;

/// What stands for a `T` in a vector.
template <lane T>
using lane_of = std::conditional_t<std::same_as<T, float> || std::same_as<T, double>, T,
                                   std::conditional_t<std::signed_integral<T>, signed_bits<T>, unsigned_bits<T>>>;

template <class T>
concept built_in = lane<T> && (std::integral<T> || std::same_as<T, float> || std::same_as<T, double>);

/// The conversion keeps every bit.
template <class Out, class In>
concept same_bits = std::same_as<Out, In> || (std::integral<Out> && std::integral<In> && sizeof(Out) == sizeof(In));

/// Between `float` and a 16-bit float.
template <class Out, class In>
concept half_and_float = (half_float<Out> && std::same_as<In, float>) || (std::same_as<Out, float> && half_float<In>);

template <class Out, class In>
concept converts_in_vectors =
    lane<Out> && (std::same_as<Out, In> || (built_in<Out> && built_in<In>) || half_and_float<Out, In>);

/// The address may be beyond any object.
template <std::size_t Lines>
UNJAG_INLINE void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t offset = 0) {
#if defined(__GNUC__) || defined(__clang__)
  UNJAG_UNROLL
  for (std::size_t i = 0; i < Lines; ++i) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(start) + offset + i * cache_line;
    __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  }
#endif
}

/// Calls `step(first)` for blocks that cover `count` indices, which must fill one. The last overlaps the one before,
/// so there is no remainder loop.
template <std::size_t Block, class Step>
UNJAG_INLINE void in_blocks(std::size_t count, Step step) {
  std::size_t done = 0;
  do {
    step(smaller(done, count - Block));
  } while ((done += Block) < count);
}

}  // namespace unjag::detail::kernel
