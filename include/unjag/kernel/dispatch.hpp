// Chooses the instruction set, and enters a loop compiled for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "portable.hpp"
#include "x86.hpp"

namespace unjag::detail::kernel {

enum class path : std::uint8_t { automatic, scalar, portable, avx2, avx512 };

inline namespace UNJAG_DETAIL_BUILD {

#ifdef UNJAG_DETAIL_X86
/// For clang-cl, which doesn't link the library behind `__builtin_cpu_supports`.
UNJAG_COLD inline path ask_processor() {
  struct answer {
    std::uint32_t a, b, c, d;
  };
  const auto cpuid = [](std::uint32_t leaf) {
    answer got{};
    asm("cpuid" : "=a"(got.a), "=b"(got.b), "=c"(got.c), "=d"(got.d) : "a"(leaf), "c"(0));
    return got;
  };
  const auto all_of = [](std::uint32_t bits, std::uint32_t wanted) { return (bits & wanted) == wanted; };
  constexpr std::uint32_t xgetbv_and_avx = 3U << 27U;
  if (cpuid(0).a <= 6 || !all_of(cpuid(1).c, xgetbv_and_avx)) return path::portable;

  std::uint32_t saved_by_system = 0;
  asm volatile("xgetbv" : "=a"(saved_by_system) : "c"(0) : "edx");
  constexpr std::uint32_t ymm = 0x06, zmm = 0xe6;
  constexpr std::uint32_t with_avx2 = 1U << 5U, with_avx512_f_dq_bw_vl = 3U << 16U | 3U << 30U;
  const std::uint32_t features = cpuid(7).b;
  if (all_of(saved_by_system, zmm) && all_of(features, with_avx512_f_dq_bw_vl)) return path::avx512;
  return all_of(saved_by_system, ymm) && all_of(features, with_avx2) ? path::avx2 : path::portable;
}
#endif

UNJAG_INLINE path fastest_path() {
#if defined(UNJAG_DETAIL_X86) && defined(_MSC_VER)
  static const path found = ask_processor();
  return found;
#elif defined(UNJAG_DETAIL_X86)
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    return path::avx512;
  }
  return __builtin_cpu_supports("avx2") ? path::avx2 : path::portable;
#else
  return path::portable;
#endif
}

template <path Path>
UNJAG_INLINE path chosen_path() {
  return Path == path::automatic ? fastest_path() : Path;
}

/// Small arguments go in registers.
template <class T>
using passed = std::conditional_t<sizeof(T) <= 2 * sizeof(void*), T, const T&>;

// Flattening inlines the generic loop, the caller's strokes and the vector operations under one target.
template <class Loop, class... Args>
UNJAG_FLATTEN UNJAG_NOINLINE auto enter(portable /*vectors*/, passed<Args>... args) {
  return Loop::template run<portable>(args...);
}

#ifdef UNJAG_DETAIL_X86
template <class Loop, class... Args>
UNJAG_NOINLINE UNJAG_AVX2 auto enter(avx2 /*vectors*/, passed<Args>... args) {
  return Loop::template run<avx2>(args...);
}

template <class Loop, class... Args>
UNJAG_NOINLINE UNJAG_AVX512 auto enter(avx512 /*vectors*/, passed<Args>... args) {
  return Loop::template run<avx512>(args...);
}
#endif

/// Runs `Loop::run<Vectors>(args...)` on the `chosen` path, which a forced `Path` limits at compile time. Without
/// `Wide`, the loop has no form for AVX.
template <path Path, class Loop, bool Wide = true, class... Args>
UNJAG_INLINE auto dispatch([[maybe_unused]] path chosen, const Args&... args) {
#ifdef UNJAG_DETAIL_X86
  if constexpr (Wide && (Path == path::automatic || Path == path::avx512)) {
    if (chosen == path::avx512) return enter<Loop, Args...>(avx512{}, args...);
  }
  if constexpr (Wide && (Path == path::automatic || Path == path::avx2)) {
    if (chosen == path::avx2) return enter<Loop, Args...>(avx2{}, args...);
  }
#endif
  if constexpr (Path == path::scalar) {
    return Loop::template run<scalar>(args...);
  } else {
    return enter<Loop, Args...>(portable{}, args...);
  }
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
