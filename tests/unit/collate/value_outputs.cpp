// Run-time extents, images, axis order and transforms.
#include <cmath>
#include <unjag/features.hpp>
#include <unjag/interop/model.hpp>

#include "support/check.hpp"
#include "support/kernel_paths.hpp"

namespace {

namespace kernel = uj::detail::kernel;

constexpr uj::field<"mel", uj::ragged<float, std::dynamic_extent>> mel;
constexpr uj::field<"pairs", uj::ragged<float, 2>> pairs;
constexpr uj::field<"image", uj::image<std::uint8_t, 2>> image;
constexpr auto out = uj::named<"out">;

using frame_lists = std::vector<std::vector<std::vector<float>>>;

/// Buffers of the exact size, so that the sanitizers see any access outside them.
template <kernel::path Path, class In>
void check_kernels() {
  const auto mix = [](In value, std::size_t channel) {
    return static_cast<float>(value) + 1000 * static_cast<float>(static_cast<int>(channel));
  };
  std::size_t wrong = 0;
  for (const std::size_t channels : {1U, 2U, 3U, 4U, 5U, 8U, 16U, 17U, 80U}) {
    for (const std::size_t count : {1U, 3U, 4U, 15U, 16U, 17U, 64U, 127U, 129U, 300U}) {
      std::vector<In> from(count * channels);
      for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<In>(i % 251);
      std::vector<float> kept(from.size());
      std::vector<float> planes(channels * (count + 1), -1);
      const kernel::frames<In> frames{from.data(), count, channels};
      kernel::write_frames<Path>(kept.data(), frames, mix);
      kernel::write_transposed<Path>(planes.data(), count + 1, frames, mix);
      for (std::size_t i = 0; i < from.size(); ++i) {
        const float* const plane = &planes[i % channels * (count + 1)];
        wrong += kept[i] != mix(from[i], i % channels) || plane[i / channels] != kept[i] || plane[count] != -1;
      }
    }
  }
  CHECK(wrong == 0);
}

/// Each row's index, `columns` times.
struct repeated {
  using field = decltype(out);
  using element_type = int;
  std::size_t columns;

  [[nodiscard]] auto shape(const auto& layout) const { return std::array{layout.rows, columns}; }
  void write(const auto& job, int* cells) const {
    for (std::size_t i = 0; i < job.layout.rows * columns; ++i) cells[i] = static_cast<int>(i / columns);
  }
};

}  // namespace

TEST_CASE("frames are transformed and transposed alike on every kernel path") {
  for_each_path([](auto chosen, const char* /*name*/) {
    check_kernels<decltype(chosen)::value, std::uint8_t>();
    check_kernels<decltype(chosen)::value, std::int16_t>();
    check_kernels<decltype(chosen)::value, float>();
    check_kernels<decltype(chosen)::value, double>();
  });
}

TEST_CASE("a run-time extent is checked in every row, and nothing is written after an error") {
  frame_lists rows{{}, {{1, 2}, {3, 4}}, {{5, 6}}};
  const uj::collator collate{uj::padded(mel, {.value = 9}), uj::mask(col::mask, mel), uj::row_mask(out, {.size = 4})};
  auto batch = collate(uj::borrow(mel = rows));
  CHECK(list_of(batch[mel].shape()) == list{4, 2, 2});
  const lists wanted{{9, 9, 9, 9}, {1, 2, 3, 4}, {5, 6, 9, 9}, {9, 9, 9, 9}};
  CHECK(lists_of(batch[mel]) == wanted);
  CHECK(message_of(uj::collator{uj::with_extent(uj::flat(mel), 3)}.try_collate(uj::borrow(mel = rows))) ==
        "field 'mel', row 1: an axis has 2 elements, not 3");
  rows[2][0].push_back(7);
  CHECK(message_of(collate.try_into(batch, uj::borrow(mel = rows))) ==
        "field 'mel', row 2: an axis has 3 elements, not 2");
  CHECK(lists_of(batch[mel]) == wanted);

  constexpr uj::field<"seen", uj::dense<float, std::dynamic_extent>> seen;
  const auto stacked = uj::collator{uj::stacked<int>(seen), uj::row_mask(out, {.size = 3})}(uj::borrow(seen = rows[1]));
  CHECK(lists_of(stacked[seen]) == lists{{1, 2}, {3, 4}, {0, 0}});
}

TEST_CASE("a custom output can size itself from its members") {
  const auto batch = uj::collator{uj::padded(col::ids), repeated{3}}(rows_of_lengths({1, 2}));
  CHECK(lists_of(batch[out]) == lists{{0, 0, 0}, {1, 1, 1}});
}

