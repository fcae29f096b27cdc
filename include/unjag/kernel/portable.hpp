// 128-bit vectors, which every processor of its family has: SSE2, NEON and WebAssembly SIMD.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "lanes.hpp"

// On x86-64 the compiler's own vectors serve, as they must for AVX2, and xsimd's headers would add a quarter to the
// time of compiling a typical file. The tests define the last macro to run xsimd's path there too.
#if defined(__x86_64__) && (defined(__GNUC__) || defined(__clang__)) && !defined(UNJAG_DETAIL_PREFER_XSIMD)
#define UNJAG_DETAIL_COMPILER_VECTORS 1
#elif __has_include(<xsimd/xsimd.hpp>) && !defined(__CUDACC__)  // without it, `portable` is `scalar`
// xsimd declares functions with these names, which engines and Windows define as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("check")
#undef min
#undef max
#undef check
#if defined(__wasm_simd128__) && !defined(__EMSCRIPTEN__)
// xsimd turns its WebAssembly vectors on only for Emscripten, though they need nothing from it.
#define __EMSCRIPTEN__ 1
#include <xsimd/config/xsimd_config.hpp>
#undef __EMSCRIPTEN__
#endif
#if defined(__SSE2__) || defined(_M_X64) || defined(__ARM_NEON) || defined(__wasm_simd128__)
#include <xsimd/xsimd.hpp>
#endif
#pragma pop_macro("check")
#pragma pop_macro("max")
#pragma pop_macro("min")

#if XSIMD_WITH_SSE2
#define UNJAG_DETAIL_XSIMD_ARCH xsimd::sse2
#elif XSIMD_WITH_NEON64 && !defined(__ARM_BIG_ENDIAN)
#define UNJAG_DETAIL_XSIMD_ARCH xsimd::neon64
#elif XSIMD_WITH_NEON && !defined(__ARM_BIG_ENDIAN)
#define UNJAG_DETAIL_XSIMD_ARCH xsimd::neon
#elif defined(XSIMD_WITH_WASM) && XSIMD_WITH_WASM
#define UNJAG_DETAIL_XSIMD_ARCH xsimd::wasm
#endif
#endif

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

// An instruction set has these members:
//
// - `bytes` and `vector<T>` describe its vectors, and `lanes` is the number of tokens in one step.
// - `convert<Count>(out, from)` converts `Count` elements, which must fit the new type.
// - `load_first(to, from, count, last)` loads `count` elements, and fills the other lanes with `last`.
// - `loads_up_to(last)` says whether `load_first` is safe and fast for a row that ends at that address.
// - `masks<T>` says that `load_first` is a masked load, which costs no more than a whole one and takes any count.

/// The reference: one cell at a time.
struct scalar {
  static constexpr std::size_t bytes = 0;
  static constexpr std::size_t lanes = 1;

  template <class T>
  using vector = T;
  template <class T>
  static constexpr bool masks = false;

  template <std::size_t Count, class Out, class In>
  UNJAG_INLINE static void convert(Out* out, const In* from) {
    if constexpr (same_bits<Out, In>) return void(std::memcpy(static_cast<void*>(out), from, Count * sizeof(Out)));
    // A local array can't alias the source, which lets -O2 vectorise the loop.
    Out cells[Count];
    for (std::size_t i = 0; i < Count; ++i) cells[i] = cast_to<Out>(from[i]);
    std::memcpy(static_cast<void*>(out), cells, sizeof cells);
  }

  template <class In, std::size_t Lanes>
  UNJAG_INLINE static void load_first(In (&to)[Lanes], const In* from, int count, In /*last*/) {
    UNJAG_UNROLL
    for (int i = 0; i < int{Lanes}; ++i) to[i] = from[smaller(i, count - 1)];
  }

  static constexpr bool loads_up_to(const void* /*last*/) { return true; }
};

