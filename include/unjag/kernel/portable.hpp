// 128-bit vectors through xsimd: SSE2, NEON and WebAssembly SIMD. The only file that includes xsimd.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "brushes.hpp"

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

/// The reference: one cell at a time.
struct scalar {
  static constexpr std::size_t bytes = 0;

  template <class T>
  using vector = T;
  template <class Brush>
  static constexpr std::size_t lanes = 1;

  template <class Out, class Brush>
  UNJAG_INLINE static void store(Out* out, const Brush& brush, std::size_t index) {
    *out = brush[index];
  }
};

#ifdef UNJAG_DETAIL_XSIMD_ARCH

struct portable {
  static constexpr std::size_t bytes = 16;

  /// 32-bit NEON has no doubles.
  template <class T>
  using vector =
      std::conditional_t<std::same_as<T, double> && sizeof(void*) == 4, T, xsimd::batch<T, UNJAG_DETAIL_XSIMD_ARCH>>;

  template <class Brush, class Out = typename Brush::output>
  static constexpr std::size_t lanes =
      !lane<Out>             ? 1
      : fills_vectors<Brush> ? bytes / sizeof(Out)
                             : bytes / smaller(sizeof(Out), sizeof(typename Brush::input));

  /// Writes `lanes` cells of `brush`, from `index` on.
  template <class Out, class Brush>
  UNJAG_INLINE static void store(Out* out, const Brush& brush, std::size_t index) {
    if constexpr (fills_vectors<Brush>) {
      const auto values = load(brush, index);
      std::memcpy(static_cast<void*>(out), &values.data, bytes);
    } else if constexpr (std::same_as<Out, bool> && vectorised<Brush>) {
      store(reinterpret_cast<std::uint8_t*>(out), convert<std::uint8_t, typename Brush::input>{brush.from}, index);
    } else {
      // A local array can't alias the source, which lets -O2 vectorise the loop.
      Out cells[lanes<Brush>];
      for (std::size_t i = 0; i < lanes<Brush>; ++i) cells[i] = brush[index + i];
      std::memcpy(static_cast<void*>(out), cells, sizeof cells);
    }
  }

#if XSIMD_WITH_SSE2
  /// `store`, past the cache.
  template <class Brush>
  UNJAG_INLINE static void stream(void* out, const Brush& brush, std::size_t index) {
    _mm_stream_si128(static_cast<__m128i*>(out), load(brush, index).data);
  }
#endif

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

  template <class Out, class In>
  UNJAG_INLINE static auto load(convert<Out, In> brush, std::size_t index) {
    return extend<Out, std::is_signed_v<In>>(
        read<signed_bits<In>, bytes / sizeof(Out) * sizeof(In)>(brush.from + index));
  }

  template <class Out>
  UNJAG_INLINE static auto load(fill<Out> brush, std::size_t /*index*/) {
    return batch<signed_bits<Out>>(std::bit_cast<signed_bits<Out>>(brush.value));
  }

  template <class Out>
  UNJAG_INLINE static auto load(count_up<Out> brush, std::size_t index) {
    constexpr signed_bits<Out> steps[bytes] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return read<signed_bits<Out>>(steps) + load(fill<Out>{brush[index]}, 0);
  }
};

#else
using portable = scalar;
#endif

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
