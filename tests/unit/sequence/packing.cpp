#include <map>

#include "support/sequences.hpp"

namespace {

constexpr uj::field<"cu_seqlens", uj::ragged<std::int32_t>> bounds;
constexpr uj::field<"doubled", uj::ragged<std::int32_t>, uj::aligned_with<col::ids>> doubled;

std::size_t packs_for(const uj::table<col::ids>& rows, int capacity, uj::packing strategy) {
  return uj::pack(rows, col::ids, {.capacity = capacity, .strategy = strategy}).size();
}

/// Best-fit decreasing, by looking at every pack.
lists best_fit(const lists& rows, std::size_t capacity) {
  std::multimap<std::size_t, list, std::greater<>> longest_first;
  for (const list& row : rows) longest_first.emplace(row.size(), row);
  lists packs;
  std::vector<std::size_t> by_last_change;
  for (const auto& [length, row] : longest_first) {
    auto best = by_last_change.end();
    for (auto at = by_last_change.begin(); at != by_last_change.end(); ++at) {
      const std::size_t used = packs[*at].size();
      if (used + length <= capacity && (best == by_last_change.end() || used > packs[*best].size())) best = at;
    }
    std::size_t chosen = packs.size();
    if (best == by_last_change.end()) {
      packs.emplace_back();
    } else {
      chosen = *best;
      by_last_change.erase(best);
    }
    by_last_change.push_back(chosen);
    packs[chosen].insert(packs[chosen].end(), row.begin(), row.end());
  }
  return packs;
}

}  // namespace

TEST_CASE("pack keeps documents, aligned fields, and a value and a string for each document") {
  const uj::table rows{col::ids = {{1, 2}, {3, 4, 5}, {}, {6}}, col::tags = {{11, 12}, {13, 14, 15}, {}, {16}},
                       col::label = {7, 8, 9, 10}, col::text = {"a", "b", "c", "d"}};
  const auto packs = uj::pack(rows, col::ids, {.capacity = 4});
  CHECK(lists_of(packs, uj::per_document(col::label)) == lists{{8, 10}, {7}});
  CHECK(packs[0].origin(col::ids, 3) == uj::token_origin{.source_row = 3});
  CHECK(source_rows_of(packs) == list{1, 0});
  CHECK(packs.report() == uj::fit_report{.rows_dropped = 1});

  constexpr auto texts = uj::per_document(col::text);
  const auto batch = uj::collator{uj::padded(col::tags), uj::positions(col::positions, col::ids),
                                  uj::cu_seqlens(bounds, col::ids), uj::carried(texts)}(packs);
  CHECK(lists_of(batch[col::tags]) == lists{{13, 14, 15, 16}, {11, 12, -100, -100}});
  CHECK(lists_of(batch[col::positions]) == lists{{0, 1, 2, 0}, {0, 1, 0, 0}});
  CHECK(list_of(batch[bounds]) == list{0, 3, 4, 6});
  CHECK(batch[texts][0][1] == "d");
}

TEST_CASE("a field that map aligns with the packed one has its documents") {
  const auto packs = uj::pack(rows_of_lengths({2, 1}), col::ids, {.capacity = 4}).map([](auto row) {
    std::vector<std::int32_t> values;
    for (const std::int32_t id : row[col::ids]) values.push_back(2 * id);
    return uj::record{doubled = values};
  });
  CHECK(lists_of(packs, doubled) == lists{{0, 2, 200}});
  CHECK(packs[0].origin(doubled, 2) == uj::token_origin{.source_row = 1});
}

TEST_CASE("map can't merge the documents of a pack") {
  const auto packs = uj::pack(rows_of_lengths({2, 1}), col::ids, {.capacity = 4});
  const auto replace = [&](std::size_t length) {
    return packs.try_map([&](auto) { return uj::record{col::ids = std::vector<std::int32_t>(length)}; });
  };
  const auto same_length = replace(3).value();
  CHECK(same_length[0].origin(col::ids, 2) == uj::token_origin{.source_row = 1});
  CHECK(code_of(replace(4)) == uj::errc::misaligned);
}

