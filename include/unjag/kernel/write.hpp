// Writes one stroke of any length. Like every kernel, it neither reads outside it nor writes outside its cells.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "dispatch.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

inline constexpr std::size_t cache_line = 64;

/// The hardware follows a row once it has seen the start, but can't know where the next one is.
template <std::size_t Lines>
UNJAG_INLINE void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t offset = 0) {
#if defined(__GNUC__) || defined(__clang__)
  UNJAG_UNROLL
  for (std::size_t i = 0; i < Lines; ++i) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be beyond any object
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(start) + offset + i * cache_line;
    __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  }
#endif
}

template <class Out, class Brush>
UNJAG_INLINE void store_cells(Out* out, const Brush& brush, std::size_t first, std::size_t last) {
  for (std::size_t index = first; index < last; ++index) out[index] = brush[index];
}

/// The cells before the next cache line.
template <class Out>
UNJAG_INLINE std::size_t cells_to_boundary(const Out* out) {
  return (0 - reinterpret_cast<std::uintptr_t>(out)) % cache_line / sizeof(Out);
}

/// Orders stores that bypassed the cache before those that follow, so another thread can be told of them.
inline void finish_bypass() {
#ifdef UNJAG_DETAIL_X86
  asm volatile("sfence" ::: "memory");
#endif
}

struct write_loop {
  template <class Vectors, class Out, class Brush>
  UNJAG_INLINE static void run(Out* out, Brush brush, std::size_t count, [[maybe_unused]] bool bypass_cache) {
    constexpr std::size_t lanes = Vectors::template lanes<Brush>;
#ifdef UNJAG_DETAIL_X86
    if constexpr (for_speed && Vectors::bytes != 0 && fills_vectors<Brush> && alignof(Out) == sizeof(Out)) {
      if (bypass_cache) return stream<Vectors>(out, brush, count);
    }
#endif
    constexpr std::size_t block = larger(cache_line / sizeof(Out), lanes);
    if (lanes == 1 || count < block) return store_cells(out, brush, 0, count);
    const auto store_block = [&](std::size_t index) UNJAG_INLINE_LAMBDA {
      UNJAG_UNROLL
      for (std::size_t i = 0; i < block; i += lanes) Vectors::store(out + index + i, brush, index + i);
    };
    // The unaligned ends overlap the aligned middle, so there is no remainder loop to mispredict.
    store_block(0);
    constexpr std::size_t step = for_speed ? 2 * block : block;
    std::size_t index = cells_to_boundary(out);
    for (; index + step < count; index += step) {
      if constexpr (for_speed && Brush::reads_memory) {
        constexpr std::size_t size = sizeof(typename Brush::input);
        prefetch<divide_up(step * size, cache_line)>(brush.from, index * size + 12 * cache_line);
      }
      store_block(index);
      if constexpr (for_speed) store_block(index + block);
    }
    if constexpr (for_speed) store_block(smaller(index, count - block));
    store_block(count - block);
  }

#ifdef UNJAG_DETAIL_X86
 private:
  /// The ends bypass the cache too: one ordinary store would fetch the line that two strokes share.
  template <class Vectors, class Out, class Brush>
  UNJAG_INLINE static void stream(Out* out, Brush brush, std::size_t count) {
    constexpr std::size_t lanes = Vectors::template lanes<Brush>;
    std::size_t index = 0;
    for (const std::size_t head = smaller(cells_to_boundary(out), count); index < head; ++index) {
      stream_cell(out + index, brush[index]);
    }
    for (; index + lanes <= count; index += lanes) Vectors::stream(out + index, brush, index);
    for (; index < count; ++index) stream_cell(out + index, brush[index]);
  }
#endif
};

template <path Path, class Out, class Brush>
UNJAG_NOINLINE void write_many(Out* out, Brush brush, std::size_t count, bool bypass_cache) {
  dispatch<Path, write_loop, vectorised<Brush>>(chosen_path<Path>(), out, brush, count, bypass_cache);
}

/// Writes the first `count` values of `brush`.
template <path Path = path::UNJAG_KERNEL, class Out, class Brush>
UNJAG_INLINE void write(Out* out, Brush brush, std::size_t count, bool bypass_cache = false) {
  if (for_speed && count == 1) {  // a special token isn't worth a call
    *out = brush[0];
  } else if (count != 0) {
    write_many<Path>(out, brush, count, bypass_cache);
  }
}

/// `cells` is the start of the tensor.
template <path Path = path::UNJAG_KERNEL, class Out, class Brush>
UNJAG_INLINE void draw(Out* cells, const stroke<Brush>& one, bool bypass_cache = false) {
  if (one.repeats) return write<Path>(cells + one.cell, fill<Out>{one.brush[0]}, one.length, bypass_cache);
  write<Path>(cells + one.cell, one.brush, one.length, bypass_cache);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
