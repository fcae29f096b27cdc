// The collator of images.cpp, which tests/engines also compares with DETR's processor.
#pragma once

#include <array>
#include <cstdint>
#include <unjag/features.hpp>
#include <vector>

namespace uj = unjag;

struct photo {
  std::size_t height, width;
  std::vector<std::uint8_t> rgb;
};

inline constexpr uj::field<"pixel_values", uj::image<std::uint8_t, 3>> pixel_values;
inline constexpr auto pixel_mask = uj::named<"pixel_mask">;

inline auto collate_photos(const std::vector<photo>& photos) {
  constexpr std::array mean{255 * 0.485F, 255 * 0.456F, 255 * 0.406F};
  constexpr std::array deviation{255 * 0.229F, 255 * 0.224F, 255 * 0.225F};
  constexpr auto pixels = uj::channels_first(uj::normalized(uj::padded(pixel_values), mean, deviation));
  constexpr uj::collator collate{pixels, uj::pixel_mask(pixel_mask, pixels)};
  return collate(uj::borrow(
      photos, pixel_values = [](const photo& one) {
        return uj::tensor_view<const std::uint8_t, 3>(one.rgb.data(), {one.height, one.width, 3});
      }));
}
