// AVX2 and AVX-512 in a build that enables neither. xsimd has batches only for the compiler's own flags, so these use
// intrinsics under target attributes. No vector crosses their interface: the callers are compiled for the baseline.
#pragma once

#if (defined(__x86_64__) && defined(__GNUC__)) || (defined(_M_X64) && !defined(__clang__) && !defined(_M_ARM64EC))
#define UNJAG_DETAIL_X86 1

#include <immintrin.h>

#include <bit>
#include <cstddef>
#include <cstdint>

#include "runs.hpp"

#if defined(__GNUC__)
#define UNJAG_AVX2 [[gnu::target("avx2")]]
#define UNJAG_AVX512 [[gnu::target("avx2,avx512f,avx512vl,avx512bw")]]
#else
#define UNJAG_AVX2
#define UNJAG_AVX512
#endif

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

/// The runs that `store_masked` takes, in steps of this many cells.
inline constexpr std::size_t masked_step = 8;
template <class Run>
inline constexpr bool maskable = tuned<Run> && sizeof(Run{}[0]) >= 4;
template <class Out, class In>
inline constexpr bool maskable<convert<Out, In>> = tuned<convert<Out, In>> && sizeof(In) == 4;

template <class Run>
inline constexpr bool reads_memory = false;
template <class Out, class In>
inline constexpr bool reads_memory<convert<Out, In>> = true;

/// A masked load may point outside its row, where pointer arithmetic is undefined.
template <class Out, class In>
UNJAG_INLINE const int* loose_address(convert<Out, In> run, std::size_t index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const int*>(reinterpret_cast<std::uintptr_t>(run.from) + index * sizeof(In));
}

struct avx2 {
  static constexpr std::size_t bytes = 32;

  template <bool BypassCache = false, class Out, class Run>
  UNJAG_AVX2 static void store(Out* out, const Run& run, std::size_t index) {
    if constexpr (BypassCache) {
      _mm256_stream_si256(reinterpret_cast<__m256i*>(out), load(run, index));
    } else {
      put(out, load(run, index));
    }
  }

