// What came from one source row stays together through a split, a shard and a pending batch.
#include <set>

#include "support/sequences.hpp"

namespace {

constexpr auto labels = uj::per_document(col::label);

/// Row `r` of `rows_of_lengths` has the tokens from `100 * r` on.
std::set<std::int64_t> origins_in(const auto& rows) {
  std::set<std::int64_t> all;
  for (const std::int64_t token : joined_up(lists_of(rows, col::ids))) all.insert(token / 100);
  return all;
}

void check_split(const auto& rows) {
  for (int seed = 0; seed < 20; ++seed) {
    const auto [train, test] = uj::split(rows, {.test = 0.25, .seed = seed});
    CHECK(train.size() + test.size() == rows.size());
    CHECK(4 * test.size() >= rows.size());
    CHECK(!train.empty());
    const auto trained = origins_in(train);
    for (const std::int64_t origin : origins_in(test)) CHECK(!trained.contains(origin));
  }
}

auto chunks_of(int rows, int length = 1) {
  const std::vector lengths(static_cast<std::size_t>(rows), length);
  return uj::stream(rows_of_lengths(lengths), {.portion_rows = 6});
}

list source_rows_read(auto stream) {
  list all;
  while (const auto chunk = stream.try_next().value()) all = joined_up({all, source_rows_of(*chunk)});
  return sorted(all);
}

auto three_documents() {
  const uj::table rows{col::ids = {{1, 2, 3}, {4, 5}, {6}}, col::label = {10, 20, 30}, col::text = {"a", "b", "c"}};
  return uj::pack(rows, col::ids, {.capacity = 8});
}

}  // namespace

TEST_CASE("split keeps the rows of one source row on one side") {
  const auto rows = rows_of_lengths({12, 3, 9, 5, 12, 1, 7, 2, 6, 11, 4, 8});
  const auto windows = uj::windows(rows, col::ids, {.max_length = 4, .overlap = 2});
  check_split(uj::shuffle(windows));
  check_split(rows.take({0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 0}));
  check_split(
      rows.flat_map([](auto row) { return std::vector(3, uj::record{col::label = row.length(col::ids) > 4}); }));
  const auto packs = uj::pack(rows, col::ids, {.capacity = 7, .too_long = uj::too_long::split});
  check_split(packs);
  check_split(uj::concat(packs));
}

TEST_CASE("split takes the documents of different sources for different rows") {
  const auto packs = uj::pack(rows_of_lengths(std::vector(8, 1)), col::ids, {.capacity = 2});
  const auto all = uj::concat(packs, packs, packs);
  CHECK(source_rows_of(uj::split(all, {.test = 0.4, .seed = 3}).test) ==
        source_rows_of(uj::split(rows_of_lengths(std::vector(12, 1)), {.test = 0.4, .seed = 3}).test));
}

TEST_CASE("split refuses windows and copies that concat has numbered apart") {
  const auto rows = rows_of_lengths({12, 3, 9, 5});
  const auto windows = uj::windows(rows, col::ids, {.max_length = 4, .overlap = 2});
  const auto owned = uj::concat(windows);
  CHECK(code_of(uj::try_split(owned)) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_split(uj::concat(rows, owned))) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_split(uj::concat(std::vector{rows.take({1}), rows.take({0, 0})}))) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_split(uj::pack(uj::shuffle(owned), col::ids, {.capacity = 8}))) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_split(owned.map([](auto) { return uj::record{col::label = 1}; }))) == uj::errc::invalid_option);
  CHECK(uj::try_split(owned.renumbered()));
  CHECK(uj::try_split(uj::concat(uj::shuffle(rows), windows.renumbered())));
  CHECK(uj::try_split(uj::concat(uj::windows(rows, col::ids, {.max_length = 12}))));
  const auto packs = uj::pack(rows_of_lengths(std::vector(24, 2)), col::ids, {.capacity = 6});
  check_split(uj::concat(uj::windows(packs, col::ids, {.max_length = 4, .overlap = 2})));
}

