// A destination's shape states the sizes, and its strides say where each element goes.
#include <unjag/features.hpp>
#include <unjag/serving.hpp>

#include "support/sequences.hpp"

namespace {

constexpr uj::field<"frames", uj::ragged<std::int32_t, 2>> frames;
constexpr uj::field<"state", uj::dense<std::int32_t, 2, 3>> state;
constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;
constexpr uj::field<"picture", uj::image<std::int32_t, 2>> picture;
constexpr auto out = uj::named<"out">;
constexpr auto other = uj::named<"other">;
constexpr std::int32_t untouched = 77777;

struct item {
  std::vector<std::int32_t> ids, blocks;
  std::vector<std::array<std::int32_t, 2>> frames;
  std::array<std::array<std::int32_t, 3>, 2> state;
};

std::vector<item> items_from(dice& roll) {
  std::vector<item> all(roll.size(0, 4));
  for (item& one : all) {
    one.ids = roll.lengths(roll(0, 20), 1, 99);
    one.blocks = roll.lengths(roll(5, 7), 1, 99);
    one.frames.resize(roll.size(0, 20));
    for (auto& frame : one.frames) frame = {roll(1, 99), roll(1, 99)};
    for (auto& layer : one.state) layer = {roll(1, 99), roll(1, 99), roll(1, 99)};
  }
  return all;
}

auto rows_of(const std::vector<item>& all) {
  return uj::borrow(
      all, col::ids = &item::ids, blocks = &item::blocks, frames = &item::frames, state = &item::state,
      picture = [](const item& one) {
        const auto* const first = one.frames.empty() ? nullptr : one.frames[0].data();
        return uj::strided_view(uj::tensor_view<const std::int32_t, 3>(first, {one.frames.size() / 6, 6, 2}))
            .slice(1, 1, one.ids.size() % 6);
      });
}

/// Axes in any order and direction, with gaps between them.
template <std::size_t Rank>
auto scattered_view(std::vector<std::int32_t>& memory, std::array<std::size_t, Rank> shape, dice& roll) {
  std::array<std::size_t, Rank> order{};
  std::iota(order.rbegin(), order.rend(), 0);
  if (roll(0, 1) == 0) std::swap(order[roll.size(0, Rank - 1)], order[roll.size(0, Rank - 1)]);
  std::array<std::ptrdiff_t, Rank> strides{};
  std::size_t size = 1;
  for (const std::size_t axis : order) {
    size += roll(0, 2) == 0 ? roll.size(1, 3) : 0;
    strides[axis] = static_cast<std::ptrdiff_t>(std::exchange(size, size * std::max<std::size_t>(shape[axis], 1)));
  }
  memory.assign(size, untouched);
  const uj::strided_view view(memory.data(), shape, strides);
  return roll(0, 3) == 0 ? view.reversed(roll.size(0, Rank - 1)) : view;
}

/// The view holds the dense tensor, and nothing else has changed.
template <std::size_t Rank>
bool holds(uj::strided_view<std::int32_t, Rank> view, const auto& dense, const std::vector<std::int32_t>& memory) {
  std::vector expected(memory.size(), untouched);
  for (std::size_t index = 0; index < dense.size(); ++index) {
    std::ptrdiff_t at = view.data() - memory.data();
    for (std::size_t axis = Rank, rest = index; axis-- != 0; rest /= view.shape()[axis])
      at += static_cast<std::ptrdiff_t>(rest % view.shape()[axis]) * view.strides()[axis];
    expected.data()[at] = dense.data()[index];
  }
  return memory == expected;
}

void check_strides(const auto& output) {
  dice roll(8);
  const uj::collator collate{output};
  for (int round = 0; round < 100; ++round) {
    const auto all = items_from(roll);
    const auto dense = collate(rows_of(all));
    std::vector<std::int32_t> memory;
    const auto view = scattered_view(memory, dense.shape(out), roll);
    REQUIRE(message_of(collate.try_into(uj::buffers{out = view}, rows_of(all))) == "no error");
    REQUIRE(holds(view, dense[out], memory));
  }
}

/// As much of `std::mdspan` as the library reads.
struct column_major {
  using element_type = std::int32_t;
  using data_handle_type = std::int32_t*;
  using reference = std::int32_t&;

  std::int32_t* first;

