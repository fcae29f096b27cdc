// With no option stated, an output gives the right answer or none.
#include <limits>
#include <random>
#include <unjag/features.hpp>
#include <unjag/serving.hpp>

#include "support/check.hpp"

namespace {

constexpr auto a = uj::named<"a">;
constexpr auto b = uj::named<"b">;
constexpr auto c = uj::named<"c">;
constexpr uj::field<"blocks", uj::ragged<int>> blocks;
constexpr uj::field<"others", uj::ragged<int>> others;
constexpr uj::field<"done", uj::scalar<int>> done;
constexpr uj::field<"now", uj::scalar<int>> now;
constexpr float hidden = std::numeric_limits<float>::lowest();
constexpr auto refused = uj::errc::invalid_option;

uj::errc code_with(const auto& rows, auto... outputs) { return code_of(uj::collator{outputs...}.try_measure(rows)); }

}  // namespace

TEST_CASE("a mask of pairs is added to scores, unless it is bool or states its values") {
  const auto rows = rows_of_lengths({2});
  const auto batch =
      uj::collator{uj::causal_mask(a, col::ids), uj::cached_mask(b, col::ids, {.filled = 0}, {.ignore = -9}),
                   uj::causal_mask<bool>(c, col::ids)}(rows);
  CHECK(std::ranges::equal(batch[a], std::array<float, 4>{0, hidden, 0, 0}));
  CHECK(list_of(batch[b]) == list{0, -9, 0, 0});
  CHECK(list_of(batch[c]) == list{1, 0, 1, 1});
  CHECK(code_with(rows, uj::document_mask<int>(a, col::ids)) == refused);
  CHECK(code_with(rows, uj::causal_mask(a, col::ids, {.attend = 1})) == refused);
  CHECK(code_with(rows, uj::mask<bool>(a, col::ids, {.attend = false})) == refused);
}

TEST_CASE("a row's labels, positions and visible keys don't depend on the padding side or on its batch mates") {
  // What each of a row's tokens gets, and which of the row's own tokens it sees; padding must be hidden.
  const auto seen_by = [](const auto& rows, std::size_t row, uj::side side, bool shift) {
    const auto batch =
        uj::collator{uj::padded(col::ids, {.side = side}), uj::causal_labels(a, col::ids, {.shift = shift}),
                     uj::positions(b, col::ids, {.start = 2}), uj::causal_mask(c, col::ids)}(rows);
    const std::size_t width = batch.shape(a)[1];
    const std::size_t length = rows[row].length(col::ids);
    const std::size_t first = side == uj::side::left ? width - length : 0;
    lists all;
    for (std::size_t cell = 0; cell < width; ++cell) {
      if (cell - first >= length) {
        CHECK(batch[a](row, cell) == -100);
        continue;
      }
      list& own = all.emplace_back(list{batch[a](row, cell), batch[b](row, cell)});
      for (std::size_t key = 0; key < width; ++key) {
        if (batch[c](row, 0, cell, key) == 0) own.push_back(static_cast<std::int64_t>(key - first));
      }
    }
    return all;
  };
  std::mt19937 random(7);
  const auto check = [&](const auto& rows) {
    const bool shift = random() % 2 == 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const lists alone = seen_by(rows.slice(row, 1), 0, uj::side::right, shift);
      CHECK(seen_by(rows, row, uj::side::right, shift) == alone);
      CHECK(seen_by(rows, row, uj::side::left, shift) == alone);
    }
  };
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<int> lengths(1 + random() % 4);
    for (int& length : lengths) length = static_cast<int>(random() % 9);
    const auto rows = rows_of_lengths(lengths);
    check(rows);
    check(uj::windows(rows, col::ids, uj::pattern{1, col::ids, 2}, {.max_length = 6, .overlap = 1}));
    check(uj::pack(rows, col::ids, {.capacity = 9}));
  }
}

TEST_CASE("no token is learnt from padding, or scored twice") {
  const uj::collator collate{uj::padded(col::ids, {.side = uj::side::left}), uj::causal_labels(a, col::ids)};
  const auto whole = collate(uj::table{col::ids = {{1, 2, 3}, {4, 5}}});
  CHECK(lists_of(whole[a]) == lists{{-100, 2, 3}, {-100, -100, 5}});
  const auto windows = collate(uj::windows(rows_of_lengths({6}), col::ids, {.max_length = 4, .overlap = 2}));
  CHECK(lists_of(windows[a]) == lists{{-100, 1, 2, 3}, {-100, -100, 4, 5}});
}

