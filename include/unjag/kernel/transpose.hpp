// From frames of channels to a line for each channel, through a tile that stays in the nearest cache.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include "transform.hpp"

#ifdef __has_builtin
#if __has_builtin(__builtin_shufflevector) && !defined(__CUDACC__)
#define UNJAG_DETAIL_SHUFFLES 1
#endif
#endif

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

inline constexpr std::size_t tile_frames = 128;

template <class In>
using tile_line = In[tile_frames];

#ifdef UNJAG_DETAIL_SHUFFLES

/// `Side` frames of `Side` channels in registers.
template <lane In, std::size_t Side>
struct square {
  using vector [[gnu::vector_size(Side * sizeof(In))]] = unsigned_bits<In>;

  /// Interleaving the first half of the vectors with the second, once for each bit of `Side`, transposes them.
  UNJAG_INLINE static void transpose(tile_line<In>* tile, std::size_t frame, const In* from, std::size_t stride) {
    vector lines[Side];
    UNJAG_UNROLL
    for (std::size_t i = 0; i < Side; ++i) std::memcpy(&lines[i], from + i * stride, sizeof(vector));
    interleave<Side>(lines, std::make_index_sequence<Side>{});
    UNJAG_UNROLL
    for (std::size_t i = 0; i < Side; ++i) std::memcpy(static_cast<void*>(tile[i] + frame), &lines[i], sizeof(vector));
  }

 private:
  template <std::size_t Left, std::size_t... Lane>
  UNJAG_INLINE static void interleave(vector (&lines)[Side], std::index_sequence<Lane...> each) {
    const vector before[] = {lines[Lane]...};
    UNJAG_UNROLL
    for (std::size_t i = 0; i < Side / 2; ++i) {
      lines[2 * i] = __builtin_shufflevector(before[i], before[i + Side / 2], (Lane / 2 + Lane % 2 * Side)...);
      lines[2 * i + 1] =
          __builtin_shufflevector(before[i], before[i + Side / 2], (Side / 2 + Lane / 2 + Lane % 2 * Side)...);
    }
    if constexpr (Left > 2) interleave<Left / 2>(lines, each);
  }
};

#endif

struct transpose_loop {
  template <class Vectors, class Out, class In, class Function>
  UNJAG_INLINE static void run(Out* out, std::size_t plane, frames<In> from, Function function) {
#ifdef UNJAG_DETAIL_SHUFFLES
    if constexpr (for_speed && Vectors::bytes > 16 && requires { requires Function::takes_floats; }) {
      if (from.channels == 3 && from.count >= Vectors::lanes)
        return write_pixels<Vectors, 3>(out, plane, from, function);
    }
    if constexpr (for_speed && Vectors::bytes == 32 && std::same_as<In, float> && std::same_as<Out, float>) {
      if (from.channels >= 4 && from.count >= 8) return write_fours<Vectors>(out, plane, from, function);
    }
#endif
    // Only AVX-512 interleaves across a wide vector in one instruction.
    constexpr std::size_t side =
        larger<std::size_t>((Vectors::bytes == 64 && sizeof(In) >= 4 ? 64 : 16) / sizeof(In), 1);
    constexpr std::size_t group = larger<std::size_t>(side, 4);
    alignas(64) tile_line<In> tile[group];
    for (std::size_t channel = 0; channel < from.channels; channel += group) {
      const std::size_t lines = smaller(group, from.channels);
      const std::size_t first = smaller(channel, from.channels - lines);
      for (std::size_t done = 0; done < from.count; done += tile_frames) {
        // A short last tile overlaps the one before, so that it fills a block.
        const std::size_t start = done == 0 ? 0 : smaller(done, from.count - least_block);
        const std::size_t count = smaller(tile_frames, from.count - start);
        gather<Vectors, side>(tile, lines, {from.first + start * from.channels + first, count, from.channels});
        for (std::size_t line = 0; line < lines; ++line) {
          write_values<Vectors, block_for<Vectors, Out, In>>(
              out + (first + line) * plane + start, count,
              [&](std::size_t i) UNJAG_INLINE_LAMBDA { return function(tile[line][i], first + line); });
        }
      }
    }
  }