#if defined(__GNUC__) || defined(__clang__)
template <class T, std::size_t Lanes>
struct generic_vector {
  using type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <class T, std::size_t Lanes>
using lanes_of = typename generic_vector<T, Lanes>::type;
#endif

#ifdef UNJAG_DETAIL_COMPILER_VECTORS
template <class T>
using vector128 = lanes_of<T, 16 / sizeof(T)>;

/// The first halves of both, lane by lane in turn.
template <class Vector>
UNJAG_INLINE Vector zip_low(Vector even, Vector odd) {
  // Spelt out, since nvcc can't expand a pack in this built-in.
  if constexpr (sizeof even[0] == 1) {
    return __builtin_shufflevector(even, odd, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  } else if constexpr (sizeof even[0] == 2) {
    return __builtin_shufflevector(even, odd, 0, 8, 1, 9, 2, 10, 3, 11);
  } else {
    return __builtin_shufflevector(even, odd, 0, 4, 1, 5);
  }
}
#elif defined(UNJAG_DETAIL_XSIMD_ARCH)
template <class T>
using vector128 = xsimd::batch<T, UNJAG_DETAIL_XSIMD_ARCH>;

template <class Vector>
UNJAG_INLINE Vector zip_low(Vector even, Vector odd) {
  return xsimd::zip_lo(even, odd);
}
#endif

#if defined(UNJAG_DETAIL_COMPILER_VECTORS) || defined(UNJAG_DETAIL_XSIMD_ARCH)

struct portable : scalar {
  static constexpr std::size_t bytes = 16;
  static constexpr std::size_t lanes = 8;

  /// 32-bit NEON has no doubles.
  template <class T>
  using vector = std::conditional_t<std::same_as<T, double> && sizeof(void*) == 4, T, vector128<T>>;

  template <std::size_t Count, class Out, class In>
  UNJAG_INLINE static void convert(Out* out, const In* from) {
    if constexpr (integer<Out> && std::integral<In> && sizeof(Out) > sizeof(In)) {
      constexpr std::size_t step = bytes / sizeof(Out);
      UNJAG_UNROLL
      for (std::size_t i = 0; i < Count; i += step) {
        const auto values =
            extend<Out, std::is_signed_v<In>, signed_bits<In>>(read<signed_bits<In>, step * sizeof(In)>(from + i));
        std::memcpy(static_cast<void*>(out + i), static_cast<const void*>(&values), bytes);
      }
    } else if constexpr (std::same_as<Out, bool> && built_in<In>) {
      scalar::convert<Count>(reinterpret_cast<std::uint8_t*>(out), from);
    } else {
      scalar::convert<Count>(out, from);
    }
  }

  template <lane In>
  UNJAG_INLINE static void load_first(In (&to)[lanes], const In* from, int count, [[maybe_unused]] In last) {
    if constexpr (sizeof(In) == 1) {
      scalar::load_first(to, from, count, last);
    } else {
      // Whole vectors are put together in registers, since loading what was just stored in parts stalls.
      constexpr std::size_t step = bytes / sizeof(In);
      UNJAG_UNROLL
      for (std::size_t i = 0; i < lanes; i += step) {
        const auto values = [&]<std::size_t... Lane>(std::index_sequence<Lane...>) UNJAG_INLINE_LAMBDA {
          return vector128<signed_bits<In>>{
              std::bit_cast<signed_bits<In>>(from[smaller(i + Lane, static_cast<std::size_t>(count - 1))])...};
        }(std::make_index_sequence<step>{});
        std::memcpy(static_cast<void*>(to + i), static_cast<const void*>(&values), bytes);
      }
    }
  }

 private:
  // memcpy instead of xsimd's loads, stores and casts: it aliases any element type, and is spelt alike in every
  // version.
  template <class T, std::size_t Bytes = bytes>
  UNJAG_INLINE static vector128<T> read(const void* from) {
    if constexpr (Bytes < bytes) {  // through an integer, since filling part of a vector in memory stalls its load
      std::int64_t low = 0;
      std::memcpy(&low, from, Bytes);
      const vector128<std::int64_t> whole{low, std::int64_t{0}};
      return read<T>(&whole);
    } else {
      vector128<T> value{};
      std::memcpy(static_cast<void*>(&value), from, bytes);
      return value;
    }
  }

  /// Interleaves the low lanes with their signs. xsimd's converting load goes through the stack.
  template <class Out, bool Signed, class T>
  UNJAG_INLINE static auto extend(vector128<T> narrow) {
    if constexpr (sizeof(T) == sizeof(Out)) {
      return narrow;
    } else {
      const vector128<T> pairs = zip_low(narrow, Signed ? narrow >> int{8 * sizeof(T) - 1} : narrow & T{});
      return extend<Out, Signed, signed_bits<T[2]>>(read<signed_bits<T[2]>>(&pairs));
    }
  }
};

#else
/// The compiler may still vectorise its steps.
struct portable : scalar {
  static constexpr std::size_t lanes = 8;
};
#endif

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
