#include <array>

#include "support/check.hpp"

namespace {

constexpr auto first = uj::named<"first">;
constexpr auto last = uj::named<"last">;
constexpr auto count = uj::named<"count">;

auto with_mask(const uj::pad_options<std::int64_t>& options) {
  return uj::collator{uj::padded<std::int64_t>(col::ids, options),
                      uj::mask(col::mask, col::ids),
                      uj::positions(col::positions, col::ids, {.start = 2, .value = 1}),
                      uj::lengths(count, col::ids),
                      uj::first_index(first, col::ids),
                      uj::last_index(last, col::ids)};
}

std::size_t width_for(const uj::pad_options<std::int64_t>& options, int longest) {
  return with_mask(options).measure(rows_of_lengths({1, longest})).shape(col::ids)[1];
}

struct half {
  std::uint16_t bits;
};

/// Each row's tokens, summed.
struct token_sums {
  using field = uj::field<"sum">;
  using element_type = std::int64_t;
  using along = decltype(col::ids);

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  void write(const auto& job, std::int64_t* out) const {
    std::fill_n(out, job.rows.count, 0);
    job.for_each_segment(col::ids, [&](const auto& tokens, const auto& at) {
      for (std::size_t i = 0; i < tokens.length; ++i) out[at.line] += tokens[i];
    });
  }
};

}  // namespace

TEST_CASE("masks and positions follow lengths on either side, whatever the pad value") {
  const auto rows = rows_of_lengths({3, 0, 1});
  const auto right = with_mask({.value = 1})(rows);
  CHECK(lists_of(right[col::ids]) == lists{{0, 1, 2}, {1, 1, 1}, {200, 1, 1}});
  CHECK(lists_of(right[col::mask]) == lists{{1, 1, 1}, {0, 0, 0}, {1, 0, 0}});
  CHECK(list_of(right[first]) == list{0, -1, 0});
  CHECK(list_of(right[last]) == list{2, -1, 0});
  CHECK(right.tokens() == 4);
  CHECK(right.cells() == 9);
  const auto left = with_mask({.value = -1, .side = uj::side::left})(rows);
  CHECK(lists_of(left[col::ids]) == lists{{0, 1, 2}, {-1, -1, -1}, {-1, -1, 200}});
  CHECK(lists_of(left[col::positions]) == lists{{2, 3, 4}, {1, 1, 1}, {1, 1, 2}});
  CHECK(list_of(left[count]) == list{3, 0, 1});
  CHECK(list_of(left[first]) == list{0, -1, 2});
  CHECK(list_of(left[last]) == list{2, -1, 2});
  CHECK(left.origin(2, 2) == uj::token_origin{.source_row = 2});
  CHECK(!left.origin(2, 1));
  CHECK(!left.origin(3, 0));
}

TEST_CASE("the width is the longest, a multiple, fixed, or the next of a list") {
  const int eight = 8;
  CHECK(width_for({}, 5) == 5);
  CHECK(width_for({.multiple_of = eight}, 8) == 8);
  CHECK(width_for({.multiple_of = eight}, 9) == 16);
  CHECK(width_for({.width = 7}, 7) == 7);
  CHECK(width_for({.widths = {64, 4, 16}}, 4) == 4);
  CHECK(width_for({.widths = std::vector{64, 4, 16}}, 5) == 16);
  const auto rows = rows_of_lengths({1, 2, 9}).slice(1);
  CHECK(message_of(with_mask({.widths = {4, 8}}).try_collate(rows)) ==
        "field 'input_ids', row 2: 9 tokens don't fit a width of 8; truncate, window or drop such rows");
  for (const auto& bad : std::vector<uj::pad_options<std::int64_t>>{{.value = 0.5},
                                                                    {.multiple_of = 0},
                                                                    {.multiple_of = -8},
                                                                    {.width = -1},
                                                                    {.multiple_of = 8, .width = 12},
                                                                    {.width = 16, .widths = {16}},
                                                                    {.multiple_of = 8, .widths = {12}},
                                                                    {.widths = {-1}}}) {
    CHECK(code_of(with_mask(bad).try_collate(rows)) == uj::errc::invalid_option);
  }
  CHECK(message_of(with_mask({.width = std::size_t{1} << 60U}).try_collate(rows)) ==
        "field 'input_ids': the size in bytes overflows");
  CHECK(code_of(with_mask({.width = ~std::size_t{0}}).try_collate(rows.slice(0, 0))) == uj::errc::overflow);
}