  static constexpr bool is_always_strided() { return true; }
  static constexpr std::size_t rank() { return 2; }
  static constexpr int extent(std::size_t axis) { return axis == 0 ? 2 : 3; }
  static constexpr int stride(std::size_t axis) { return axis == 0 ? 1 : 2; }
  [[nodiscard]] std::int32_t* data_handle() const { return first; }
};

struct plain_ones {
  using field = uj::field<"out">;
  using element_type = std::int32_t;
  using along = decltype(col::ids);

  static constexpr auto shape(const auto& layout) { return layout.per_token(); }
  static void write(const auto& job, std::int32_t* cells) { std::fill_n(cells, job.layout.rows * job.layout.width, 1); }
};

}  // namespace

TEST_CASE("every form of output is written in any strides") {
  using T = std::int32_t;
  check_strides(uj::padded(out, col::ids, {.value = -1, .side = uj::side::left}));
  check_strides(uj::padded(out, frames));
  check_strides(uj::flat(out, frames));
  check_strides(uj::with_live_cell(uj::mask<T>(out, col::ids)));
  check_strides(uj::stacked(out, state));
  check_strides(uj::cu_seqlens(out, col::ids));
  check_strides(uj::causal_labels<T>(out, col::ids, {.shift = true}));
  check_strides(uj::causal_mask<T>(out, col::ids, {.window = 3}, {.attend = 1, .ignore = 0}));
  check_strides(uj::block_table(out, blocks));
  check_strides(
      uj::channels_first(uj::per_token<T>(out, col::ids, [](auto t) { return std::array{t.value, t.position}; })));
  const auto by_channel = [](T value, std::size_t channel) { return value + 100 * static_cast<T>(channel); };
  check_strides(uj::transformed(uj::padded(out, frames, {.value = 3}), by_channel));
  check_strides(uj::channels_first(uj::transformed(uj::padded(out, frames), by_channel)));
  check_strides(uj::channels_first(uj::flat(out, frames)));
  check_strides(uj::channels_first(uj::stacked(out, state)));
  check_strides(uj::channels_first(uj::padded(out, picture, {.centered = true})));
  check_strides(uj::padded(out, picture));
  check_strides(uj::pixel_mask<T>(out, uj::padded(picture)));
}

TEST_CASE("a destination's shape states the width and the size of the batch") {
  const uj::collator collate{uj::padded(col::ids, {.value = 9}), uj::mask<std::int32_t>(out, col::ids)};
  const uj::table rows{col::ids = {{1, 2}}};
  std::vector<std::int32_t> ids(6);
  std::vector<std::int32_t> mask(8);
  const auto fill = [&](auto view) { return collate.try_into(uj::buffers{col::ids = view, out = mask}, rows); };
  const auto shaped = [&](std::size_t size, std::size_t width) {
    return uj::tensor_view(ids.data(), std::array{size, width});
  };

  CHECK(fill(shaped(2, 3))->size() == 2);
  CHECK(lists{list_of(ids), list_of(mask)} == lists{{1, 2, 9, 9, 9, 9}, {1, 1, 0, 0, 0, 0, 0, 0}});
  CHECK(list_of(fill(uj::tensor_view(ids.data(), std::array<std::size_t, 1>{5}))->shape(out)) == list{1, 5});
  CHECK(fill(column_major{ids.data()})->size() == 2);
  CHECK(list_of(ids) == list{1, 9, 2, 9, 9, 9});
  CHECK(code_of(fill(shaped(2, 1))) == uj::errc::too_long);
  CHECK(code_of(fill(shaped(0, 3))) == uj::errc::too_long);
  CHECK(message_of(
            uj::collator{uj::padded(col::ids, {.width = 2})}.try_into(uj::buffers{col::ids = shaped(2, 3)}, rows)) ==
        "field 'input_ids': the destination has an axis of 3 where the batch has 2");
}

TEST_CASE("a stated width holds for the fields that share it") {
  std::vector<std::int32_t> ids(3);
  std::vector<std::int32_t> others(3);
  const auto written = uj::collator{uj::padded(col::ids), uj::padded(blocks, uj::width_of(col::ids))}.into(
      uj::buffers{col::ids = uj::tensor_view(ids.data(), std::array<std::size_t, 2>{1, 3}), blocks = others},
      uj::table{col::ids = {{1}}, blocks = {{2}}});
  CHECK(lists_of(written[blocks]) == lists{{2, 0, 0}});
}

