// The collator of camera.cpp, which tests/engines also compares with OpenCV.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unjag/features.hpp>

namespace uj = unjag;

/// As a driver hands it over.
struct camera_frame {
  const std::uint8_t* bgra;
  std::size_t width, height;
  std::ptrdiff_t stride;  ///< bytes from one line to the next
};

inline constexpr std::size_t input_width = 320, input_height = 192;
inline constexpr uj::field<"images", uj::image<std::uint8_t, 3>> images;

inline auto rgb_of(const camera_frame& frame) {
  const uj::strided_view<const std::uint8_t, 3> bgra(frame.bgra, {frame.height, frame.width, 4}, {frame.stride, 4, 1});
  return bgra.slice(2, 0, 3).reversed(2);
}

/// Writes `[1, 3, 192, 320]`.
inline uj::status letterbox(const camera_frame& frame, std::span<float> input) {
  constexpr auto boxed =
      uj::padded(images, {.value = 114, .width = input_width, .height = input_height, .centered = true});
  static constexpr uj::collator collate{
      uj::channels_first(uj::normalized(boxed, std::array{0, 0, 0}, std::array{255, 255, 255}))};
  const std::span one(&frame, 1);
  const auto written = collate.try_into(uj::buffers{images = input}, uj::borrow(one, images = rgb_of));
  return written ? uj::status() : written.error();
}
