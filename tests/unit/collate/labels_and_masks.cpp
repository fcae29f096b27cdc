// The outputs that are derived from documents and parts: labels, masks and corruption.
#include <map>
#include <set>

#include "support/check.hpp"

namespace {

constexpr auto a = uj::named<"a">;
constexpr auto b = uj::named<"b">;
constexpr auto c = uj::named<"c">;
constexpr uj::field<"word_ids", uj::ragged<std::int32_t>, uj::aligned_with<col::ids, -1>> word_ids;
constexpr int x = -100;

/// One pack of 1 10 2 20 21 3 and 1 2 22 3, and one of 1 11 12 13 14 2 3.
auto packed_pairs() {
  const uj::table rows{col::question = {{10}, {}, {11, 12, 13, 14}}, col::answer = {{20, 21}, {22}, {}}};
  const auto joined = uj::join(rows, col::ids, uj::pattern{1, col::question, 2, col::answer, 3}).select(col::ids);
  return uj::pack(joined, col::ids, {.capacity = 10}).take({1, 0});
}

auto corrupt(const uj::masking& options) {
  return uj::collator{uj::corrupted(uj::padded<std::int64_t>(col::ids, {.value = -1}), options),
                      uj::corruption_labels(col::labels, col::ids, options)};
}

}  // namespace

TEST_CASE("labels, positions and ids follow documents and parts") {
  const auto batch = uj::collator{uj::padded(col::ids),
                                  uj::causal_labels(col::labels, col::ids),
                                  uj::causal_labels(a, col::ids, {.parts = {1}}),
                                  uj::causal_labels(b, col::ids, {.parts = {1}, .shift = true}),
                                  uj::decoder_inputs(c, col::ids, {.start = 9, .value = -1}),
                                  uj::positions(col::positions, col::ids),
                                  uj::type_ids(col::types, col::ids),
                                  uj::special_mask(col::mask, col::ids),
                                  uj::document_ids(uj::named<"documents">, col::ids, {.start = 1}),
                                  uj::last_token_mask(uj::named<"ends">, col::ids),
                                  uj::cu_seqlens(uj::named<"offsets">, col::ids),
                                  uj::max_seqlen(uj::named<"longest">, col::ids)}(packed_pairs());
  CHECK(lists_of(batch[col::ids]) == lists{{1, 10, 2, 20, 21, 3, 1, 2, 22, 3}, {1, 11, 12, 13, 14, 2, 3, 0, 0, 0}});
  CHECK(lists_of(batch[col::labels]) == lists{{x, 10, 2, 20, 21, 3, x, 2, 22, 3}, {x, 11, 12, 13, 14, 2, 3, x, x, x}});
  CHECK(lists_of(batch[a]) == lists{{x, x, x, 20, 21, 3, x, x, 22, 3}, {x, x, x, x, x, x, 3, x, x, x}});
  CHECK(lists_of(batch[b]) == lists{{x, x, 20, 21, 3, x, x, 22, 3, x}, {x, x, x, x, x, 3, x, x, x, x}});
  CHECK(lists_of(batch[c]) == lists{{9, 1, 10, 2, 20, 21, 9, 1, 2, 22}, {9, 1, 11, 12, 13, 14, 2, -1, -1, -1}});
  CHECK(lists_of(batch[col::positions]) == lists{{0, 1, 2, 3, 4, 5, 0, 1, 2, 3}, {0, 1, 2, 3, 4, 5, 6, 0, 0, 0}});
  CHECK(lists_of(batch[col::types]) == lists{{0, 0, 0, 1, 1, 1, 0, 0, 1, 1}, {0, 0, 0, 0, 0, 0, 1, 0, 0, 0}});
  CHECK(lists_of(batch[col::mask]) == lists{{1, 0, 1, 0, 0, 1, 1, 1, 0, 1}, {1, 0, 0, 0, 0, 1, 1, 1, 1, 1}});
  CHECK(lists_of(batch[uj::named<"documents">]) ==
        lists{{1, 1, 1, 1, 1, 1, 2, 2, 2, 2}, {1, 1, 1, 1, 1, 1, 1, -1, -1, -1}});
  CHECK(lists_of(batch[uj::named<"ends">]) == lists{{0, 0, 0, 0, 0, 1, 0, 0, 0, 1}, {0, 0, 0, 0, 0, 0, 1, 0, 0, 0}});
  CHECK(list_of(batch[uj::named<"offsets">]) == list{0, 6, 10, 17});
  CHECK(batch[uj::named<"longest">]() == 7);
}