 private:
#ifdef UNJAG_DETAIL_SHUFFLES
  /// One pass that writes all the planes. Floats are separated in fewer shuffles than bytes are.
  template <class Vectors, std::size_t Channels, class Out, class In, class Function>
  UNJAG_INLINE static void write_pixels(Out* out, std::size_t plane, frames<In> from, const Function& function) {
    constexpr std::size_t lanes = Vectors::lanes;
    in_blocks<lanes>(from.count, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
      alignas(cache_line) float mixed[Channels * lanes];
      Vectors::template convert<Channels * lanes>(mixed, from.first + first * Channels);
      UNJAG_UNROLL
      for (std::size_t channel = 0; channel < Channels; ++channel) {
        alignas(cache_line) float own[lanes];
        alignas(cache_line) Out cells[lanes];
        pick<Vectors>(own, mixed, channel, std::make_index_sequence<lanes>{});
        UNJAG_EACH_LANE
        for (std::size_t i = 0; i < lanes; ++i) cells[i] = function(own[i], channel);
        copy_out<Vectors>(out + channel * plane + first, cells);
        prefetch<1>(out + channel * plane + first, 8 * cache_line);
      }
    });
  }

  /// Four channels of eight frames at a time, with no tile, so that the shuffles hide behind the function's work.
  template <class Vectors, class Out, class Function>
  UNJAG_INLINE static void write_fours(Out* out, std::size_t plane, frames<float> from, const Function& function) {
    const std::size_t stride = from.channels;
    in_blocks<4>(from.channels, [&](std::size_t channel) UNJAG_INLINE_LAMBDA {
      const auto step = [&](Out* __restrict to, const float* early, const float* late) UNJAG_INLINE_LAMBDA {
        alignas(cache_line) float lines[4][8];
        transpose_fours(lines, early, late, stride);
        UNJAG_UNROLL
        for (std::size_t line = 0; line < 4; ++line) {
          alignas(cache_line) Out cells[8];
          UNJAG_EACH_LANE
          for (std::size_t i = 0; i < 8; ++i) cells[i] = function(lines[line][i], channel + line);
          copy_out<Vectors>(to + line * plane, cells);
        }
      };
      // By pointer, since working out twelve addresses from an index would take longer than the rest.
      Out* to = out + channel * plane;
      Out* const last = to + (from.count - 8);
      for (const float* at = from.first + channel; to < last; to += 8, at += 8 * stride) step(to, at, at + 4 * stride);
      const float* const at = from.first + (from.count - 8) * stride + channel;
      step(last, at, at + 4 * stride);
    });
  }

  UNJAG_INLINE static void transpose_fours(float (&out)[4][8], const float* early, const float* late,
                                           std::size_t stride) {
    using half [[gnu::vector_size(16)]] = float;
    using whole [[gnu::vector_size(32)]] = float;
    whole lines[4];
    UNJAG_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
      half low, high;
      std::memcpy(&low, early + i * stride, sizeof low);
      std::memcpy(&high, late + i * stride, sizeof high);
      lines[i] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
    }
    UNJAG_UNROLL
    for (int round = 0; round < 2; ++round) {
      const whole before[] = {lines[0], lines[1], lines[2], lines[3]};
      UNJAG_UNROLL
      for (std::size_t i = 0; i < 2; ++i) {
        lines[2 * i] = __builtin_shufflevector(before[i], before[i + 2], 0, 8, 1, 9, 4, 12, 5, 13);
        lines[2 * i + 1] = __builtin_shufflevector(before[i], before[i + 2], 2, 10, 3, 11, 6, 14, 7, 15);
      }
    }
    UNJAG_UNROLL
    for (std::size_t i = 0; i < 4; ++i) std::memcpy(out[i], &lines[i], sizeof lines[i]);
  }

  /// Every third of three vectors' lanes.
  template <class Vectors, std::size_t... Lane>
  UNJAG_INLINE static void pick(float* out, const float* mixed, std::size_t channel,
                                std::index_sequence<Lane...> /*lanes*/) {
    constexpr std::size_t lanes = sizeof...(Lane);
    typename Vectors::template vector<float> some[3];
    UNJAG_UNROLL
    for (std::size_t i = 0; i < 3; ++i) std::memcpy(&some[i], mixed + i * lanes, sizeof some[i]);
    const auto from = [&]<std::size_t First>(std::integral_constant<std::size_t, First>) UNJAG_INLINE_LAMBDA {
      const auto early = __builtin_shufflevector(some[0], some[1], ((3 * Lane + First) % (2 * lanes))...);
      const auto all =
          __builtin_shufflevector(early, some[2], (3 * Lane + First < 2 * lanes ? Lane : 3 * Lane + First - lanes)...);
      std::memcpy(out, &all, sizeof all);
    };
    if (channel == 0) from(std::integral_constant<std::size_t, 0>{});
    if (channel == 1) from(std::integral_constant<std::size_t, 1>{});
    if (channel == 2) from(std::integral_constant<std::size_t, 2>{});
  }
#endif

  /// The first `lines` channels.
  template <class Vectors, std::size_t Side, class In>
  UNJAG_INLINE static void gather(tile_line<In>* tile, std::size_t lines, frames<In> from) {
    if constexpr (for_speed && Vectors::bytes != 0 && lane<In>) {
      constexpr std::size_t block = block_for<Vectors, In, In>;
      if (from.channels == 2 && from.count >= block) return separate<2, block>(tile, from);
      if (from.channels == 3 && from.count >= block) return separate<3, block>(tile, from);
      if (from.channels == 4 && from.count >= block) return separate<4, block>(tile, from);
#ifdef UNJAG_DETAIL_SHUFFLES
      if (lines % Side == 0 && from.count >= Side) {
        for (std::size_t line = 0; line < lines; line += Side) {
          in_blocks<Side>(from.count, [&](std::size_t i) UNJAG_INLINE_LAMBDA {
            square<In, Side>::transpose(tile + line, i, from.first + i * from.channels + line, from.channels);
          });
        }
        return;
      }
#endif
    }
    for (std::size_t line = 0; line < lines; ++line) {
      for (std::size_t frame = 0; frame < from.count; ++frame)
        tile[line][frame] = from.first[frame * from.channels + line];
    }
  }

  /// Compilers know the shuffles for a few channels, such as a pixel's.
  template <std::size_t Channels, std::size_t Block, class In>
  UNJAG_INLINE static void separate(tile_line<In>* tile, frames<In> from) {
    in_blocks<Block>(from.count, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
      const In* const mixed = from.first + first * Channels;
      UNJAG_NO_ALIASING
      for (std::size_t i = 0; i < Block; ++i) {
        UNJAG_UNROLL
        for (std::size_t channel = 0; channel < Channels; ++channel)
          tile[channel][first + i] = mixed[i * Channels + channel];
      }
    });
  }
};

/// `out[channel * plane + frame] = function(element, channel)`. It may be called twice for an element.
template <path Path = path::UNJAG_KERNEL, class Out, class In, class Function>
UNJAG_INLINE void write_transposed(Out* out, std::size_t plane, frames<In> from, const Function& function) {
  dispatch<Path, transpose_loop, widest_for_users>(out, plane, from, function);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
