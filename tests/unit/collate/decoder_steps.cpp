// Resumed rows, and the outputs that see their cache. The conformance cases cover the arithmetic.
#include <unjag/serving.hpp>

#include "support/sequences.hpp"

namespace {

constexpr uj::field<"blocks", uj::ragged<std::int64_t>> blocks;
constexpr uj::field<"parents", uj::ragged<std::int8_t>> parents;
constexpr uj::field<"done", uj::scalar<int>> done;
constexpr uj::field<"now", uj::scalar<int>> now;
constexpr auto a = uj::named<"a">;
constexpr auto b = uj::named<"b">;
constexpr auto c = uj::named<"c">;

}  // namespace

TEST_CASE("a resumed row is part of its whole prompt, joined or not") {
  const uj::table rows{col::question = {{5, 6}, {7}}, col::answer = {{8}, {9}}, done = {1, 3}, now = {3, 1},
                       blocks = {{4, 2}, {0, 3}}};
  const auto step =
      uj::resume(uj::join(rows, col::ids, uj::pattern{1, col::question, 2, col::answer}), col::ids, done, now);
  const auto batch = uj::collator{uj::padded(col::ids, {.side = uj::side::left}),
                                  uj::positions(col::positions, col::ids),
                                  uj::type_ids(col::types, col::ids),
                                  uj::causal_labels(col::labels, col::ids, {.shift = true}),
                                  uj::slot_mapping(col::mask, col::ids, blocks, {3}),
                                  uj::past_lengths(a, col::ids),
                                  uj::max_context_length(b, col::ids),
                                  uj::logits_indices(c, col::ids)}(step);
  CHECK(lists_of(batch[col::ids]) == lists{{5, 6, 2}, {0, 0, 9}});
  CHECK(lists_of(batch[col::positions]) == lists{{1, 2, 3}, {0, 0, 3}});
  CHECK(lists_of(batch[col::types]) == lists{{0, 0, 0}, {0, 0, 1}});
  CHECK(lists_of(batch[col::labels]) == lists{{6, 2, 8}, {-100, -100, -100}});
  CHECK(lists_of(batch[col::mask]) == lists{{13, 14, 6}, {-1, -1, 9}});
  CHECK(lists{list_of(batch[a]), list_of(batch[b]), list_of(batch[c])} == lists{{1, 3}, {4}, {5}});
  CHECK(batch.origin(0, 1) == uj::token_origin{.source_row = 0, .part = 0, .index = 1});
}

TEST_CASE("a chunk's last target counts only if the part that follows does") {
  const uj::table rows{col::question = {{5, 6}, {5, 6}}, col::answer = {{8}, {8}}, done = {0, 0}, now = {1, 2}};
  const auto step = uj::resume(uj::join(rows, col::ids, uj::pattern{col::question, col::answer}), col::ids, done, now);
  const auto batch = uj::collator{uj::flat(col::ids), uj::causal_labels(a, col::ids, {.parts = {0}, .shift = true}),
                                  uj::causal_labels(b, col::ids, {.parts = {1}, .shift = true})}(step);
  CHECK(lists{list_of(batch[a]), list_of(batch[b])} == lists{{6, 6, -100}, {-100, -100, 8}});
}

TEST_CASE("a row that feeds nothing still has its context") {
  const uj::table rows{col::ids = {{1, 2, 3}}, done = {3}, now = {0}};
  const auto batch = uj::collator{uj::flat(col::ids), uj::context_lengths(a, col::ids), uj::logits_indices(b, col::ids),
                                  uj::last_page_lengths(c, col::ids, {2})}(uj::resume(rows, col::ids, done, now));
  CHECK(lists{list_of(batch[a]), list_of(batch[b]), list_of(batch[c])} == lists{{3}, {}, {1}});
}

