// Chooses the instruction set, and enters a loop compiled for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "portable.hpp"
#include "x86.hpp"

#if defined(UNJAG_DETAIL_X86) && !defined(__GNUC__)
#include <intrin.h>
#endif

namespace unjag::detail::kernel {

enum class path : std::uint8_t { automatic, scalar, portable, avx2, avx512 };

inline namespace UNJAG_DETAIL_BUILD {

/// The reference: one cell at a time.
struct scalar {
  static constexpr std::size_t bytes = 0;
};

#ifndef UNJAG_DETAIL_XSIMD_ARCH
using portable = scalar;
#endif

UNJAG_INLINE path fastest_path() {
#if defined(UNJAG_DETAIL_X86) && defined(__GNUC__)
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) return path::avx512;
  if (__builtin_cpu_supports("avx2")) return path::avx2;
#elif defined(UNJAG_DETAIL_X86)
  static const path found = [] {
    int basic[4] = {};
    int extended[4] = {};
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    const auto saved = (basic[2] >> 27 & 1) != 0 ? _xgetbv(0) : 0;  // the registers that the system preserves
    const auto features = static_cast<unsigned>(extended[1]);
    if ((saved & 0xe6) == 0xe6 && (features & 0xc0010000U) == 0xc0010000U) return path::avx512;
    return (saved & 6) == 6 && (features & 0x20U) != 0 ? path::avx2 : path::portable;
  }();
  return found;
#endif
  return path::portable;
}

/// Small arguments go in registers.
template <class T>
using passed = std::conditional_t<sizeof(T) <= sizeof(void*), T, const T&>;

// Flattening inlines the generic loop, the caller's row accessor and the vector operations under one target.
template <class Loop, class... Args>
UNJAG_FLATTEN UNJAG_NOINLINE void enter(portable /*vectors*/, passed<Args>... args) {
  Loop::template run<portable>(args...);
}

#ifdef UNJAG_DETAIL_X86
template <class Loop, class... Args>
UNJAG_FLATTEN UNJAG_AVX2 void enter(avx2 /*vectors*/, passed<Args>... args) {
  Loop::template run<avx2>(args...);
}

template <class Loop, class... Args>
UNJAG_FLATTEN UNJAG_AVX512 void enter(avx512 /*vectors*/, passed<Args>... args) {
  Loop::template run<avx512>(args...);
}
#endif

/// Runs the loop with AVX2 or AVX-512, or returns false.
template <path Path, class Loop, class... Args>
UNJAG_INLINE bool dispatch_wide([[maybe_unused]] const Args&... args) {
#ifdef UNJAG_DETAIL_X86
  if constexpr (Path != path::scalar && Path != path::portable) {
    const path chosen = Path == path::automatic ? fastest_path() : Path;
    if (chosen == path::avx512) enter<Loop, Args...>(avx512{}, args...);
    if (chosen == path::avx2) enter<Loop, Args...>(avx2{}, args...);
    return chosen != path::portable;
  }
#else
  static_assert(Path != path::avx2 && Path != path::avx512, "unjag: this kernel path needs x86-64");
#endif
  return false;
}

template <path Path, class Run, class Loop, class... Args>
UNJAG_INLINE void dispatch(Args... args) {
  if constexpr (tuned<Run>) {
    if (dispatch_wide<Path, Loop>(args...)) return;
  }
  if constexpr (Path == path::scalar) {
    Loop::template run<scalar>(args...);
  } else {
    enter<Loop, Args...>(portable{}, args...);
  }
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
