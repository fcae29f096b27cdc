// Copies and fills of any length. They neither read nor write outside their cells.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "../core/ranges.hpp"
#include "dispatch.hpp"
#include "strided_pointer.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

/// The cells before the next cache line.
template <class Out>
UNJAG_INLINE std::size_t cells_to_boundary(const Out* out) {
  return (0 - reinterpret_cast<std::uintptr_t>(out)) % cache_line / sizeof(Out);
}

/// Calls `store(first)` for blocks that cover `count` cells, which must fill one. All but the two ends are aligned.
template <std::size_t Block, class Out, class Store>
UNJAG_INLINE void in_aligned_blocks(const Out* out, std::size_t count, Store store) {
  store(0);
  for (std::size_t first = cells_to_boundary(out); first + Block < count; first += Block) store(first);
  store(count - Block);
}

struct copy_loop {
  template <class Vectors, class Out, class In>
  UNJAG_INLINE static void run(Out* out, const In* from, std::size_t count) {
    constexpr std::size_t block = larger(cache_line / sizeof(Out), most_lanes);
    if (for_speed && Vectors::lanes > 1 && lane<Out> && count >= block) {
      in_aligned_blocks<block>(out, count, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
        prefetch<divide_up(block * sizeof(In), cache_line)>(from + first, 12 * cache_line);
        Vectors::template convert<block>(out + first, from + first);
      });
    } else {
      for (std::size_t i = 0; i < count; ++i) out[i] = cast_to<Out>(from[i]);
    }
  }
};

/// The values must fit `Out`.
template <path Path = path::UNJAG_KERNEL, class Out, class In>
UNJAG_INLINE void copy(Out* out, const In* from, std::size_t count) {
  if constexpr (same_bits<Out, In>) {
    // This is `count != 0`, with an upper bound that stops GCC from warning of huge counts on paths never taken.
    if (count - 1 < largest_size / sizeof(Out)) std::memcpy(static_cast<void*>(out), from, count * sizeof(Out));
  } else {
    dispatch<Path, copy_loop, widest_if(converts_in_vectors<Out, In>)>(out, from, count);
  }
}

struct fill_loop {
  template <class Vectors, class T>
  UNJAG_INLINE static void run(T* out, T value, std::size_t count) {
    constexpr std::size_t block = larger<std::size_t>(cache_line / sizeof(T), 1);
    if (for_speed && lane<T> && count >= block) {
      in_aligned_blocks<block>(out, count, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
        for (std::size_t i = 0; i < block; ++i) out[first + i] = value;
      });
    } else {
      for (std::size_t i = 0; i < count; ++i) out[i] = value;
    }
  }
};

template <path Path = path::UNJAG_KERNEL, class T>
UNJAG_INLINE void fill(T* out, T value, std::size_t count) {
  if (count == 0) return;
  if constexpr (lane<T>) {
    // `memset` can replace long runs without reading them first, which vector stores can't.
    const auto bits = std::bit_cast<unsigned_bits<T>>(value);
    if (bits == std::rotl(bits, 8))
      return void(std::memset(static_cast<void*>(out), static_cast<int>(bits & 0xffU), count * sizeof(T)));
  }
  dispatch<Path, fill_loop, widest_if(lane<T>)>(out, value, count);
}

/// Lines of `width` cells, each with one range of `inside` and the rest `outside`, as in a causal mask.
template <class T>
struct banded_lines {
  std::size_t lines;
  std::size_t width;
  consecutive first;   ///< the columns of the first line's range
  consecutive growth;  ///< what each later line adds to its start and to its count
  T inside;
  T outside;
};

template <path Path>
struct band_loop {
  template <class Vectors, class T>
  UNJAG_INLINE static void run(T* out, const banded_lines<T>& band) {
    constexpr std::size_t lanes = smaller<std::size_t>(Vectors::lanes, 8);
    const T inside = band.inside;
    const std::size_t width = band.width;
    // Up to this width, one long fill and some cells twice is faster than three short fills for each line.
    const bool narrow = for_speed && lane<T> && width <= 256;
    if (narrow) fill<Path>(out, band.outside, band.lines * width);
    consecutive range = band.first;
    for (std::size_t line = 0; line < band.lines; ++line, out += width) {
      if (narrow && range.count >= lanes) {
        in_blocks<lanes>(range.count, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
          T* const cells = out + range.first + first;
          UNJAG_EACH_LANE
          for (std::size_t i = 0; i < lanes; ++i) cells[i] = inside;
        });
      } else if (narrow) {
        for (std::size_t i = range.first; i < range.end(); ++i) out[i] = inside;
      } else {
        fill<Path>(out, band.outside, range.first);
        fill<Path>(out + range.first, band.inside, range.count);
        fill<Path>(out + range.end(), band.outside, band.width - range.end());
      }
      range = {range.first + band.growth.first, range.count + band.growth.count};
    }
  }
};

template <path Path = path::UNJAG_KERNEL, class T>
UNJAG_INLINE void fill_band(T* out, const banded_lines<T>& band) {
  if (band.lines != 0) dispatch<Path, band_loop<Path>, widest_if(lane<T>)>(out, band);
}

// The same into a destination with strides

template <class Out, class In>
void copy(strided_pointer<Out> out, const In* from, std::size_t count) {
  out.for_each_adjacent(count, [&](Out* cells, std::size_t done, std::size_t some) {
    some == 1 ? void(*cells = cast_to<Out>(from[done])) : copy(cells, from + done, some);
  });
}

template <class T>
void fill(strided_pointer<T> out, T value, std::size_t count) {
  out.for_each_adjacent(count, [&](T* cells, std::size_t /*done*/, std::size_t some) {
    some == 1 ? void(*cells = value) : fill(cells, value, some);
  });
}

template <class T>
void fill_band(strided_pointer<T> out, const banded_lines<T>& band) {
  fill(out, band.outside, band.lines * band.width);
  for (std::size_t line = 0; line < band.lines; ++line) {
    fill(out + (line * band.width + band.first.first + line * band.growth.first), band.inside,
         band.first.count + line * band.growth.count);
  }
}

template <class T>
void fill_few(strided_pointer<T> out, T value, std::size_t count) {
  fill(out, value, count);
}

}  // namespace UNJAG_DETAIL_BUILD

/// For a few elements, such as those of the rows that are added, where a kernel wouldn't pay for its code.
template <class T>
UNJAG_INLINE void fill_few(T* out, T value, std::size_t count) {
  std::fill_n(out, count, value);
}

}  // namespace unjag::detail::kernel
