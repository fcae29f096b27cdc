// AVX2 and AVX-512 in a build that enables neither. xsimd has batches only for the compiler's own flags, so these are
// the compiler's generic vectors, entered under a target attribute. The few instructions that it can't spell are in
// assembly: <immintrin.h> would add a quarter to the time of compiling a typical file.
// Vectors are passed by reference, since the callers are compiled for the baseline.
#pragma once

#if defined(__x86_64__) && (defined(__GNUC__) || defined(__clang__))
#define UNJAG_DETAIL_X86 1

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "../core/ranges.hpp"
#include "portable.hpp"

#define UNJAG_AVX2 UNJAG_FLATTEN [[gnu::target("avx2,bmi2,f16c")]]
#define UNJAG_AVX512 UNJAG_FLATTEN [[gnu::target("avx2,bmi2,f16c,avx512f,avx512vl,avx512bw,avx512dq")]]

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

/// A memory operand. A masked one may reach outside its object, where pointer arithmetic and references are undefined.
template <class Vector, class T>
UNJAG_INLINE auto* memory_at(T* first, std::size_t index = 0) {
  struct [[gnu::may_alias]] operand {
    char bytes[sizeof(Vector)];
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<operand*>(reinterpret_cast<std::uintptr_t>(first) + index * sizeof(T));
}

/// Converts the first lanes. GCC splits `__builtin_convertvector` into halves, but sees through a list of lanes.
template <class Out, class In, class To, class From, std::size_t... Lane>
UNJAG_INLINE void convert_lanes(To& to, const From& from, std::index_sequence<Lane...> each) {
  if constexpr (std::same_as<To, From>) {
    to = from;  // or GCC 14 would warn that `to` is uninitialised
  } else if constexpr (std::floating_point<Out> != std::floating_point<In> && smaller(sizeof(Out), sizeof(In)) < 4) {
    lanes_of<std::int32_t, sizeof...(Lane)> between;
    convert_lanes<std::int32_t, In>(between, from, each);
    if constexpr (std::floating_point<Out>) {
      to = __builtin_convertvector(between, To);  // or GCC would join the two steps into one that it lacks
    } else {
      convert_lanes<Out, std::int32_t>(to, between, each);
    }
  } else if constexpr (std::integral<Out> && std::integral<In> && sizeof(Out) == 4 && sizeof(In) == 8 &&
                       sizeof from == 32) {
    const auto halves = lanes_of<Out, 8>(from);  // or GCC would move the lanes one by one
    to = __builtin_shufflevector(halves, halves, 0, 2, 4, 6);
  } else {
    to = To{static_cast<Out>(from[Lane])...};
  }
}

/// What AVX2 and AVX-512 have in common.
template <class Vectors, std::size_t Bytes>
struct wide {
  static constexpr std::size_t bytes = Bytes;
  static constexpr std::size_t lanes = Bytes / 4;

  template <class T>
  using vector = lanes_of<T, Bytes / sizeof(T)>;

  /// A masked load that reaches an unmapped page takes a slow assist, and faults under some emulators.
  template <class In>
  UNJAG_INLINE static bool loads_up_to(const In* last) {
    return reinterpret_cast<std::uintptr_t>(last) % 4096 <= 4096 - lanes * sizeof(In);
  }

  template <std::size_t Count, class Out, class In>
  UNJAG_INLINE static void convert(Out* out, const In* from) {
    // AVX2 can't narrow to small elements across a whole vector.
    constexpr bool narrows = sizeof(Out) < smaller<std::size_t>(sizeof(In), 4) && !half_float<Out>;
    if constexpr (!converts_in_vectors<Out, In> || (Bytes == 32 && narrows)) {
      portable::convert<Count>(out, from);
    } else {
      constexpr std::size_t step =
          smaller<std::size_t>(smaller<std::size_t>(Count, 32), Bytes / larger(sizeof(Out), sizeof(In)));
      UNJAG_UNROLL
      for (std::size_t i = 0; i < Count; i += step) convert_vector<step>(out + i, from + i);
    }
  }

 private:
  template <std::size_t Count, class Out, class In>
  UNJAG_INLINE static void convert_vector(Out* out, const In* from) {
    lanes_of<lane_of<In>, Count> read;
    lanes_of<lane_of<Out>, Count> converted;
    std::memcpy(&read, from, sizeof read);
    if constexpr (!half_and_float<Out, In>) {
      convert_lanes<lane_of<Out>, lane_of<In>>(converted, read, std::make_index_sequence<Count>{});
    } else if constexpr (dtype_of<Out> == dtype::float16) {
      Vectors::to_float16(converted, read);
    } else if constexpr (dtype_of<In> == dtype::float16) {
      Vectors::from_float16(converted, read);
    } else {
      convert_bfloat16<half_float<Out>>(converted, read);
    }
    std::memcpy(static_cast<void*>(out), &converted, sizeof converted);
  }

  /// As `half_format` does it.
  template <bool Narrows, class To, class From>
  UNJAG_INLINE static void convert_bfloat16(To& to, const From& from) {
    using words = vector<std::uint32_t>;
    constexpr std::make_index_sequence<Bytes / 4> each;
    words bits;
    if constexpr (Narrows) {
      bits = words(from);
      const auto nan = words(vector<std::int32_t>(0x7f800000U - (bits & 0x7fffffffU)) >> 31);
      bits = ((bits | (nan & 0x400000U)) + (~nan & (0x7fffU + (bits >> 16U & 1U)))) >> 16U;
      convert_lanes<std::uint16_t, std::uint32_t>(to, bits, each);
    } else {
      convert_lanes<std::uint32_t, std::uint16_t>(bits, from, each);
      to = To(bits << 16U);
    }
  }
};

struct avx2 : wide<avx2, 32> {
  template <class T>
  static constexpr bool masks = sizeof(T) >= 4;

  template <class Halves>
  UNJAG_AVX2 static void to_float16(Halves& to, const vector<float>& from) {
    asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=x"(to) : "x"(from));
  }

  template <class Halves>
  UNJAG_AVX2 static void from_float16(vector<float>& to, const Halves& from) {
    asm("vcvtph2ps {%1, %0|%0, %1}" : "=x"(to) : "x"(from));
  }

  template <class In>
  UNJAG_AVX2 static void load_first(In (&to)[lanes], const In* from, int count, In last) {
    if constexpr (sizeof(In) == 4 || sizeof(In) == 8) {
      using words = vector<std::int32_t>;
      const auto rest = words(vector<signed_bits<In>>{} + std::bit_cast<signed_bits<In>>(last));
      UNJAG_UNROLL
      for (std::size_t i = 0; i < lanes; i += bytes / sizeof(In)) {
        const words inside = (sizeof(In) == 4 ? words{0, 1, 2, 3, 4, 5, 6, 7}
                                              : words{0, 0, 1, 1, 2, 2, 3, 3} + static_cast<int>(i)) < count;
        words read;
        asm("vpmaskmovd {%1, %2, %0|%0, %2, %1}" : "=x"(read) : "m"(*memory_at<words>(from, i)), "x"(inside));
        read |= rest & ~inside;
        std::memcpy(static_cast<void*>(to + i), &read, sizeof read);
      }
    } else {
      portable::load_first(to, from, count, last);
    }
  }
};

struct avx512 : wide<avx512, 64> {
  template <class T>
  static constexpr bool masks = true;

  template <class Halves>
  UNJAG_AVX512 static void to_float16(Halves& to, const vector<float>& from) {
    asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=v"(to) : "v"(from));
  }

  template <class Halves>
  UNJAG_AVX512 static void from_float16(vector<float>& to, const Halves& from) {
    asm("vcvtph2ps {%1, %0|%0, %1}" : "=v"(to) : "v"(from));
  }

  template <lane In>
  UNJAG_AVX512 static void load_first(In (&to)[lanes], const In* from, int count, In last) {
    constexpr std::size_t step = smaller(lanes, bytes / sizeof(In));
    using values = lanes_of<unsigned_bits<In>, step>;
    using words = vector<std::int32_t>;
    std::uint16_t inside;
    asm("vpcmpgtd {%1, %2, %0|%0, %2, %1}"
        : "=Yk"(inside)
        : "v"(words{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}), "v"(words{} + count));
    UNJAG_UNROLL
    for (std::size_t i = 0; i < lanes; i += step) {
      values read = values{} + std::bit_cast<unsigned_bits<In>>(last);
      asm("vmovdqu%c3 {%1, %0%{%2%}|%0%{%2%}, %1}"
          : "+v"(read)
          : "m"(*memory_at<values>(from, i)), "Yk"(static_cast<std::uint16_t>(inside >> i)), "i"(8 * sizeof(In)));
      std::memcpy(static_cast<void*>(to + i), &read, sizeof read);
    }
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel

#endif