TEST_CASE("offsets state the rows unless those are packs, and need to know the filler of a stated size") {
  std::vector<std::int32_t> ids(4);
  std::vector<std::int32_t> offsets(4);
  const auto fill = [&](const auto& tokens, const auto& rows, std::size_t cells, std::size_t entries) {
    return code_of(uj::collator{tokens, uj::cu_seqlens(out, col::ids)}.try_into(
        uj::buffers{col::ids = uj::tensor_view(ids.data(), std::array{cells}),
                    out = uj::tensor_view(offsets.data(), std::array{entries})},
        rows));
  };
  const auto rows = rows_of_lengths({1, 2});
  CHECK(fill(uj::flat(col::ids), rows, 3, 4) == uj::errc{});
  CHECK(list_of(offsets) == list{0, 1, 3, 3});
  CHECK(fill(uj::flat(col::ids), uj::pack(rows, col::ids, {3}), 3, 3) == uj::errc{});
  CHECK(fill(uj::flat(col::ids), rows, 4, 3) == uj::errc::invalid_option);
  CHECK(fill(uj::flat(col::ids, {.filler = uj::filler::own_sequence}), rows, 4, 4) == uj::errc{});
  CHECK(list_of(offsets) == list{0, 1, 3, 4});
}

TEST_CASE("outputs may interleave, but not overlap") {
  const uj::collator collate{uj::padded(out, col::ids), uj::padded(other, blocks)};
  const uj::table rows{col::ids = {{1}, {2, 3}}, blocks = {{4}, {5}}};
  std::vector<std::int32_t> memory(8, -1);
  const uj::strided_view all(uj::tensor_view(memory.data(), std::array<std::size_t, 2>{2, 4}));
  const auto fill = [&](auto first, auto second) {
    return message_of(collate.try_into(uj::buffers{out = first, other = second}, rows));
  };
  CHECK(fill(all.slice(1, 0, 2), all.slice(1, 1, 1)) == "field 'other': the buffer overlaps another output's");
  CHECK(fill(all.slice(1, 0, 2), std::span(memory).subspan(3, 2)) ==
        "field 'other': the buffer overlaps another output's");
  CHECK(fill(uj::strided_view<std::int32_t, 2>(memory.data(), {2, 2}, {1, 1}), all.slice(1, 3, 1)) ==
        "field 'out': the strides give several elements one address");
  CHECK(fill(all.slice(1, 3, 2), all.slice(1, 0, 1)).starts_with("field 'out': the view names"));
  CHECK(list_of(memory) == list(8, -1));
  CHECK(fill(all.slice(1, 2, 2), all.slice(1, 0, 1)) == "no error");
  CHECK(list_of(memory) == list{4, -1, 1, 0, 5, -1, 2, 3});
}

TEST_CASE("a write that takes a plain pointer gets only dense memory") {
  std::vector<std::int32_t> memory(6);
  const uj::strided_view all(uj::tensor_view(memory.data(), std::array<std::size_t, 2>{2, 3}));
  const uj::collator collate{plain_ones{}};
  CHECK(code_of(collate.try_into(uj::buffers{out = all.slice(1, 0, 2)}, rows_of_lengths({1}))) ==
        uj::errc::bad_destination);
  CHECK(collate.try_into(uj::buffers{out = all}, rows_of_lengths({1})).ok());
  CHECK(list_of(memory) == list(6, 1));
}

TEST_CASE("a row that changes leaves zeros in the strides, and nothing between them") {
  std::vector<std::int32_t> memory(4, -1);
  const std::vector<std::int32_t> tokens{1, 2, 3};
  std::size_t calls = 0;
  const std::array<int, 1> one{};
  const auto measure = [&](std::size_t honest) {
    calls = 0;
    return uj::borrow(one, col::ids = [&, honest](int) { return std::span(tokens).first(++calls > honest ? 3 : 1); });
  };
  const uj::collator collate{uj::padded(col::ids)};
  CHECK(collate.try_measure(measure(99)).ok());
  const uj::strided_view<std::int32_t, 2> view(memory.data(), {1, 2}, {4, 2});
  CHECK(code_of(collate.try_into(uj::buffers{col::ids = view}, measure(calls))) == uj::errc::source_changed);
  CHECK(list_of(memory) == list{0, -1, 0, -1});
}
