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

#define UNJAG_AVX2 UNJAG_FLATTEN [[gnu::target("avx2")]]
#define UNJAG_AVX512 UNJAG_FLATTEN [[gnu::target("avx2,bmi2,avx512f,avx512vl,avx512bw,avx512dq")]]

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

template <class T, std::size_t Lanes>
struct generic_vector {
  using type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <class T, std::size_t Lanes>
using lanes_of = typename generic_vector<T, Lanes>::type;

/// A memory operand. A masked one may start outside its object, where pointer arithmetic is undefined.
template <class Vector, class T>
UNJAG_INLINE auto& memory_at(T* first, std::size_t index = 0) {
  struct [[gnu::may_alias]] operand {
    char bytes[sizeof(Vector)];
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return *reinterpret_cast<operand*>(reinterpret_cast<std::uintptr_t>(first) + index * sizeof(T));
}

/// Converts the first lanes. GCC splits `__builtin_convertvector` into halves, but sees through a list of lanes.
template <class Out, class In, class To, class From, std::size_t... Lane>
UNJAG_INLINE void convert_lanes(To& to, const From& from, std::index_sequence<Lane...> each) {
  if constexpr (std::floating_point<Out> != std::floating_point<In> && smaller(sizeof(Out), sizeof(In)) < 4) {
    lanes_of<std::int32_t, sizeof...(Lane)> between;
    convert_lanes<std::int32_t, In>(between, from, each);
    if constexpr (std::floating_point<Out>) {
      to = __builtin_convertvector(between, To);  // or GCC would join the two steps into one that it lacks
    } else {
      convert_lanes<Out, std::int32_t>(to, between, each);
    }
  } else {
    to = To{static_cast<Out>(from[Lane])...};
  }
}

/// 0, 1, 2...
template <class T, std::size_t... Lane>
UNJAG_INLINE void number_lanes(lanes_of<T, sizeof...(Lane)>& numbers, std::index_sequence<Lane...> /*each*/) {
  numbers = lanes_of<T, sizeof...(Lane)>{static_cast<T>(Lane)...};
}

/// Stores one cell past the cache, if there is an instruction for its size.
template <lane Out>
UNJAG_INLINE void stream_cell(Out* out, Out value) {
  if constexpr (sizeof(Out) >= 4) {
    asm("movnti {%1, %0|%0, %1}" : "=m"(*out) : "r"(std::bit_cast<unsigned_bits<Out>>(value)));
  } else {
    *out = value;
  }
}

/// What the two have in common: all that needs no mask. `Vectors::broadcast` isn't here, because GCC would build the
/// vector lane by lane in a function without the target.
template <class Vectors, std::size_t Bytes>
struct wide {
  static constexpr std::size_t bytes = Bytes;

  template <class T>
  using vector = lanes_of<T, Bytes / sizeof(T)>;

  template <class Brush>
  static constexpr std::size_t lanes =
      smaller<std::size_t>(32, Bytes / larger(sizeof(typename Brush::output), sizeof(typename Brush::input)));

  /// Writes `lanes` cells of `brush`, from `index` on.
  template <class Out, class Brush>
  UNJAG_INLINE static void store(Out* out, const Brush& brush, std::size_t index) {
    cells<Brush> values;
    load(values, brush, index);
    std::memcpy(static_cast<void*>(out), &values, sizeof values);
  }

 protected:
  template <class Brush>
  using cells = lanes_of<unsigned_bits<typename Brush::output>, lanes<Brush>>;

  template <class Brush>
  using each_lane = std::make_index_sequence<lanes<Brush>>;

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

  template <class Out, class In, class Read>
  UNJAG_INLINE static void convert_read(cells<convert<Out, In>>& values, const Read& read) {
    lanes_of<lane_of<Out>, lanes<convert<Out, In>>> converted;
    if constexpr (!half_and_float<Out, In>) {
      convert_lanes<lane_of<Out>, lane_of<In>>(converted, read, each_lane<convert<Out, In>>{});
    } else if constexpr (dtype_of<Out> == dtype::float16) {
      Vectors::to_float16(converted, read);
    } else if constexpr (dtype_of<In> == dtype::float16) {
      Vectors::from_float16(converted, read);
    } else {
      convert_bfloat16<half_float<Out>>(converted, read);
    }
    std::memcpy(&values, &converted, sizeof values);
  }

  template <class Out, class In>
  UNJAG_INLINE static void load(cells<convert<Out, In>>& values, convert<Out, In> brush, std::size_t index) {
    lanes_of<lane_of<In>, lanes<convert<Out, In>>> read;
    std::memcpy(&read, brush.from + index, sizeof read);
    convert_read<Out, In>(values, read);
  }

  template <class Vector, class Out>
  UNJAG_INLINE static void load(Vector& values, fill<Out> brush, std::size_t /*index*/) {
    Vectors::broadcast(values, std::bit_cast<unsigned_bits<Out>>(brush.value));
  }

  template <class Out>
  UNJAG_INLINE static void load(cells<count_up<Out>>& values, count_up<Out> brush, std::size_t index) {
    cells<count_up<Out>> steps;
    number_lanes<unsigned_bits<Out>>(steps, each_lane<count_up<Out>>{});
    load(values, fill<Out>{brush[index]}, 0);
    values += steps;
  }
};

struct avx2 : wide<avx2, 32> {
  // Every processor with AVX2 has F16C.
  template <class Halves>
  UNJAG_AVX2 static void to_float16(Halves& to, const vector<float>& from) {
    asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=x"(to) : "x"(from));
  }

  template <class Halves>
  UNJAG_AVX2 static void from_float16(vector<float>& to, const Halves& from) {
    asm("vcvtph2ps {%1, %0|%0, %1}" : "=x"(to) : "x"(from));
  }

  template <class Vector, class T>
  UNJAG_AVX2 static void broadcast(Vector& values, T value) {
    values = Vector{} + value;
  }

  /// It can't narrow to small elements across a whole vector.
  template <class Brush>
  using best_for =
      std::conditional_t<(sizeof(typename Brush::output) < smaller<std::size_t>(sizeof(typename Brush::input), 4) &&
                          !half_float<typename Brush::output>),
                         portable, wide>;

  template <class Brush>
  static constexpr std::size_t lanes = best_for<Brush>::template lanes<Brush>;

  template <class Out, class Brush>
  UNJAG_INLINE static void store(Out* out, const Brush& brush, std::size_t index) {
    best_for<Brush>::store(out, brush, index);
  }

  /// Its masked loads are slower than padding a line first, so it lays only what it needn't read.
  template <class Brush>
  static constexpr bool lays = !Brush::reads_memory && sizeof(typename Brush::output) >= 4;

  template <class Out, class Brush>
  UNJAG_AVX2 static void stream(Out* out, const Brush& brush, std::size_t index) {
    cells<Brush> values;
    load(values, brush, index);
    asm("vmovntdq {%1, %0|%0, %1}" : "=m"(memory_at<cells<Brush>>(out)) : "x"(values));
  }

  /// Writes a line of `lanes` cells or more: `brush[column]` on some `columns`, and `pad` on the rest.
  template <class Out, class Brush>
  UNJAG_AVX2 static void lay(Out* out, std::size_t width, Brush brush, consecutive columns, Out pad) {
    using number = signed_bits<typename Brush::input>;
    using numbers = lanes_of<number, lanes<Brush>>;
    constexpr std::size_t step = lanes<Brush>;
    // Comparisons are signed, so the numbers start from the lowest at the first of the columns, and wrap round.
    using wrapping = lanes_of<unsigned_bits<number>, step>;
    const auto biased = [](std::size_t count) {
      return static_cast<unsigned_bits<number>>(count + highest<number> + 1);
    };
    const numbers end = numbers{} + static_cast<number>(biased(columns.count));
    wrapping first;
    number_lanes<unsigned_bits<number>>(first, each_lane<Brush>{});
    first += biased(0 - columns.first);
    wrapping at = first;
    for (std::size_t column = 0; column + step < width; column += step, at += step) {
      lay_step(out, brush, column, numbers(at) < end, pad);
    }
    lay_step(out, brush, width - step, numbers(first + static_cast<unsigned_bits<number>>(width - step)) < end, pad);
  }

 private:
  template <class Out, class Brush, class Mask>
  UNJAG_AVX2 static void lay_step(Out* out, Brush brush, std::size_t column, const Mask& inside, Out pad) {
    cells<Brush> values;
    cells<Brush> padding;
    load(values, brush, column);
    load(padding, fill<Out>{pad}, 0);
    values = padding ^ ((values ^ padding) & cells<Brush>(inside));
    std::memcpy(static_cast<void*>(out + column), &values, sizeof values);
  }
};

/// A pad value that is no wider than the input can be put in before the conversion, which is less work.
template <class Brush, class Out = typename Brush::output, class In = typename Brush::input>
inline constexpr bool pads_input =
    same_bits<Out, In> || (std::integral<Out> && integer<In> && sizeof(Out) < sizeof(In));

struct avx512 : wide<avx512, 64> {
  template <class Halves>
  UNJAG_AVX512 static void to_float16(Halves& to, const vector<float>& from) {
    asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=v"(to) : "v"(from));
  }

  template <class Halves>
  UNJAG_AVX512 static void from_float16(vector<float>& to, const Halves& from) {
    asm("vcvtph2ps {%1, %0|%0, %1}" : "=v"(to) : "v"(from));
  }

  template <class Vector, class T>
  UNJAG_AVX512 static void broadcast(Vector& values, T value) {
    values = Vector{} + value;
  }

  template <class Brush>
  static constexpr bool lays = true;

  template <class Out, class Brush>
  UNJAG_AVX512 static void stream(Out* out, const Brush& brush, std::size_t index) {
    cells<Brush> values;
    load(values, brush, index);
    asm("vmovntdq {%1, %0|%0, %1}" : "=m"(memory_at<cells<Brush>>(out)) : "v"(values));
  }

  /// The first `count` lanes, and zeros.
  template <class T, class Vector>
  UNJAG_AVX512 static void read_first(Vector& values, const T* from, std::size_t count) {
    read_masked<T>(values, memory_at<Vector>(from), first_lanes(count));
  }

  /// `store`, for only the first `count` lanes.
  template <class Out, class Brush>
  UNJAG_AVX512 static void store_first(Out* out, const Brush& brush, std::size_t index, std::size_t count) {
    cells<Brush> values;
    load_masked(values, brush, index, first_lanes(count));
    write_masked(out, values, first_lanes(count));
  }

  /// See `avx2::lay`. The line may be of any width.
  template <class Out, class Brush>
  UNJAG_AVX512 static void lay(Out* out, std::size_t width, Brush brush, consecutive columns, Out pad) {
    constexpr std::size_t step = lanes<Brush>;
    using numbers = lanes_of<std::uint16_t, step>;
    const numbers end = numbers{} + static_cast<std::uint16_t>(columns.count);
    numbers at;
    number_lanes<std::uint16_t>(at, each_lane<Brush>{});
    at -= static_cast<std::uint16_t>(columns.first);
    cells<Brush> values;
    if (width < step) {
      lay_step(values, brush, 0, at, end, pad);
      return write_masked(out, values, first_lanes(width));
    }
    const numbers last = at + static_cast<std::uint16_t>(width - step);
    for (std::size_t column = 0; column < width - step; column += step, at += step) {
      lay_step(values, brush, column, at, end, pad);
      std::memcpy(static_cast<void*>(out + column), &values, sizeof values);
    }
    lay_step(values, brush, width - step, last, end, pad);
    std::memcpy(static_cast<void*>(out + width - step), &values, sizeof values);
  }

 private:
  using mask = std::uint32_t;

  /// Instructions work on 16 bytes or more.
  template <class T, std::size_t Lanes>
  using in_register = lanes_of<T, larger(Lanes, 16 / sizeof(T))>;

  UNJAG_AVX512 static mask first_lanes(std::size_t count) { return static_cast<mask>((std::uint64_t{1} << count) - 1); }

  template <class T, class Vector, class Memory>
  UNJAG_AVX512 static void read_masked(Vector& values, const Memory& from, mask inside) {
    asm("vmovdqu%c3 {%1, %0%{%2%}%{z%}|%0%{%2%}%{z%}, %1}"
        : "=v"(values)
        : "m"(from), "Yk"(inside), "i"(8 * sizeof(T)));
  }

  template <class Out, class Vector>
  UNJAG_AVX512 static void write_masked(Out* out, const Vector& values, mask inside) {
    in_register<unsigned_bits<Out>, sizeof(Vector) / sizeof(Out)> whole{};
    std::memcpy(&whole, &values, sizeof values);
    asm("vmovdqu%c3 {%1, %0%{%2%}|%0%{%2%}, %1}"
        : "+m"(memory_at<decltype(whole)>(out))
        : "v"(whole), "Yk"(inside), "i"(8 * sizeof(Out)));
  }

  template <class Brush>
  UNJAG_AVX512 static void load_masked(cells<Brush>& values, const Brush& brush, std::size_t index,
                                       [[maybe_unused]] mask inside) {
    if constexpr (Brush::reads_memory) {
      using In = typename Brush::input;
      in_register<lane_of<In>, lanes<Brush>> read;
      read_masked<In>(read, memory_at<decltype(read)>(brush.from, index), inside);
      convert_read<typename Brush::output, In>(values, read);
    } else {
      load(values, brush, index);
    }
  }

  template <class Out, class Brush, class Numbers>
  UNJAG_AVX512 static void lay_step(cells<Brush>& values, Brush brush, std::size_t column, const Numbers& at,
                                    const Numbers& end, Out pad) {
    using In = typename Brush::input;
    mask inside = 0;
    asm("vpcmpltuw {%2, %1, %0|%0, %1, %2}" : "=Yk"(inside) : "v"(at), "v"(end));
    if constexpr (Brush::reads_memory && pads_input<Brush>) {
      lanes_of<unsigned_bits<In>, lanes<Brush>> padded;
      load(padded, fill<In>{static_cast<In>(pad)}, 0);
      asm("vmovdqu%c3 {%1, %0%{%2%}|%0%{%2%}, %1}"
          : "+v"(padded)
          : "m"(memory_at<decltype(padded)>(brush.from, column)), "Yk"(inside), "i"(8 * sizeof(In)));
      convert_read<unsigned_bits<Out>, unsigned_bits<In>>(values, padded);
      if constexpr (sizeof values >= 16) asm("" : "+v"(values));  // narrowing straight into memory is slower
    } else {
      in_register<unsigned_bits<Out>, lanes<Brush>> padded;
      in_register<unsigned_bits<Out>, lanes<Brush>> whole{};
      load(padded, fill<Out>{pad}, 0);
      load_masked(values, brush, column, inside);
      std::memcpy(&whole, &values, sizeof values);
      asm("vmovdqu%c3 {%1, %0%{%2%}|%0%{%2%}, %1}" : "+v"(padded) : "v"(whole), "Yk"(inside), "i"(8 * sizeof(Out)));
      std::memcpy(&values, &padded, sizeof values);
    }
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel

#endif