  /// Writes `lead` pads, the row, then pads to the first whole step at or after `width`.
  template <class Out, class Run>
  UNJAG_AVX2 static void store_masked(Out* out, row<Run> line, std::size_t lead, std::size_t width, Out pad) {
    // AVX2 compares only signed lanes. With this bias, `index < length` also rejects the lanes before the row.
    constexpr std::uint32_t bias = 0x80000000U;
    const __m256i length = _mm256_set1_epi32(static_cast<int>(bias + static_cast<std::uint32_t>(line.length)));
    const __m256i padding = load(fill<Out>{pad}, 0);
    __m256i lanes = _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                     _mm256_set1_epi32(static_cast<int>(bias - static_cast<std::uint32_t>(lead))));
    std::size_t column = 0;
    do {
      put_step(out + column, line.run, column - lead, _mm256_cmpgt_epi32(length, lanes), padding);
      lanes = _mm256_add_epi32(lanes, _mm256_set1_epi32(masked_step));
      column += masked_step;
    } while (column < width);
  }

  template <class Out, class In>
  UNJAG_AVX2 static __m256i load(convert<Out, In> run, std::size_t index) {
    const void* from = run.from + index;
    if constexpr (sizeof(In) == sizeof(Out)) {
      return _mm256_loadu_si256(static_cast<const __m256i*>(from));
    } else if constexpr (sizeof(In) * 4 == sizeof(Out)) {
      const __m128i narrow = _mm_loadl_epi64(static_cast<const __m128i*>(from));
      return std::is_signed_v<In> ? _mm256_cvtepi16_epi64(narrow) : _mm256_cvtepu16_epi64(narrow);
    } else {
      const __m128i narrow = _mm_loadu_si128(static_cast<const __m128i*>(from));
      if (sizeof(In) == 2) return std::is_signed_v<In> ? _mm256_cvtepi16_epi32(narrow) : _mm256_cvtepu16_epi32(narrow);
      return std::is_signed_v<In> ? _mm256_cvtepi32_epi64(narrow) : _mm256_cvtepu32_epi64(narrow);
    }
  }

  template <class Out>
  UNJAG_AVX2 static __m256i load(fill<Out> run, std::size_t /*index*/) {
    const auto bits = std::bit_cast<signed_bits<Out>>(run.value);
    if constexpr (sizeof(Out) == 1) return _mm256_set1_epi8(bits);
    if constexpr (sizeof(Out) == 2) return _mm256_set1_epi16(bits);
    if constexpr (sizeof(Out) == 4) return _mm256_set1_epi32(bits);
    if constexpr (sizeof(Out) == 8) return _mm256_set1_epi64x(bits);
  }

  template <class Out>
  UNJAG_AVX2 static __m256i load(count_up<Out> run, std::size_t index) {
    const __m256i first = load(fill<Out>{run[index]}, 0);
    return sizeof(Out) == 4 ? _mm256_add_epi32(first, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
                            : _mm256_add_epi64(first, _mm256_setr_epi64x(0, 1, 2, 3));
  }

 private:
  UNJAG_AVX2 static void put(void* out, __m256i value) { _mm256_storeu_si256(static_cast<__m256i*>(out), value); }

  /// Unpacking works within each half of a vector; this order makes its results consecutive.
  UNJAG_AVX2 static __m256i for_unpacking(__m256i lanes) { return _mm256_permute4x64_epi64(lanes, 0b11'01'10'00); }

  template <class Out, class Run>
  UNJAG_AVX2 static void put_step(Out* out, Run run, std::size_t index, __m256i inside, __m256i padding) {
    __m256i low;
    if constexpr (reads_memory<Run>) {
      low = _mm256_maskload_epi32(loose_address(run, index), inside);
    } else {
      low = load(run, index);
    }
    if constexpr (sizeof(Out) == 4) {
      put(out, _mm256_blendv_epi8(padding, low, inside));
    } else {
      __m256i high;
      if constexpr (reads_memory<Run>) {
        const __m256i narrow = for_unpacking(low);
        const __m256i upper = std::is_signed_v<std::remove_cvref_t<decltype(*run.from)>> ? _mm256_srai_epi32(narrow, 31)
                                                                                         : _mm256_setzero_si256();
        low = _mm256_unpacklo_epi32(narrow, upper);
        high = _mm256_unpackhi_epi32(narrow, upper);
      } else {
        high = load(run, index + 4);
      }
      inside = for_unpacking(inside);
      put(out, _mm256_blendv_epi8(padding, low, _mm256_unpacklo_epi32(inside, inside)));
      put(out + 4, _mm256_blendv_epi8(padding, high, _mm256_unpackhi_epi32(inside, inside)));
    }
  }
};

struct avx512 {
  static constexpr std::size_t bytes = 64;

  template <bool BypassCache = false, class Out, class Run>
  UNJAG_AVX512 static void store(Out* out, const Run& run, std::size_t index) {
    if constexpr (BypassCache) {
      _mm512_stream_si512(reinterpret_cast<__m512i*>(out), load(run, index));
    } else {
      _mm512_storeu_si512(out, load(run, index));
    }
  }

  /// See `avx2::store_masked`.
  template <class Out, class Run>
  UNJAG_AVX512 static void store_masked(Out* out, row<Run> line, std::size_t lead, std::size_t width, Out pad) {
    const __m256i length = _mm256_set1_epi32(static_cast<int>(line.length));
    __m256i lanes = avx2::load(count_up<std::int32_t>{-static_cast<std::int64_t>(lead)}, 0);
    std::size_t column = 0;
    do {
      put_step(out + column, line.run, column - lead, _mm256_cmplt_epu32_mask(lanes, length), pad);
      lanes = _mm256_add_epi32(lanes, _mm256_set1_epi32(masked_step));
      column += masked_step;
    } while (column < width);
  }

 private:
  // The zero-masking forms compile to the plain instructions, whose intrinsics trip -Wuninitialized in GCC 12.
  template <class Out, class In>
  UNJAG_AVX512 static __m512i load(convert<Out, In> run, std::size_t index) {
    const void* from = run.from + index;
    constexpr bool sign = std::is_signed_v<In>;
    if constexpr (sizeof(In) == sizeof(Out)) {
      return _mm512_loadu_si512(from);
    } else if constexpr (sizeof(In) * 4 == sizeof(Out)) {
      const __m128i narrow = _mm_loadu_si128(static_cast<const __m128i*>(from));
      return sign ? _mm512_maskz_cvtepi16_epi64(0xff, narrow) : _mm512_maskz_cvtepu16_epi64(0xff, narrow);
    } else {
      const __m256i narrow = _mm256_loadu_si256(static_cast<const __m256i*>(from));
      if (sizeof(In) == 4)
        return sign ? _mm512_maskz_cvtepi32_epi64(0xff, narrow) : _mm512_maskz_cvtepu32_epi64(0xff, narrow);
      return sign ? _mm512_maskz_cvtepi16_epi32(0xffff, narrow) : _mm512_maskz_cvtepu16_epi32(0xffff, narrow);
    }
  }

  template <class Out>
  UNJAG_AVX512 static __m512i load(fill<Out> run, std::size_t /*index*/) {
    const auto bits = std::bit_cast<signed_bits<Out>>(run.value);
    if constexpr (sizeof(Out) == 1) return _mm512_set1_epi8(bits);
    if constexpr (sizeof(Out) == 2) return _mm512_set1_epi16(bits);
    if constexpr (sizeof(Out) == 4) return _mm512_set1_epi32(bits);
    if constexpr (sizeof(Out) == 8) return _mm512_set1_epi64(bits);
  }

  template <class Out>
  UNJAG_AVX512 static __m512i load(count_up<Out> run, std::size_t index) {
    const __m512i first = load(fill<Out>{run[index]}, 0);
    return sizeof(Out) == 4
               ? _mm512_add_epi32(first, _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))
               : _mm512_add_epi64(first, _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0));
  }

  template <class Out, class Run>
  UNJAG_AVX512 static void put_step(Out* out, Run run, std::size_t index, __mmask8 inside, Out pad) {
    if constexpr (sizeof(Out) == 4) {
      const __m256i padding = avx2::load(fill<Out>{pad}, 0);
      if constexpr (reads_memory<Run>) {
        _mm256_storeu_epi32(out, _mm256_mask_loadu_epi32(padding, inside, loose_address(run, index)));
      } else {
        _mm256_storeu_epi32(out, _mm256_mask_mov_epi32(padding, inside, avx2::load(run, index)));
      }
    } else if constexpr (reads_memory<Run>) {
      const __m512i padding = load(fill<Out>{pad}, 0);
      const __m256i narrow = _mm256_maskz_loadu_epi32(inside, loose_address(run, index));
      _mm512_storeu_si512(out, std::is_signed_v<std::remove_cvref_t<decltype(*run.from)>>
                                   ? _mm512_mask_cvtepi32_epi64(padding, inside, narrow)
                                   : _mm512_mask_cvtepu32_epi64(padding, inside, narrow));
    } else {
      _mm512_storeu_si512(out, _mm512_mask_mov_epi64(load(fill<Out>{pad}, 0), inside, load(run, index)));
    }
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel

#endif