TEST_CASE("a bad step names its field and row") {
  const auto fault = [](int first, int count, const list& held, auto output) {
    const uj::table rows{col::ids = {{1}, {1, 2, 3}}, done = {0, first}, now = {1, count}, blocks = lists{{0}, held}};
    return message_of(uj::collator{uj::flat(col::ids), output}.try_collate(uj::resume(rows, col::ids, done, now)));
  };
  const auto slots = uj::slot_mapping<std::int32_t>(a, col::ids, blocks, {2});
  CHECK(fault(-1, 1, {}, slots) == "field 'done', row 1: -1 is no count of tokens");
  CHECK(fault(2, 2, {}, slots) == "field 'input_ids', row 1: the step reads up to token 4, but the row has 3");
  CHECK(fault(2, 1, {1}, slots) == "field 'blocks', row 1: the context needs 2 blocks, but the row has 1");
  CHECK(fault(2, 1, {1, -1}, slots) ==
        "field 'blocks', row 1: block -1 is negative, or its slots don't fit the element type");
  CHECK(fault(2, 1, {1, 1 << 30}, slots).starts_with("field 'blocks', row 1: block 1073741824"));
  CHECK(fault(2, 1, {1, (1 << 30) - 1}, slots) == "no error");
  CHECK(fault(2, 1, {1}, uj::page_indices(a, col::ids, blocks, {2})) ==
        "field 'blocks', row 1: the context needs 2 blocks, but the row has 1");
  CHECK(fault(0, 1, {1, 2}, uj::block_table(a, blocks, {.width = 1})) ==
        "field 'blocks', row 1: 2 blocks don't fit a width of 1");
  CHECK(fault(0, 1, {std::int64_t{1} << 40}, uj::block_table(a, blocks))
            .starts_with("field 'blocks', row 1: 1099511627776 doesn't fit"));
  CHECK(fault(0, 1, {1}, uj::page_offsets(a, col::ids, {})) == "field 'a': block_size must be given, and at least 1");
  CHECK(code_of(uj::collator{uj::context_lengths(a, col::ids)}.try_collate(
            uj::pack(rows_of_lengths({1, 1}), col::ids, {.capacity = 2}))) == uj::errc::invalid_option);
}

TEST_CASE("a block table counts against no budget") {
  const uj::table rows{col::ids = std::vector(100, std::vector{1}), blocks = lists(100, list(130))};
  CHECK(uj::plan(rows, uj::collator{uj::flat(col::ids), uj::block_table(a, blocks)}, uj::token_budget{100}).size() ==
        1);
}

TEST_CASE("every query sees some key, padding too") {
  const uj::table rows{col::ids = {{1, 2}, {3}, {}}, done = {1, 0, 0}, parents = {{-1, -1}, {-1}, {}}};
  for (const uj::side side : {uj::side::left, uj::side::right}) {
    const auto batch = uj::collator{uj::padded(col::ids, {.side = side, .width = 3}),
                                    uj::cached_mask<float>(a, col::ids, {.width = 5, .side = side}, uj::additive),
                                    uj::tree_mask<bool>(b, col::ids, parents, {.width = 5, .window = 1, .side = side})}(
        uj::after_cache(rows, col::ids, done));
    CHECK(lists{list_of(batch.shape(a)), list_of(batch.shape(b))} == lists{{3, 1, 3, 5}, {3, 1, 3, 5}});
    for (std::size_t query = 0; query < 9; ++query) {
      CHECK(std::ranges::count(batch[a][query / 3][0][query % 3], 0.F) >= 1);
      CHECK(std::ranges::count(batch[b][query / 3][0][query % 3], true) == 1);
    }
  }
  const auto blank = uj::collator{uj::padded(col::ids, {.width = 1}),
                                  uj::cached_mask<bool>(a, col::ids, {.side = uj::side::right})}(rows_of_lengths({0}));
  CHECK(list_of(blank[a]) == list{1});
}

TEST_CASE("a padding query sees its row's first key, and not padding") {
  const uj::table rows{col::ids = {{1}}, done = {1}};
  const auto batch = uj::collator{
      uj::padded(col::ids, {.side = uj::side::left, .width = 2}),
      uj::cached_mask<bool>(a, col::ids, {.width = 4, .side = uj::side::left})}(uj::after_cache(rows, col::ids, done));
  CHECK(lists_of(batch[a][0][0]) == lists{{0, 0, 1, 0}, {0, 0, 1, 1}});
}

TEST_CASE("a token can't be its own parent") {
  const uj::table rows{col::ids = {{1, 2}}, parents = {{-1, 1}}};
  CHECK(message_of(uj::collator{uj::padded(col::ids), uj::tree_positions(a, col::ids, parents)}.try_collate(rows)) ==
        "field 'parents', row 0: the parent of token 1 is 1, which isn't before it");
}

TEST_CASE("tokens after a cache don't pass for a whole sequence") {
  const auto batch = uj::collator{uj::flat<float>(col::ids)}(
      uj::after_cache(uj::table{col::ids = {{1, 2}}, done = {4}}, col::ids, done));
  CHECK(code_of(uj::try_pool(batch, batch[col::ids], uj::pooling::mean)) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_pool(batch, batch[col::ids], uj::pooling::last)) == uj::errc{});
}