TEST_CASE("no rows and empty rows are ordinary") {
  const auto none = with_mask({.width = 4})(uj::table<col::ids>{});
  CHECK(list_of(none.shape(col::mask)) == list{0, 4});
  const auto blank = with_mask({.multiple_of = 8})(rows_of_lengths({0, 0}));
  CHECK(list_of(blank.shape(col::ids)) == list{2, 0});
  CHECK(list_of(blank[last]) == list{-1, -1});
  CHECK(!blank.origin(0, 0));
}

TEST_CASE("aligned fields share a width and a side, and width_of shares them with others") {
  const uj::table rows{col::ids = {{1}, {2, 3}}, col::tags = {{4}, {5, 6}}, col::answer = {{7, 8, 9}, {}}};
  const auto collate = [](uj::pad_options<std::int32_t> tags) {
    return uj::collator{uj::padded(col::ids, {.side = uj::side::left, .multiple_of = 2}), uj::padded(col::tags, tags),
                        uj::padded(col::answer, uj::width_of(col::ids))};
  };
  const auto batch = collate({.value = -100})(rows);
  CHECK(lists_of(batch[col::tags]) == lists{{-100, -100, -100, 4}, {-100, -100, 5, 6}});
  CHECK(lists_of(batch[col::answer]) == lists{{0, 7, 8, 9}, {0, 0, 0, 0}});
  CHECK(batch.sequence(col::answer).origin(0, 3)->index == 2);
  CHECK(message_of(collate({.multiple_of = 4}).try_collate(rows)) ==
        "field 'tags': outputs that share a width state different ones");
  CHECK(code_of(collate({.side = uj::side::right}).try_collate(rows)) == uj::errc::invalid_option);
}

TEST_CASE("every kind collates together, and the batch outlives its rows") {
  constexpr uj::field<"frames", uj::ragged<half, 2>> frames;
  constexpr uj::field<"state", uj::dense<float, 2>> state;
  constexpr uj::field<"words", uj::ragged<uj::utf8>> words;
  const uj::collator collate{uj::padded(frames, {.value = half{9}}),
                             uj::mask<bool>(col::mask, frames),
                             uj::stacked<double>(state),
                             uj::carried(col::text),
                             uj::carried(words),
                             uj::padded(col::choices, {.side = uj::side::left}),
                             uj::lengths(count, col::choices),
                             uj::source_rows(first)};
  const auto batch = collate(uj::table{
      frames = {{{half{1}, half{2}}}, {}}, state = {{1, 2}, {3, 4}}, col::text = {"one", ""}, words = {{}, {"a", "bc"}},
      col::choices = {{{1, 2}},
                      {{}, {3}}}}.take({1, 0, 0}));
  CHECK(list_of(batch.shape(frames)) == list{3, 1, 2});
  CHECK(batch[frames](0, 0, 1).bits == 9);
  CHECK(batch[frames](1, 0, 1).bits == 2);
  CHECK(list_of(batch[col::mask]) == list{0, 1, 1});
  CHECK(lists_of(batch[state]) == lists{{3, 4}, {1, 2}, {1, 2}});
  CHECK(batch[col::text][0].empty());
  CHECK(batch[col::text][2] == "one");
  CHECK(batch[words][0][1] == "bc");
  CHECK(batch[words][1].empty());
  CHECK(lists_of(batch[col::choices]) == lists{{0, 0, 0, 3}, {1, 2, 0, 0}, {1, 2, 0, 0}});
  CHECK(lists_of(batch[count]) == lists{{0, 1}, {2, 0}, {2, 0}});
  CHECK(list_of(batch[first]) == list{1, 0, 0});
}

