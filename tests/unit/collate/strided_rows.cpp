// Rows that are views with strides, and where an image goes in its padding.
#include <numeric>
#include <unjag/features.hpp>

#include "support/check.hpp"
#include "support/fenced.hpp"
#include "support/kernel_paths.hpp"

namespace {

using picture = uj::strided_view<const std::uint8_t, 3>;
using matrix = uj::strided_view<const float, 2>;

constexpr uj::field<"photo", uj::image<std::uint8_t, 3>> photo;
constexpr uj::field<"grey", uj::image<std::uint8_t, 1>> grey;
constexpr auto seen = uj::named<"seen">;

/// The part of `std::mdspan` that is read, since GCC 12 has none.
struct column_major {
  using element_type = const float;
  using value_type = float;
  using data_handle_type = const float*;
  using reference = const float&;

  const float* first;
  std::array<std::size_t, 2> extents;

  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  [[nodiscard]] const float* data_handle() const { return first; }
  [[nodiscard]] std::size_t extent(std::size_t axis) const { return extents[axis]; }
  [[nodiscard]] std::size_t stride(std::size_t axis) const { return axis == 0 ? 1 : extents[0]; }
};

/// Calls `check(view)` with its first element against a guard page, and then with its last.
void with_fenced_picture(picture::shape_type shape, picture::strides_type strides, const auto& check) {
  std::size_t bytes = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) bytes += (shape[axis] - 1) * static_cast<std::size_t>(strides[axis]);
  fenced<std::uint8_t> memory(bytes);
  for (const bool at_end : {false, true}) {
    memory.use(bytes, at_end);
    for (std::size_t i = 0; i < bytes; ++i) memory.data()[i] = static_cast<std::uint8_t>(i * 37 + i / 256);
    const picture view(memory.data(), shape, strides);
    for (const picture& one : {view, view.reversed(2), view.reversed(0), view.reversed(1).reversed(2)}) check(one);
  }
}

struct plus_channel {
  static constexpr bool takes_floats = true;
  float operator()(float value, std::size_t channel) const {
    return value + (channel == 0 ? 0.F : channel == 1 ? 1e3F : 2e3F);
  }
};

}  // namespace

TEST_CASE("an image with any strides is read where it lies, and nowhere else") {
  constexpr auto scaled = uj::normalized(uj::padded(photo), std::array{1, 2, 3}, std::array{2, 4, 8});
  constexpr uj::collator collate{uj::padded(uj::named<"plain">, photo), uj::channels_first(scaled)};
  const auto check = [&](const picture& view) {
    const std::array views{view};
    const auto batch = collate(uj::borrow(photo = views));
    bool right = true;
    for (std::size_t i = 0; i < view.size(); ++i) {
      const std::size_t y = i / 3 / view.shape()[1], x = i / 3 % view.shape()[1], c = i % 3;
      right = right && batch[uj::named<"plain">](0, y, x, c) == view(y, x, c) &&
              batch[photo](0, c, y, x) ==
                  (static_cast<float>(view(y, x, c)) - static_cast<float>(c + 1)) / static_cast<float>(2U << c);
    }
    CHECK(right);
  };
  for (const std::size_t width : {1U, 5U, 6U, 7U, 16U, 17U, 32U, 33U, 100U, 2053U}) {
    const auto line = static_cast<std::ptrdiff_t>(width);
    for (const std::ptrdiff_t pixel : {3, 4, 5})
      with_fenced_picture({2, width, 3}, {pixel * line + 7, pixel, 1}, check);
    with_fenced_picture({2, width, 3}, {line, 1, 2 * line}, check);
    with_fenced_picture({2, width, 3}, {3, 6, 1}, check);
    with_fenced_picture({2, width, 3}, {line, 1, 0}, check);
  }
}