TEST_CASE("split leaves rows to train on, or is refused") {
  const auto windows = uj::windows(rows_of_lengths({1, 9}), col::ids, {.max_length = 1});
  for (int seed = 0; seed < 8; ++seed) CHECK(!uj::split(windows, {.test = 0.5, .seed = seed}).train.empty());
  CHECK(code_of(uj::try_split(windows.slice(1))) == uj::errc::invalid_option);
  CHECK(uj::split(windows.slice(1).renumbered()).test.size() == 1);
  CHECK(uj::split(windows, {.test = 1}).train.empty());
  CHECK(uj::split(windows, {.test = 0}).test.empty());
  CHECK(uj::split(windows.slice(0, 0)).test.empty());
}

TEST_CASE("a stream's shard deals out the source rows that are left") {
  const auto even = [](auto row) { return row.source_row() % 2 == 0; };
  for (const int rank : {0, 1}) {
    for (const int worker : {0, 1}) {
      const list own{rank + 2 * worker, rank + 2 * worker + 4};
      CHECK(source_rows_read(chunks_of(8).shard(rank, 2).shard(worker, 2)) == own);
      CHECK(source_rows_read(chunks_of(8).shard(rank, 2).shuffle(4, {.seed = worker}).shard(worker, 2)) == own);
    }
    CHECK(source_rows_read(chunks_of(8).filter(even).shard(rank, 2)) == list{2 * rank, 2 * rank + 4});
    CHECK(source_rows_read(chunks_of(8).pack(col::ids, {.capacity = 2}).shard(rank, 2)).size() == 2);
    CHECK(source_rows_read(chunks_of(4, 2).windows(col::ids, {.max_length = 1}).shard(rank, 2)) ==
          list{rank, rank, rank + 2, rank + 2});
  }
  CHECK(code_of(chunks_of(8).shard(0, 0).shuffle(2).shard(0, 2).try_next()) == uj::errc::invalid_option);
}

TEST_CASE("per_document lists follow their packs through a pending batch") {
  constexpr auto names = uj::per_document(col::text);
  const uj::collator outputs{uj::padded(labels), uj::padded(col::ids), uj::carried(names)};
  uj::pending_batch pending(outputs, {.cells = 100});
  CHECK(pending.add(three_documents()));
  CHECK(pending.add(uj::record{col::ids = std::vector{7, 8, 9, 10}, labels = std::vector<std::int64_t>{1, 2},
                               names = std::vector<std::string>{"x"}}));
  const auto cut = uj::truncate(pending.rows(), col::ids, {.max_length = 2, .side = uj::side::left});
  CHECK(lists_of(cut, labels) == lists{{20, 30}, {1, 2}});
  const auto batch = outputs(cut);
  CHECK(batch[names][0][0] == "b");
  CHECK(lists_of(uj::windows(pending.rows().slice(0, 1), col::ids, {.max_length = 4}), labels) ==
        lists{{10, 20}, {20, 30}});
}

TEST_CASE("per_document lists follow their packs through a concat with plain rows") {
  constexpr uj::field<"label", uj::ragged<std::int64_t>> plain;
  const auto both =
      uj::concat(uj::table{col::ids = {{7, 8}}, plain = {{1, 2}}}, three_documents().drop(uj::named<"text">));
  CHECK(lists_of(uj::truncate(both, col::ids, {.max_length = 1}), labels) == lists{{1, 2}, {10}});
  CHECK(lists_of(uj::truncate(both, col::ids, {.max_length = 0}), labels) == lists{{1, 2}, {}});
  const auto marked = uj::join(both.slice(1), col::ids, uj::pattern{99, col::ids, 98});
  CHECK(lists_of(uj::windows(marked, col::ids, {.max_length = 1}), labels) ==
        lists{{}, {10}, {10}, {10}, {20}, {20}, {30}, {}});
}
