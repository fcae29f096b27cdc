// Frames with strides. They are brought together a tile at a time, for the loops that take dense ones.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "transpose.hpp"

namespace unjag::detail::kernel {

/// Strides count elements, and may be negative.
template <class In>
struct strided_frames {
  const In* first;
  std::size_t count;
  std::size_t channels;
  std::ptrdiff_t frame_stride;
  std::ptrdiff_t channel_stride;

  [[nodiscard]] UNJAG_INLINE const In* at(std::size_t frame, std::size_t channel) const {
    return first +
           (static_cast<std::ptrdiff_t>(frame) * frame_stride + static_cast<std::ptrdiff_t>(channel) * channel_stride);
  }

  /// Three neighbouring bytes of each pixel, in either order.
  [[nodiscard]] UNJAG_INLINE bool are_pixels(std::ptrdiff_t bytes) const {
    return sizeof(In) == 1 && channels == 3 && frame_stride == bytes && (channel_stride == 1 || channel_stride == -1);
  }
  [[nodiscard]] UNJAG_INLINE const In* lowest() const { return at(0, channel_stride < 0 ? channels - 1 : 0); }
};

inline namespace UNJAG_DETAIL_BUILD {

struct gather_loop {
  template <class Vectors, class In>
  UNJAG_INLINE static void run(In* out, strided_frames<In> from) {
    std::size_t frame = 0;
#ifdef UNJAG_DETAIL_SHUFFLES
    if constexpr (for_speed && sizeof(In) == 1 && shuffles_bytes<Vectors>) {
      constexpr std::make_index_sequence<16> each;
      const bool backwards = from.channel_stride < 0;
      if (from.are_pixels(3) && backwards) frame = shuffle<3, true>(out, from, each);
      if (from.are_pixels(4))
        frame = backwards ? shuffle<4, true>(out, from, each) : shuffle<4, false>(out, from, each);
    }
#endif
    for (; frame < from.count; ++frame) {
      for (std::size_t channel = 0; channel < from.channels; ++channel)
        out[frame * from.channels + channel] = *from.at(frame, channel);
    }
  }

 private:
#ifdef UNJAG_DETAIL_SHUFFLES
  /// SSE2 can't.
  template <class Vectors>
  static constexpr bool shuffles_bytes = Vectors::bytes > 16 ||
                                         (Vectors::bytes == 16 && widest_for_users == path::portable);

  /// Gives the pixels that it did. It stops where a load or a store would pass the last one.
  template <std::size_t Bytes, bool Backwards, class In, std::size_t... Byte>
  UNJAG_INLINE static std::size_t shuffle(In* out, strided_frames<In> from, std::index_sequence<Byte...> /*bytes*/) {
    using vector [[gnu::vector_size(16)]] = std::uint8_t;
    const In* const first = from.lowest();
    std::size_t done = 0;
    for (; done + 6 <= from.count; done += 16 / Bytes) {
      vector some;
      std::memcpy(&some, first + done * Bytes, sizeof some);
      some = __builtin_shufflevector(some, some, ((Byte / 3 * Bytes + (Backwards ? 2 - Byte % 3 : Byte % 3)) % 16)...);
      std::memcpy(static_cast<void*>(out + done * 3), &some, sizeof some);
    }
    return done;
  }
#endif
};

/// Calls `visit(first frame, first channel, frames)` on dense pieces, which last only for the call. Only a frame that
/// is larger than a tile is split.
template <path Path = path::UNJAG_KERNEL, class In, class Visit>
void in_dense_pieces(const strided_frames<In>& from, Visit visit) {
  if ((from.channel_stride == 1 || from.channels == 1) &&
      from.frame_stride == static_cast<std::ptrdiff_t>(from.channels))
    return visit(std::size_t{0}, std::size_t{0}, frames<In>{from.first, from.count, from.channels});
  constexpr std::size_t room = larger<std::size_t>(6144 / sizeof(In), 1);
  In tile[room];
  const std::size_t step = larger<std::size_t>(room / larger<std::size_t>(from.channels, 1), 1);
  for (std::size_t frame = 0; frame < from.count; frame += step) {
    for (std::size_t channel = 0; channel < from.channels; channel += room) {
      const strided_frames<In> piece{from.at(frame, channel), smaller(step, from.count - frame),
                                     smaller(room, from.channels - channel), from.frame_stride, from.channel_stride};
      dispatch<Path, gather_loop, sizeof(In) == 1 ? path::avx2 : path::portable>(&tile[0], piece);
      visit(frame, channel, frames<In>{tile, piece.count, piece.channels});
    }
  }
}

/// Pixels of four bytes are the lanes of a vector already, so shifts separate their channels.
struct word_pixel_loop {
  template <class Vectors, class Out, class Function>
  UNJAG_INLINE static void run(Out* out, std::size_t plane, strided_frames<std::uint8_t> from, Function function) {
    const std::uint8_t* const bytes = from.lowest();
    const unsigned first_shift = from.channel_stride < 0 ? 16 : 0;
    const auto write = [&](std::size_t first, unsigned early) UNJAG_INLINE_LAMBDA {
      const std::uint8_t* const words = bytes + 4 * first - early;
      UNJAG_UNROLL
      for (std::size_t channel = 0; channel < 3; ++channel) {
        const unsigned shift = 8 * early + (channel == 0 ? first_shift : channel == 1 ? 8 : 16 - first_shift);
        alignas(cache_line) Out cells[least_block];
        for (std::size_t i = 0; i < least_block; ++i) {
          std::int32_t word = 0;
          std::memcpy(&word, words + 4 * i, sizeof word);
          cells[i] = function(static_cast<float>(word >> shift & 255), channel);
        }
        copy_out<Vectors>(out + channel * plane + first, cells);
        prefetch<1>(out + channel * plane + first, 8 * cache_line);
      }
    };
    for (std::size_t first = 0; first + least_block < from.count; first += least_block) write(first, 0);
    write(from.count - least_block, 1);  // a byte early, since the last pixel may have no fourth
  }
};

/// `write_transposed` in one pass, if these are such pixels and the function takes floats.
template <path Path = path::UNJAG_KERNEL, class Out, class In, class Function>
UNJAG_INLINE bool write_word_pixels([[maybe_unused]] Out* out, [[maybe_unused]] std::size_t plane,
                                    [[maybe_unused]] const strided_frames<In>& from,
                                    [[maybe_unused]] const Function& function) {
  if constexpr (for_speed && std::same_as<In, std::uint8_t> && std::endian::native == std::endian::little &&
                requires { requires Function::takes_floats; }) {
    if (from.are_pixels(4) && from.count > least_block) {
      dispatch<Path, word_pixel_loop, widest_for_users>(out, plane, from, function);
      return true;
    }
  }
  return false;
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
