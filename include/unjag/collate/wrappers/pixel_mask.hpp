#pragma once

#include <array>
#include <cstddef>

#include "../outputs/masks.hpp"
#include "opened.hpp"

namespace unjag {
namespace detail {

/// It derives from the output that it masks, and so has its sizes.
template <class To, class T, class Images>
struct pixel_mask_output : Images {
  using field = To;
  using element_type = T;

  mask_values<T> values;

  static constexpr auto shape(const auto& layout) { return std::array{layout.rows, layout.width, layout.breadth}; }

  constexpr status check_options(const auto& outputs) const {
    UNJAG_TRY(Images::check_options(outputs));
    return values.validate();
  }
  static constexpr status validate(const auto& /*job*/) { return {}; }

  void write(const auto& job, auto out) const {
    this->walk_frames(
        job, [&](const frame_place& at, auto pixels) { kernel::fill(out + at.first, values.attend, pixels.count); },
        [&](std::size_t first, std::size_t count) { kernel::fill(out + first, values.ignore, count); });
  }
};

}  // namespace detail

/// `[B, H, W]`: 1 on the pixels of `images`, which is a padded output of an `image` field, and 0 on its padding.
template <class T = void, detail::any_field To, detail::output_of_values Images>
  requires detail::image_kind<typename detail::values_of<Images>::kind>
constexpr auto pixel_mask(To /*to*/, const Images& images,
                          const mask_options<detail::element_for<T, To>>& options = {}) {
  const auto sizes = detail::with_steps<typename Images::element_type>(images, detail::unchanged{});
  return detail::pixel_mask_output<To, detail::element_for<T, To>, std::remove_const_t<decltype(sizes)>>{
      sizes, detail::mask_values(options)};
}

}  // namespace unjag
