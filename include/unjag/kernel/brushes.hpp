// The three things a kernel can write. Indexing a brush is the scalar reference for every vector path.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../core/arithmetic.hpp"

namespace unjag::detail::kernel {

/// The values must fit `Out`.
template <class Out, class In>
struct convert {
  using output = Out;
  using input = In;
  static constexpr bool reads_memory = true;

  const In* from;
  UNJAG_INLINE Out operator[](std::size_t index) const { return cast_to<Out>(from[index]); }
};

template <class Out>
struct fill {
  using output = Out;
  using input = Out;
  static constexpr bool reads_memory = false;

  Out value;
  UNJAG_INLINE Out operator[](std::size_t /*index*/) const { return value; }
  [[nodiscard]] UNJAG_INLINE fill from_index(std::size_t /*index*/) const { return *this; }
};

template <class Out>
struct count_up {
  using output = Out;
  using input = Out;
  static constexpr bool reads_memory = false;

  std::int64_t first;
  UNJAG_INLINE Out operator[](std::size_t index) const { return cast_to<Out>(from_index(index).first); }
  [[nodiscard]] UNJAG_INLINE count_up from_index(std::size_t index) const {
    return {static_cast<std::int64_t>(static_cast<std::uint64_t>(first) + index)};
  }
};

/// A brush, and the cells that it covers.
template <class Brush>
struct stroke {
  using brush_type = Brush;

  Brush brush;
  std::size_t cell;
  std::size_t length;
  bool repeats = false;  ///< the brush's first value stands for all
};

/// Kernels take a list of strokes in ascending order, as a small value that works each one out.
template <class S>
concept stroke_list = requires(const S& strokes, std::size_t index) {
  { strokes.size() } -> std::same_as<std::size_t>;
  typename decltype(strokes[index])::brush_type;
};

template <stroke_list S>
using brush_of = typename decltype(std::declval<const S&>()[0])::brush_type;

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

/// The brushes that vectors can work out.
template <class Brush>
inline constexpr bool vectorised = false;
template <lane Out, class In>
inline constexpr bool vectorised<convert<Out, In>> =
    std::same_as<Out, In> || (built_in<Out> && built_in<In>) || half_and_float<Out, In>;
template <lane Out>
inline constexpr bool vectorised<fill<Out>> = true;
template <lane Out>
inline constexpr bool vectorised<count_up<Out>> = integer<Out>;

/// Those of them that give a whole vector of any width: they never narrow, nor pass between integers and floats.
template <class Brush>
inline constexpr bool fills_vectors = vectorised<Brush>;
template <lane Out, class In>
inline constexpr bool fills_vectors<convert<Out, In>> =
    same_bits<Out, In> || (integer<Out> && std::integral<In> && sizeof(Out) > sizeof(In));

}  // namespace unjag::detail::kernel