TEST_CASE("images are padded on both axes, on either side") {
  const std::uint8_t pixels[] = {1, 2, 3, 4};
  const std::vector<uj::tensor_view<const std::uint8_t, 3>> rows{{pixels, {1, 2, 2}}, {pixels, {2, 1, 2}}};
  const auto right = uj::padded(image, {.value = 9});
  const auto left = uj::channels_first(uj::padded(image, {.side = uj::side::left}));
  const auto batch = uj::collator{right, uj::pixel_mask(out, right)}(uj::borrow(image = rows));
  CHECK(lists_of(batch[image]) == lists{{1, 2, 3, 4, 9, 9, 9, 9}, {1, 2, 9, 9, 3, 4, 9, 9}});
  CHECK(lists_of(batch[out]) == lists{{1, 1, 0, 0}, {1, 0, 1, 0}});
  const auto planes = uj::collator{left, uj::pixel_mask(out, left)}(uj::borrow(image = rows));
  CHECK(lists_of(planes[image]) == lists{{0, 0, 1, 3, 0, 0, 2, 4}, {0, 1, 0, 3, 0, 2, 0, 4}});
  CHECK(lists_of(planes[out]) == lists{{0, 0, 1, 1}, {0, 1, 0, 1}});
  CHECK(message_of(uj::collator{uj::padded(image, {.width = 1})}.try_collate(uj::borrow(image = rows).slice(0, 1))) ==
        "field 'image', row 0: 2 pixels don't fit a width of 1");
  const std::vector<uj::tensor_view<const std::uint8_t, 3>> grey{{pixels, {2, 2, 1}}};
  CHECK(code_of(uj::collator{right}.try_collate(uj::borrow(image = grey))) == uj::errc::wrong_shape);
}

TEST_CASE("transforms and axis order compose over any output of values") {
  const uj::table rows{pairs = {{{1, 10}, {3, 30}, {5, 50}}, {{1000, -1000}}}};
  const auto normal =
      uj::normalized(uj::padded(pairs, uj::width<2>, {.value = 4}), std::array{1, 0}, std::array{2, 10});
  const uj::collator collate{uj::channels_first(uj::quantized<std::int8_t>(normal, {.scale = 2, .zero_point = -100}))};
  uj::static_batch<decltype(collate), 3> batch;
  collate.into(batch, uj::truncate(rows, pairs, {.max_length = 2, .side = uj::side::left}));
  CHECK(lists_of(batch[pairs]) == lists{{-100, -99, -98, -98}, {127, -99, -128, -100}, {-99, -99, -100, -100}});

  const auto shifted = uj::transformed(uj::flat(pairs, {.value = -1, .size = 5}), [](float value, std::size_t channel) {
    return static_cast<int>(value) + static_cast<int>(channel);
  });
  const auto flat = uj::collator{uj::channels_first(shifted)}(rows);
  CHECK(lists_of(flat[pairs]) == lists{{1, 3, 5, 1000, -1}, {11, 31, 51, -999, 0}});

  const uj::table labels{col::label = {3, 200}};
  const auto doubled = [](std::int64_t value) { return 2 * value; };
  const auto stacked = uj::collator{uj::transformed(uj::stacked(col::label), doubled)}(labels);
  CHECK(list_of(stacked[col::label]) == list{6, 400});
  CHECK(message_of(uj::collator{uj::transformed<std::uint8_t>(uj::stacked(col::label), doubled)}.try_collate(labels)) ==
        "field 'label', row 1: 400 doesn't fit the element type, which ends at 255");
}

TEST_CASE("bad values and options of transforms are refused") {
  const uj::table rows{pairs = {{{1, 2}}, {{6e4F, std::nanf("")}}}};
  const auto problem = [&](const auto& output) { return message_of(uj::collator{output}.try_collate(rows)); };
  CHECK(problem(uj::quantized<std::uint8_t>(uj::padded(pairs), {.scale = 1})) ==
        "field 'pairs', row 1: NaN can't be quantized");
  CHECK(problem(uj::quantized<std::uint8_t>(uj::padded(pairs), {})) ==
        "field 'pairs': scale must be finite and above 0");
  CHECK(problem(uj::quantized<std::uint8_t>(uj::padded(pairs), {.scale = 1, .zero_point = -1})) ==
        "field 'pairs': zero_point doesn't fit the element type");
  const auto normal = [](const std::vector<float>& deviation) {
    return uj::normalized(uj::padded<uj::float16>(pairs), std::array{0, 0}, deviation);
  };
  CHECK(problem(normal({1})) == "field 'pairs': 1 means or deviations are given for 2 channels");
  CHECK(problem(normal({1, 0})) == "field 'pairs': channel 1 needs a finite mean, and a finite deviation above 0");
  CHECK(problem(normal({0.5F, 1})) == "field 'pairs', row 1: a value near 120000 has no equal in the element type");
}

TEST_CASE("indices are raised by a running count") {
  const uj::collator collate{uj::raised(uj::padded(col::ids, {.value = -1}), col::label)};
  const auto batch = collate(uj::table{col::ids = {{0, 2}, {}, {1}}, col::label = {3, 4, 2}});
  CHECK(lists_of(batch[col::ids]) == lists{{0, 2}, {-1, -1}, {8, -1}});
  CHECK(message_of(collate.try_collate(uj::table{col::ids = {{0}, {-1}}, col::label = {3, 4}})) ==
        "field 'input_ids', row 1: there is no item -1 among 4");
  CHECK(code_of(collate.try_collate(uj::table{col::ids = {{0}}, col::label = {-3}})) == uj::errc::out_of_range);
  CHECK(code_of(collate.try_collate(uj::table{col::ids = {{0}, {0}}, col::label = {std::int64_t{1} << 31, 1}})) ==
        uj::errc::narrowing);
}

