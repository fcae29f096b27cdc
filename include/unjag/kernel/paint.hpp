// Writes a list of strokes. Short ones lose to mispredicted loop exits, not to bandwidth, so these loops give every
// stroke the same number of steps.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "../core/ranges.hpp"
#include "write.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

/// Up to this many cells, a mispredicted exit costs more than the steps that would avoid it.
inline constexpr std::size_t narrow_width = 256;

/// A length that about three strokes in four don't exceed: the second longest of eight.
template <stroke_list Strokes>
UNJAG_INLINE std::size_t typical_length(const Strokes& strokes) {
  std::size_t longest = 0;
  std::size_t second = 0;
  for (std::size_t i = 0; i < 8 && strokes.size() != 0; ++i) {
    const std::size_t length = strokes[i * strokes.size() / 8].length;
    second = larger(second, smaller(longest, length));
    longest = larger(longest, length);
  }
  return second;
}

/// 1 if masked loads of `count` values, from `before` ahead of a stroke on, reach a page that it doesn't occupy: that
/// takes a slow assist if it is unmapped, and faults under some emulators. The stroke must not be empty.
template <class Brush>
UNJAG_INLINE std::uintptr_t leaves_pages([[maybe_unused]] const stroke<Brush>& one, [[maybe_unused]] std::size_t before,
                                         [[maybe_unused]] std::size_t count) {
  if constexpr (Brush::reads_memory) {
    constexpr std::size_t size = sizeof(typename Brush::input);
    const auto first = reinterpret_cast<std::uintptr_t>(one.brush.from);
    const std::uintptr_t reached = first - before * size;
    // The loads cross at most one more boundary than the stroke does, so the parity of the pages tells.
    return (first ^ (first + one.length * size - 1) ^ reached ^ (reached + count * size - 1)) / 4096 % 2;
  } else {
    return 0;
  }
}

/// The values that one masked load reaches.
template <class Vectors, class Brush>
inline constexpr std::size_t reach = larger(Vectors::template lanes<Brush>, 16 / sizeof(typename Brush::input));

template <class Vectors, class Brush>
concept stores_first = requires(typename Brush::output* out, Brush brush) { Vectors::store_first(out, brush, 0, 0); };

/// Takes the steps for `cover` cells at least. Those past the end repeat the last.
template <path Path, class Vectors, class Out, class Brush>
UNJAG_INLINE void draw_short(Out* cells, stroke<Brush> one, std::size_t cover) {
  constexpr std::size_t lanes = Vectors::template lanes<Brush>;
  Out* const out = cells + one.cell;
  const std::size_t first = smaller(one.length, lanes);
  const std::size_t last = one.length - first;
  const std::size_t end = larger(one.length, cover);
  if (one.repeats || one.length > narrow_width) [[unlikely]] {
    draw<Path>(cells, one);
  } else if constexpr (stores_first<Vectors, Brush>) {
    if (one.length == 0 || leaves_pages(one, 0, last + reach<Vectors, Brush>) != 0) [[unlikely]]
      return draw<Path>(cells, one);
    Vectors::store_first(out, one.brush, 0, first);
    for (std::size_t column = lanes; column < end; column += lanes) {
      Vectors::store_first(out + smaller(column, last), one.brush, smaller(column, last), first);
    }
  } else if (lanes > 1 && one.length >= lanes) {
    for (std::size_t column = 0; column < end; column += 2 * lanes) {
      Vectors::store(out + smaller(column, last), one.brush, smaller(column, last));
      Vectors::store(out + smaller(column + lanes, last), one.brush, smaller(column + lanes, last));
    }
  } else if (lanes > 1 && lanes <= 8 && one.length != 0) {
    for (std::size_t i = 0; i + 1 < lanes; ++i) out[smaller(i, first - 1)] = one.brush[smaller(i, first - 1)];
  } else {
    store_cells(out, one.brush, 0, one.length);
  }
}

template <path Path>
struct overlay_loop {
  template <class Vectors, class Out, class Strokes>
  UNJAG_INLINE static void run(Out* cells, Strokes strokes, std::size_t cover) {
    for (std::size_t i = 0; i < strokes.size(); ++i) draw_short<Path, Vectors>(cells, strokes[i], cover);
  }
};

/// Writes strokes of about a `typical` length, and leaves the cells between them alone.
template <path Path = path::UNJAG_KERNEL, class Out, stroke_list Strokes>
UNJAG_INLINE void overlay(Out* cells, const Strokes& given, std::size_t typical) {
  if (typical > 1) {
    return dispatch<Path, overlay_loop<Path>, vectorised<brush_of<Strokes>>>(chosen_path<Path>(), cells, given,
                                                                             typical);
  }
  const Strokes strokes = given;
  for (std::size_t i = 0; i < strokes.size(); ++i) draw<Path>(cells, strokes[i]);
}

/// Lines of `width` cells from cell `first` on, with one stroke in each.
template <class Out>
struct grid {
  Out* cells;
  std::size_t first;
  std::size_t width;
  Out pad;
};

template <path Path>
struct lay_loop {
  template <class Vectors, class Out, class Strokes>
  UNJAG_INLINE static void run(grid<Out> to, Strokes strokes) {
    using Brush = brush_of<Strokes>;
    if constexpr (requires { requires Vectors::template lays<Brush>; }) {
      lay_masked<Vectors>(to, strokes);
    } else {
      // Without masks, a few lines are padded at once and then overwritten.
      constexpr std::size_t lines = 8;
      const std::size_t cover = typical_length(strokes);
      for (std::size_t i = 0; i < strokes.size(); ++i, to.first += to.width) {
        if (i % lines == 0) {
          write_many<Path>(to.cells + to.first, fill<Out>{to.pad}, smaller(lines, strokes.size() - i) * to.width,
                           false);
        }
        draw_short<Path, Vectors>(to.cells, strokes[i], cover);
      }
    }
  }

