#include <set>

#include "support/sequences.hpp"

namespace {

constexpr uj::collator padded{uj::padded(col::ids)};
constexpr uj::collator eights{uj::padded(col::ids, {.multiple_of = 8})};

list costs_of(const uj::batch_plan& plan) { return list_of(std::array<std::uint64_t, 2>{plan.size(), plan.cells()}); }

/// The fewest cells for each number of batches, over every partition of the rows.
void search(std::span<const int> lengths, std::size_t max_rows, std::vector<std::vector<int>>& open, list& least) {
  if (lengths.empty()) {
    std::int64_t cells = 0;
    for (const auto& batch : open) cells += std::ssize(batch) * *std::ranges::max_element(batch);
    if (least[open.size()] < 0 || cells < least[open.size()]) least[open.size()] = cells;
    return;
  }
  for (std::size_t i = 0, count = open.size(); i <= count; ++i) {
    if (i == count) open.emplace_back();
    open[i].push_back(lengths.front());
    if (open[i].size() <= max_rows) search(lengths.subspan(1), max_rows, open, least);
    open[i].pop_back();
  }
  open.pop_back();
}

/// The same for longer inputs, knowing that sorted rows stay together.
list sorted_search(std::vector<int> lengths, std::size_t max_rows) {
  std::ranges::sort(lengths);
  lists least(lengths.size() + 1, list(lengths.size() + 1, -1));
  least[0][0] = 0;
  for (std::size_t end = 1; end <= lengths.size(); ++end) {
    for (std::size_t rows = 1; rows <= std::min(end, max_rows); ++rows) {
      for (std::size_t before = 0; before < end; ++before) {
        if (least[end - rows][before] < 0) continue;
        const std::int64_t cells = least[end - rows][before] + static_cast<std::int64_t>(rows) * lengths[end - 1];
        if (std::int64_t& best = least[end][before + 1]; best < 0 || cells < best) best = cells;
      }
    }
  }
  return least.back();
}

void check_least_padding(const std::vector<int>& lengths, std::size_t max_rows, const list& least, int batch_cost) {
  const auto rows = rows_of_lengths(lengths);
  std::int64_t cheapest = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t count = 1; const std::int64_t cells : std::span(least).subspan(1)) {
    const auto plan = uj::try_plan(rows, padded, uj::least_padding{.batches = count, .max_rows = max_rows});
    CHECK((plan ? costs_of(*plan) : list{count, -1}) == list{count, cells});
    if (plan) {
      CHECK(sorted(joined_up(groups_of(*plan))) == numbers_below(rows.size()));
      cheapest = std::min(cheapest, cells + count * batch_cost);
    }
    ++count;
  }
  const list priced =
      costs_of(uj::plan(rows, padded, uj::least_padding{.batch_cost = batch_cost, .max_rows = max_rows}));
  CHECK(priced[1] + priced[0] * batch_cost == cheapest);
}

}  // namespace

TEST_CASE("fixed_rows, with or without the short batch") {
  const auto rows = rows_of_lengths({1, 3, 2, 2, 8});
  const auto plan = uj::plan(rows, padded, uj::fixed_rows{2});
  CHECK(groups_of(plan) == lists{{0, 1}, {2, 3}, {4}});
  CHECK(plan.tokens() == 16);
  CHECK(plan.padding() == doctest::Approx(2.0 / 18));
  const auto whole = uj::plan(rows, padded, uj::fixed_rows{.rows = 2, .drop_last = true});
  CHECK(list_of(std::array{whole.size(), whole.rows(), whole.rows_dropped()}) == list{2, 4, 1});
  CHECK(code_of(uj::try_plan(rows, padded, uj::fixed_rows{0})) == uj::errc::invalid_option);
}