TEST_CASE("a row longer than a pack is an error, or is cut, split or dropped and counted") {
  const auto rows = rows_of_lengths({2, 5});
  const auto with = [&](uj::too_long policy) { return uj::pack(rows, col::ids, {.capacity = 3, .too_long = policy}); };
  CHECK(message_of(uj::try_pack(rows, col::ids, {.capacity = 3})) ==
        "field 'input_ids', row 1: a length of 5 exceeds the capacity of 3; choose cut, split or drop");
  CHECK(with(uj::too_long::cut).report() == uj::fit_report{.rows_cut = 1, .tokens_cut = 2});
  CHECK(with(uj::too_long::drop).report() == uj::fit_report{.rows_dropped = 1, .tokens_dropped = 5});
  CHECK(with(uj::too_long::split).report() == uj::fit_report{.rows_split = 1});
  CHECK(lists_of(with(uj::too_long::split), col::ids) == lists{{100, 101, 102}, {0, 1}, {103, 104}});
  CHECK(lists_of(uj::pack(rows, col::ids, {.capacity = 3, .strategy = uj::packing::wrapped}), col::ids) ==
        lists{{0, 1, 100}, {101, 102, 103}, {104}});
  CHECK(code_of(uj::try_pack(rows, col::ids, {})) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_pack(rows, col::ids, {.capacity = -1})) == uj::errc::invalid_option);
}

TEST_CASE("pack counts the documents that are left without an answer, on borrowed rows too") {
  std::vector<std::vector<std::int32_t>> questions{{1, 2, 3}, {4}};
  std::vector<std::vector<std::int32_t>> answers{{5}, {6}};
  const auto both = uj::join(uj::borrow(col::question = questions, col::answer = answers), col::ids,
                             uj::pattern{col::question, col::answer});
  const auto packs = uj::pack(both.select(col::ids), col::ids, {.capacity = 3, .too_long = uj::too_long::cut});
  CHECK(lists_of(packs, col::ids) == lists{{1, 2, 3}, {4, 6}});
  CHECK(packs.report() == uj::fit_report{.rows_cut = 1, .tokens_cut = 1, .rows_without_target = 1});
  answers[1].clear();
  CHECK(code_of(packs.validate()) == uj::errc::source_changed);
  CHECK(packs.validate().error().row == 1);
}

TEST_CASE("no token is lost or repeated beyond what the report says") {
  dice roll(1);
  for (int round = 0; round < 600; ++round) {
    CAPTURE(round);
    const auto rows = rows_of_lengths(roll.lengths(roll(0, 20), 0, roll(0, 30)));
    const std::size_t capacity = roll.size(1, 40);
    const uj::pack_options options{capacity, static_cast<uj::packing>(roll(0, 2)),
                                   static_cast<uj::too_long>(roll(1, 3))};
    lists wanted = lists_of(rows, col::ids);
    const std::size_t tokens = joined_up(wanted).size();
    for (list& row : wanted) {
      if (row.size() <= capacity || options.strategy == uj::packing::wrapped) continue;
      if (options.too_long != uj::too_long::split) row.resize(options.too_long == uj::too_long::cut ? capacity : 0);
    }
    const auto packs = uj::pack(rows, col::ids, options);
    const lists made = lists_of(packs, col::ids);
    CHECK(sorted(joined_up(made)) == joined_up(wanted));
    CHECK(joined_up(made).size() + packs.report().tokens_cut + packs.report().tokens_dropped == tokens);
    CHECK(std::ranges::all_of(made, [&](const list& one) { return !one.empty() && one.size() <= capacity; }));
  }
}

TEST_CASE("best_fit equals a plain search, and tightest is never worse") {
  dice roll(2);
  int wins = 0;
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    const int capacity = roll(1, round % 10 == 0 ? 9000 : 150);
    const auto rows = rows_of_lengths(roll.lengths(roll(0, capacity > 150 ? 12 : 60), 1, roll(1, capacity)));
    const lists plain = best_fit(lists_of(rows, col::ids), static_cast<std::size_t>(capacity));
    CHECK(lists_of(uj::pack(rows, col::ids, {.capacity = capacity}), col::ids) == plain);
    const std::size_t tightest = packs_for(rows, capacity, uj::packing::tightest);
    CHECK(tightest <= plain.size());
    wins += tightest < plain.size() ? 1 : 0;
  }
  CHECK(wins > 0);
}

TEST_CASE("tightest fills packs exactly where best_fit can't, at any scale") {
  for (const int scale : {1, 37, 2000}) {
    const auto rows = rows_of_lengths({4 * scale, 4 * scale, 3 * scale, 3 * scale, 3 * scale, 3 * scale});
    CHECK(packs_for(rows, 10 * scale, uj::packing::best_fit) == 3);
    CHECK(packs_for(rows, 10 * scale, uj::packing::tightest) == 2);
  }
  CHECK(packs_for(rows_of_lengths({1, 2, 3}), std::numeric_limits<int>::max(), uj::packing::tightest) == 1);
}
