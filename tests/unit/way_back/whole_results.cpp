// No result is lost on the way back: each row comes back whole, or there is an error that names it.
#include <unjag/serving.hpp>

#include "support/sequences.hpp"

namespace {

constexpr uj::field<"cached", uj::scalar<int>> cached;
constexpr uj::field<"now", uj::scalar<int>> now;
constexpr uj::collator flat{uj::flat(col::ids)};
constexpr uj::collator labels{uj::stacked(col::label)};

/// What five places hold after the results 10, 11... are restored, or the row at which that is refused.
template <class From>
list restored(const From& from, std::size_t documents) {
  list results(documents);
  std::iota(results.begin(), results.end(), 10);
  list all(5);
  const uj::status outcome = uj::try_restore_order(from, results, all);
  if (outcome) return all;
  CHECK((outcome.error().code == uj::errc::invalid_option && all == list(5)));
  return {static_cast<std::int64_t>(outcome.error().row)};
}

/// The same from a batch's own record, and from the rows again.
template <class Rows>
list restored_rows(const Rows& rows) {
  const auto batch = flat(rows);
  std::array<std::int32_t, 32> cells{};
  const auto tensors = flat.into(uj::buffers{col::ids = cells}, rows);
  list all = restored(batch, batch.sequence().documents());
  CHECK(all == restored(uj::made_from(tensors, rows), batch.sequence().documents()));
  return all;
}

using tokens = std::vector<std::int32_t>;

auto cached_step(int before, const tokens& fresh) {
  return flat(uj::after_cache(uj::table{col::ids = std::vector<tokens>{fresh}, cached = {before}}, col::ids, cached));
}

auto resumed_step(const tokens& row, int done, int count) {
  const uj::table rows{col::ids = std::vector<tokens>{row}, cached = {done}, now = {count}};
  return flat(uj::resume(rows, col::ids, cached, now));
}

template <class... Batches>
auto try_collected(const Batches&... batches) {
  uj::row_collector<std::int32_t> collector;
  (collector.add(batches, batches[col::ids]), ...);
  return collector.try_finish();
}

template <class... Batches>
lists collected(const Batches&... batches) {
  return lists_of(try_collected(batches...).value());
}

}  // namespace

TEST_CASE("a window or a split is refused its row's place, wherever the others are") {
  const auto rows = rows_of_lengths({2, 6});
  const auto windows = uj::windows(rows, col::ids, {.max_length = 3});
  CHECK(restored_rows(windows) == list{1});
  CHECK(restored_rows(windows.slice(1, 1)) == list{1});
  CHECK(restored_rows(windows.slice(2, 1)) == list{1});
  CHECK(restored_rows(windows.slice(0, 1)) == list{10, 0, 0, 0, 0});
  CHECK(restored_rows(uj::pack(rows, col::ids, {4, uj::packing::wrapped}).slice(0, 1)) == list{1});
  const auto shorter = windows.map([](auto row) { return uj::record{col::ids = tokens{row[col::ids][0]}}; });
  CHECK(restored_rows(shorter.slice(2, 1)) == list{1});

  list all(2);
  CHECK(message_of(uj::try_restore_order(flat(windows), list(3), all)).find("row_collector") != std::string::npos);

  const uj::collator fixed{uj::padded(col::ids, uj::width<3>)};
  uj::static_batch<decltype(fixed), 2> frame;
  fixed.into(frame, windows.slice(0, 2));
  CHECK(restored(frame, 2) == list{1});
  fixed.into(frame, windows.renumbered().slice(1, 2));
  CHECK(restored(frame, 2) == list{0, 10, 11, 0, 0});
}

TEST_CASE("windows that are numbered afresh have a place each") {
  const auto windows = uj::windows(rows_of_lengths({2, 6}), col::ids, {.max_length = 3});
  const list each{10, 11, 12, 0, 0};
  CHECK(restored_rows(windows.renumbered()) == each);
  CHECK(restored_rows(uj::concat(windows)) == each);
  CHECK(restored_rows(uj::pack(windows.renumbered(), col::ids, {8, uj::packing::in_order})) == each);
  uj::pending_batch pending(flat, {.cells = 8});
  for (int round = 0; round < 2; ++round, pending.clear()) {
    REQUIRE(pending.add(windows));
    CHECK(restored(flat(pending.rows()), 3) == each);
  }
}

