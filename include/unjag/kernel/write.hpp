// The two kernels, each written once for every instruction set: one run, and a grid of padded rows.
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
      if (bypass_cache && address % sizeof(Out) == 0) {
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

template <class Run>
UNJAG_INLINE void prefetch(const row<Run>& /*line*/) {}

template <class Out, class In>
UNJAG_INLINE void prefetch([[maybe_unused]] const row<convert<Out, In>>& line) {
#if defined(__GNUC__)
  // The hardware follows a row once it has seen the start, but can't know where the next one is.
  const auto start = reinterpret_cast<std::uintptr_t>(line.run.from);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  for (std::size_t i = 0; i < 6; ++i) __builtin_prefetch(reinterpret_cast<const void*>(start + i * line_bytes));
#endif
}

struct grid_loop {
  /// Up to this width, a mispredicted loop exit per run costs more than masking every cell.
  static constexpr std::size_t masked_width = 128;

  template <class Vectors, class Out, class RowAt>
  UNJAG_INLINE static void run(grid<Out> to, RowAt row_at) {
    std::size_t index = to.first;
    Out* out = to.cells + index * to.width;
#ifdef UNJAG_DETAIL_X86
    if constexpr (Vectors::bytes >= 32 && maskable<decltype(row_at(0).run)>) {
      if (to.width <= masked_width) {
        // A row spills its last step into the next ones, which overwrite it. The final rows have no room for that.
        const Out* const end = to.cells + to.last * to.width;
        const auto written = static_cast<std::ptrdiff_t>(round_up(to.width, masked_step));
        for (; end - out >= written; ++index, out += to.width) {
          const auto line = row_at(index);
          Vectors::store_masked(out, line, to.pad_left ? to.width - line.length : 0, to.width, to.pad);
        }
      }
    }
#endif
    for (; index < to.last; ++index, out += to.width) {
      if (index + 2 < to.last) prefetch(row_at(index + 2));
      const auto line = row_at(index);
      const std::size_t gap = to.width - line.length;
      run_loop::run<Vectors>(out + (to.pad_left ? gap : 0), line.run, line.length, to.bypass_cache);
      run_loop::run<Vectors>(out + (to.pad_left ? 0 : line.length), fill<Out>{to.pad}, gap, to.bypass_cache);
    }
  }
};

/// Writes the first `count` values of `run`.
template <path Path = path::UNJAG_KERNEL, class Out, class Run>
UNJAG_INLINE void write_run(Out* out, Run run, std::size_t count, bool bypass_cache = false) {
  if (count == 1) {  // a special token isn't worth a call
    *out = run[0];
  } else if (count != 0) {
    dispatch<Path, Run, run_loop>(out, run, count, bypass_cache);
  }
}

/// Writes `row_at(i)` for each row of the grid. None may be longer than the grid is wide.
template <path Path = path::UNJAG_KERNEL, class Out, class RowAt>
UNJAG_INLINE void write_grid(const grid<Out>& to, const RowAt& row_at) {
  if (to.width != 0) dispatch<Path, decltype(row_at(0).run), grid_loop>(to, row_at);
}

/// Orders stores that bypassed the cache before those that follow, so another thread can be told of them.
inline void finish_bypass() {
#if defined(UNJAG_DETAIL_X86) || XSIMD_WITH_SSE2
  _mm_sfence();
#endif
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
