// The two kernels: one run, and a grid of padded rows.
// Neither reads outside a row nor writes outside its destination.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../core/arithmetic.hpp"
#include "dispatch.hpp"
#include "runs.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

inline constexpr std::size_t line_bytes = 64;

/// `-Os` leaves out the special cases.
#ifdef __OPTIMIZE_SIZE__
inline constexpr bool for_speed = false;
#else
inline constexpr bool for_speed = true;
#endif

template <class Vectors, class Out, class Run>
UNJAG_INLINE void store_line(Out* out, const Run& run, std::size_t index) {
  constexpr std::size_t lanes = Vectors::bytes / sizeof(Out);
  Vectors::store(out + index, run, index);
  if constexpr (Vectors::bytes <= 32) Vectors::store(out + index + lanes, run, index + lanes);
  if constexpr (Vectors::bytes <= 16) {
    Vectors::store(out + index + 2 * lanes, run, index + 2 * lanes);
    Vectors::store(out + index + 3 * lanes, run, index + 3 * lanes);
  }
}

template <class Out, class Run>
UNJAG_INLINE void store_cells(Out* out, const Run& run, std::size_t first, std::size_t last) {
  for (std::size_t index = first; index < last; ++index) out[index] = run[index];
}

/// The cells before the next cache line.
template <class Out>
UNJAG_INLINE std::size_t cells_to_line(const Out* out) {
  return (0 - reinterpret_cast<std::uintptr_t>(out)) % line_bytes / sizeof(Out);
}

struct run_loop {
  template <class Vectors, class Out, class Run>
  UNJAG_INLINE static void run(Out* out, Run run, std::size_t count) {
    if constexpr (Vectors::bytes == 0 || !lane<Out>) {
      store_cells(out, run, 0, count);
    } else {
      constexpr std::size_t line = line_bytes / sizeof(Out);
      if (count < line) return store_cells(out, run, 0, count);
      // The unaligned ends overlap the aligned middle, so there is no remainder loop to mispredict.
      store_line<Vectors>(out, run, 0);
      constexpr std::size_t step = for_speed ? 2 * line : line;
      std::size_t index = cells_to_line(out);
      for (; index + step < count; index += step) {
        store_line<Vectors>(out, run, index);
        if constexpr (for_speed) store_line<Vectors>(out, run, index + line);
      }
      if constexpr (for_speed) store_line<Vectors>(out, run, smaller(index, count - line));
      store_line<Vectors>(out, run, count - line);
    }
  }
};

#ifdef UNJAG_DETAIL_X86
/// The ends bypass the cache too: one ordinary store would fetch the line that two runs share.
struct stream_loop {
  template <class Vectors, class Out, class Run>
  UNJAG_INLINE static void run(Out* out, Run run, std::size_t count) {
    constexpr std::size_t lanes = Vectors::bytes / sizeof(Out);
    std::size_t index = 0;
    for (const std::size_t head = smaller(cells_to_line(out), count); index < head; ++index) {
      stream_cell(out + index, run[index]);
    }
    for (; index + lanes <= count; index += lanes) Vectors::template store<true>(out + index, run, index);
    for (; index < count; ++index) stream_cell(out + index, run[index]);
  }
};
#endif

template <path Path, class Out, class Run>
UNJAG_NOINLINE void write_many(Out* out, Run run, std::size_t count, [[maybe_unused]] bool bypass_cache) {
#ifdef UNJAG_DETAIL_X86
  if constexpr (for_speed && tuned<Run> && alignof(Out) == sizeof(Out) && Path != path::scalar) {
    if (bypass_cache) return dispatch<Path, Run, stream_loop>(out, run, count);
  }
#endif
  dispatch<Path, Run, run_loop>(out, run, count);
}

/// Writes the first `count` values of `run`.
template <path Path = path::UNJAG_KERNEL, class Out, class Run>
UNJAG_INLINE void write_run(Out* out, Run run, std::size_t count, bool bypass_cache = false) {
  if (for_speed && count == 1) {  // a special token isn't worth a call
    *out = run[0];
  } else if (count != 0) {
    write_many<Path>(out, run, count, bypass_cache);
  }
}

template <class Run>
UNJAG_INLINE void prefetch(const row<Run>& /*line*/) {}

template <class Out, class In>
UNJAG_INLINE void prefetch([[maybe_unused]] const row<convert<Out, In>>& line) {
#if defined(__GNUC__)
  // The hardware follows a row once it has seen the start, but can't know where the next one is.
  const auto start = reinterpret_cast<std::uintptr_t>(line.run.from);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  for (std::size_t i = 0; i < 8; ++i) __builtin_prefetch(reinterpret_cast<const void*>(start + i * line_bytes));
#endif
}