TEST_CASE("a flat batch has a sequence for each document, and its offsets are checked") {
  const uj::collator collate{uj::flat(col::ids), uj::cu_seqlens<std::int8_t>(a, col::ids), uj::lengths(b, col::ids),
                             uj::last_index(c, col::ids), uj::causal_labels(col::labels, col::ids, {.shift = true})};
  const auto batch = collate(rows_of_lengths({2, 0, 3}));
  CHECK(list_of(batch[a]) == list{0, 2, 2, 5});
  CHECK(list_of(batch[b]) == list{2, 0, 3});
  CHECK(list_of(batch[c]) == list{1, -1, 4});
  CHECK(list_of(batch[col::labels]) == list{1, x, 201, 202, x});
  CHECK(batch.origin(3) == uj::token_origin{.source_row = 2, .index = 1});
  CHECK(collate.try_collate(rows_of_lengths({100, 27})));
  CHECK(message_of(collate.try_collate(rows_of_lengths({100, 28}))) ==
        "field 'a': 128 doesn't fit the element type, which ends at 127");
}

TEST_CASE("attention stays within a document, and padding sees only itself") {
  const auto packs = uj::pack(rows_of_lengths({2, 1}), col::ids, {.capacity = 3});
  const auto batch =
      uj::collator{uj::padded(col::ids, {.side = uj::side::left, .width = 4}), uj::causal_mask<bool>(a, col::ids),
                   uj::document_mask<bool>(b, col::ids), uj::mask<float>(c, col::ids, uj::additive)}(packs);
  CHECK(list_of(batch.shape(a)) == list{1, 1, 4, 4});
  CHECK(lists_of(batch[a][0][0]) == lists{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 1, 1, 0}, {0, 0, 0, 1}});
  CHECK(lists_of(batch[b][0][0]) == lists{{1, 0, 0, 0}, {0, 1, 1, 0}, {0, 1, 1, 0}, {0, 0, 0, 1}});
  CHECK(batch[c](0, 0) == std::numeric_limits<float>::lowest());
  CHECK(batch[c](0, 1) == 0);
}

TEST_CASE("word labels spread to the first token of a word, or to all") {
  const uj::table rows{col::ids = {{5, 6, 7}, {8}}, word_ids = {{0, 0, 1}, {1}}, col::answer = {{3, 4}, {9}}};
  const auto joined = uj::join(rows, col::ids, uj::pattern{1, col::ids, 2});
  const uj::collator collate{uj::word_labels(a, word_ids, col::answer),
                             uj::word_labels(b, word_ids, col::answer, {.every_token = true})};
  const auto batch = collate(joined.slice(0, 1));
  CHECK(list_of(batch[a]) == list{x, 3, x, 4, x});
  CHECK(list_of(batch[b]) == list{x, 3, 3, 4, x});
  CHECK(message_of(collate.try_collate(joined.slice(1))) ==
        "field 'answer', row 1: there is no label for word 1 among 1");
}

TEST_CASE("corruption keeps its shares, and spares padding and special tokens") {
  std::vector<std::vector<std::int32_t>> tokens(200, std::vector<std::int32_t>(200, 1000));
  tokens[0].resize(1);
  for (auto& row : tokens) row[0] = 2;
  const auto rows = uj::join(uj::table{col::ids = tokens}, col::ids, uj::pattern{50, col::ids});
  const auto collate = corrupt({.mask_id = 99, .vocab_size = 5, .special_ids = {2, 0, 3}, .seed = 1});
  const auto batch = collate(rows);
  std::map<std::pair<std::int64_t, std::int64_t>, double> seen;
  for (std::size_t cell = 0; cell < batch.cells(); ++cell) {
    ++seen[{batch[col::ids].data()[cell], batch[col::labels].data()[cell]}];
  }
  const double chosen = 199 * 199 * 0.15;
  CHECK(seen[{50, x}] == 200);
  CHECK(seen[{2, x}] == 200);
  CHECK(seen[{-1, x}] == 199);
  CHECK(seen[{99, 1000}] == doctest::Approx(chosen * 0.8).epsilon(0.05));
  CHECK(seen[{1000, 1000}] == doctest::Approx(chosen * 0.1).epsilon(0.15));
  CHECK(seen[{1, 1000}] == doctest::Approx(chosen * 0.05).epsilon(0.2));
  CHECK(seen[{4, 1000}] == doctest::Approx(chosen * 0.05).epsilon(0.2));
  CHECK(seen[{1000, x}] > 0);
  CHECK(seen.size() == 8);

  const auto alone = collate(rows.slice(7, 1));
  const auto later = collate(rows.with_epoch(1));
  CHECK(list_of(alone[col::ids]) == list_of(batch[col::ids][7]));
  CHECK(list_of(later[col::ids][7]) != list_of(batch[col::ids][7]));
  CHECK(list_of(batch[col::ids][8]) != list_of(batch[col::ids][7]));
  for (const uj::masking& bad : {uj::masking{.vocab_size = 5, .special_ids = {}},
                                 {.mask_id = 1, .special_ids = {}},
                                 {.mask_id = 1, .vocab_size = 5, .special_ids = {}, .mask_share = 0.95},
                                 {.mask_id = 1, .vocab_size = 5, .special_ids = {}, .probability = 1.5}}) {
    CHECK(code_of(corrupt(bad).try_collate(rows)) == uj::errc::invalid_option);
  }
}