TEST_CASE("token_budget counts the collator's real widths") {
  const auto rows = rows_of_lengths({3, 9, 1, 2, 2});
  CHECK(groups_of(uj::plan(rows, padded, uj::token_budget{18})) == lists{{0, 1}, {2, 3, 4}});
  CHECK(groups_of(uj::plan(rows, eights, uj::token_budget{18})) == lists{{0}, {1}, {2, 3}, {4}});
  CHECK(groups_of(uj::plan(rows, padded, uj::token_budget{.cells = 18, .max_rows = 3, .sort = true})) ==
        lists{{2, 3, 4}, {0, 1}});
  CHECK(groups_of(uj::plan(rows, uj::collator{uj::flat(col::ids)}, uj::token_budget{13})) == lists{{0, 1, 2}, {3, 4}});
  CHECK(message_of(uj::try_plan(rows.slice(1), eights, uj::token_budget{15})) ==
        "field 'input_ids', row 1: alone it takes 16 cells, over the budget of 15");
  CHECK(code_of(uj::try_plan(rows, padded, uj::token_budget{})) == uj::errc::invalid_option);
}

TEST_CASE("length_buckets mixes only rows that agree in every width") {
  const uj::collator collate{uj::padded(col::question, {.multiple_of = 2}),
                             uj::padded(col::answer, {.widths = {2, 4}})};
  const uj::table rows{col::question = {{1, 1, 1}, {1}, {1, 1}, {1, 1, 1, 1}, {1}},
                       col::answer = {{1}, {1, 1, 1}, {1, 1, 1, 1}, {1, 1}, {1}}};
  CHECK(groups_of(uj::plan(rows, collate, uj::length_buckets{.max_rows = 4})) == lists{{4}, {1, 2}, {0, 3}});
  CHECK(uj::plan(rows, collate, uj::length_buckets{.cells = 11}).size() == 5);
  const uj::table too_long{col::question = {{1, 1, 1}, {1}}, col::answer = {{1}, {1, 1, 1, 1, 1}}};
  CHECK(message_of(uj::try_plan(too_long, collate, uj::length_buckets{.max_rows = 4})) ==
        "field 'answer', row 1: 5 tokens don't fit a width of 4; truncate, window or drop such rows");
}

TEST_CASE("every plan holds each row once, keeps its limits and costs what collation does") {
  dice roll(7);
  for (int round = 0; round < 100; ++round) {
    CAPTURE(round);
    const auto rows = rows_of_lengths(roll.lengths(roll(0, 40), 0, 40));
    const std::size_t most = roll.size(1, 9);
    const std::size_t budget = roll.size(40, 200);
    const auto check_plan = [&](const uj::batch_plan& plan, std::size_t cell_limit) {
      CHECK(sorted(joined_up(groups_of(plan))) == numbers_below(rows.size()));
      std::uint64_t cells = 0;
      for (const auto& batch : uj::batches(rows, eights, plan)) {
        CHECK((batch.size() <= most && batch.cells() <= cell_limit));
        cells += batch.cells();
      }
      CHECK(plan.cells() == cells);
      list restored(rows.size());
      plan.restore_order(joined_up(groups_of(plan)), restored);
      CHECK(restored == numbers_below(rows.size()));
    };
    check_plan(uj::plan(rows, eights, uj::token_budget{budget, most, round % 2 == 0}), budget);
    check_plan(uj::plan(rows, eights, uj::length_buckets{budget, most}), budget);
    check_plan(uj::plan(rows, eights, uj::fixed_rows{most}), 40 * most);
    check_plan(uj::plan(rows, eights, uj::length_grouped{.rows = most, .seed = round}), 40 * most);
    check_plan(uj::plan(rows, eights, uj::least_padding{.batch_cost = budget, .max_rows = most}), 40 * most);
  }
}