 private:
  /// The loads sweep the whole width. A stroke for which they can't is laid as empty, and drawn afterwards: that takes
  /// no branch.
  template <class Vectors, class Out, class Strokes>
  UNJAG_INLINE static void lay_masked(grid<Out> to, Strokes strokes) {
    using Brush = brush_of<Strokes>;
    using In = typename Brush::input;
    constexpr std::size_t step = reach<Vectors, Brush>;
    constexpr std::size_t together = 64;
    [[maybe_unused]] const std::size_t swept =
        larger(to.width, Vectors::template lanes<Brush>) + step - Vectors::template lanes<Brush>;
    [[maybe_unused]] unsigned char never_read[Brush::reads_memory ? (narrow_width + step) * sizeof(In) : 1];
    for (std::size_t first = 0; first < strokes.size(); first += together) {
      const std::size_t last = smaller(first + together, strokes.size());
      std::uint64_t put_off = 0;
      for (std::size_t i = first; i < last; ++i, to.first += to.width) {
        if constexpr (Brush::reads_memory) prefetch<3>(strokes[smaller(i + 3, last - 1)].brush.from);
        const auto one = strokes[i];
        const std::size_t lead = one.cell - to.first;
        if constexpr (Brush::reads_memory) {
          const std::uintptr_t unsafe = leaves_pages(one, lead, swept);
          put_off = 2 * put_off + unsafe;
          const std::size_t length = one.length & (unsafe - 1);
          const std::uintptr_t column_zero = reinterpret_cast<std::uintptr_t>(one.brush.from) - lead * sizeof(In);
          const std::uintptr_t from = length != 0 ? column_zero : reinterpret_cast<std::uintptr_t>(never_read);
          // NOLINTNEXTLINE(performance-no-int-to-ptr)
          Vectors::lay(to.cells + to.first, to.width, Brush{reinterpret_cast<const In*>(from)}, {lead, length}, to.pad);
        } else {
          Vectors::lay(to.cells + to.first, to.width, one.brush.from_index(0 - lead), {lead, one.length}, to.pad);
        }
      }
      for (; put_off != 0; put_off &= put_off - 1) {
        draw<Path>(to.cells, strokes[last - 1 - static_cast<std::size_t>(std::countr_zero(put_off))]);
      }
    }
  }
};

/// Writes every cell of a grid that is from 1 to `narrow_width` cells wide. No stroke may repeat.
template <path Path = path::UNJAG_KERNEL, class Out, stroke_list Strokes>
UNJAG_INLINE void lay(const grid<Out>& to, const Strokes& strokes) {
  path chosen = chosen_path<Path>();
  if (chosen == path::avx2 && to.width <= 7) chosen = path::portable;
  dispatch<Path, lay_loop<Path>, vectorised<brush_of<Strokes>>>(chosen, to, strokes);
}

/// Fetches the start of the stroke after next.
template <stroke_list Strokes>
UNJAG_INLINE void look_ahead([[maybe_unused]] const Strokes& strokes, [[maybe_unused]] std::size_t index) {
  if constexpr (for_speed && brush_of<Strokes>::reads_memory) {
    if (index + 2 < strokes.size()) prefetch<8>(strokes[index + 2].brush.from);
  }
}

/// Writes long strokes, and leaves the cells between them alone.
template <path Path = path::UNJAG_KERNEL, class Out, stroke_list Strokes>
UNJAG_INLINE void draw_all(Out* cells, Strokes strokes, bool bypass_cache) {
  for (std::size_t i = 0; i < strokes.size(); ++i) {
    look_ahead(strokes, i);
    draw<Path>(cells, strokes[i], bypass_cache);
  }
}

/// Writes every cell of `range` in order: the strokes, and `pad` between them. It suits long strokes. Unless it
/// `Draws`, it writes only the padding.
template <bool Draws = true, path Path = path::UNJAG_KERNEL, class Out, stroke_list Strokes>
UNJAG_NOINLINE void sweep(Out* cells, consecutive range, Out pad, Strokes strokes, bool bypass_cache) {
  std::size_t at = range.first;
  for (std::size_t i = 0; i < strokes.size(); ++i) {
    if constexpr (Draws) look_ahead(strokes, i);
    const auto one = strokes[i];
    if (one.length == 0) continue;
    write<Path>(cells + at, fill<Out>{pad}, larger(one.cell, at) - at, bypass_cache);
    if constexpr (Draws) draw<Path>(cells, one, bypass_cache);
    at = one.cell + one.length;
  }
  write<Path>(cells + at, fill<Out>{pad}, range.end() - at, bypass_cache);
}

/// Writes every cell of a grid of any width.
template <path Path = path::UNJAG_KERNEL, class Out, stroke_list Strokes>
UNJAG_INLINE void paint_grid(const grid<Out>& to, const Strokes& strokes, bool bypass_cache) {
  if constexpr (for_speed) {
    if (to.width - 1 < narrow_width && !bypass_cache) return lay<Path>(to, strokes);
  }
  sweep<true, Path>(to.cells, {to.first, strokes.size() * to.width}, to.pad, strokes, bypass_cache);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
