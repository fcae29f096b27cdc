// Writes a picture into the memory of an ncnn::Mat, for with_ncnn.py.
#include <unjag/features.hpp>

#include "support/fields.hpp"

extern "C" bool write_picture(const std::uint8_t* rgb, std::size_t height, std::size_t width, float* mat,
                              std::ptrdiff_t channel_step) {
  static constexpr uj::field<"image", uj::image<std::uint8_t, 3>> image;
  constexpr uj::collator collate{
      uj::channels_first(uj::normalized(uj::padded(image), std::array{10, 20, 30}, std::array{2, 4, 8}))};
  const std::array pictures{uj::tensor_view<const std::uint8_t, 3>(rgb, {height, width, 3})};
  const uj::strided_view<float, 3> planes(mat, {3, height, width},
                                          {channel_step, static_cast<std::ptrdiff_t>(width), 1});
  return collate.try_into(uj::buffers{image = planes}, uj::borrow(image = pictures)).ok();
}
