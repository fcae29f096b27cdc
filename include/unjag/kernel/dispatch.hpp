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
/// `__builtin_cpu_supports` knows no F16C before Clang 19, and clang-cl doesn't link the library behind it.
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
  constexpr std::uint32_t xgetbv_avx_and_f16c = 7U << 27U;
  if (cpuid(0).a <= 6 || !all_of(cpuid(1).c, xgetbv_avx_and_f16c)) return path::portable;

  std::uint32_t saved_by_system = 0;
  asm volatile("xgetbv" : "=a"(saved_by_system) : "c"(0) : "edx");
  constexpr std::uint32_t ymm = 0x06, zmm = 0xe6;
  constexpr std::uint32_t with_avx2_and_bmi2 = 1U << 5U | 1U << 8U, with_avx512_f_dq_bw_vl = 3U << 16U | 3U << 30U;
  const std::uint32_t features = cpuid(7).b;
  if (!all_of(saved_by_system, ymm) || !all_of(features, with_avx2_and_bmi2)) return path::portable;
  return all_of(saved_by_system, zmm) && all_of(features, with_avx512_f_dq_bw_vl) ? path::avx512 : path::avx2;
}
#endif

UNJAG_INLINE path fastest_path() {
#ifdef UNJAG_DETAIL_X86
  static const path found = ask_processor();
  return found;
#else
  return path::portable;
#endif
}

/// Small arguments go in registers. The others are never the memory that a loop writes to.
template <class T>
using passed =
    std::conditional_t<sizeof(T) <= 2 * sizeof(void*) && std::is_trivially_copyable_v<T>, T, const T& __restrict>;

// Flattening inlines the generic loop, the caller's formulas and the vector operations under one target.

template <class Loop, class... Args>
UNJAG_FLATTEN UNJAG_NOINLINE auto enter(portable /*vectors*/, passed<Args>... args) {
  return Loop::template run<portable>(args...);
}

#ifdef UNJAG_DETAIL_X86
template <class Loop, class... Args>
UNJAG_NOINLINE UNJAG_AVX2 auto enter(avx2 /*vectors*/, passed<Args>... args) {
  return Loop::template run<avx2>(args...);
}

// AVX-512 brings fused multiply-add, with which a user's function would round otherwise than it does elsewhere. GCC can
// be told not to fuse. Clang has decided before inlining, so there such a function gets AVX2.
#ifdef __clang__
inline constexpr path widest_for_users = path::avx2;
#define UNJAG_DETAIL_UNFUSED
#else
inline constexpr path widest_for_users = path::avx512;
#define UNJAG_DETAIL_UNFUSED [[gnu::optimize("fp-contract=off")]]
#endif

template <class Loop, class... Args>
UNJAG_NOINLINE UNJAG_AVX512 UNJAG_DETAIL_UNFUSED auto enter(avx512 /*vectors*/, passed<Args>... args) {
  return Loop::template run<avx512>(args...);
}
#else
inline constexpr path widest_for_users = path::portable;
#endif

/// Runs `Loop::run<Vectors>(args...)` with the best instruction set up to `Widest`, or with a forced `Path`.
template <path Path, class Loop, path Widest = path::avx512, class... Args>
UNJAG_INLINE auto dispatch(const Args&... args) {
  if constexpr (Path == path::scalar || Widest == path::scalar) {
    return Loop::template run<scalar>(args...);
  } else if constexpr (Path == path::portable || Widest == path::portable) {
    return enter<Loop, Args...>(portable{}, args...);
#ifdef UNJAG_DETAIL_X86
  } else if constexpr (Path != path::automatic) {
    return enter<Loop, Args...>(std::conditional_t < smaller(Path, Widest) == path::avx2, avx2, avx512 > {}, args...);
#endif
  } else {
#ifdef UNJAG_DETAIL_X86
    const path chosen = fastest_path();
    if constexpr (Widest == path::avx512) {
      if (chosen == path::avx512) return enter<Loop, Args...>(avx512{}, args...);
    }
    if (chosen >= path::avx2) return enter<Loop, Args...>(avx2{}, args...);
#endif
    return enter<Loop, Args...>(portable{}, args...);
  }
}

/// For `dispatch`: only a loop that gains from wide vectors is compiled for them.
constexpr path widest_if(bool gains) { return gains ? path::avx512 : path::portable; }

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