TEST_CASE("every instruction set reads pixels alike") {
  namespace kernel = uj::detail::kernel;
  for_each_path([](auto path, const char* /*name*/) {
    const auto check = [](const picture& view) {
      constexpr kernel::path chosen = decltype(path)::value;
      const std::size_t count = view.shape()[1];
      const kernel::strided_frames<std::uint8_t> from{view.data(), count, 3, view.strides()[1], view.strides()[2]};
      std::vector<float> planes(3 * count);
      const bool written = kernel::write_word_pixels<chosen>(planes.data(), count, from, plus_channel{});
      bool right = true;
      kernel::in_dense_pieces<chosen>(from, [&](std::size_t first, std::size_t /*channel*/, auto piece) {
        for (std::size_t i = 0; i < 3 * piece.count; ++i) {
          right = right && piece.first[i] == view(0, first + i / 3, i % 3) &&
                  (!written || planes[i % 3 * count + first + i / 3] == plus_channel{}(piece.first[i], i % 3));
        }
      });
      CHECK(right);
    };
    for (std::size_t width = 1; width < 40; ++width) {
      for (const std::ptrdiff_t pixel : {3, 4}) with_fenced_picture({1, width, 3}, {0, pixel, 1}, check);
    }
  });
}

TEST_CASE("an image's height is stated apart, and its padding can be all around") {
  const std::array<std::uint8_t, 2> two{1, 2};
  const std::array views{uj::tensor_view<const std::uint8_t, 3>(two.data(), {1, 2, 1})};
  const auto rows = uj::borrow(grey = views);
  const auto collate = [&](const uj::image_options<std::uint8_t>& options) {
    const auto pixels = uj::padded(grey, options);
    return uj::collator{pixels, uj::pixel_mask(seen, pixels)}.try_collate(rows);
  };
  const auto boxed = collate({.value = 9, .width = 5, .height = 3, .centered = true}).value();
  CHECK(list_of(boxed[grey]) == list{9, 9, 9, 9, 9, 9, 1, 2, 9, 9, 9, 9, 9, 9, 9});
  CHECK(list_of(boxed[seen]) == list{0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0});
  const auto corner = collate({.side = uj::side::left, .width = 3, .height = 2}).value();
  CHECK(list_of(corner[grey]) == list{0, 0, 0, 0, 1, 2});
  CHECK(list_of(collate({.heights = {4, 8}}).value().shape(grey)) == list{1, 4, 2, 1});
  CHECK(list_of(collate({.at_least = 3}).value().shape(grey)) == list{1, 3, 3, 1});
  CHECK(message_of(collate({.height = 0})) == "field 'grey', row 0: 1 lines of pixels don't fit a height of 0");
  CHECK(message_of(collate({.height = -1})) == "field 'grey': height must not be negative");
  CHECK(code_of(collate({.side = uj::side::left, .centered = true})) == uj::errc::invalid_option);
  CHECK(code_of(uj::collator{uj::padded(grey, {.centered = true}), uj::padded(seen, grey)}.try_collate(rows)) ==
        uj::errc::invalid_option);
}

TEST_CASE("an image with both sizes in the type goes in a static batch") {
  constexpr auto pixels = uj::padded(grey, uj::width<3>, uj::height<2>, {.value = 9});
  constexpr uj::collator collate{pixels, uj::pixel_mask(seen, pixels)};
  const std::array<std::uint8_t, 2> two{1, 2};
  const std::array views{picture(two.data(), {1, 2, 1}, {2, 1, 1}).reversed(1)};
  uj::static_batch<decltype(collate), 3> batch;
  collate.push(batch, uj::borrow(grey = views));
  collate.push(batch, uj::borrow(grey = views));
  collate.finish(batch);
  CHECK(lists_of(batch[grey]) == lists{{2, 1, 9, 9, 9, 9}, {2, 1, 9, 9, 9, 9}, {9, 9, 9, 9, 9, 9}});
  CHECK(lists_of(batch[seen]) == lists{{1, 1, 0, 0, 0, 0}, {1, 1, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0}});
}

