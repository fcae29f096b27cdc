#include "support/sequences.hpp"

namespace {

constexpr std::int64_t no = -100;
constexpr uj::field<"words", uj::ragged<std::int32_t>, uj::aligned_with<col::ids, -1>> words;

lists labels_of(const auto& rows, uj::label_options<std::int64_t> options, uj::side side = uj::side::right) {
  const auto batch =
      uj::collator{uj::padded(col::ids, {.side = side}), uj::causal_labels(col::labels, col::ids, options)}(rows);
  return lists_of(batch[col::labels]);
}

list targets_among(list labels) {
  std::erase(labels, no);
  return sorted(labels);
}

template <class... Words>
lists chosen_in(const auto& rows, const uj::masking& options, Words... by) {
  const auto batch = uj::collator{uj::corrupted(uj::padded(col::ids), options, by...),
                                  uj::corruption_labels(col::labels, col::ids, options, by...)}(rows);
  for (std::size_t cell = 0; cell < batch.cells(); ++cell) {
    CHECK((batch[col::ids].data()[cell] == *options.mask_id) == (batch[col::labels].data()[cell] != no));
  }
  lists all;
  for (const list& row : lists_of(batch[col::labels])) all.push_back(targets_among(row));
  return all;
}

}  // namespace

TEST_CASE("the first token after left padding can be ignored") {
  const auto rows = rows_of_lengths({3, 0, 2});
  CHECK(labels_of(rows, {.ignore_first = true}, uj::side::left) == lists{{no, 1, 2}, {no, no, no}, {no, no, 201}});
  CHECK(labels_of(rows, {.shift = true, .ignore_first = true}) == labels_of(rows, {.shift = true}));
}

TEST_CASE("each token is scored once, however windows are laid and packed") {
  dice roll(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto rows = rows_of_lengths(roll.lengths(roll(1, 4), 0, 30));
    const list tokens = sorted(joined_up(lists_of(rows, col::ids)));
    const int room = roll(1, 9);
    const uj::window_options options{room, roll(0, room - 1), roll.side()};
    const auto windows = uj::windows(rows, col::ids, options);
    CHECK(targets_among(joined_up(labels_of(windows, {.ignore_first = false}, roll.side()))) == tokens);
    CHECK(targets_among(joined_up(labels_of(uj::concat(windows, windows.slice(0, 0)), {.ignore_first = false}))) ==
          tokens);

    const auto led = uj::join(windows, col::ids, uj::pattern{-1, col::ids});
    CHECK(targets_among(joined_up(labels_of(led, {.shift = true}, roll.side()))) == tokens);
    const auto packs = uj::pack(led, col::ids, {.capacity = 25});
    CHECK(targets_among(joined_up(labels_of(packs, {}))) == tokens);
  }
}

TEST_CASE("what a pattern adds to every window is scored in the first or the last") {
  const uj::table rows{col::question = {{10}}, col::answer = {{20, 21, 22, 23}}};
  const uj::pattern shape{1, col::question, col::answer, 2};
  CHECK(labels_of(uj::windows(rows, col::ids, shape, col::answer, {.max_length = 5, .overlap = 1}),
                  {.ignore_first = false}) == lists{{1, 10, 20, 21, no}, {no, no, no, 22, no}, {no, no, no, 23, 2}});

  const auto split = uj::windows(uj::join(rows, col::ids, shape), col::ids, {.max_length = 5, .overlap = 3});
  CHECK(labels_of(split, {.ignore_first = false}) == lists{{1, 10, 20, 21, 22}, {no, no, no, 23, 2}});
  CHECK(labels_of(split, {.parts = {1}, .shift = true}) == lists{{no, 20, 21, 22, no}, {no, no, 23, 2, no}});
  CHECK(labels_of(uj::truncate(split, col::ids, {.max_length = 3, .side = uj::side::left}), {.ignore_first = false}) ==
        lists{{1, 21, 22}, {no, 23, 2}});
}

TEST_CASE("chunks of windows are not scored once") {
  uj::prefill_cursor cursor(uj::windows(rows_of_lengths({9}), col::ids, {.max_length = 5}), col::ids, {.cells = 3});
  const uj::collator collate{uj::flat(col::ids), uj::causal_labels(col::labels, col::ids)};
  CHECK(code_of(collate.try_measure(cursor.chunk())) == uj::errc::invalid_option);
}

TEST_CASE("at least one token of each document is masked, and other draws stay") {
  const auto rows = uj::join(rows_of_lengths(dice(1).lengths(60, 1, 9)), col::ids, uj::pattern{-1, col::ids, -2});
  uj::masking options{.mask_id = -3, .mask_share = 1, .random_share = 0, .at_least_one = false};
  const lists drawn = chosen_in(rows, options);
  options.at_least_one = true;
  const lists chosen = chosen_in(rows, options);
  list places;
  for (std::size_t row = 0; row < drawn.size(); ++row) {
    if (drawn[row].empty()) {
      REQUIRE(chosen[row].size() == 1);
      places.push_back(chosen[row][0] % 100);
    } else {
      CHECK(chosen[row] == drawn[row]);
    }
    CHECK(chosen_in(rows.slice(row, 1), options)[0] == chosen[row]);
  }
  CHECK(std::ranges::min(places) == 0);
  CHECK(std::ranges::max(places) > 3);
  CHECK(sorted(joined_up(chosen_in(uj::pack(rows, col::ids, {.capacity = 32}), options))) == joined_up(chosen));
}

TEST_CASE("the one that must be masked is a whole word, and never special") {
  const uj::table rows{col::ids = {{7, 10, 11, 7}, {7}, {}, {12, 13}}, words = {{0, 1, 1, 2}, {0}, {}, {-1, 0}}};
  const uj::masking options{
      .mask_id = 3, .special_ids = {7}, .probability = 0, .mask_share = 1, .random_share = 0, .at_least_one = true};
  CHECK(chosen_in(rows, options, words) == lists{{10, 11}, {}, {}, {13}});
}
