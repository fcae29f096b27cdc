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

/// `store_masked` writes this many cells at a time.
inline constexpr std::size_t masked_step = 8;

/// The type in which a run's values are masked: before they are widened, when that is half the work.
template <class Run>
struct masking {
  using lane = decltype(Run{}[0]);
  static constexpr bool reads_memory = false;
};
template <class Out, class In>
struct masking<convert<Out, In>> {
  using lane = std::conditional_t<extends<Out, In>, In, Out>;
  static constexpr bool reads_memory = true;
};

template <class Run>
using masked_lane = typename masking<Run>::lane;

template <class Run>
concept maskable = tuned<Run> && sizeof(masked_lane<Run>) >= 4;

/// What all rows of a grid share. Both sides are the same arithmetic, so that the compiler hoists it out of the loop.
template <class Out>
struct sweep {
  std::size_t last;  ///< the column of the last step, which overlaps the one before
  std::size_t left;  ///< all ones for padding on the left, else 0
  Out pad;

  [[nodiscard]] UNJAG_INLINE std::size_t lead(std::size_t length) const { return (last + masked_step - length) & left; }
  [[nodiscard]] UNJAG_INLINE std::size_t direction() const { return left | 1U; }
  /// How far a column is from the end that has no padding. A cell is in its row if that is below the row's length.
  [[nodiscard]] UNJAG_INLINE std::size_t depth(std::size_t column) const { return lead(1) + column * direction(); }
};

/// A masked load may point outside its row, where pointer arithmetic is undefined.
template <class Out, class In>
UNJAG_INLINE const int* loose_address(convert<Out, In> run, std::size_t index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const int*>(reinterpret_cast<std::uintptr_t>(run.from) + index * sizeof(In));
}

/// Stores one cell past the cache, if there is an instruction for its size.
template <lane Out>
UNJAG_INLINE void stream_cell(Out* out, Out value) {
  if constexpr (sizeof(Out) == 8) {
    _mm_stream_si64(reinterpret_cast<long long*>(out), std::bit_cast<long long>(value));
  } else if constexpr (sizeof(Out) == 4) {
    _mm_stream_si32(reinterpret_cast<int*>(out), std::bit_cast<int>(value));
  } else {
    *out = value;
  }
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

  /// Writes one padded row with no branch on its length.
  template <class Out, class Run>
  UNJAG_AVX2 static void store_masked(Out* out, row<Run> line, const sweep<Out>& by) {
    using lane = masked_lane<Run>;
    const __m256i columns =
        sizeof(lane) == 8 ? _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3) : _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i length = broadcast(line.length);
    const __m256i padding = load(fill<lane>{static_cast<lane>(by.pad)}, 0);
    const std::size_t lead = by.lead(line.length);
    __m256i depth = depths(columns, 0, by);
    for (std::size_t column = 0; column < by.last; column += masked_step) {
      put_step(out + column, line.run, column - lead, depth, length, padding, by);
      depth = advance(depth, masked_step, by);
    }
    put_step(out + by.last, line.run, by.last - lead, depths(columns, by.last, by), length, padding, by);
  }

  template <class Out>
  UNJAG_AVX2 static __m256i depths(__m256i columns, std::size_t first, const sweep<Out>& by) {
    return _mm256_add_epi32(broadcast(by.depth(first)), _mm256_sign_epi32(columns, broadcast(by.direction())));
  }

  template <class Out>
  UNJAG_AVX2 static __m256i advance(__m256i depth, std::size_t columns, const sweep<Out>& by) {
    return _mm256_add_epi32(depth, broadcast(columns * by.direction()));
  }

  UNJAG_AVX2 static __m256i broadcast(std::size_t number) { return _mm256_set1_epi32(static_cast<int>(number)); }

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

  template <class Run>
  UNJAG_AVX2 static __m256i load_masked(Run run, std::size_t index, __m256i inside, __m256i padding) {
    if constexpr (masking<Run>::reads_memory) {
      const __m256i values = _mm256_maskload_epi32(loose_address(run, index), inside);
      return _mm256_or_si256(values, _mm256_andnot_si256(inside, padding));
    } else {
      return _mm256_blendv_epi8(padding, load(run, index), inside);
    }
  }

  template <class Out, class Run>
  UNJAG_AVX2 static void put_step(Out* out, Run run, std::size_t index, __m256i depth, __m256i length, __m256i padding,
                                  const sweep<Out>& by) {
    const __m256i values = load_masked(run, index, _mm256_cmpgt_epi32(length, depth), padding);
    if constexpr (sizeof(Out) == 4) {
      put(out, values);
    } else if constexpr (sizeof(masked_lane<Run>) == 8) {
      put(out, values);
      put(out + 4, load_masked(run, index + 4, _mm256_cmpgt_epi32(length, advance(depth, 4, by)), padding));
    } else {
      // Unpacking works within each half of a vector; this order makes its results consecutive.
      const __m256i low = _mm256_permute4x64_epi64(values, 0b11'01'10'00);
      const __m256i high = std::is_signed_v<masked_lane<Run>> ? _mm256_srai_epi32(low, 31) : _mm256_setzero_si256();
      put(out, _mm256_unpacklo_epi32(low, high));
      put(out + 4, _mm256_unpackhi_epi32(low, high));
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
  UNJAG_AVX512 static void store_masked(Out* out, row<Run> line, const sweep<Out>& by) {
    const __m256i columns = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i length = avx2::broadcast(line.length);
    const std::size_t lead = by.lead(line.length);
    __m256i depth = avx2::depths(columns, 0, by);
    for (std::size_t column = 0; column < by.last; column += masked_step) {
      put_step(out + column, line.run, column - lead, _mm256_cmpgt_epi32_mask(length, depth), by.pad);
      depth = avx2::advance(depth, masked_step, by);
    }
    depth = avx2::depths(columns, by.last, by);
    put_step(out + by.last, line.run, by.last - lead, _mm256_cmpgt_epi32_mask(length, depth), by.pad);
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
      if (sizeof(In) == 4) {
        return sign ? _mm512_maskz_cvtepi32_epi64(0xff, narrow) : _mm512_maskz_cvtepu32_epi64(0xff, narrow);
      }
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
    constexpr bool reads_memory = masking<Run>::reads_memory;
    if constexpr (sizeof(Out) == 4) {
      const __m256i padding = avx2::load(fill<Out>{pad}, 0);
      if constexpr (reads_memory) {
        _mm256_storeu_epi32(out, _mm256_mask_loadu_epi32(padding, inside, loose_address(run, index)));
      } else {
        _mm256_storeu_epi32(out, _mm256_mask_mov_epi32(padding, inside, avx2::load(run, index)));
      }
    } else {
      const __m512i padding = load(fill<Out>{pad}, 0);
      if constexpr (!reads_memory) {
        _mm512_storeu_si512(out, _mm512_mask_mov_epi64(padding, inside, load(run, index)));
      } else if constexpr (sizeof(masked_lane<Run>) == 8) {
        _mm512_storeu_si512(out, _mm512_mask_loadu_epi64(padding, inside, loose_address(run, index)));
      } else {
        const __m256i narrow = _mm256_maskz_loadu_epi32(inside, loose_address(run, index));
        _mm512_storeu_si512(out, std::is_signed_v<masked_lane<Run>>
                                     ? _mm512_mask_cvtepi32_epi64(padding, inside, narrow)
                                     : _mm512_mask_cvtepu32_epi64(padding, inside, narrow));
      }
    }
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel

#endif