TEST_CASE("a bad view is an error that names its field and row") {
  std::array<std::uint8_t, 16> bytes{};
  const picture bgra(bytes.data(), {2, 2, 4}, {8, 4, 1});
  std::array views{bgra.slice(2, 0, 3), bgra};
  const auto rows = uj::borrow(photo = views);
  constexpr uj::collator collate{uj::padded(photo)};
  CHECK(message_of(collate.try_collate(rows)) == "field 'photo', row 1: an axis has 4 elements, not 3");
  views[1] = bgra.slice(0, 1, 2);
  CHECK(message_of(collate.try_collate(rows)) ==
        "field 'photo', row 1: the view names an axis or a range that its tensor lacks");
  views[1] = picture(nullptr, {1, 1, 3}, {3, 3, 1});
  CHECK(message_of(collate.try_collate(rows)) == "field 'photo', row 1: the view has elements, but no address");

  std::array<std::uint8_t, 40> shared{};
  views[1] = picture(shared.data() + 36, {2, 1, 3}, {-16, 3, 1});
  CHECK(message_of(collate.try_into(uj::buffers{photo = std::span(shared).first(24)}, rows)) ==
        "field 'photo', row 1: the destination overlaps this row");
}

TEST_CASE("frames, tokens and dense rows may have strides") {
  constexpr uj::field<"mel", uj::ragged<float, 2>> mel;
  constexpr uj::field<"bands", uj::ragged<float, std::dynamic_extent>> bands;
  constexpr uj::field<"state", uj::dense<float, 3, 2>> state;
  constexpr uj::field<"wave", uj::ragged<float>> wave;
  constexpr uj::field<"vector", uj::dense<float, std::dynamic_extent>> vector;
  constexpr uj::field<"cubes", uj::ragged<float, 2, 1>> cubes;
  const std::vector<std::array<float, 6>> all{{1, 2, 3, 4, 5, 6}};
  const auto by_time = [](const auto& one) { return column_major{one.data(), {3, 2}}; };
  const auto odd = [](const auto& one) { return uj::strided_view<const float, 1>(one.data(), {3}, {2}); };
  const auto deep = [](const auto& one) { return uj::strided_view<const float, 3>(one.data(), {3, 2, 1}, {1, 3, 0}); };
  const auto rows =
      uj::borrow(all, mel = by_time, bands = by_time, state = by_time, wave = odd, vector = odd, cubes = deep);
  const auto batch = uj::collator{uj::padded(mel, {.at_least = 4}),
                                  uj::channels_first(uj::padded(uj::named<"planes">, mel)),
                                  uj::flat(bands),
                                  uj::stacked(state),
                                  uj::padded<std::int8_t>(wave),
                                  uj::stacked(vector),
                                  uj::channels_first(uj::padded(cubes)),
                                  uj::row_mask(seen, {.at_least = 2})}(rows);
  CHECK(lists_of(batch[mel]) == lists{{1, 4, 2, 5, 3, 6, 0, 0}, list(8)});
  CHECK(lists_of(batch[uj::named<"planes">]) == lists{{1, 2, 3, 0, 4, 5, 6, 0}, list(8)});
  CHECK(list_of(batch[bands]) == list{1, 4, 2, 5, 3, 6});
  CHECK(lists_of(batch[state]) == lists{{1, 4, 2, 5, 3, 6}, list(6)});
  CHECK(lists_of(batch[cubes]) == lists_of(batch[state]));
  CHECK(lists_of(batch[wave]) == lists{{1, 3, 5}, list(3)});
  CHECK(lists_of(batch[vector]) == lists_of(batch[wave]));
}

TEST_CASE("a frame with strides may be larger than a tile") {
  constexpr uj::field<"bands", uj::ragged<float, std::dynamic_extent>> bands;
  std::vector<float> values(8000);
  std::iota(values.begin(), values.end(), 0.F);
  const std::array views{matrix(values.data(), {2, 2000}, {2, 4})};
  const auto rest = uj::transformed<std::int8_t>(
      uj::padded(bands), [](float value, std::size_t channel) { return value - 4 * static_cast<float>(channel); });
  list wanted(2000);
  wanted.resize(4000, 2);
  const auto batch = uj::collator{rest}(uj::borrow(bands = views));
  CHECK(list_of(batch[bands]) == wanted);
  values[7998] = 0;
  CHECK(code_of(uj::collator{rest}.try_collate(uj::borrow(bands = views))) == uj::errc::narrowing);
}
