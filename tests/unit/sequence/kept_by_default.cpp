// With no option, an operation keeps what the rows already are: their special tokens, positions and windows.
#include <unjag/serving.hpp>

#include "support/sequences.hpp"

namespace {

constexpr std::int64_t no = -100;
constexpr uj::field<"done", uj::scalar<int>> done;
constexpr uj::field<"now", uj::scalar<int>> now;
constexpr uj::field<"blocks", uj::ragged<int>> blocks;

/// 1 10 11 12 2 20 21 3, with tags on the first part.
auto pairs() {
  const uj::table rows{col::ids = {{10, 11, 12}}, col::tags = {{5, 6, 7}}, col::answer = {{20, 21}}};
  return uj::join(rows, col::ids, uj::pattern{1, col::ids, 2, col::answer, 3}).drop(col::answer);
}

list first_row(const auto& rows) { return lists_of(rows, col::ids).at(0); }

list positions_of(const auto& rows) {
  const auto batch = uj::collator{uj::flat(col::ids), uj::positions(col::positions, col::ids)}(rows);
  return list_of(batch[col::positions]);
}

/// Of the tokens 1 to 6.
auto step(int first, int count) {
  const uj::table rows{col::ids = {{1, 2, 3, 4, 5, 6}}, blocks = {{7, 2}}, done = {first}, now = {count}};
  return uj::resume(rows, col::ids, done, now);
}

auto with_draft(const auto& rows) {
  return rows.try_map_into(uj::schema<col::ids>{}, [](auto row, auto& out) {
    out[col::ids].append(row[col::ids]);
    out[col::ids].push_back(99);
  });
}

}  // namespace

TEST_CASE("truncate spares the special tokens of a join, on either side") {
  const auto cut = [](int most, uj::side side) { return uj::truncate(pairs(), col::ids, {most, side}); };
  CHECK(first_row(cut(7, uj::side::right)) == list{1, 10, 11, 12, 2, 20, 3});
  CHECK(first_row(cut(4, uj::side::right)) == list{1, 10, 2, 3});
  CHECK(first_row(cut(6, uj::side::left)) == list{1, 12, 2, 20, 21, 3});
  CHECK(first_row(cut(4, uj::side::left)) == list{1, 2, 21, 3});
  CHECK(first_row(cut(0, uj::side::left)) == list{});
  CHECK(lists_of(cut(6, uj::side::left), col::tags) == lists{{no, 7, no, no, no, no}});
  CHECK(positions_of(cut(4, uj::side::left)) == list{0, 1, 2, 3});
  CHECK(cut(4, uj::side::right).report() == uj::fit_report{.rows_cut = 1, .tokens_cut = 4, .rows_without_target = 1});
  CHECK(message_of(cut(2, uj::side::right).validate()) ==
        "field 'input_ids', row 0: a cut to 2 tokens has no room for the special ones; allow more, or truncate with "
        "keep_ends first");
  CHECK(first_row(uj::truncate(uj::concat(pairs()), col::ids, {4})) == list{1, 10, 2, 3});
  CHECK(first_row(uj::truncate(pairs(), col::ids, {4}, uj::keep_ends{})) == list{1, 10, 11, 12});
}

TEST_CASE("so do the cuts of pack and of another join") {
  const auto packs = uj::pack(pairs(), col::ids, {.capacity = 5, .too_long = uj::too_long::cut});
  CHECK(first_row(packs) == list{1, 10, 11, 2, 3});
  CHECK(packs.report() == uj::fit_report{.rows_cut = 1, .tokens_cut = 3, .rows_without_target = 1});

  const auto led = [](int most) {
    return uj::join(pairs(), col::ids, uj::pattern{0, col::ids}, {most, uj::only_first});
  };
  CHECK(first_row(led(5)) == list{0, 1, 10, 2, 3});
  CHECK(lists_of(led(5), col::tags) == lists{{no, no, 5, no, no}});
  CHECK(code_of(led(3).validate()) == uj::errc::too_long);
}

