// 128-bit vectors through xsimd: SSE2, NEON and WebAssembly SIMD. The only file that includes xsimd.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "lanes.hpp"

#if __has_include(<xsimd/xsimd.hpp>)  // without it, `portable` is `scalar`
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
//     bytes, vector<T>               its vectors
//     lanes                          the tokens in one step
//     convert<Count>(out, from)      `Count` elements, which must fit
//     load_first(to, from, count, last)   `count` elements if they fit, then copies of `last`; with `masks`, of any
//     count loads_up_to(last)              whether that may be used where `last` is the last masks<T> whether that is
//     as cheap as a whole load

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

#ifdef UNJAG_DETAIL_XSIMD_ARCH

struct portable : scalar {
  static constexpr std::size_t bytes = 16;
  static constexpr std::size_t lanes = 8;

  /// 32-bit NEON has no doubles.
  template <class T>
  using vector =
      std::conditional_t<std::same_as<T, double> && sizeof(void*) == 4, T, xsimd::batch<T, UNJAG_DETAIL_XSIMD_ARCH>>;

  template <std::size_t Count, class Out, class In>
  UNJAG_INLINE static void convert(Out* out, const In* from) {
    if constexpr (integer<Out> && std::integral<In> && sizeof(Out) > sizeof(In)) {
      constexpr std::size_t step = bytes / sizeof(Out);
      UNJAG_UNROLL
      for (std::size_t i = 0; i < Count; i += step) {
        const auto values = extend<Out, std::is_signed_v<In>>(read<signed_bits<In>, step * sizeof(In)>(from + i));
        std::memcpy(static_cast<void*>(out + i), &values.data, bytes);
      }
    } else if constexpr (std::same_as<Out, bool> && built_in<In>) {
      scalar::convert<Count>(reinterpret_cast<std::uint8_t*>(out), from);
    } else {
      scalar::convert<Count>(out, from);
    }
  }

 private:
  template <class T>
  using batch = xsimd::batch<T, UNJAG_DETAIL_XSIMD_ARCH>;

  // memcpy instead of xsimd's loads, stores and casts: it aliases any element type, and is spelt alike in every
  // version.
  template <class T, std::size_t Bytes = bytes>
  UNJAG_INLINE static batch<T> read(const void* from) {
    if constexpr (Bytes < bytes) {  // through an integer, since filling part of a vector in memory stalls its load
      std::int64_t low = 0;
      std::memcpy(&low, from, Bytes);
      const batch<std::int64_t> whole{low, std::int64_t{0}};
      return read<T>(&whole.data);
    } else {
      batch<T> value(T{0});
      std::memcpy(&value.data, from, bytes);
      return value;
    }
  }

  /// Interleaves the low lanes with their signs. xsimd's converting load goes through the stack.
  template <class Out, bool Signed, class T>
  UNJAG_INLINE static auto extend(batch<T> narrow) {
    if constexpr (sizeof(T) == sizeof(Out)) {
      return narrow;
    } else {
      const batch<T> upper = Signed ? narrow >> (8 * sizeof(T) - 1) : batch<T>(T{0});
      const batch<T> pairs = xsimd::zip_lo(narrow, upper);
      return extend<Out, Signed>(read<signed_bits<T[2]>>(&pairs.data));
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
