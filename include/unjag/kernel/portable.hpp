// 128-bit vectors through xsimd: SSE2, NEON and WebAssembly SIMD. The only file that includes xsimd.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runs.hpp"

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

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

#ifdef UNJAG_DETAIL_XSIMD_ARCH

struct portable {
  static constexpr std::size_t bytes = 16;

  /// Writes one vector of `run`, from `index` on.
  template <bool BypassCache = false, class Out, class Run>
  UNJAG_INLINE static void store(Out* out, const Run& run, std::size_t index) {
    if constexpr (tuned<Run>) {
      put<BypassCache>(out, load(run, index));
    } else {
      // A local array can't alias the source, which lets -O2 vectorise the loop.
      Out cells[(bytes + sizeof(Out) - 1) / sizeof(Out)];
      for (std::size_t i = 0; i < sizeof cells / sizeof(Out); ++i) cells[i] = run[index + i];
      std::memcpy(out, cells, sizeof cells);
    }
  }

 private:
  template <class T>
  using vector = xsimd::batch<T, UNJAG_DETAIL_XSIMD_ARCH>;

  // memcpy instead of xsimd's loads, stores and casts: it aliases any element type, and is spelt alike in every
  // version.
  template <class T, std::size_t Bytes = bytes>
  UNJAG_INLINE static vector<T> read(const void* from) {
    vector<T> value(T{0});
    std::memcpy(&value.data, from, Bytes);
    return value;
  }

  template <bool BypassCache, class T>
  UNJAG_INLINE static void put(void* out, vector<T> value) {
#if XSIMD_WITH_SSE2
    if constexpr (BypassCache) return _mm_stream_si128(static_cast<__m128i*>(out), value.data);
#endif
    std::memcpy(out, &value.data, bytes);
  }

  /// Interleaves the low lanes with their signs. xsimd's converting load goes through the stack.
  template <class Out, bool Signed, class T>
  UNJAG_INLINE static auto extend(vector<T> narrow) {
    if constexpr (sizeof(T) == sizeof(Out)) {
      return narrow;
    } else {
      const vector<T> upper = Signed ? narrow >> (8 * sizeof(T) - 1) : vector<T>(T{0});
      const vector<T> pairs = xsimd::zip_lo(narrow, upper);
      return extend<Out, Signed>(read<std::conditional_t<sizeof(T) == 2, std::int32_t, std::int64_t>>(&pairs.data));
    }
  }

  template <class Out, class In>
  UNJAG_INLINE static auto load(convert<Out, In> run, std::size_t index) {
    return extend<Out, std::is_signed_v<In>>(read<signed_bits<In>, bytes / sizeof(Out) * sizeof(In)>(run.from + index));
  }

  template <class Out>
  UNJAG_INLINE static auto load(fill<Out> run, std::size_t /*index*/) {
    return vector<signed_bits<Out>>(std::bit_cast<signed_bits<Out>>(run.value));
  }

  template <class Out>
  UNJAG_INLINE static auto load(count_up<Out> run, std::size_t index) {
    constexpr signed_bits<Out> steps[4] = {0, 1, 2, 3};
    return read<signed_bits<Out>>(steps) + load(fill<Out>{run[index]}, 0);
  }
};

#endif

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
