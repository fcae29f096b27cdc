// Streaming stores, which bypass the cache, and so don't read the lines that they replace.
#pragma once

#include <cstddef>
#include <cstring>

#include "copy.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

/// Copies whole cache lines to a place that starts one.
struct stream_loop {
  template <class Vectors>
  UNJAG_INLINE static void run(std::byte* out, const std::byte* from, std::size_t lines) {
    for (std::size_t at = 0; at != lines * cache_line; at += cache_line) line(Vectors{}, out + at, from + at);
  }

#ifdef UNJAG_DETAIL_X86
  static constexpr bool bypasses_cache = true;

  UNJAG_INLINE static void line(auto /*vectors*/, std::byte* out, const std::byte* from) {
    UNJAG_UNROLL
    for (std::size_t at = 0; at < cache_line; at += 16) {
      lanes_of<int, 4> values;
      std::memcpy(&values, from + at, sizeof values);
      asm volatile("movntdq {%1, %0|%0, %1}" : "=m"(memory_at<decltype(values)>(out, at)) : "x"(values));
    }
  }

  UNJAG_AVX2 static void line(avx2 /*vectors*/, std::byte* out, const std::byte* from) {
    UNJAG_UNROLL
    for (std::size_t at = 0; at < cache_line; at += 32) {
      lanes_of<int, 8> values;
      std::memcpy(&values, from + at, sizeof values);
      asm volatile("vmovntdq {%1, %0|%0, %1}" : "=m"(memory_at<decltype(values)>(out, at)) : "x"(values));
    }
  }

  /// Orders streaming stores before later ones, so that another thread can be told of them.
  static void fence() { asm volatile("sfence" ::: "memory"); }
#else
  static constexpr bool bypasses_cache = false;
  static void line(auto /*vectors*/, std::byte* out, const std::byte* from) { std::memcpy(out, from, cache_line); }
  static void fence() {}
#endif
};

/// Appends the contents of a stage to `out`, again and again. An ordinary store among streaming ones stalls them, so
/// the bytes that don't fill a line wait for the next turn, in the 64 bytes before the stage.
struct output_stream {
  std::byte* out = nullptr;
  std::byte* stage = nullptr;
  std::size_t stage_size = 0;  ///< at least a cache line
  std::size_t waiting = 0;

  void append() {
    const std::size_t head = cells_to_boundary(out - waiting);  // only on the first turn
    if (head != 0) std::memcpy(out, stage, head);
    const std::size_t bytes = waiting + stage_size - head;
    dispatch<path::UNJAG_KERNEL, stream_loop, path::avx2>(out - waiting + head, stage - waiting + head,
                                                          bytes / cache_line);
    std::memcpy(stage - cache_line, stage + stage_size - cache_line, cache_line);
    waiting = bytes % cache_line;
    out += stage_size;
  }

  void finish() const {
    if (waiting != 0) std::memcpy(out - waiting, stage - waiting, waiting);
    stream_loop::fence();
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
