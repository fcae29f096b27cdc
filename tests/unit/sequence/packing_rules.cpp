#include "support/sequences.hpp"

namespace {

/// The lengths of each pack's documents.
lists documents_of(const std::vector<int>& lengths, uj::pack_options options) {
  constexpr auto sizes = uj::named<"sizes">;
  const uj::collator collate{uj::flat(col::ids), uj::lengths(sizes, col::ids)};
  const auto packs = uj::pack(rows_of_lengths(lengths), col::ids, options);
  return outputs_of(uj::batches(packs, collate, uj::fixed_rows{1}), sizes);
}

/// Tries every pack for every row.
std::size_t fewest_packs(std::span<const int> rest, std::vector<uj::detail::bin_limits> open,
                         uj::detail::bin_limits fresh) {
  if (rest.empty()) return open.size();
  const auto length = static_cast<std::size_t>(rest[0]);
  std::size_t fewest = SIZE_MAX;
  for (std::size_t i = 0; i <= open.size(); ++i) {
    auto next = open;
    if (i == open.size()) next.push_back(fresh);
    if (next[i].capacity < length || next[i].items == 0) continue;
    next[i] = {next[i].capacity - length, next[i].items - 1};
    fewest = std::min(fewest, fewest_packs(rest.subspan(1), next, fresh));
  }
  return fewest;
}

}  // namespace

TEST_CASE("packing in order splits only the rows that it is told to") {
  const std::vector lengths{2, 0, 2, 3, 12, 1, 5};
  const auto in_order = [&](uj::too_long policy) {
    return documents_of(lengths, {.capacity = 5, .strategy = uj::packing::in_order, .too_long = policy});
  };
  CHECK(in_order(uj::too_long::split) == lists{{2, 2}, {3}, {5}, {5}, {2, 1}, {5}});
  CHECK(in_order(uj::too_long::cut) == lists{{2, 2}, {3}, {5}, {1}, {5}});
  CHECK(in_order(uj::too_long::drop) == lists{{2, 2}, {3, 1}, {5}});
  CHECK(code_of(uj::try_pack(rows_of_lengths(lengths), col::ids, {.capacity = 5, .strategy = uj::packing::in_order})) ==
        uj::errc::too_long);
}

TEST_CASE("every strategy keeps the limit on documents, and every token") {
  dice roll(1);
  for (int trial = 0; trial < 150; ++trial) {
    const int capacity = roll(1, 150);
    const int most = roll(1, 5);
    const auto lengths = roll.lengths(roll(0, 40), 0, roll(1, capacity + 3));
    std::vector<std::size_t> packs;
    for (const auto strategy :
         {uj::packing::best_fit, uj::packing::tightest, uj::packing::wrapped, uj::packing::in_order}) {
      const uj::pack_options options{capacity, strategy, uj::too_long::split, most};
      for (const list& documents : documents_of(lengths, options)) {
        CHECK(std::ssize(documents) <= most);
        CHECK(std::reduce(documents.begin(), documents.end()) <= capacity);
      }
      const auto rows = rows_of_lengths(lengths);
      const lists packed = lists_of(uj::pack(rows, col::ids, options), col::ids);
      CHECK(sorted(joined_up(packed)) == sorted(joined_up(lists_of(rows, col::ids))));
      packs.push_back(packed.size());
    }
    CHECK(packs[1] <= packs[0]);
  }
  CHECK(documents_of({1, 1, 1, 9}, {.capacity = 6, .strategy = uj::packing::wrapped, .max_documents = 2}) ==
        lists{{1, 1}, {1, 5}, {4}});
  CHECK(code_of(uj::try_pack(rows_of_lengths({1}), col::ids, {.capacity = 5, .max_documents = 0})) ==
        uj::errc::invalid_option);
}

TEST_CASE("under a limit, the tightest packs mix long rows with short ones") {
  const std::vector lengths{5, 5, 5, 5, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  CHECK(documents_of(lengths, {.capacity = 10, .max_documents = 4}).size() == 5);
  CHECK(documents_of(lengths, {.capacity = 10, .strategy = uj::packing::tightest, .max_documents = 4}) ==
        lists(4, {5, 1, 1, 1}));
}

TEST_CASE("the bound that spares the search is never above the best packing") {
  using namespace uj::detail;
  dice roll(2);
  int reached = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const bin_limits limits{roll.size(1, 20), trial % 2 == 0 ? none : roll.size(1, 4)};
    const auto lengths = roll.lengths(roll(1, 7), 1, static_cast<int>(limits.capacity));
    const auto length_of = [&](std::size_t i) { return static_cast<std::size_t>(lengths[i]); };
    const auto groups = static_cast<std::size_t>(std::ranges::max(lengths)) + 1;
    const std::size_t bound = fewest_bins(*group_by(lengths.size(), groups, length_of, std::identity{}, {}), limits);
    const std::size_t best = fewest_packs(lengths, {}, limits);
    CHECK(bound <= best);
    reached += bound == best ? 1 : 0;
  }
  CHECK(reached > 270);
}
