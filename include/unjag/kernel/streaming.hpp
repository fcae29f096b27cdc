// Streaming stores, which bypass the cache, and so don't read the lines that they replace.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>

#include "copy.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

#ifdef UNJAG_DETAIL_X86
inline constexpr bool has_streaming_stores = true;

/// x86 has no streaming store of under four bytes.
template <class T>
UNJAG_INLINE void stream_cell(T* out, T value) {
  if constexpr (sizeof(T) >= 4) {
    asm volatile("movnti {%1, %0|%0, %1}" : "=m"(*out) : "r"(std::bit_cast<unsigned_bits<T>>(value)));
  } else {
    *out = value;
  }
}

UNJAG_INLINE void stream_line(auto /*vectors*/, std::byte* out, const std::byte* from) {
  UNJAG_UNROLL
  for (std::size_t at = 0; at < cache_line; at += 16) {
    lanes_of<int, 4> values;
    std::memcpy(&values, from + at, sizeof values);
    asm volatile("movntdq {%1, %0|%0, %1}" : "=m"(*memory_at<decltype(values)>(out, at)) : "x"(values));
  }
}

UNJAG_AVX2 inline void stream_line(avx2 /*vectors*/, std::byte* out, const std::byte* from) {
  UNJAG_UNROLL
  for (std::size_t at = 0; at < cache_line; at += 32) {
    lanes_of<int, 8> values;
    std::memcpy(&values, from + at, sizeof values);
    asm volatile("vmovntdq {%1, %0|%0, %1}" : "=m"(*memory_at<decltype(values)>(out, at)) : "x"(values));
  }
}

/// The first 2 kB at most; the hardware follows from there.
inline void prefetch_for_streaming(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < smaller(bytes + cache_line - 1, 32 * cache_line); at += cache_line)
    prefetch<1>(start, at);
  asm volatile("");  // or GCC drops the call, as having no effect
}

/// Orders streaming stores before later ones, so that another thread can be told of them.
inline void end_streaming() { asm volatile("sfence" ::: "memory"); }
#else
inline constexpr bool has_streaming_stores = false;

// Named by templates that no other processor instantiates.
void stream_cell(auto* out, auto value) = delete;
void stream_line(auto vectors, std::byte* out, const std::byte* from) = delete;
void prefetch_for_streaming(const auto* start, std::size_t bytes) = delete;
inline void end_streaming() {}
#endif

struct stream_loop {
  template <class Vectors, class T, class Make>
  UNJAG_INLINE static void run(T* out, std::size_t count, const Make& make) {
    constexpr std::size_t line = cache_line / sizeof(T);
    std::size_t done = 0;
    // The ends are streamed too, since an ordinary store there would fetch the line.
    for (const std::size_t head = smaller(cells_to_boundary(out), count); done != head; ++done)
      stream_cell(out + done, make(done, 0));
    for (; count - done >= line; done += line) {
      alignas(cache_line) T made[line];
      UNJAG_EACH_LANE
      for (int lane = 0; lane < int{line}; ++lane) made[lane] = make(done, lane);
      stream_line(Vectors{}, reinterpret_cast<std::byte*>(out + done), reinterpret_cast<const std::byte*>(made));
    }
    for (; done != count; ++done) stream_cell(out + done, make(done, 0));
  }
};

/// Sets `out[first + lane]` to `make(first, lane)`, for `count` cells.
template <built_in T, class Make>
UNJAG_INLINE void stream(T* out, std::size_t count, const Make& make) {
  dispatch<path::UNJAG_KERNEL, stream_loop, path::avx2>(out, count, make);
}

template <built_in T>
UNJAG_NOINLINE void stream_fill(T* out, T value, std::size_t count) {
  stream(out, count, [value](std::size_t /*first*/, int /*lane*/) UNJAG_INLINE_LAMBDA { return value; });
}

template <built_in Out, built_in In>
UNJAG_NOINLINE void stream_copy(Out* out, const In* from, std::size_t count) {
  stream(out, count,
         [from](std::size_t first, int lane) UNJAG_INLINE_LAMBDA { return cast_to<Out>((from + first)[lane]); });
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
