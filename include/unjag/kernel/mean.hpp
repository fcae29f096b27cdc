// The mean of some vectors. Each element is summed in order, so every path gives the same bits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "../core/ranges.hpp"
#include "copy.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

using token_ranges = std::span<const consecutive>;

UNJAG_INLINE std::size_t divisor(token_ranges tokens) {
  std::size_t count = 0;
  for (const consecutive range : tokens) count += range.count;
  return larger<std::size_t>(count, 1);
}

struct mean_loop {
  template <class Vectors, class T>
  UNJAG_INLINE static void run(T* out, const T* first, token_ranges tokens, std::size_t size) {
    std::size_t done = 0;
    if constexpr (built_in<T>) {
      using vector = typename Vectors::template vector<T>;
      if constexpr (for_speed) done = columns<vector, 8>(out, first, tokens, size, done);
      done = columns<vector, 1>(out, first, tokens, size, done);
    }
    columns<T, 1>(out, first, tokens, size, done);
  }

 private:
  /// Sums blocks of `Count` vectors in registers, from column `done` on, and returns the first column that is left.
  template <class Vector, std::size_t Count, class T>
  UNJAG_INLINE static std::size_t columns(T* out, const T* first, token_ranges tokens, std::size_t size,
                                          std::size_t done) {
    constexpr std::size_t lanes = lanes_in<Vector, T>;
    const auto count = static_cast<T>(divisor(tokens));
    for (; done + Count * lanes <= size; done += Count * lanes) {
      Vector sums[Count] = {};
      for (const consecutive range : tokens) {
        for (std::size_t token = range.first; token < range.end(); ++token) {
          UNJAG_UNROLL
          for (std::size_t i = 0; i < Count; ++i) {
            Vector next;
            std::memcpy(static_cast<void*>(&next), first + token * size + done + i * lanes, sizeof next);
            sums[i] += next;
          }
        }
      }
      UNJAG_UNROLL
      for (std::size_t i = 0; i < Count; ++i) {
        T means[lanes];
        std::memcpy(means, &sums[i], sizeof means);
        for (T& mean : means) mean /= count;  // 32-bit NEON can't divide exactly
        std::memcpy(out + done + i * lanes, means, sizeof means);
      }
    }
    return done;
  }
};

/// 16-bit floats are summed as floats, and rounded once.
template <path Path>
struct half_mean_loop {
  template <class Vectors, class T>
  UNJAG_INLINE static void run(T* out, const T* first, token_ranges tokens, std::size_t size) {
    constexpr std::size_t block = 256;
    const auto count = static_cast<float>(divisor(tokens));
    for (std::size_t done = 0; done < size; done += block) {
      const std::size_t columns = smaller(block, size - done);
      float sums[block] = {};
      float next[block] = {};
      for (const consecutive range : tokens) {
        for (std::size_t token = range.first; token < range.end(); ++token) {
          copy<Path>(next, first + token * size + done, columns);
          for (std::size_t i = 0; i < block; ++i) sums[i] += next[i];
        }
      }
      for (float& sum : sums) sum /= count;
      copy<Path>(out + done, static_cast<const float*>(sums), columns);
    }
  }
};

/// A sum can overflow though its mean doesn't. Such a column is summed again, with each term divided first.
template <class T>
void mend_overflows(T* out, const T* first, token_ranges tokens, std::size_t size) {
  using real = std::conditional_t<half_float<T>, float, T>;
  const auto finite = [out](std::size_t i) UNJAG_INLINE_LAMBDA { return is_finite(cast_to<real>(out[i])); };
  unsigned overflows[most_lanes] = {};
  if (size >= most_lanes) {
    in_blocks<most_lanes>(size, [&](std::size_t at) UNJAG_INLINE_LAMBDA {
      for (std::size_t i = 0; i < most_lanes; ++i) overflows[i] |= finite(at + i) ? 0U : 1U;
    });
    if (std::ranges::count(overflows, 1U) == 0) return;
  }
  using wide_real = std::common_type_t<real, double>;
  const auto count = static_cast<wide_real>(divisor(tokens));
  for (std::size_t i = 0; i < size; ++i) {
    if (finite(i)) continue;
    wide_real mean = 0;
    for (const consecutive range : tokens) {
      for (std::size_t token = range.first; token < range.end(); ++token)
        mean += cast_to<wide_real>(first[token * size + i]) / count;
    }
    out[i] = cast_to<T>(mean);
  }
}

/// Of some vectors of `size` elements; zeros for none.
template <path Path = path::UNJAG_KERNEL, class T>
UNJAG_INLINE void write_mean(T* out, const T* first, token_ranges tokens, std::size_t size) {
  using loop = std::conditional_t<half_float<T>, half_mean_loop<Path>, mean_loop>;
  dispatch<Path, loop, widest_if(built_in<T> || half_float<T>)>(out, first, tokens, size);
  mend_overflows(out, first, tokens, size);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
