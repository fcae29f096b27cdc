// The three things a kernel can write. Indexing a run is the scalar reference for every vector path.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../core/build.hpp"

namespace unjag::detail::kernel {

template <class Out, class In>
struct convert {
  const In* from;
  UNJAG_INLINE Out operator[](std::size_t index) const { return static_cast<Out>(from[index]); }
};

template <class Out>
struct fill {
  Out value;
  UNJAG_INLINE Out operator[](std::size_t /*index*/) const { return value; }
};

template <class Out>
struct count_up {
  std::int64_t first;
  UNJAG_INLINE Out operator[](std::size_t index) const {
    return static_cast<Out>(first + static_cast<std::int64_t>(index));
  }
};

template <class Run>
struct row {
  Run run;
  std::size_t length;
};

/// Where rows `first` to `last` go, each padded to `width` cells. Row 0 would start at `cells`.
template <class Out>
struct grid {
  Out* cells;
  std::size_t first;
  std::size_t last;
  std::size_t width;
  Out pad;
  bool pad_left;
  bool bypass_cache;
};

template <class T>
concept lane = sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8;

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool>;

/// The conversion keeps every bit.
template <class Out, class In>
concept same_bits = std::same_as<Out, In> || (integer<Out> && integer<In> && sizeof(Out) == sizeof(In));

/// The conversion extends a 16- or 32-bit integer.
template <class Out, class In>
concept extends = integer<Out> && integer<In> && sizeof(In) >= 2 && sizeof(Out) > sizeof(In);

/// The runs that have hand-picked instructions; others are left to the compiler's vectoriser.
template <class Run>
inline constexpr bool tuned = false;
template <lane Out, class In>
inline constexpr bool tuned<convert<Out, In>> = same_bits<Out, In> || extends<Out, In>;
template <lane Out>
inline constexpr bool tuned<fill<Out>> = true;
template <lane Out>
inline constexpr bool tuned<count_up<Out>> = integer<Out> && sizeof(Out) >= 4;

template <lane T>
using signed_bits = std::conditional_t<
    sizeof(T) == 1, std::int8_t,
    std::conditional_t<sizeof(T) == 2, std::int16_t, std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>>;

}  // namespace unjag::detail::kernel