TEST_CASE("narrowing is checked, and an error leaves a reused batch as it was") {
  const uj::collator collate{uj::padded<std::uint8_t>(col::ids), uj::stacked<std::int8_t>(col::label),
                             uj::positions<std::int8_t>(col::positions, col::ids, {.start = 125})};
  const uj::table rows{col::ids = {{255, 0, 1}, {1, 256}, {1}, {1, 2, 3, 4}}, col::label = {-128, 0, 128, 0}};
  auto batch = collate(rows.slice(0, 1));
  CHECK(message_of(collate.try_into(batch, rows.slice(1, 1))) ==
        "field 'input_ids', row 1: 256 doesn't fit the element type, which ends at 255");
  CHECK(message_of(collate.try_into(batch, rows.slice(2, 1))) ==
        "field 'label', row 2: 128 doesn't fit the element type, which ends at 127");
  CHECK(message_of(collate.try_into(batch, rows.slice(3, 1))) ==
        "field 'position_ids', row 3: 128 doesn't fit the element type, which ends at 127");
  CHECK(lists_of(batch[col::ids]) == lists{{255, 0, 1}});
  CHECK(list_of(batch[col::label]) == list{-128});
}

TEST_CASE("a reused batch keeps its memory, and each tensor starts on a 64-byte boundary") {
  const auto collate = with_mask({});
  const auto rows = rows_of_lengths({9, 3, 1});
  auto batch = collate(rows);
  const auto* const memory = batch[col::ids].data();
  collate.into(batch, rows.slice(1));
  CHECK(batch[col::ids].data() == memory);
  CHECK(lists_of(batch[col::ids]) == lists{{100, 101, 102}, {200, 0, 0}});
  batch.for_each([](auto, auto view) { CHECK(reinterpret_cast<std::uintptr_t>(view.data()) % 64 == 0); });
  CHECK(message_of(collate.try_into(batch, rows.take(batch.source_rows()))) ==
        "the destination overlaps the row numbers");
}

TEST_CASE("a batch can't be refilled from itself") {
  const uj::collator collate{uj::padded(col::ids), uj::stacked(col::label)};
  auto batch = collate(uj::table{col::ids = {{1, 2}}, col::label = {3}});
  const std::array<std::int32_t, 1> token{7};
  std::array<std::span<const std::int32_t>, 1> tokens{std::span(batch[col::ids].data(), 2)};
  const std::array<std::int64_t, 1> label{8};
  const auto from = [&](std::span<const std::int64_t> labels) {
    return collate.try_into(batch, uj::borrow(col::ids = tokens, col::label = labels));
  };
  CHECK(message_of(from(label)) == "field 'input_ids', row 0: the destination overlaps this row");
  tokens[0] = token;
  CHECK(message_of(from({batch[col::label].data(), 1})) == "field 'label', row 0: the destination overlaps this row");
  CHECK(from(label));
}

TEST_CASE("a batch too large for the cache is written alike") {
  const std::size_t width = (std::size_t{1} << 19U) + 3;
  const auto batch = with_mask({.value = 7, .width = width})(rows_of_lengths({30, 0, 19}));
  CHECK(std::count(batch[col::ids][1].begin(), batch[col::ids][1].end(), 7) == static_cast<std::ptrdiff_t>(width));
  CHECK(std::count(batch[col::mask].begin(), batch[col::mask].end(), 1) == 49);
  CHECK(batch[col::ids](2, 18) == 218);
  CHECK(batch[col::ids](2, 19) == 7);
}

TEST_CASE("pad is one call") {
  const std::vector<std::vector<int>> rows{{1, 2}, {3}};
  const auto plain = uj::pad(rows);
  CHECK(lists_of<int, 2>(plain) == lists{{1, 2}, {3, 0}});
  const auto wide = uj::pad<std::int64_t>(rows, {.value = -1, .side = uj::side::left});
  CHECK(lists_of<std::int64_t, 2>(wide) == lists{{1, 2}, {-1, 3}});
  CHECK(uj::try_pad(rows, {.width = 1}).error().code == uj::errc::too_long);
}

TEST_CASE("a user's output joins the others") {
  const auto batch = uj::collator{uj::padded(col::ids), token_sums{}}(rows_of_lengths({3, 2}));
  CHECK(list_of(batch[uj::named<"sum">]) == list{3, 201});
}

TEST_CASE("an exception carries its error") {
  try {
    (void)with_mask({.width = 1})(rows_of_lengths({0, 2}));
    FAIL("no exception");
  } catch (const uj::exception& thrown) {
    const uj::error cause = thrown.error();
    CHECK(cause.field == "input_ids");
    CHECK(list{static_cast<std::int64_t>(cause.row), cause.expected, cause.actual} == list{1, 1, 2});
    CHECK(cause.message().view() == thrown.what());
  }
}
