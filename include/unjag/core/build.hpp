// What differs between two objects of one program: the error mode, the instruction set and a forced kernel path.
#pragma once

#include <type_traits>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define UNJAG_DETAIL_EXCEPTIONS 1
#else
#define UNJAG_DETAIL_EXCEPTIONS 0
#endif

#if defined(__AVX512F__)
#define UNJAG_DETAIL_ISA avx512
#elif defined(__AVX2__)
#define UNJAG_DETAIL_ISA avx2
#elif defined(__AVX__)
#define UNJAG_DETAIL_ISA avx
#elif defined(__SSE4_1__)
#define UNJAG_DETAIL_ISA sse4
#elif defined(__SSE3__)
#define UNJAG_DETAIL_ISA sse3
#elif defined(__ARM_FEATURE_SVE)
#define UNJAG_DETAIL_ISA sve
#elif defined(__ARM_NEON)
#define UNJAG_DETAIL_ISA neon
#else
#define UNJAG_DETAIL_ISA base
#endif

/// `-DUNJAG_KERNEL=scalar`, `portable`, `avx2` or `avx512` forces a kernel path.
#if !defined(UNJAG_KERNEL) && defined(__OPTIMIZE_SIZE__)
#define UNJAG_KERNEL portable  // one set of kernels instead of three
#elif !defined(UNJAG_KERNEL)
#define UNJAG_KERNEL automatic
#endif

#define UNJAG_DETAIL_PASTE(mode, isa, kernel) build_##mode##_##isa##_##kernel
#define UNJAG_DETAIL_NAME(mode, isa, kernel) UNJAG_DETAIL_PASTE(mode, isa, kernel)
#define UNJAG_DETAIL_BUILD UNJAG_DETAIL_NAME(UNJAG_DETAIL_EXCEPTIONS, UNJAG_DETAIL_ISA, UNJAG_KERNEL)

#if defined(__GNUC__) || defined(__clang__)
#define UNJAG_NOINLINE [[gnu::noinline]]
#define UNJAG_COLD [[gnu::noinline, gnu::cold]]
#elif defined(_MSC_VER)
#define UNJAG_NOINLINE __declspec(noinline)
#define UNJAG_COLD __declspec(noinline)
#else
#define UNJAG_NOINLINE
#define UNJAG_COLD
#endif

// A debug build forces no inlining, which would double its time to compile.
#if defined(__OPTIMIZE__) && defined(__clang__)
#define UNJAG_FLATTEN [[gnu::flatten]]
#elif defined(__OPTIMIZE__)
#define UNJAG_FLATTEN [[gnu::flatten, gnu::noclone]]  // GCC doesn't flatten its clones of a function
#else
#define UNJAG_FLATTEN
#endif

#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define UNJAG_INLINE [[gnu::always_inline]] inline
#define UNJAG_UNROLL _Pragma("GCC unroll 64")  // so that the arrays a loop indexes can stay in registers
#elif defined(_MSC_VER) && !defined(__clang__)
#define UNJAG_INLINE __forceinline
#define UNJAG_UNROLL
#else
#define UNJAG_INLINE inline
#define UNJAG_UNROLL
#endif

/// For what a flattened function calls: GCC would leave its clones out of line.
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define UNJAG_INLINE_LAMBDA __attribute__((always_inline))
#else
#define UNJAG_INLINE_LAMBDA
#endif

/// The next loop has a constant count, and must stay a loop for the vectoriser to see it. On 64-bit ARM, GCC finds such
/// a loop too short, but does join the unrolled stores.
#if defined(__aarch64__) && !defined(__clang__)
#define UNJAG_EACH_LANE UNJAG_UNROLL
#elif defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define UNJAG_EACH_LANE \
  UNJAG_NO_ALIASING     \
  _Pragma("GCC unroll 1")
#else
#define UNJAG_EACH_LANE
#endif

/// The next loop's stores don't change what it reads.
#if defined(__GNUC__) && !defined(__clang__)
#define UNJAG_NO_ALIASING _Pragma("GCC ivdep")
#else
#define UNJAG_NO_ALIASING
#endif

/// Clang warns when a view of a parameter, or of the object, outlives it.
#if defined(__clang__)
#define UNJAG_LIFETIME [[clang::lifetimebound]]
#define UNJAG_OWNER [[gsl::Owner]]
#define UNJAG_VIEW [[gsl::Pointer]]
#else
#define UNJAG_LIFETIME
#define UNJAG_OWNER
#define UNJAG_VIEW
#endif

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

/// `-Os` leaves out the special cases.
#ifdef __OPTIMIZE_SIZE__
inline constexpr bool for_speed = false;
#else
inline constexpr bool for_speed = true;
#endif

/// Without the optimiser, a step of several lanes is slower than a plain loop.
#if defined(__OPTIMIZE__) || defined(_MSC_VER)
inline constexpr bool optimised = true;
#else
inline constexpr bool optimised = false;
#endif

/// The linker keeps one copy of an inline function, so link order could choose between throwing and aborting, or
/// between AVX and SSE code. Functions that depend on the build live in this namespace or take this type as a defaulted
/// template argument; either puts the build into their symbol. Data types do neither, so they pass between objects.
struct this_build {};

/// For a function that can fail only for some of its types.
template <bool CanFail>
using this_build_if = std::conditional_t<CanFail, this_build, void>;

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
