// Also meant for ThreadSanitizer. Only the main thread checks.
#include <atomic>
#include <functional>
#include <set>
#include <stdexcept>
#include <thread>
#include <unjag/batching/loader.hpp>

#include "support/sequences.hpp"

namespace {

constexpr uj::collator collate{
    uj::corrupted(uj::padded<std::int64_t>(col::ids), {.mask_id = 9, .vocab_size = 99, .special_ids = {}}),
    uj::mask(col::mask, col::ids), uj::positions(col::positions, col::ids)};
using batch = decltype(collate)::batch_type;

struct three_threads {
  std::size_t tasks = 0;

  void operator()(std::size_t count, uj::task work) {
    tasks += count;
    std::atomic<std::size_t> next = 0;
    std::array<std::thread, 3> threads;
    for (std::thread& one : threads) {
      one = std::thread([&] {
        for (std::size_t index = next++; index < count; index = next++) work(index);
      });
    }
    for (std::thread& one : threads) one.join();
  }
};

lists tensors_of(const batch& made) {
  return {list_of(made[col::ids]), list_of(made[col::mask]), list_of(made[col::positions])};
}

/// Batches of one row, from a stream that calls `on_row(number)` as it reads.
auto watched(int count, const std::function<void(int)>& on_row) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto read = [on_row](int number) {
    on_row(number);
    return std::vector<std::int32_t>(static_cast<std::size_t>(number));
  };
  return uj::stream(std::move(numbers), {.portion_rows = 1}, col::ids = read)
      .batches(collate, uj::token_budget{.cells = 5, .max_rows = 1});
}

}  // namespace

TEST_CASE("threads share a const table and a const collator") {
  const auto rows = rows_of_lengths(dice(12).lengths(200, 0, 40));
  const auto epoch = [&] {
    const auto packs = uj::pack(uj::shuffle(rows), col::ids, {.capacity = 64});
    return outputs_of(uj::batches(packs, collate, uj::length_grouped{4}), col::ids);
  };
  std::array<lists, 6> seen;
  const auto work = [&](std::size_t index) { seen[index] = epoch(); };
  three_threads{}(seen.size(), uj::task(work));
  CHECK(std::ranges::count(seen, epoch()) == 6);
}

TEST_CASE("map on an executor gives the same rows, and the same first error") {
  const auto rows = uj::join(rows_of_lengths(dice(13).lengths(300, 0, 9)), col::ids, uj::pattern{1, col::ids});
  const auto copy = [](auto row) { return uj::record{col::answer = row[col::ids]}; };
  three_threads run;
  CHECK(lists_of(rows.map(copy, run), col::answer) == lists_of(rows, col::ids));
  CHECK(run.tasks > 1);
  constexpr uj::field<"point", uj::dense<int, 2>> point;
  const auto misshapen = [&](auto row) {
    return uj::record{point = std::vector<int>(row.index() % 100 == 77 ? 3 : 2)};
  };
  CHECK(rows.try_map(misshapen, run).error().row == 77);
}

TEST_CASE("a large collation on an executor gives the same batch") {
  const auto rows = rows_of_lengths(dice(14).lengths(301, 0, 200));
  const auto check_same = [](const auto& source) {
    three_threads run;
    batch shared;
    collate.into(shared, source, run);
    CHECK(run.tasks > 1);
    CHECK((tensors_of(shared) == tensors_of(collate(source))));
  };
  check_same(rows);
  check_same(uj::pack(rows, col::ids, {.capacity = 256}));
}

TEST_CASE("the loader gives the same batches, in memory that it recycles") {
  const auto rows = rows_of_lengths(std::vector(100, 7));
  const auto source = [&] { return uj::batches(rows, collate, uj::fixed_rows{2}); };
  for (const std::size_t depth : {1U, 3U}) {
    CHECK(outputs_of(uj::loader(source(), depth), col::ids) == outputs_of(source(), col::ids));
    std::set<const void*> blocks;
    for (const batch& one : uj::loader(source(), depth)) blocks.insert(one[col::ids].data());
    CHECK(blocks.size() == depth + 1);
  }
}

TEST_CASE("the loader passes on an error or an exception after the batches before it") {
  batch out;
  uj::loader failing(watched(9, [](int) {}), 4);
  for (std::uint64_t length = 0; length <= 5; ++length)
    CHECK((failing.try_next(out).value() && out.tokens() == length));
  CHECK(message_of(failing.try_next(out)) == "field 'input_ids', row 6: alone it takes 6 cells, over the budget of 5");
  CHECK(!failing.try_next(out).value());

  uj::loader throwing(watched(9, [](int number) {
    if (number == 1) throw std::runtime_error("unreadable");
  }));
  CHECK(throwing.try_next(out).value());
  CHECK_THROWS_WITH((void)throwing.try_next(out), "unreadable");
  CHECK(!throwing.try_next(out).value());
}

TEST_CASE("the loader works ahead by its depth and no further, and stops when dropped") {
  std::atomic<int> read = 0;
  const auto count = [&](int /*number*/) { ++read; };
  {
    uj::loader ahead(watched(6, count), 2);
    batch out;
    CHECK(ahead.try_next(out).value());
    while (read < 3) std::this_thread::yield();
  }
  CHECK(read == 3);
  for (int round = 0; round < 50; ++round) {
    read = 0;
    (void)uj::loader(watched(6, count), 2);
    CHECK(read <= 2);
  }
}
