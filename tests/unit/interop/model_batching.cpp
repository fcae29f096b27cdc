// A bound collator in admission and in plans: what passes there must collate.
#include <unjag/interop/model.hpp>

#include "support/sequences.hpp"

namespace {

using shape = std::vector<std::int64_t>;
using signature = std::vector<uj::model_input>;

constexpr uj::collator bert{uj::padded<std::int64_t>(col::ids), uj::positions(col::positions, col::ids)};

auto bound_to(uj::dtype type, const shape& extents) {
  return uj::for_model(bert, signature{{"input_ids", type, extents}});
}

}  // namespace

TEST_CASE("admission counts a model's fixed width and batch size") {
  const auto bound = bound_to(uj::dtype::int64, {3, 4});
  const auto measured = bound.measure(rows_of_lengths({2}));
  CHECK(list_of(measured.shape(col::ids)) == list{3, 4});
  CHECK((measured.cells() == 12 && measured.bytes(col::ids) == 96 && measured.bytes(col::positions) == 0));

  uj::pending_batch pending(bound, {.cells = 100});
  CHECK(pending.add(rows_of_lengths({1, 4})));
  CHECK(pending.cells() == 12);
  CHECK(message_of(pending.try_add(rows_of_lengths({1, 5})))
            .starts_with("field 'input_ids', row 1: 5 tokens don't fit a width of 4"));
  CHECK(message_of(pending.try_add(rows_of_lengths({1, 1, 1, 1}))) == "4 rows don't fit a batch of 3");
  CHECK(!pending.add(rows_of_lengths({1, 1})));
  CHECK(pending.add(rows_of_lengths({1})));
  CHECK(bound(pending.rows())->size() == 3);

  CHECK(message_of(uj::pending_batch(bound, {.cells = 11}).try_add(rows_of_lengths({1}))) ==
        "field 'input_ids', row 0: alone it takes 12 cells, over the budget of 11");
}

TEST_CASE("admission finds what doesn't fit a model's types and other extents") {
  uj::pending_batch pending(bound_to(uj::dtype::int8, {-1, -1}), {.cells = 1000});
  CHECK(message_of(pending.try_add(rows_of_lengths({1, 1, 1}))) ==
        "field 'input_ids', row 2: 200 doesn't fit the element type, which ends at 127");
  CHECK(pending.empty());

  const auto counting = uj::for_model(bert, signature{{"position_ids", uj::dtype::int8, shape{2, 200}}});
  CHECK(counting.try_measure(rows_of_lengths({128})).ok());
  CHECK(message_of(counting.try_measure(rows_of_lengths({1, 129}))) ==
        "field 'position_ids', row 1: 128 doesn't fit the element type, which ends at 127");

  const auto choosing =
      uj::for_model(uj::collator{uj::padded(col::choices)}, signature{{"choices", uj::dtype::int32, shape{-1, 2, -1}}});
  CHECK(message_of(choosing.try_measure(uj::table{col::choices = {{{1}, {2}, {3}}}})) ==
        "field 'choices': an axis has 3 elements, but the model takes 2");

  CHECK(message_of(uj::try_for_model(uj::collator{uj::padded(col::ids, {.value = -1})},
                                     signature{{"input_ids", uj::dtype::uint8}})) ==
        "field 'input_ids': the pad value doesn't fit the model's element type");
}

TEST_CASE("outputs that a model doesn't take cost nothing") {
  const uj::collator both{uj::padded(col::ids), uj::padded(col::answer)};
  const auto bound = uj::for_model(both, signature{{"answer", uj::dtype::int32}});
  const uj::table rows{col::ids = {{1, 2, 3, 4, 5}, {6}}, col::answer = {{7}, {8, 9}}};
  CHECK((bound.measure(rows).cells() == 4 && bound.measure(rows).tokens() == 3));
  const auto plan = uj::plan(rows, bound, {.cells = 4});
  CHECK((plan.size() == 1 && plan.cells() == 4 && plan.tokens() == 3));
  CHECK(uj::pending_batch(bound, {.cells = 4}).add(rows));
  CHECK(message_of(uj::try_plan(rows, bound, {.cells = 1})) ==
        "field 'answer', row 1: alone it takes 2 cells, over the budget of 1");
}

TEST_CASE("a model's flat size closes a batch") {
  const auto bound =
      uj::for_model(uj::collator{uj::flat(col::ids)}, signature{{"input_ids", uj::dtype::int32, shape{5}}});
  CHECK(groups_of(uj::plan(rows_of_lengths({2, 3, 1}), bound, {.cells = 100})) == lists{{0, 1}, {2}});
  CHECK(message_of(uj::try_plan(rows_of_lengths({2, 6}), bound, {.cells = 100})) ==
        "field 'input_ids', row 1: 6 tokens don't fit a size of 5");
}

TEST_CASE("a plan's cells are those that a bound collator writes") {
  dice roll(3);
  for (int trial = 0; trial < 50; ++trial) {
    const auto bound =
        bound_to(uj::dtype::int32, {roll(0, 1) == 0 ? -1 : roll(1, 4), roll(0, 1) == 0 ? -1 : roll(6, 8)});
    const auto rows = rows_of_lengths(roll.lengths(roll(0, 12), 0, 6));
    const auto plan = uj::plan(rows, bound, {.cells = 32, .sort = trial % 2 == 0});
    std::uint64_t cells = 0;
    for (const auto& batch : uj::batches(rows, bound, plan)) {
      const std::size_t written = batch.inputs()[0].bytes() / 4;
      CHECK(written <= 32);
      cells += written;
    }
    CHECK(cells == plan.cells());
  }
}

TEST_CASE("plans and streams keep to a model's sizes") {
  const auto bound = bound_to(uj::dtype::int32, {2, 4});
  const auto rows = rows_of_lengths({1, 2, 3});
  CHECK(code_of(uj::try_plan(rows, bound, uj::fixed_rows{3})) == uj::errc::too_long);
  CHECK(groups_of(uj::plan(rows, bound, uj::length_buckets{.cells = 100})) == lists{{0, 1}, {2}});
  CHECK(message_of(uj::try_plan(rows_of_lengths({1, 1, 1, 5}), bound, {.cells = 100}))
            .starts_with("field 'input_ids', row 3: 5 tokens don't fit a width of 4"));
  CHECK(code_of(uj::try_plan(rows, bound_to(uj::dtype::int32, {0, 4}), {.cells = 100})) == uj::errc::too_long);

  list bytes;
  for (const auto& batch : uj::stream(rows, {.portion_rows = 1}).batches(bound, {.cells = 100}))
    bytes.push_back(static_cast<std::int64_t>(batch.inputs()[0].bytes()));
  CHECK(bytes == list{32, 32});
}