TEST_CASE("a waveform is normalised as one channel, and an executor shares the work") {
  constexpr uj::field<"wave", uj::ragged<std::int16_t>> wave;
  const std::vector rows(8, std::vector<std::int16_t>(40'000, 7));
  const uj::collator collate{uj::normalized(uj::padded(wave, {.multiple_of = 40'001}), std::array{1}, std::array{2})};
  decltype(collate)::batch_type batch;
  std::size_t tasks = 0;
  collate.into(batch, uj::borrow(wave = rows), [&](std::size_t count, auto task) {
    for (tasks = count; count != 0;) task(--count);
  });
  CHECK(tasks > 1);
  CHECK(std::ranges::count(batch[wave], 3.F) == 8 * 40'000);
  CHECK(batch[wave](7, 40'000) == 0);
}

TEST_CASE("outputs with run-time shapes can be bound to a model") {
  const std::uint8_t pixels[] = {1, 2, 3, 4};
  const uj::tensor_view<const std::uint8_t, 4> rows(pixels, {1, 1, 2, 2});
  const std::vector<uj::model_input> signature{{"image", uj::dtype::float32, {{-1, 2, -1, -1}}}};
  const auto bound = uj::for_model(uj::collator{uj::channels_first(uj::padded(image))}, signature);
  const auto batch = bound(uj::borrow(image = rows));
  CHECK(list_of(std::span(static_cast<const float*>(batch.inputs()[0].data()), 4)) == list{1, 3, 2, 4});
}

TEST_CASE("each end of an edge can have its own counter") {
  constexpr uj::field<"users", uj::ragged<float>> users;
  constexpr uj::field<"items", uj::scalar<int>> items;
  constexpr uj::field<"edges", uj::ragged<std::int64_t, 2>> edges;
  constexpr auto bought = uj::raised(uj::flat(edges), users, items);
  const uj::table graphs{users = {{1, 1}, {1}}, items = {5, 3}, edges = {{{1, 4}}, {{0, 2}, {0, 0}}}};
  const auto listed = uj::collator{bought}(graphs);
  const auto by_end = uj::collator{uj::channels_first(bought)}(graphs);
  CHECK(list_of(listed[edges]) == list{1, 4, 2, 7, 2, 5});
  CHECK(lists_of(by_end[edges]) == lists{{1, 2, 2}, {4, 7, 5}});
  CHECK(message_of(uj::collator{uj::raised(uj::flat(edges), items, users)}.try_collate(graphs)) ==
        "field 'edges', row 0: there is no item 4 among 2");
}

TEST_CASE("an axis can have a least size") {
  const auto width = [](const uj::pad_options<std::int32_t>& options, int length) {
    const auto shape = uj::collator{uj::padded(col::ids, options)}.try_measure(rows_of_lengths({length}));
    return shape ? static_cast<int>(shape->shape(col::ids)[1]) : -1;
  };
  CHECK(width({.at_least = 5}, 0) == 5);
  CHECK(width({.at_least = 5}, 6) == 6);
  CHECK(width({.multiple_of = 4, .at_least = 5}, 1) == 8);
  CHECK(width({.widths = {4, 16}, .at_least = 5}, 1) == 16);
  CHECK(width({.width = 4, .at_least = 5}, 1) == -1);
  CHECK(width({.at_least = -1}, 1) == -1);
  const auto flat = uj::collator{uj::flat(col::ids, {.value = 9, .at_least = 3})}(rows_of_lengths({2}));
  CHECK(list_of(flat[col::ids]) == list{0, 1, 9});
}

TEST_CASE("a list that doesn't fit is named for what it holds, with advice that compiles") {
  constexpr uj::field<"nearby", uj::ragged<float, 2>> nearby;
  const std::vector<std::vector<std::array<float, 2>>> seen{{{1, 2}, {3, 4}}};
  const uj::collator collate{uj::padded(nearby, {.width = 1})};
  CHECK(message_of(collate.try_collate(uj::borrow(nearby = seen))) ==
        "field 'nearby', row 0: 2 items don't fit a width of 1; truncate, window or drop such rows");
  const auto lazy = [](const auto& own) { return own | std::views::reverse; };
  CHECK(message_of(collate.try_collate(uj::borrow(seen, nearby = lazy))) ==
        "field 'nearby', row 0: 2 items don't fit a width of 1; give fewer in the projection");
}

TEST_CASE("a bad ring of frames with a run-time extent is an error, and not an empty row") {
  constexpr uj::field<"past", uj::ragged<float, std::dynamic_extent>> past;
  const std::vector<std::vector<std::vector<float>>> stored{{{1}, {2}}};
  const auto rows = uj::borrow(stored, past = [](const auto& frames) { return uj::ring(frames, 0, 5); });
  CHECK(code_of(uj::collator{uj::padded(past)}.try_collate(rows)) == uj::errc::out_of_range);
}