TEST_CASE("masking leaves a target in every row, and must be told the special tokens") {
  const auto rows = rows_of_lengths({3});
  for (int seed = 0; seed < 20; ++seed) {
    const uj::masking options{.mask_id = 3, .vocab_size = 100, .special_ids = {}, .seed = seed};
    const auto batch = uj::collator{uj::corruption_labels(a, col::ids, options)}(rows);
    CHECK(std::ranges::count(batch[a], -100) < 3);
  }
  const auto unstated = uj::corruption_labels(a, col::ids, {.mask_id = 3, .vocab_size = 100});
  CHECK(code_with(rows, unstated) == refused);
  CHECK(code_with(uj::join(rows, col::ids, uj::pattern{101, col::ids}), unstated) == uj::errc{});
}

TEST_CASE("corrupted tokens and their labels have one masking") {
  constexpr uj::field<"words", uj::ragged<int>, uj::aligned_with<col::ids, -1>> words;
  const uj::table rows{col::ids = {{5, 6}}, words = {{0, 0}}};
  const uj::masking one{.mask_id = 3, .vocab_size = 100, .special_ids = {0}, .seed = 1};
  uj::masking other = one;
  other.seed = 2;
  const auto inputs = uj::corrupted(uj::padded(col::ids), one);
  CHECK(code_with(rows, inputs, uj::corruption_labels(a, col::ids, other)) == refused);
  CHECK(code_with(rows, inputs, uj::corruption_labels(a, col::ids, one, words)) == refused);
  CHECK(code_with(rows, inputs, uj::corrupted(uj::padded(b, col::ids), other),
                  uj::corruption_labels(a, col::ids, other)) == uj::errc{});
}

TEST_CASE("padding has a field's fill, the first position and no source row") {
  const uj::table rows{col::ids = {{5, 6}, {8}}, col::tags = {{1, 2}, {3}}};
  const auto padded = uj::collator{uj::padded(col::tags), uj::padded(a, col::tags, {.value = 0})}(rows);
  CHECK(list_of(padded[col::tags]) == list{1, 2, 3, -100});
  CHECK(list_of(padded[a]) == list{1, 2, 3, 0});
  const auto flat =
      uj::collator{uj::flat(col::ids, {.size = 4}), uj::flat(col::tags), uj::positions(a, col::ids, {.start = 2}),
                   uj::row_mask(b, {.size = 3}), uj::source_rows(c)}(rows);
  CHECK(list_of(flat[col::tags]) == list{1, 2, 3, -100});
  CHECK(list_of(flat[a]) == list{2, 3, 2, 2});
  CHECK(list_of(flat[c]) == list{0, 1, -1});
}

TEST_CASE("a stated pad value goes through the transforms around it") {
  constexpr uj::field<"pixels", uj::ragged<std::uint8_t, 2>> pixels;
  const uj::table rows{pixels = {{{8, 8}}}};
  const auto scaled = [](auto values) { return uj::normalized(values, std::array{0, 4}, std::array{2, 4}); };
  const auto batch = uj::collator{scaled(uj::padded(pixels, {.value = 12, .width = 2})),
                                  uj::channels_first(scaled(uj::padded(a, pixels, {.value = 12}))),
                                  scaled(uj::padded(b, pixels))}(rows);
  CHECK(list_of(batch[pixels]) == list{4, 1, 6, 2});
  CHECK(list_of(batch[a]) == list{4, 6, 1, 2});
  CHECK(list_of(batch[b]) == list{4, 1, 0, 0});
}

TEST_CASE("the offsets of a flat axis that grows need its filler to be stated") {
  const auto rows = rows_of_lengths({2, 1});
  const auto with = [](std::optional<uj::filler> filler) {
    return uj::collator{uj::flat(col::ids, {.size = 8, .filler = filler}), uj::cu_seqlens(a, col::ids),
                        uj::padded_offsets(b, col::ids), uj::max_seqlen(c, col::ids)};
  };
  CHECK(message_of(with({}).try_measure(rows)).find("no_sequence for vLLM") != std::string::npos);
  const auto own = with(uj::filler::own_sequence)(rows);
  CHECK(lists{list_of(own[a]), list_of(own[b]), list_of(own[c])} == lists{{0, 2, 3, 8}, {0, 2, 3, 8}, {5}});
  const auto none = with(uj::filler::no_sequence)(rows);
  CHECK(lists{list_of(none[a]), list_of(none[b]), list_of(none[c])} == lists{{0, 2, 3}, {0, 2, 3}, {2}});
}