TEST_CASE("least_padding equals a search of every partition") {
  dice roll(8);
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    const auto lengths = roll.lengths(roll(1, 7), 0, roll(0, 30));
    const std::size_t max_rows = roll.size(1, 8);
    list least(lengths.size() + 1, -1);
    std::vector<std::vector<int>> open;
    search(lengths, max_rows, open, least);
    check_least_padding(lengths, max_rows, least, roll(0, 40));
  }
  for (int round = 0; round < 60; ++round) {
    CAPTURE(round);
    const auto lengths = roll.lengths(roll(8, 50), 0, roll(1, 60));
    const std::size_t max_rows = roll.size(2, 30);
    check_least_padding(lengths, max_rows, sorted_search(lengths, max_rows), roll(0, 100));
  }
  const auto rows = rows_of_lengths({1, 2});
  CHECK(uj::plan(rows, padded, uj::least_padding{.batches = 5}).size() == 2);
  CHECK(code_of(uj::try_plan(rows, padded, uj::least_padding{})) == uj::errc::invalid_option);
}

TEST_CASE("length_grouped pads little, differs between epochs and doesn't always drop the longest rows") {
  const auto rows = rows_of_lengths(dice(9).lengths(1001, 50, 250));
  const auto grouped = [&](int epoch) {
    return uj::plan(rows, padded, uj::length_grouped{.rows = 16, .epoch = epoch, .drop_last = true});
  };
  CHECK(grouped(0).padding() < 0.06);
  CHECK(grouped(0).rows_dropped() == 9);
  std::set<list> distinct;
  std::set<std::int64_t> seen;
  for (const int epoch : {0, 1, 2}) {
    for (const list& group : groups_of(grouped(epoch))) {
      distinct.insert(sorted(group));
      seen.insert(group.begin(), group.end());
    }
  }
  CHECK(distinct.size() == 3 * 62);
  CHECK(seen.size() == rows.size());
  CHECK(groups_of(uj::plan(rows.with_epoch(2), padded, uj::length_grouped{.rows = 16, .drop_last = true})) ==
        groups_of(grouped(2)));
  CHECK(code_of(uj::try_plan(rows, padded, uj::length_grouped{.rows = 16, .jitter = 2})) == uj::errc::invalid_option);
}

TEST_CASE("a sorted plan is stable on many rows and long ones") {
  auto lengths = dice(15).lengths(5000, 0, 3);
  lengths[7] = 70000;
  list wanted = numbers_below(lengths.size());
  std::ranges::sort(wanted, {},
                    [&](std::int64_t row) { return std::pair(lengths[static_cast<std::size_t>(row)], row); });
  const uj::token_budget sorting{.max_rows = 64, .sort = true};
  CHECK((joined_up(groups_of(uj::plan(rows_of_lengths(lengths), padded, sorting))) == wanted));
}

TEST_CASE("shards have equal counts, or repeat no row, however many there are") {
  for (std::size_t count = 0; count <= 7; ++count) {
    const auto plan = uj::plan(rows_of_lengths(std::vector(count, 1)), padded, uj::fixed_rows{1});
    for (std::size_t world = 1; world <= 9; ++world) {
      std::set<std::int64_t> equal;
      lists disjoint;
      for (std::size_t rank = 0; rank < world; ++rank) {
        const list own = joined_up(groups_of(plan.shard(rank, world)));
        CHECK(own.size() == (count + world - 1) / world);
        equal.insert(own.begin(), own.end());
        disjoint.push_back(joined_up(groups_of(plan.shard(rank, world, uj::sharding::disjoint))));
      }
      CHECK(equal.size() == count);
      CHECK(sorted(joined_up(disjoint)) == numbers_below(count));
    }
    CHECK(plan.skip(99).padding() == 0);
    CHECK(code_of(plan.try_shard(2, 2)) == uj::errc::invalid_option);
    CHECK(code_of(plan.try_shard(0, -1)) == uj::errc::invalid_option);
  }
}

