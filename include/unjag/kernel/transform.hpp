// A function of each element of some frames, kept in order or transposed. The loops have fixed lengths and store to
// the stack first, which lets -O2 vectorise any simple function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "dispatch.hpp"

namespace unjag::detail::kernel {

/// Items of `channels` elements each, back to back.
template <class In>
struct frames {
  const In* first;
  std::size_t count;
  std::size_t channels;

  [[nodiscard]] const In* at(std::size_t frame, std::size_t channel) const {
    return first + frame * channels + channel;
  }
};

inline namespace UNJAG_DETAIL_BUILD {

inline constexpr std::size_t least_block = 16;

/// Enough for a whole vector of the narrowest element.
template <class Vectors, class Out, class In>
inline constexpr std::size_t block_for = larger(least_block, Vectors::bytes / smaller(sizeof(Out), sizeof(In)));

/// A vector at a time: under a target attribute, GCC's `memcpy` would take the vectors apart.
template <class Vectors, class Out, std::size_t Count>
UNJAG_INLINE void copy_out(Out* out, const Out (&cells)[Count]) {
  if constexpr (Vectors::bytes > 16 && sizeof cells % larger<std::size_t>(Vectors::bytes, 1) == 0) {
    UNJAG_UNROLL
    for (std::size_t byte = 0; byte < Count * sizeof(Out); byte += Vectors::bytes) {
      typename Vectors::template vector<std::uint32_t> some;
      std::memcpy(&some, reinterpret_cast<const char*>(cells) + byte, sizeof some);
      std::memcpy(reinterpret_cast<char*>(out) + byte, &some, sizeof some);
    }
  } else {
    std::memcpy(static_cast<void*>(out), cells, sizeof cells);
  }
}

/// `out[i] = value(i)`.
template <class Vectors, std::size_t Block, class Out, class Value>
UNJAG_INLINE void write_values(Out* out, std::size_t count, Value value) {
  if (count >= Block) {
    in_blocks<Block>(count, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
      Out cells[Block];
      for (std::size_t i = 0; i < Block; ++i) cells[i] = value(first + i);
      copy_out<Vectors>(out + first, cells);
    });
  } else if constexpr (Block > least_block) {
    write_values<Vectors, least_block>(out, count, value);
  } else {
    for (std::size_t i = 0; i < count; ++i) out[i] = value(i);
  }
}

struct transform_loop {
  template <class Vectors, class Out, class In, class Function>
  UNJAG_INLINE static void run(Out* out, frames<In> from, Function function) {
    if (from.channels == 1) {  // such as a waveform
      return write_values<Vectors, block_for<Vectors, Out, In>>(
          out, from.count, [&](std::size_t i) UNJAG_INLINE_LAMBDA { return function(from.first[i], std::size_t{0}); });
    }
    for (; from.count != 0; --from.count, from.first += from.channels, out += from.channels) {
      write_values<Vectors, block_for<Vectors, Out, In>>(
          out, from.channels,
          [&](std::size_t channel) UNJAG_INLINE_LAMBDA { return function(from.first[channel], channel); });
    }
  }
};

/// `out[frame][channel] = function(element, channel)`. It may be called twice for an element.
template <path Path = path::UNJAG_KERNEL, class Out, class In, class Function>
UNJAG_INLINE void write_frames(Out* out, frames<In> from, const Function& function) {
  dispatch<Path, transform_loop, widest_for_users>(out, from, function);
}

struct search_loop {
  template <class Vectors, class In, class Test>
  UNJAG_INLINE static bool run(frames<In> from, Test test) {
    unsigned failed[least_block] = {};
    unsigned any = 0;
    for (; from.count != 0; --from.count, from.first += from.channels) {
      if (from.channels < least_block) {
        for (std::size_t channel = 0; channel < from.channels; ++channel)
          any |= test(from.first[channel], channel) ? 0U : 1U;
        continue;
      }
      in_blocks<least_block>(from.channels, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
        for (std::size_t i = 0; i < least_block; ++i) failed[i] |= test(from.first[first + i], first + i) ? 0U : 1U;
      });
    }
    for (const unsigned one : failed) any |= one;
    return any == 0;
  }
};

/// Whether `test(element, channel)` holds for them all.
template <path Path = path::UNJAG_KERNEL, class In, class Test>
UNJAG_INLINE bool all_pass(frames<In> from, const Test& test) {
  return dispatch<Path, search_loop, widest_for_users>(from, test);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
