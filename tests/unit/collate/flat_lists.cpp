// A flat ragged of ragged, row by row and list by list.
#include <numeric>
#include <unjag/features.hpp>

#include "support/sequences.hpp"

namespace {

constexpr uj::field<"weights", uj::ragged<uj::ragged<float>>, uj::aligned_with<col::choices>> weights;
constexpr auto sizes = uj::named<"lengths">;
constexpr auto offsets = uj::named<"offsets">;
constexpr auto used = uj::named<"used">;

using sample = std::vector<std::vector<std::int32_t>>;

struct in_turn {
  void operator()(std::size_t count, uj::task work) const {
    for (std::size_t i = count; i-- != 0;) work(i);
  }
};

auto collator_of(const auto& values, int row_multiple) {
  return uj::collator{values,
                      uj::transformed(uj::flat(weights), [](float weight) { return weight + 1; }),
                      uj::positions(col::positions, col::choices),
                      uj::lengths(sizes, col::choices),
                      uj::cu_seqlens(offsets, col::choices),
                      uj::row_mask(used, {.multiple_of = row_multiple})};
}

/// The tensors for these lists, in this order.
lists expected_from(const sample& ordered) {
  lists all{{}, {}, {}, {}, {0}};
  for (const auto& one : ordered) {
    for (std::size_t i = 0; i < one.size(); ++i) {
      all[0].push_back(one[i]);
      all[1].push_back(one[i] + 1);
      all[2].push_back(static_cast<std::int64_t>(i));
    }
    all[3].push_back(std::ssize(one));
    all[4].push_back(std::ssize(all[0]));
  }
  return all;
}

lists collated(const auto& collate, const std::vector<sample>& samples) {
  std::vector<std::vector<std::vector<float>>> same(samples.size());
  for (std::size_t row = 0; row < samples.size(); ++row) {
    for (const auto& one : samples[row]) same[row].emplace_back(one.begin(), one.end());
  }
  typename std::remove_cvref_t<decltype(collate)>::batch_type batch;
  collate.into(batch, uj::borrow(col::choices = samples, weights = same), in_turn{});
  return {list_of(batch[col::choices]), list_of(batch[weights]), list_of(batch[col::positions]), list_of(batch[sizes]),
          list_of(batch[offsets])};
}

}  // namespace

TEST_CASE("flat lists come row by row, or list by list") {
  dice roll(4);
  for (int round = 0; round < 200; ++round) {
    const auto features = static_cast<std::size_t>(roll(1, 4));
    const int longest = round == 0 ? 30000 : roll(0, 20);  // once, enough for an executor
    const int multiple = roll(1, 3);
    std::vector samples(static_cast<std::size_t>(round == 0 ? 5 : roll(0, 5)), sample(features));
    for (sample& one : samples) {
      for (auto& ids : one) {
        ids.resize(static_cast<std::size_t>(roll(0, longest)));
        std::iota(ids.begin(), ids.end(), roll(0, 999));
      }
    }
    std::size_t rows = samples.size();
    while (rows % static_cast<std::size_t>(multiple) != 0) ++rows;

    sample ordered(rows * features);
    for (std::size_t row = 0; row < samples.size(); ++row) {
      for (std::size_t feature = 0; feature < features; ++feature)
        ordered[feature * rows + row] = samples[row][feature];
    }
    REQUIRE(collated(collator_of(uj::list_by_list(uj::flat(col::choices), features), multiple), samples) ==
            expected_from(ordered));

    std::size_t most = 0;
    for (sample& one : samples) {
      one.resize(static_cast<std::size_t>(roll(0, static_cast<int>(features))));
      most = std::max(most, one.size());
    }
    ordered.assign(rows * most, {});
    for (std::size_t row = 0; row < samples.size(); ++row) std::ranges::copy(samples[row], ordered.data() + row * most);
    REQUIRE(collated(collator_of(uj::flat(col::choices), multiple), samples) == expected_from(ordered));
  }
}

TEST_CASE("flat lists grow, count against a budget, and know their samples") {
  const uj::table rows{col::choices = std::vector<sample>{{{1}, {2, 3, 4}}, {{5, 6}, {}}}};
  const uj::collator collate{uj::list_by_list(uj::flat<float>(col::choices, {.size = 10, .document_multiple = 2}), 2)};
  const auto batch = collate(rows);
  CHECK(list_of(batch[col::choices]) == list{1, 0, 5, 6, 2, 3, 4, 0, 0, 0});
  CHECK(batch.origin(3) == uj::token_origin{.source_row = 1, .index = 1});
  CHECK(batch.origin(4) == uj::token_origin{.source_row = 0, .index = 0});
  const auto means = uj::pool(batch, batch[col::choices], uj::pooling::last);
  CHECK(list_of(means) == list{1, 6, 4, 0});
  CHECK(uj::plan(rows, uj::collator{uj::flat(col::choices)}, uj::token_budget{5}).size() == 2);
}

TEST_CASE("an error in flat lists names the sample") {
  const uj::table rows{col::choices = std::vector<sample>{{{1}, {2}}, {{3}, {400}}, {{5}}}};
  CHECK(message_of(uj::collator{uj::list_by_list(uj::flat(col::choices), 2)}.try_collate(rows)) ==
        "field 'choices', row 2: 1 lists where 2 are needed");
  CHECK(message_of(uj::collator{uj::list_by_list(uj::flat<std::int8_t>(col::choices), 2)}.try_collate(rows))
            .starts_with("field 'choices', row 1: 400 doesn't fit"));
  CHECK(code_of(uj::collator{uj::list_by_list(uj::flat(col::choices), 0)}.try_collate(rows)) ==
        uj::errc::invalid_option);
}