TEST_CASE("in a pack, only the document that the cut falls in is shortened") {
  const auto wrapped = uj::join(rows_of_lengths({2, 2, 2}), col::ids, uj::pattern{-1, col::ids, -2});
  const auto cut = [&](int most, uj::side side) {
    return uj::truncate(uj::pack(wrapped, col::ids, {.capacity = 12}), col::ids, {most, side});
  };
  CHECK(first_row(cut(7, uj::side::right)) == list{-1, 0, 1, -2, -1, 100, -2});
  CHECK(first_row(cut(7, uj::side::left)) == list{-1, 101, -2, -1, 200, 201, -2});
  CHECK(positions_of(cut(7, uj::side::left)) == list{0, 1, 2, 0, 1, 2, 3});
  CHECK(first_row(cut(5, uj::side::right)) == list{-1, 0, 1, -2});
}

TEST_CASE("a map that lengthens a step keeps its place in the cache") {
  const auto longer = with_draft(step(5, 1)).value();
  const auto batch = uj::collator{uj::flat(col::ids), uj::slot_mapping(col::labels, col::ids, blocks, {4})}(longer);
  CHECK(list_of(batch[col::labels]) == list{9, 10});
  CHECK(positions_of(with_draft(step(6, 0)).value()) == list{6});
  const auto cached = uj::after_cache(uj::table{col::ids = {{6}}, done = {5}}, col::ids, done);
  CHECK(positions_of(with_draft(cached).value()) == list{5, 6});
}

TEST_CASE("a map neither moves the next step, nor starts this one again") {
  CHECK(
      message_of(with_draft(step(0, 2))) ==
      "field 'input_ids', row 0: 3 tokens for a step or chunk of 2 would move the next one; map the whole rows first");
  const auto afresh = [](const auto& /*some*/) { return pairs().select(col::ids); };
  CHECK(code_of(step(5, 1).try_map_batches(1, afresh)) == uj::errc::misaligned);
}

TEST_CASE("a join adds only to the end of a sequence's last step") {
  const auto ended = [](const auto& rows, uj::join_options options = {}) {
    return uj::join(rows, col::ids, uj::pattern{col::ids, 99}, options);
  };
  CHECK(positions_of(ended(step(4, 2))) == list{4, 5, 6});
  CHECK(code_of(ended(step(2, 2)).validate()) == uj::errc::invalid_option);
  CHECK(code_of(ended(step(4, 2), {2, uj::only_first, uj::side::left}).validate()) == uj::errc::invalid_option);
  CHECK(
      message_of(uj::join(step(4, 2), col::ids, uj::pattern{0, col::ids}).validate()) ==
      "field 'input_ids', row 0: this would move the tokens of a step or chunk in their sequence; join the whole rows "
      "first");
  CHECK(code_of(uj::join(step(4, 2), col::ids, uj::pattern{blocks, col::ids}).validate()) == uj::errc::invalid_option);
}

TEST_CASE("a window of special tokens only isn't taken for a piece of a packed document") {
  const auto packs = uj::pack(rows_of_lengths({3, 1}).take({1, 0}), col::ids, {3, uj::packing::in_order});
  const auto led = uj::concat(uj::join(packs, col::ids, uj::pattern{-1, col::ids, -2, -2}));
  const auto batch = uj::collator{uj::flat(col::ids)}(uj::windows(led, col::ids, {.max_length = 2, .overlap = 1}));
  CHECK(lists_of(uj::unpad(batch, batch[col::ids])) == lists{{0, 1, 2}, {100}});
}

TEST_CASE("nothing is left to be scored in a window that was dropped") {
  const auto labels = [](int length, uj::side side) {
    const auto cut = uj::windows(rows_of_lengths({length}), col::ids, uj::pattern{-1, col::ids, -2},
                                 {.max_length = 6, .overlap = 2, .side = side, .drop_short = true});
    const auto scored = uj::causal_labels(col::labels, col::ids, {.ignore_first = false, .once = true});
    const auto batch = uj::collator{uj::padded(col::ids), scored}(cut);
    return lists_of(batch[col::labels]);
  };
  CHECK(labels(5, uj::side::left) == lists{{-1, 1, 2, 3, 4, -2}});
  CHECK(labels(5, uj::side::right) == lists{{-1, 0, 1, 2, 3, -2}});
  CHECK(labels(7, uj::side::left) == lists{{no, no, no, 5, 6, -2}, {-1, 1, 2, 3, 4, no}});
  CHECK(labels(7, uj::side::right) == lists{{-1, 0, 1, 2, 3, no}, {no, no, no, 4, 5, -2}});
}