TEST_CASE("rows that share a source row are refused") {
  const list soldiers{1, 2};
  const list tanks{3, 4};
  uj::static_batch<decltype(labels), 4> frame;
  labels.push(frame, uj::borrow(col::label = soldiers));
  labels.push(frame, uj::borrow(col::label = tanks).slice(1));
  labels.finish(frame);
  CHECK(restored(frame, 4) == list{1});
  CHECK(restored_rows(rows_of_lengths({1, 1, 1}).take({2, 0, 2})) == list{2});
  CHECK(restored(uj::collator{uj::padded(col::choices)}(uj::table{col::choices = {{{1}}, {{2}, {3}}}}), 4) == list{1});
}

TEST_CASE("a shared source row is found among any number, in any order") {
  dice roll(3);
  const list values(400'000);
  list all(values.size());
  for (const std::size_t count : {3U, 100U, 5000U}) {
    for (const std::size_t apart : {1U, 79U, 100'000U}) {
      if (count * apart > values.size()) continue;
      std::vector<std::size_t> rows(count);
      for (std::size_t i = 0; i < count; ++i) rows[i] = 7 + i * apart;
      for (std::size_t i = 1; i < count; ++i) std::swap(rows[i], rows[roll.size(0, static_cast<int>(i))]);
      const auto restore = [&] {
        const auto batch = labels(uj::borrow(col::label = values).take(std::span<const std::size_t>(rows)));
        return uj::try_restore_order(batch, list(rows.size()), all);
      };
      CHECK(restore());
      rows.push_back(rows[count / 2]);
      CHECK(restore().error().row == rows.back());
    }
  }
}

TEST_CASE("only the step that feeds a prompt's end gives its result") {
  const tokens prompt{1, 2, 3, 4};
  CHECK(restored(resumed_step(prompt, 0, 2), 1) == list(5));
  CHECK(restored(resumed_step(prompt, 2, 2), 1) == list{10, 0, 0, 0, 0});
  CHECK(restored(resumed_step(prompt, 4, 0), 1) == list(5));
  CHECK(restored(cached_step(4, {5}), 1) == list{10, 0, 0, 0, 0});

  uj::prefill_cursor packs(uj::pack(rows_of_lengths({3, 2}), col::ids, {.capacity = 5}), col::ids, {.cells = 4});
  CHECK(restored_rows(packs.chunk()) == list{10, 0, 0, 0, 0});
  packs.commit();
  CHECK(restored_rows(packs.chunk()) == list{0, 10, 0, 0, 0});

  uj::prefill_cursor windows(uj::windows(rows_of_lengths({6}), col::ids, {.max_length = 3}), col::ids, {.cells = 2});
  CHECK(restored_rows(windows.chunk()) == list{0});
}

TEST_CASE("results can't overwrite the numbers that say where they go") {
  const auto rows = rows_of_lengths({1, 1, 1});
  std::vector<std::size_t> numbers{2, 0, 1};
  const auto some = rows.take(std::span<const std::size_t>(numbers));
  std::array<std::int32_t, 3> cells{};
  const auto tensors = flat.into(uj::buffers{col::ids = cells}, some);
  const std::array<std::size_t, 3> results{5, 6, 7};
  const auto from = uj::made_from(tensors, some);
  CHECK(code_of(uj::try_restore_order(from, results, numbers)) == uj::errc::bad_destination);
  CHECK(code_of(uj::try_restore_order(from, results, numbers | std::views::reverse)) == uj::errc::bad_destination);
  CHECK(numbers == std::vector<std::size_t>{2, 0, 1});
}

TEST_CASE("restoring a batch looks only at the places of its rows") {
  list world(1000);
  std::size_t looks = 0;
  const auto counted = [&](std::int64_t& one) -> std::int64_t& { return ++looks, one; };
  uj::restore_order(labels(uj::borrow(col::label = world).slice(500, 2)), list{7, 8},
                    world | std::views::transform(counted));
  CHECK((looks <= 4 && world[500] == 7 && world[501] == 8));
}

TEST_CASE("errors of the way back name their row") {
  const auto rows = rows_of_lengths({1, 1, 2});
  list all(2);
  CHECK(uj::try_restore_order(flat(rows), list(3), all).error().row == 2);

  const uj::collator fixed{uj::padded(col::ids, uj::width<2>)};
  uj::static_batch<decltype(fixed), 3> frame;
  uj::prefill_cursor cursor(rows, col::ids, {.cells = 3});
  fixed.into(frame, cursor.chunk());
  CHECK(restored(frame, 3) == list{2});
  const auto longer = rows_of_lengths({1, 3});
  CHECK(message_of(uj::try_restore_order(uj::made_from(frame, longer), list(3), all))
            .starts_with("field 'input_ids', row 1: "));
}

TEST_CASE("the steps of a row come back as one row") {
  CHECK(collected(cached_step(5, {10}), cached_step(6, {11}), cached_step(7, {12})) == lists{{10, 11, 12}});
  CHECK(collected(cached_step(3, {4}), cached_step(0, {1, 2, 3}), cached_step(4, {5, 6})) == lists{{1, 2, 3, 4, 5, 6}});
  CHECK(collected(resumed_step({1, 2}, 0, 2), resumed_step({1, 2, 3}, 2, 1), resumed_step({1, 2, 3, 4}, 3, 1)) ==
        lists{{1, 2, 3, 4}});
  CHECK(collected(resumed_step({1, 2, 3}, 0, 2), resumed_step({1, 2, 3}, 2, 1), cached_step(3, {4})) ==
        lists{{1, 2, 3, 4}});
}

TEST_CASE("a step that feeds nothing adds nothing") {
  CHECK(collected(cached_step(0, {}), cached_step(0, {1}), cached_step(1, {}), cached_step(1, {2})) == lists{{1, 2}});
  CHECK(collected(resumed_step({1, 2}, 0, 0), resumed_step({1, 2}, 0, 2), resumed_step({1, 2}, 2, 0)) == lists{{1, 2}});
  CHECK(collected(cached_step(3, {}), cached_step(3, {})) == lists{list{}});
}

TEST_CASE("a step that goes back replaces rejected drafts") {
  CHECK(collected(cached_step(0, {1, 2}), cached_step(2, {3, -1, -1, -1}), cached_step(3, {4})) == lists{{1, 2, 3, 4}});
  CHECK(collected(resumed_step({1, -1, -1}, 0, 3), resumed_step({1, 2, 3}, 1, 2)) == lists{{1, 2, 3}});
}

TEST_CASE("steps that come twice give two rows, or an error") {
  const auto first = cached_step(0, {1, 2});
  const auto second = cached_step(2, {3});
  CHECK(collected(first, second, first, second) == lists{{1, 2, 3}, {1, 2, 3}});
  CHECK(code_of(try_collected(first, second, second)) == uj::errc::wrong_row_count);
  CHECK(collected(first, resumed_step({1, 2}, 0, 1), resumed_step({1, 2}, 1, 1)) == lists{{1, 2}, {1, 2}});
}

TEST_CASE("chunks of windows are merged, and windows of cached steps refused") {
  uj::row_collector<std::int32_t> collector;
  const auto windows = uj::windows(rows_of_lengths({7}), col::ids, {.max_length = 4, .overlap = 1});
  for (uj::prefill_cursor cursor(windows, col::ids, {.cells = 3}); !cursor.done(); cursor.commit()) {
    const auto batch = flat(cursor.chunk());
    collector.add(batch, batch[col::ids]);
  }
  CHECK(lists_of(collector.finish()) == lists{{0, 1, 2, 3, 4, 5, 6}});

  const auto step = [](int before) {
    const uj::table rows{col::ids = {{1, 2}}, cached = {before}};
    return flat(uj::windows(uj::after_cache(rows, col::ids, cached), col::ids, {.max_length = 1}));
  };
  CHECK(code_of(try_collected(step(0), step(2))) == uj::errc::invalid_option);
}