TEST_CASE("whole words are chosen together") {
  std::vector<std::int32_t> words;
  for (int i = 0; i < 300; ++i) words.push_back(i / 3);
  const uj::masking options{.mask_id = 7, .special_ids = {}, .probability = 0.5, .mask_share = 1, .random_share = 0};
  const auto batch = uj::collator{uj::corrupted(uj::flat(col::ids), options, word_ids),
                                  uj::corruption_labels(col::labels, col::ids, options, word_ids)}(
      uj::table{col::ids = std::array{std::vector(300, 5)}, word_ids = std::array{words}});
  std::set<list> patterns;
  for (std::size_t i = 0; i < 300; i += 3) {
    patterns.insert({batch[col::ids][i], batch[col::ids][i + 1], batch[col::ids][i + 2], batch[col::labels][i + 1]});
  }
  CHECK(patterns == std::set<list>{{5, 5, 5, x}, {7, 7, 7, 5}});
}

TEST_CASE("map keeps the documents of the tokens that it replaces, or refuses") {
  const auto packs = packed_pairs();
  const auto shorten = [](std::size_t by) {
    return [by](auto row) { return uj::record{col::ids = std::vector(row.length(col::ids) - by, 5)}; };
  };
  const uj::collator collate{uj::flat(col::ids), uj::lengths(a, col::ids), uj::type_ids(col::types, col::ids)};
  const auto same = collate(packs.map(shorten(0)));
  CHECK(list_of(same[col::ids]) == list(17, 5));
  CHECK(list_of(same[a]) == list{6, 4, 7});
  CHECK(same[col::types][3] == 1);
  CHECK(message_of(packs.try_map(shorten(1))) ==
        "field 'input_ids', row 0: 9 tokens can't keep the documents of a pack of 10");
}

TEST_CASE("word labels are the same after joined rows are copied") {
  constexpr uj::field<"words", uj::ragged<std::int32_t>, uj::aligned_with<col::answer, -1>> words;
  constexpr uj::field<"word_tags", uj::ragged<std::int32_t>> word_tags;
  const uj::table rows{col::question = {{10}}, col::answer = {{20, 21}}, words = {{0, 1}}, word_tags = {{7, 8}}};
  const auto joined = uj::join(rows, col::ids, uj::pattern{1, col::question, 2, col::answer});
  const uj::collator collate{uj::word_labels(a, words, word_tags)};
  for (const auto& batch : {collate(joined), collate(uj::concat(joined))}) {
    CHECK(lists_of(batch[a]) == lists{{x, x, x, 7, 8}});
  }
}

TEST_CASE("parts that can't exist, and a pad value that can't be written, are refused") {
  const auto rows = rows_of_lengths({2, 1});
  CHECK(message_of(uj::collator{uj::causal_labels(a, col::ids, {.parts = {1}})}.try_measure(rows)) ==
        "field 'a': the parts are numbered from 0 to 0");
  CHECK(code_of(uj::collator{uj::causal_labels(a, col::ids, {.parts = {}})}.try_measure(rows)) ==
        uj::errc::invalid_option);
  CHECK(code_of(uj::join(rows, col::answer, uj::pattern{1, col::ids}, {.cut = uj::only_second}).validate()) ==
        uj::errc::invalid_option);
  CHECK(code_of(uj::collator{uj::document_ids<std::uint8_t>(a, col::ids)}.try_measure(rows)) ==
        uj::errc::invalid_option);
}
