// Images of different sizes as DETR takes them: normalised, channels first, padded, and with a mask.
#include "images.hpp"

#include <cmath>

#include "expect.hpp"

int main() {
  const std::vector<photo> photos{{1, 2, {255, 0, 0, 0, 255, 0}}, {2, 1, {0, 0, 255, 9, 9, 9}}};
  const auto batch = collate_photos(photos);
  expect(batch[pixel_values].shape(), {2, 3, 2, 2});
  expect(batch[pixel_mask], {1, 1, 0, 0, 1, 0, 1, 0});
  expect(std::abs(batch[pixel_values](0, 0, 0, 0) - (1 - 0.485F) / 0.229F) < 1e-5F);
  expect(batch[pixel_values](0, 0, 1, 0) == 0);
}
