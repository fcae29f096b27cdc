#pragma once

#include <algorithm>
#include <cstddef>

#include "../../kernel/strided.hpp"
#include "opened.hpp"

namespace unjag {
namespace detail {

/// Each line has a plane for each channel.
struct planar {
  template <std::size_t Leading, class Shape>
  static constexpr Shape arrange(Shape shape) {
    std::rotate(shape.begin() + Leading, shape.end() - 1, shape.end());
    return shape;
  }

  template <bool ByChannel, class T, class In, class Function, class = this_build>
  static void write(T* out, frame_layout to, std::size_t frame, kernel::frames<In> from, const Function& function) {
    kernel::write_transposed(out + first_cell(to, frame), to.plane, from, function);
  }

  template <bool ByChannel, class T, class In, class Function, class = this_build>
  static void write(T* out, frame_layout to, std::size_t frame, const kernel::strided_frames<In>& from,
                    const Function& function) {
    T* const first = out + first_cell(to, frame);
    if (from.frame_stride == 1) {  // the source has planes too
      for (std::size_t channel = 0; channel < from.channels; ++channel) {
        kernel::write_frames(first + channel * to.plane, kernel::frames<In>{from.at(0, channel), from.count, 1},
                             from_channel<Function>{function, channel});
      }
    } else if (!kernel::write_word_pixels(first, to.plane, from, function)) {
      kernel::in_dense_pieces(from, [&](std::size_t done, std::size_t channel, kernel::frames<In> piece) {
        kernel::write_transposed(first + channel * to.plane + done, to.plane, piece,
                                 from_channel<Function>{function, channel});
      });
    }
  }

  template <bool ByChannel, class = this_build>
  static void pad(auto out, frame_layout to, consecutive frames, const auto& value) {
    const auto first = out + first_cell(to, frames.first);
    for (std::size_t channel = 0; channel < to.channels; ++channel)
      kernel::fill(first + channel * to.plane, value(channel), frames.count);
  }

  static constexpr std::size_t first_cell(frame_layout to, std::size_t frame) {
    return frame / to.plane * to.plane * to.channels + frame % to.plane;
  }
  static constexpr std::size_t cells_per_frame(frame_layout /*to*/) { return 1; }
  static constexpr std::size_t channel_step(frame_layout to) { return to.plane; }
};

}  // namespace detail

/// Moves a field's last axis before its others: `[B, C, T]`, `[B, C, H, W]`, or `[C, total]` for a flat output.
template <detail::output_of_values O>
constexpr auto channels_first(const O& values) {
  using from = detail::values_of<O>;
  static_assert(detail::about<!detail::leaf_of<typename from::kind>::extents.empty(), typename from::key>,
                "unjag: channels_first needs items with an axis, such as ragged<float, 80>");
  return detail::with_order<detail::planar>(detail::opened(values));
}

/// The same for a `per_token` formula that returns an array.
template <output O>
  requires requires(const O& values) { values.with_channels_first(); }
constexpr auto channels_first(const O& values) {
  return values.with_channels_first();
}

}  // namespace unjag
