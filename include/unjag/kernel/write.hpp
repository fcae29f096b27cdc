// The two kernels: one run, and a grid of padded rows.
// Neither reads outside a row nor writes outside its destination.
#pragma once

#include <cstddef>
#include <cstdint>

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

template <class Vectors, bool BypassCache = false, class Out, class Run>
UNJAG_INLINE void store_line(Out* out, const Run& run, std::size_t index) {
  constexpr std::size_t lanes = Vectors::bytes / sizeof(Out);
  Vectors::template store<BypassCache>(out + index, run, index);
  if constexpr (Vectors::bytes <= 32) Vectors::template store<BypassCache>(out + index + lanes, run, index + lanes);
  if constexpr (Vectors::bytes <= 16) {
    Vectors::template store<BypassCache>(out + index + 2 * lanes, run, index + 2 * lanes);
    Vectors::template store<BypassCache>(out + index + 3 * lanes, run, index + 3 * lanes);
  }
}

template <class Out, class Run>
UNJAG_INLINE void store_cells(Out* out, const Run& run, std::size_t first, std::size_t last) {
  for (std::size_t index = first; index < last; ++index) out[index] = run[index];
}

struct run_loop {
  template <class Vectors, class Out, class Run>
  UNJAG_INLINE static void run(Out* out, Run run, std::size_t count, bool bypass_cache) {
    if constexpr (Vectors::bytes == 0 || !lane<Out>) {
      store_cells(out, run, 0, count);
    } else {
      constexpr std::size_t line = line_bytes / sizeof(Out);
      if (count < line) return store_cells(out, run, 0, count);
      const auto address = reinterpret_cast<std::uintptr_t>(out);
      std::size_t index = (0 - address) % line_bytes / sizeof(Out);
      if (for_speed && bypass_cache && address % sizeof(Out) == 0) {
        // Streaming pays only for whole cache lines that no ordinary store touches.
        store_cells(out, run, 0, index);
        for (; index + line <= count; index += line) store_line<Vectors, true>(out, run, index);
        store_cells(out, run, index, count);
      } else {
        // The unaligned ends overlap the aligned middle, so there is no remainder loop to mispredict.
        store_line<Vectors>(out, run, 0);
        for (; index + line < count; index += line) store_line<Vectors>(out, run, index);
        store_line<Vectors>(out, run, count - line);
      }
    }
  }
};

/// Writes the first `count` values of `run`.
template <path Path = path::UNJAG_KERNEL, class Out, class Run>
UNJAG_INLINE void write_run(Out* out, Run run, std::size_t count, bool bypass_cache = false) {
  if (for_speed && count == 1) {  // a special token isn't worth a call
    *out = run[0];
  } else if (count != 0) {
    dispatch<Path, Run, run_loop>(out, run, count, bypass_cache);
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
inline constexpr std::size_t narrow_width = 128;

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

template <path Path, class Out, class RowAt>
UNJAG_NOINLINE void write_row_by_row(const grid<Out>& to, const RowAt& row_at) {
  // Narrow rows are padded all at once and then overwritten, which halves the runs.
  const bool narrow = for_speed && to.width <= narrow_width && !to.bypass_cache;
  constexpr std::size_t rows_at_once = 16;
  for (std::size_t index = to.first; index < to.last; ++index) {
    Out* const out = to.cells + index * to.width;
    if (narrow && (index - to.first) % rows_at_once == 0) {
      write_run<Path>(out, fill<Out>{to.pad}, smaller(rows_at_once, to.last - index) * to.width);
    }
    if (for_speed && !narrow && index + 2 < to.last) prefetch(row_at(index + 2));
    const auto line = row_at(index);
    const std::size_t gap = to.width - line.length;
    write_run<Path>(out + (to.pad_left ? gap : 0), line.run, line.length, to.bypass_cache);
    if (!narrow) write_run<Path>(out + (to.pad_left ? 0 : line.length), fill<Out>{to.pad}, gap, to.bypass_cache);
  }
}

/// Writes `row_at(i)` for each row of the grid. None may be longer than the grid is wide.
template <path Path = path::UNJAG_KERNEL, class Out, class RowAt>
UNJAG_INLINE void write_grid(const grid<Out>& to, const RowAt& row_at) {
  if (!write_masked<Path>(to, row_at)) write_row_by_row<Path>(to, row_at);
}

/// Orders stores that bypassed the cache before those that follow, so another thread can be told of them.
inline void finish_bypass() {
#if defined(UNJAG_DETAIL_X86) || XSIMD_WITH_SSE2
  _mm_sfence();
#endif
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
