// A chunk, a window or a cut doesn't pass for the whole sequence, nor padding for a result.
#include "support/sequences.hpp"

namespace {

constexpr uj::field<"word_ids", uj::ragged<std::int32_t>, uj::aligned_with<col::ids, -1>> word_ids;
constexpr uj::field<"word_tags", uj::ragged<std::int32_t>> word_tags;

uj::table<col::ids> prompt() { return uj::table{col::ids = {{11, 12, 13, 14, 15}}}; }

/// What `output` writes as `col::labels` for chunks of three tokens, end to end.
list over_chunks(const auto& prompts, auto output) {
  const uj::collator collate{uj::flat(col::ids), output};
  lists all;
  for (uj::prefill_cursor cursor(prompts, col::ids, {.cells = 3}); !cursor.done(); cursor.commit()) {
    const auto batch = collate(cursor.chunk());
    all.push_back(list_of(batch[col::labels]));
  }
  return joined_up(all);
}

}  // namespace

TEST_CASE("outputs that read a neighbour don't depend on where a prompt is cut") {
  CHECK(over_chunks(prompt(), uj::causal_labels(col::labels, col::ids, {.shift = true})) == list{12, 13, 14, 15, -100});
  CHECK(over_chunks(prompt(), uj::decoder_inputs(col::labels, col::ids, {.start = 0})) == list{0, 11, 12, 13, 14});
}

TEST_CASE("a cursor over packs counts positions in each document") {
  const auto packs = uj::pack(rows_of_lengths({4, 3}), col::ids, {.capacity = 7});
  CHECK(over_chunks(packs, uj::positions(col::labels, col::ids)) == list{0, 1, 2, 3, 0, 1, 2});
}

TEST_CASE("chunks are refused a mean, and come back as their prompt") {
  uj::row_collector<float> collector;
  for (uj::prefill_cursor cursor(prompt(), col::ids, {.cells = 3}); !cursor.done(); cursor.commit()) {
    const auto batch = uj::collator{uj::flat<float>(col::ids)}(cursor.chunk());
    CHECK(code_of(uj::try_pool(batch, batch[col::ids], uj::pooling::mean)) == uj::errc::invalid_option);
    collector.add(batch, batch[col::ids]);
  }
  CHECK(lists_of(collector.finish()) == lists{{11, 12, 13, 14, 15}});
}

TEST_CASE("a cursor notices that an earlier prompt was erased") {
  std::vector<std::vector<int>> prompts{{1}, {10, 11, 12, 13, 14}, {20, 21, 22, 23, 24}};
  uj::prefill_cursor cursor(uj::borrow(col::ids = prompts), col::ids, {.cells = 4});
  REQUIRE(cursor.try_chunk());
  cursor.commit();
  prompts.erase(prompts.begin());
  CHECK(!cursor.done());
  CHECK(code_of(cursor.try_chunk()) == uj::errc::source_changed);
}

TEST_CASE("a cursor isn't done with a prompt that took the place of those it has fed") {
  std::vector<std::vector<int>> prompts{{1}, {10, 11}};
  uj::prefill_cursor cursor(uj::borrow(col::ids = prompts), col::ids, {.cells = 4});
  REQUIRE(cursor.try_chunk());
  cursor.commit();
  prompts.erase(prompts.begin());
  CHECK(cursor.done());
  prompts.clear();
  CHECK(cursor.done());
  prompts.push_back({20, 21});
  CHECK(!cursor.done());
  CHECK(code_of(cursor.try_chunk()) == uj::errc::source_changed);
}

TEST_CASE("a word that overlapping windows share is labelled in one of them") {
  const uj::table rows{col::ids = {{10, 11, 12, 13, 14}}, word_ids = {{0, 1, 1, 2, 3}}, word_tags = {{4, 5, 6, 7}}};
  const auto windows = uj::windows(rows, col::ids, {.max_length = 4, .overlap = 3});
  const auto labels = [](const auto& cut, bool once) {
    const auto batch = uj::collator{uj::word_labels(col::labels, word_ids, word_tags, {.once = once})}(cut);
    return list_of(batch[col::labels]);
  };
  CHECK(labels(windows, true) == list{4, 5, -100, 6, -100, -100, -100, 7});
  CHECK(labels(windows, false) == list{4, 5, -100, 6, 5, -100, 6, 7});
  CHECK(labels(uj::join(windows, col::ids, uj::pattern{101, col::ids}), true) ==
        list{-100, 4, 5, -100, 6, -100, -100, -100, -100, 7});
}

TEST_CASE("a word is labelled only on its first token, wherever the row is cut") {
  const uj::table rows{col::ids = {{10, 11, 12, 13, 14, 15}}, word_ids = {{0, 1, 1, 1, 2, 3}},
                       word_tags = {{0, 5, 6, 0}}};
  const auto labels = [](const auto& cut) {
    const auto batch = uj::collator{uj::word_labels(col::labels, word_ids, word_tags)}(cut);
    return list_of(batch[col::labels]);
  };
  const auto windows = uj::windows(rows, col::ids, {.max_length = 3});
  const list wanted{0, 5, -100, -100, 6, 0};
  CHECK(labels(windows) == wanted);
  CHECK(labels(uj::concat(windows)) == wanted);
  CHECK(labels(windows.map([](auto row) { return uj::record{word_ids = row[word_ids]}; })) == wanted);
  CHECK(over_chunks(rows, uj::word_labels(col::labels, word_ids, word_tags)) == wanted);
  CHECK(labels(uj::truncate(rows, col::ids, {.max_length = 4, .side = uj::side::left})) == list{-100, -100, 6, 0});
  CHECK(labels(uj::join(rows, col::ids, uj::pattern{101, col::ids}, {4, uj::longest_first, uj::side::left})) ==
        list{-100, -100, 6, 0});
}

TEST_CASE("an ignored target never becomes a decoder input") {
  const uj::table rows{col::ids = {{-100, -100, 7, 8, 2}}};
  CHECK(over_chunks(rows, uj::decoder_inputs(col::labels, col::ids, {.start = 0, .value = 1})) == list{0, 1, 1, 7, 8});
  const auto narrow =
      uj::collator{uj::decoder_inputs<std::uint8_t>(col::labels, col::ids, {.start = 0, .value = 1})}(rows);
  CHECK(list_of(narrow[col::labels]) == list{0, 1, 1, 7, 8});
}

TEST_CASE("a list that is only padding doesn't overwrite its row's result") {
  const uj::table rows{col::choices = {{{2}, {}}, {{3}}}};
  const auto batch = uj::collator{uj::padded<float>(col::choices)}(rows);
  std::vector<float> all(2, -1);
  uj::restore_order(batch, uj::pool(batch, batch[col::choices], uj::pooling::mean), all);
  CHECK(list_of(all) == list{2, 3});
}
