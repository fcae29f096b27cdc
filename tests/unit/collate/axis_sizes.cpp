// Flat axes and the batch axis, grown to stated sizes.
#include "support/sequences.hpp"

namespace {

constexpr auto starts = uj::named<"cu_seqlens">;
constexpr auto offsets = uj::named<"offsets">;
constexpr auto used = uj::named<"used">;
constexpr auto documents = uj::named<"documents">;
constexpr auto decoder = uj::named<"decoder">;

auto spaced(uj::flat_options<std::int32_t> options) {
  options.filler = uj::filler::no_sequence;
  return uj::collator{uj::flat(col::ids, options),
                      uj::mask(col::mask, col::ids),
                      uj::positions(col::positions, col::ids),
                      uj::causal_labels(col::labels, col::ids),
                      uj::document_ids(documents, col::ids),
                      uj::decoder_inputs(decoder, col::ids, {.start = 1, .value = 2}),
                      uj::cu_seqlens(starts, col::ids),
                      uj::padded_offsets(offsets, col::ids)};
}

/// Each output is the plain one's, moved to its offsets, with its padding between.
void check_against_plain(const auto& rows, int each, int multiple, auto... executor) {
  const auto plain = spaced({})(rows);
  decltype(spaced({}))::batch_type batch;
  spaced({.value = -5, .multiple_of = multiple, .document_multiple = each}).into(batch, rows, executor...);
  REQUIRE(list_of(batch[starts]) == list_of(plain[starts]));
  const list from = list_of(plain[starts]);
  list to{0};
  for (std::size_t i = 1; i < from.size(); ++i)
    to.push_back(to.back() + (from[i] - from[i - 1] + each - 1) / each * each);
  CHECK(list_of(batch[offsets]) == to);
  const auto moved = [&](const list& values, std::int64_t pad) {
    list wanted(static_cast<std::size_t>((to.back() + multiple - 1) / multiple * multiple), pad);
    for (std::size_t i = 1; i < from.size(); ++i)
      std::copy(values.begin() + from[i - 1], values.begin() + from[i], wanted.begin() + to[i - 1]);
    return wanted;
  };
  const auto same = [&](auto field, std::int64_t pad) {
    return list_of(batch[field]) == moved(list_of(plain[field]), pad);
  };
  CHECK(std::vector{same(col::ids, -5), same(col::mask, 0), same(col::positions, 0), same(col::labels, -100),
                    same(documents, -1), same(decoder, 2)} == std::vector(6, true));
  CHECK(lists_of(uj::unpad(batch, batch[col::ids])) == lists_of(uj::unpad(plain, plain[col::ids])));
  std::size_t traced = 0;
  for (std::size_t cell = 0; cell < batch[col::mask].size(); ++cell)
    traced += batch.origin(cell).has_value() == (batch[col::mask][cell] == 1) ? 1U : 0U;
  CHECK(traced == batch[col::mask].size());
}

}  // namespace

TEST_CASE("a grown flat axis has padding between its documents and after them") {
  dice roll(8);
  for (int round = 0; round < 40; ++round) {
    const auto rows = rows_of_lengths(roll.lengths(round < 3 ? 700 : roll(0, 6), 0,
                                                   round % 4 == 0   ? 1
                                                   : round % 4 == 1 ? 300
                                                                    : 9));
    const int each = roll(1, 4);
    const int multiple = roll(1, 9);
    check_against_plain(rows, each, multiple);
    check_against_plain(uj::join(rows, col::ids, uj::pattern{1, col::ids, 2}), each, multiple);
    check_against_plain(uj::pack(rows, col::ids, {.capacity = 900}), each, multiple);
  }
  check_against_plain(rows_of_lengths(roll.lengths(900, 0, 60)), 8, 64, [](std::size_t count, uj::task work) {
    while (count != 0) work(--count);
  });
}