TEST_CASE("the outputs of a paged step agree, and guess nothing") {
  const uj::table requests{col::ids = {{20, 21}, {10, 11}}, blocks = {{5}, {7}}, others = {{1}, {-1}}, done = {1, 0},
                           now = {1, 2}};
  const auto step = uj::resume(requests, col::ids, done, now);
  const auto slots = uj::slot_mapping(a, col::ids, blocks, {4});
  const auto alone = uj::collator{slots, uj::logits_indices(b, col::ids)}(step);
  CHECK(list_of(alone[a]) == list{21, 28, 29});
  CHECK(list_of(alone[b]) == list{0, 2});

  CHECK(code_with(step, uj::row_mask(a, {.size = 2}), uj::block_table(b, blocks)) == refused);
  CHECK(code_with(step, slots, uj::page_indices(b, col::ids, blocks, {2})) == refused);
  CHECK(code_with(step, slots, uj::page_offsets(b, col::ids, {2})) == refused);
  CHECK(code_with(step, uj::last_page_lengths(a, col::ids, {4}), uj::page_offsets(b, col::ids, {2})) == refused);
  CHECK(code_with(step.slice(0, 1), slots, uj::page_indices(b, col::ids, others, {2}),
                  uj::page_offsets(c, col::ids, {2})) == uj::errc{});
  CHECK(code_with(step, uj::key_mask(a, col::ids, {.width = 4, .side = uj::side::right}),
                  uj::cached_mask(b, col::ids, {.side = uj::side::right})) == refused);
  CHECK(message_of(uj::collator{uj::page_indices(a, col::ids, others, {4})}.try_measure(step)) ==
        "field 'others', row 1: block -1 is negative");
}

TEST_CASE("a destination with a shape must have the batch's") {
  const uj::collator collate{uj::padded(col::ids)};
  std::array<std::int32_t, 8> memory{};
  const auto into = [&](std::size_t width) {
    const uj::tensor_view<std::int32_t, 3> input(memory.data(), {1, 2, width});
    return code_of(collate.try_into(uj::buffers{col::ids = input}, rows_of_lengths({3, 1})));
  };
  CHECK(into(4) == uj::errc::wrong_shape);
  CHECK(list_of(memory) == list(8, 0));
  CHECK(into(3) == uj::errc{});
}

TEST_CASE("a budget counts what is written, within the collator's sizes") {
  const uj::table prompts{col::ids = {{1}, {2}}, col::question = std::vector(2, std::vector<int>(100))};
  const uj::collator decode{uj::flat(col::ids), uj::lengths(a, col::question)};
  CHECK(uj::plan(prompts, decode, uj::token_budget{8}).cells() == 2);
  CHECK(decode.measure(prompts).cells() == 2);

  constexpr uj::field<"photo", uj::image<float, 1>> photo;
  const std::vector<float> pixels(1000);
  const std::vector<uj::tensor_view<const float, 3>> images{{pixels.data(), {2, 3, 1}}, {pixels.data(), {2, 500, 1}}};
  const uj::collator vision{uj::padded(photo)};
  CHECK(uj::plan(uj::borrow(photo = images), vision, uj::fixed_rows{2}).cells() == 2000);
  CHECK(vision.measure(uj::borrow(photo = images)).tokens() == 1006);

  const uj::collator sized{uj::flat(col::ids, {.sizes = {4, 8}})};
  const auto rows = rows_of_lengths({3, 3, 3, 3});
  CHECK(uj::plan(rows, sized, uj::token_budget{.max_rows = 4}).size() == 2);
  CHECK(code_of(uj::try_plan(rows, sized, uj::fixed_rows{4})) == uj::errc::too_long);
  uj::pending_batch pending(sized, {.max_rows = 4});
  CHECK(pending.add(rows.slice(0, 2)));
  CHECK(!pending.add(rows.slice(2, 1)));
  CHECK(message_of(uj::try_plan(rows_of_lengths({1, 1, 9}), sized, uj::token_budget{8})) ==
        "field 'input_ids', row 2: 9 tokens don't fit a size of 8");
}

TEST_CASE("a count that doesn't fit names its row") {
  const auto made = uj::collator{uj::positions<std::int8_t>(a, col::ids)}.try_measure(rows_of_lengths({1, 200}));
  REQUIRE(!made);
  CHECK(made.error().row == 1);
}
