// Data as it is kept, run-time shapes, transforms, 16-bit floats and the way back with no heap.
#include <optional>
#include <unjag/features.hpp>
#include <vector>

#include "fields.hpp"

namespace {

struct point {
  float x, y;
};

struct agent {
  std::optional<point> target;
  std::array<std::int32_t, 3> moves;
};

}  // namespace

template <>
struct uj::tensor_traits<point> : uj::plain_struct<float, 2> {};
static_assert(std::same_as<uj::struct_prefix<float, 3>::kind, uj::dense<float, 3>>);

static_assert(uj::float16(2.5F).bits == 0x4100 && uj::bfloat16(2.5) == 2.5F);
static_assert(uj::dtype_of<uj::float16> == uj::dtype::float16 && uj::dtype_of<uj::bfloat16> == uj::dtype::bfloat16);

int main() {
  constexpr uj::field<"target", uj::dense<float, 2>> target;
  constexpr uj::field<"known", uj::scalar<bool>> known;
  constexpr uj::field<"moves", uj::ragged<std::int32_t>> moves;
  constexpr auto out = uj::named<"out">;
  const std::vector<agent> agents{{point{1, 2}, {1, 2, 3}}, {{}, {4, 5, 6}}};
  const auto rows = uj::borrow(
      agents, target = uj::value_or(&agent::target, point{9, 9}),
      known = [](const agent& one) { return one.target.has_value(); },
      moves = [](const agent& one) { return uj::ring(one.moves, 2, 2); });
  const uj::collator observe{
      uj::stacked(target), uj::stacked(known), uj::padded<float>(moves),
      uj::with_width(uj::mask(out, moves), uj::width_options{.side = uj::side::left, .multiple_of = 3})};
  const auto batch = observe(rows);
  EXPECT(equals(batch[target], {1, 2, 9, 9}) && equals(batch[known], {1, 0}) &&
         equals(batch[moves], {0, 3, 1, 0, 6, 4}));
  EXPECT(equals(uj::pool(uj::made_from(batch, rows, moves), batch[moves], uj::pool_options{uj::pooling::mean, {0}}),
                {2, 5}));

  const uj::ring wrapped(agents[0].moves, 2, 2);
  EXPECT(wrapped.validate() && wrapped[1] == 1 && equals(wrapped.older(), {3}) && equals(wrapped.newer(), {1}));
  EXPECT(uj::windows(rows, moves, {.max_length = 3, .drop_short = true}).size() == 0);

  uj::live_windows<std::int32_t, 4> live(uj::live_window_options{.hop = 1, .length = 2});
  int seen = 0;
  live.push(agents[0].moves, [&](uj::ring<std::int32_t> window) { seen += window[1]; });
  live.clear();
  live.flush([&](uj::ring<std::int32_t> /*window*/) { ++seen; });
  EXPECT(live.waiting() == 0);
  EXPECT(live.try_push(agents[1].moves, [&](auto window) { seen += window[1]; }) && seen == 16);

  constexpr uj::field<"image", uj::image<std::uint8_t>> image;
  const std::uint8_t pixels[] = {2, 10, 4, 20};
  const uj::tensor_view<const std::uint8_t, 4> images(pixels, {1, 1, 2, 2});
  const auto normal = uj::normalized(uj::with_extent(uj::padded(image), 2), std::array{0, 0}, std::array{2, 10});
  const auto negated = uj::transformed(normal, [](float value) { return -value; });
  const auto steps = uj::quantized<std::int8_t>(negated, uj::quantize_options{.scale = 0.5, .zero_point = 1});
  const auto planes = uj::collator{uj::channels_first(steps), uj::pixel_mask(out, steps)}(uj::borrow(image = images));
  EXPECT(equals(planes[image], {-1, -3, -1, -3}) && equals(planes[out], {1, 1}));

  const auto edges = uj::collator{uj::raised(uj::flat(moves), moves)}(uj::table{moves = {{1, 0}, {0}}});
  EXPECT(equals(edges[moves], {1, 0, 2}));

  const uj::strided_view whole(images[0]);
  const std::array crops{whole.slice(1, 1, 1).reversed(2).transposed(0, 1)};
  EXPECT(crops[0].validate() && crops[0](0, 0, 0) == 20 && crops[0].strides()[2] == -1);
  constexpr auto boxed =
      uj::padded(image, uj::width<3>, uj::height<1>, uj::image_options<std::uint8_t>{.centered = true});
  const auto letterbox = uj::collator{uj::with_extent(boxed, 2)}(uj::borrow(image = crops));
  EXPECT(equals(letterbox[image], {0, 0, 20, 4, 0, 0}));
}