TEST_CASE("what outgrows its sizes is an error, and a plan stays within them") {
  const uj::collator collate{uj::flat(col::ids, {.sizes = {4, 8}}), uj::row_mask(used, {.size = 3})};
  CHECK(message_of(collate.try_collate(rows_of_lengths({5, 4}))) ==
        "field 'input_ids': 9 tokens don't fit a size of 8");
  CHECK(message_of(collate.try_collate(rows_of_lengths({1, 1, 1, 1}))) == "4 rows don't fit a batch of 3");
  CHECK(message_of(uj::collator{uj::row_mask(used, {.size = 3, .sizes = {4}})}.try_collate(rows_of_lengths({1}))) ==
        "field 'used': give either size or sizes");
  CHECK(code_of(spaced({.document_multiple = 0}).try_collate(rows_of_lengths({1}))) == uj::errc::invalid_option);
  CHECK(groups_of(uj::plan(rows_of_lengths({5, 4, 1, 1, 1, 1}), collate, uj::token_budget{100})) ==
        lists{{0}, {1, 2, 3}, {4, 5}});
}

TEST_CASE("the rows that grow a batch are empty, and the way back skips them") {
  const uj::table rows{col::ids = {{1, 2}, {3}}, col::label = {7, 8}, col::text = {"a", "b"},
                       col::choices = std::vector<std::vector<std::vector<std::int32_t>>>{{{4}}, {{5}, {6}}}};
  const uj::collator collate{uj::padded(col::ids), uj::stacked(col::label), uj::carried(col::text),
                             uj::padded(col::choices), uj::row_mask(used, {.multiple_of = 4})};
  const auto batch = collate(uj::join(rows, col::ids, uj::pattern{9, col::ids}).take({1, 0}));
  CHECK(lists_of(batch[col::ids]) == lists{{9, 3, 0}, {9, 1, 2}, {0, 0, 0}, {0, 0, 0}});
  CHECK(lists{list_of(batch[col::label]), list_of(batch[used])} == lists{{8, 7, 0, 0}, {1, 1, 0, 0}});
  CHECK(lists_of(batch[col::choices]) == lists{{5, 6}, {4, 0}, {0, 0}, {0, 0}});
  CHECK(batch[col::text][3].empty());
  CHECK(batch.source_rows()[2] == uj::error::no_row);
  CHECK(lists_of(uj::unpad(batch.sequence(col::ids), batch[col::ids])) == lists{{1, 2}, {3}});
  list restored(2);
  uj::restore_order(batch.sequence(col::ids), list{80, 70, -1, -1}, restored);
  CHECK(restored == list{70, 80});
}

TEST_CASE("an engine's buffers hold no stale rows") {
  const uj::collator collate{uj::as_one_row(uj::flat(col::ids, {.size = 4, .filler = uj::filler::no_sequence})),
                             uj::cu_seqlens(starts, col::ids), uj::row_mask(used, {.size = 3})};
  std::vector<std::int32_t> ids(4), ends(4);
  list rows(3);
  const uj::buffers engine{col::ids = ids, starts = ends, used = rows};
  collate.into(engine, rows_of_lengths({1, 2, 1}));
  CHECK(list_of(collate.into(engine, rows_of_lengths({2})).shape(col::ids)) == list{1, 4});
  CHECK(lists{list_of(ids), list_of(ends), rows} == lists{{0, 1, 0, 0}, {0, 2, 2, 2}, {1, 0, 0}});
}

TEST_CASE("flat outputs fit a static batch") {
  constexpr uj::collator collate{uj::flat(col::ids, uj::width<6>, {.value = -1, .filler = uj::filler::no_sequence}),
                                 uj::cu_seqlens(starts, col::ids), uj::lengths(col::labels, col::ids)};
  uj::static_batch<decltype(collate), 3> batch;
  collate.into(batch, rows_of_lengths({2, 2, 2}));
  collate.into(batch, rows_of_lengths({1, 2}));
  const lists wanted{{0, 100, 101, -1, -1, -1}, {0, 1, 3, 3}, {1, 2, 0}, {1, 1, 0}};
  const auto held = [&] {
    return lists{list_of(batch[col::ids]), list_of(batch[starts]), list_of(batch[col::labels]), list_of(batch.used())};
  };
  CHECK(held() == wanted);
  CHECK(code_of(collate.try_into(batch, rows_of_lengths({7}))) == uj::errc::too_long);
  CHECK(code_of(collate.try_into(batch, rows_of_lengths({1, 1, 1, 1}))) == uj::errc::no_room);
  CHECK(code_of(collate.try_into(batch, uj::pack(rows_of_lengths({1, 1}), col::ids, {.capacity = 2}))) ==
        uj::errc::no_room);
  CHECK(held() == wanted);
}