TEST_CASE("an epoch resumes with the same batches and the same random masks") {
  const auto rows = rows_of_lengths(dice(10).lengths(40, 5, 30));
  const uj::collator collate{
      uj::corrupted(uj::padded(col::ids), {.mask_id = 9999, .vocab_size = 9999, .special_ids = {}, .seed = 1})};
  const auto epoch = [&](int number) {
    return uj::plan(rows, padded, uj::length_grouped{.rows = 4, .seed = 1, .epoch = number}).shard(1, 2);
  };
  const lists all = outputs_of(uj::batches(rows, collate, epoch(3)), col::ids);
  const lists rest(all.begin() + 2, all.end());
  CHECK(outputs_of(uj::batches(rows, collate, epoch(3).skip(2)), col::ids) == rest);
  CHECK(outputs_of(uj::batches(rows, collate, epoch(3)).skip(2), col::ids) == rest);
  // The masks follow the plan's epoch, not just its rows.
  const auto plan = epoch(3);
  const auto unmarked = collate(rows.take(std::span<const std::size_t>(plan[0])));
  CHECK(list_of(unmarked[col::ids]) != all[0]);
}

TEST_CASE("restore_order takes several elements for each row, and refuses what doesn't match") {
  const auto plan = uj::plan(rows_of_lengths({2, 1}), padded, uj::token_budget{.cells = 2, .sort = true});
  list all(4);
  plan.restore_order(list{1, 2, 3, 4}, all);
  CHECK(all == list{3, 4, 1, 2});
  CHECK(code_of(plan.try_restore_order(list{1, 2}, all)) == uj::errc::wrong_row_count);
  CHECK(code_of(plan.try_restore_order(all, all)) == uj::errc::bad_destination);
  CHECK(code_of(rows_of_lengths({1}).try_take(plan[0])) == uj::errc::wrong_row_count);
}

TEST_CASE("batches keeps a temporary table, and an error ends the range") {
  auto range = uj::batches(rows_of_lengths({1, 2}), padded, uj::token_budget{2});
  static_assert(std::ranges::input_range<decltype(range)>);
  CHECK(outputs_of(range, col::ids) == lists{{0}, {100, 101}});
  auto failing = uj::batches(rows_of_lengths({3}), padded, uj::token_budget{2});
  decltype(padded)::batch_type batch;
  CHECK(code_of(failing.try_next(batch)) == uj::errc::too_long);
  CHECK(!failing.try_next(batch).value());
}

TEST_CASE("sort is stable, and shuffle and split keep every row") {
  const auto rows = rows_of_lengths({2, 1, 2, 0, 1});
  CHECK(source_rows_of(uj::sort(rows, [](auto row) { return row.length(col::ids); })) == list{3, 1, 4, 0, 2});
  CHECK(message_of(uj::try_sort(rows, [](auto row) {
          return row.index() == 3 ? std::numeric_limits<double>::quiet_NaN() : 0;
        })) == "row 3: the sort key is not a number");
  const auto many = rows_of_lengths(std::vector(30, 0));
  const auto mixed = uj::shuffle(many.with_epoch(4), {.seed = 1});
  CHECK(sorted(source_rows_of(mixed)) == numbers_below(30));
  CHECK(mixed.epoch() == 4);
  const auto [train, test] = uj::split(many, {.test = 0.1});
  CHECK(test.size() == 3);
  CHECK(sorted(joined_up({source_rows_of(train), source_rows_of(test)})) == numbers_below(30));
  CHECK(uj::split(many, {.test = 1}).train.empty());
  CHECK(code_of(uj::try_split(many, {.test = 1.5})) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_shuffle(many, {.seed = -1})) == uj::errc::invalid_option);
}

TEST_CASE("batches refuses a plan for other rows, and stays ended through later stages") {
  const uj::batch_plan plan = uj::plan(rows_of_lengths({1}), padded, uj::token_budget{2});
  auto range = uj::batches(rows_of_lengths({1, 2}), padded, plan);
  decltype(padded)::batch_type batch;
  CHECK(message_of(range.try_next(batch)) == "the plan is for 1 rows, but there are 2");
  CHECK(!std::move(range).skip(0).try_next(batch).value());
}
