#include "support/sequences.hpp"

namespace {

constexpr uj::collator padder{uj::padded(col::ids)};

/// Each step's batches, as the cost of each.
lists steps_of(const uj::batch_plan& plan, std::size_t world, auto how, auto cost_of) {
  lists steps;
  for (std::size_t rank = 0; rank < world; ++rank) {
    const auto own = plan.shard(rank, world, how);
    steps.resize(std::max(steps.size(), own.size()));
    for (std::size_t step = 0; step < own.size(); ++step) steps[step].push_back(cost_of(own[step]));
  }
  return steps;
}

std::int64_t first_row(uj::row_group group) { return static_cast<std::int64_t>(group[0]); }

}  // namespace

TEST_CASE("balanced steps are neighbours in cost, and hold every batch") {
  dice roll(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<int> lengths(roll.size(0, 30));
    std::iota(lengths.begin(), lengths.end(), 1);  // so a row's number is its rank in cost
    const std::size_t world = roll.size(1, 9);
    const auto plan = uj::plan(rows_of_lengths(lengths), padder, uj::length_grouped{.rows = 1, .seed = trial});
    const lists apart = steps_of(plan, world, uj::balanced{.sharding = uj::sharding::disjoint}, first_row);
    const lists equal = steps_of(plan, world, uj::balanced{}, first_row);
    CHECK(sorted(joined_up(apart)) == numbers_below(lengths.size()));
    REQUIRE(equal.size() == apart.size());
    for (std::size_t step = 0; step < apart.size(); ++step) {
      const auto [least, most] = std::ranges::minmax(apart[step]);
      CHECK(most - least + 1 == std::ssize(apart[step]));
      CHECK(equal[step].size() == world);
      for (std::size_t rank = 0; rank < world; ++rank)
        CHECK(equal[step][rank] == apart[step][rank % apart[step].size()]);
    }
  }
}

TEST_CASE("balanced steps are shuffled anew each epoch, favour no rank, and resume") {
  const auto rows = rows_of_lengths(dice(2).lengths(203, 1, 90));
  const auto plan_of = [&](int epoch) { return uj::plan(rows, padder, uj::length_grouped{.rows = 1, .epoch = epoch}); };
  const auto length_of = [&](uj::row_group group) { return std::ssize(rows[group[0]][col::ids]); };
  const lists steps = steps_of(plan_of(0), 4, uj::balanced{}, length_of);
  CHECK(!std::ranges::is_sorted(steps));
  CHECK(!std::ranges::all_of(steps, std::ranges::is_sorted));
  const lists next = steps_of(plan_of(1), 4, uj::balanced{}, length_of);
  CHECK(steps.front() != next.front());
  CHECK(steps.back() != next.back());

  const lists own = groups_of(plan_of(0).shard(2, 4, uj::balanced{}));
  CHECK(groups_of(plan_of(0).shard(2, 4, uj::balanced{}).skip(10)) == lists(own.begin() + 10, own.end()));
}

TEST_CASE("a quadratic cost tells batches of equal cells apart") {
  const auto rows = rows_of_lengths({8, 2, 2, 2, 2, 8, 2, 2, 2, 2});
  const uj::collator flattener{uj::flat(col::ids)};
  const uj::balanced quadratic{.quadratic_at = 4};
  for (const auto& plan :
       {uj::plan(rows, padder, uj::token_budget{8}), uj::plan(rows, flattener, uj::token_budget{8})}) {
    CHECK(steps_of(plan, 2, uj::balanced{}, first_row) == lists{{0, 1}, {5, 6}});
    CHECK(steps_of(plan, 2, quadratic, first_row) == lists{{0, 5}, {1, 6}});
  }
  const auto packs = uj::pack(rows, col::ids, {.capacity = 8, .strategy = uj::packing::in_order});
  CHECK(steps_of(uj::plan(packs, flattener, uj::fixed_rows{1}), 2, quadratic, first_row) == lists{{0, 2}, {1, 3}});
}

TEST_CASE("balanced sharding checks its options") {
  const auto plan = uj::plan(rows_of_lengths({1, 2}), padder, uj::fixed_rows{1});
  CHECK(code_of(plan.try_shard(2, 2, uj::balanced{})) == uj::errc::invalid_option);
  CHECK(code_of(plan.try_shard(0, 2, uj::balanced{.quadratic_at = 0})) == uj::errc::invalid_option);
  CHECK(plan.shard(5, 1'000'000'000, uj::balanced{}).size() == 1);
}