/// Up to this width, a mispredicted loop exit for each run costs more than writing every cell alike.
inline constexpr std::size_t narrow_width = 256;

#ifdef UNJAG_DETAIL_X86
struct masked_loop {
  template <class Vectors, class Out, class RowAt>
  UNJAG_INLINE static void run(const grid<Out>& to, RowAt row_at) {
    const sweep<Out> by{to.width - masked_step, 0 - std::size_t{to.pad_left}, to.pad};
    Out* out = to.cells + to.first * to.width;
    for (std::size_t index = to.first, last = to.last; index < last; ++index, out += by.last + masked_step) {
      Vectors::store_masked(out, row_at(index), by);
    }
  }
};
#endif

/// False if the processor, the run or the grid doesn't suit masked loads.
template <path Path, class Out, class RowAt>
UNJAG_INLINE bool write_masked([[maybe_unused]] const grid<Out>& to, [[maybe_unused]] const RowAt& row_at) {
#ifdef UNJAG_DETAIL_X86
  using Run = decltype(row_at(0).run);
  if constexpr (maskable<Run>) {
    if constexpr (sizeof(masked_lane<Run>) < sizeof(Out)) {
      if (!fits<masked_lane<Run>>(to.pad)) return false;
    }
    return to.width >= masked_step && to.width <= narrow_width && dispatch_wide<Path, masked_loop>(to, row_at);
  }
#endif
  return false;
}

/// Without masked loads, short rows can still all take the same number of steps: those past the end repeat the last.
template <class Vectors, class Out, class Run>
UNJAG_INLINE bool write_clamped([[maybe_unused]] Out* out, [[maybe_unused]] const row<Run>& line,
                                [[maybe_unused]] std::size_t width) {
  if constexpr (for_speed && Vectors::bytes != 0 && tuned<Run>) {
    constexpr std::size_t lanes = Vectors::bytes / sizeof(Out);
    if (width > 32 * lanes || line.length < 2 * lanes) return false;
    for (std::size_t column = 0; column < width; column += 2 * lanes) {
      const std::size_t at = smaller(column, line.length - 2 * lanes);
      Vectors::store(out + at, line.run, at);
      Vectors::store(out + at + lanes, line.run, at + lanes);
    }
    return true;
  }
  return false;
}

template <path Path, class Out, class RowAt>
UNJAG_NOINLINE void write_row_by_row(const grid<Out>& to, const RowAt& row_at) {
  // Narrow rows are padded all at once and then overwritten, which halves the runs.
  const bool narrow = for_speed && to.width <= narrow_width && !to.bypass_cache;
  constexpr std::size_t rows_at_once = 8;
  for (std::size_t index = to.first; index < to.last; ++index) {
    Out* const out = to.cells + index * to.width;
    if (narrow && (index - to.first) % rows_at_once == 0) {
      write_run<Path>(out, fill<Out>{to.pad}, smaller(rows_at_once, to.last - index) * to.width);
    }
    if (for_speed && !narrow && index + 2 < to.last) prefetch(row_at(index + 2));
    const auto line = row_at(index);
    const std::size_t gap = to.width - line.length;
    Out* const tokens = out + (to.pad_left ? gap : 0);
    if (narrow && write_clamped<std::conditional_t<Path == path::scalar, scalar, portable>>(tokens, line, to.width))
      continue;
    if (!narrow && to.pad_left) write_run<Path>(out, fill<Out>{to.pad}, gap, to.bypass_cache);
    write_run<Path>(tokens, line.run, line.length, to.bypass_cache);
    if (!narrow && !to.pad_left) write_run<Path>(out + line.length, fill<Out>{to.pad}, gap, to.bypass_cache);
  }
}

/// Writes `row_at(i)` for each row of the grid. None may be longer than the grid is wide.
template <path Path = path::UNJAG_KERNEL, class Out, class RowAt>
UNJAG_INLINE void write_grid(const grid<Out>& to, const RowAt& row_at) {
  if (!write_masked<Path>(to, row_at)) write_row_by_row<Path>(to, row_at);
}

/// Orders stores that bypassed the cache before those that follow, so another thread can be told of them.
inline void finish_bypass() {
#ifdef UNJAG_DETAIL_X86
  _mm_sfence();
#endif
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
