// A camera's BGRA frame into a detector's own buffer: letterboxed, RGB, scaled and channels first, with no heap.
#include "camera.hpp"

#include "expect.hpp"
#include "support/counted_heap.hpp"

constexpr std::size_t width = 320, height = 180, stride = 1344;
std::array<std::uint8_t, height * stride> pixels;
std::array<float, 3 * input_height * input_width> input;

int main() {
  pixels[0] = 51;   // blue
  pixels[2] = 255;  // red

  const std::size_t allocations = heap::requests;
  expect(letterbox({pixels.data(), width, height, stride}, input).ok());
  const uj::tensor_view<const float, 3> planes(input.data(), {3, input_height, input_width});
  expect(planes(0, 5, 0) == 114 / 255.F && planes(0, 186, 0) == 114 / 255.F);
  expect(planes(0, 6, 0) == 1 && planes(1, 6, 0) == 0 && planes(2, 6, 0) == 0.2F);

  // Resizing is the caller's, so a frame that is too wide is an error.
  expect(letterbox({pixels.data(), width + 1, height, stride}, input).error().code == uj::errc::too_long);
  expect(heap::requests == allocations);
}
