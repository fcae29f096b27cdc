// Work that stops halfway, for want of memory or by an exception, leaks nothing and harms no input.
#include <array>
#include <cstdint>
#include <cstdio>
#include <memory_resource>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include <unjag/unjag.hpp>

#include "../../docs/examples/expect.hpp"
#include "support/counted_heap.hpp"
#include "support/fields.hpp"

namespace {

using table = uj::table<col::ids, col::text>;
using digest = std::uint64_t;
using outcome = uj::result<digest>;

constexpr uj::collator collate{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids)};
using batch = decltype(collate)::batch_type;

const std::vector<std::vector<std::int32_t>> id_rows{{1, 2, 3}, {4},      {5, 6, 7, 8, 9, 10},
                                                     {},        {11, 12}, {13, 14, 15, 16}};
const std::vector<const char*> texts{"one", "two", "", "four", "five", "six"};

digest digest_of(const std::ranges::range auto& values, digest sum = 1) {
  for (const auto value : values) sum = sum * 1'000'003 + static_cast<digest>(value);
  return sum * 31;
}

digest digest_of_table(const table& rows) {
  digest sum = 1;
  for (const auto row : rows) sum = digest_of(row[col::ids], digest_of(row[col::text], sum));
  return sum;
}

template <class Rows>
outcome collated(const uj::result<Rows>& rows) {
  UNJAG_TRY(rows);
  const auto made = collate.try_collate(*rows);
  UNJAG_TRY(made);
  return digest_of((*made)[col::ids]);
}

outcome drained(auto batches) {
  batch next(batches.memory());
  for (digest sum = 1;; sum = digest_of(next[col::ids], sum)) {
    const auto more = batches.try_next(next);
    UNJAG_TRY(more);
    if (!*more) return sum;
  }
}

template <class Policy>
outcome planned(const table& rows, const Policy& policy) {
  const auto whole = uj::try_plan(rows, collate, policy);
  UNJAG_TRY(whole);
  const auto part = whole->try_shard(1, 2);
  UNJAG_TRY(part);
  return drained(uj::batches(rows, collate, *part));
}

template <uj::packing Strategy>
outcome packed(const table& rows) {
  return collated(uj::try_pack(rows, col::ids, {.capacity = 5, .strategy = Strategy, .too_long = uj::too_long::split}));
}

/// A failure must leave the batch, and the requests that wait, as they were.
outcome served(const table& rows) {
  uj::pending_batch waiting(collate, {.cells = 100}, rows.memory());
  batch reused(rows.memory());
  for (const auto row : rows) {
    const std::size_t count = waiting.size();
    const digest before = digest_of(reused[col::ids]);
    const auto added = waiting.try_add(row);
    expect(waiting.size() == count + (added.ok() ? 1 : 0));
    const uj::status written = collate.try_into(reused, waiting.rows());
    expect((added.ok() && written) || digest_of(reused[col::ids]) == before);
    UNJAG_TRY(added);
    UNJAG_TRY(written);
  }
  return digest_of(reused[col::ids]);
}

outcome unpadded(const table& rows) {
  const auto made = collate.try_collate(rows);
  UNJAG_TRY(made);
  const auto back = uj::try_unpad(*made, (*made)[col::ids], uj::part_set::all(), rows.memory());
  UNJAG_TRY(back);
  return digest_of((*back)[2]);
}

outcome streamed(const table& rows) {
  return drained(uj::stream(id_rows, {.portion_rows = 2, .memory = rows.memory()}, col::ids = std::identity())
                     .shuffle(3)
                     .batches(collate, uj::fixed_rows{.rows = 4}));
}

constexpr auto tail = [](auto row) { return uj::record{col::ids = row[col::ids].subspan(row[col::ids].size() / 2)}; };
constexpr auto twice = [](auto row) { return std::array{tail(row), tail(row)}; };
constexpr auto in_turn = [](std::size_t count, uj::task work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
};

struct scenario {
  const char* name;
  outcome (*run)(const table& rows);
};

constexpr scenario scenarios[] = {
    {"table",
     [](const table& rows) { return collated(uj::try_table(rows.memory(), col::ids = id_rows, col::text = texts)); }},
    {"concat", [](const table& rows) { return collated(uj::try_concat(rows, rows)); }},
    {"map", [](const table& rows) { return collated(rows.try_map(tail)); }},
    {"map on an executor", [](const table& rows) { return collated(rows.try_map(tail, in_turn)); }},
    {"flat_map", [](const table& rows) { return collated(rows.try_flat_map(twice)); }},
    {"filter", [](const table& rows) { return collated(rows.try_filter([](auto row) { return row.index() != 1; })); }},
    {"shuffle", [](const table& rows) { return collated(uj::try_shuffle(rows)); }},
    {"sort", [](const table& rows) { return collated(uj::try_sort(rows, [](auto row) { return row[col::text]; })); }},
    {"windows", [](const table& rows) { return collated(uj::try_windows(rows, col::ids, {.max_length = 2})); }},
    {"best fit", packed<uj::packing::best_fit>},
    {"tightest", packed<uj::packing::tightest>},
    {"wrapped", packed<uj::packing::wrapped>},
    {"token budget", [](const table& rows) { return planned(rows, uj::token_budget{.cells = 8, .sort = true}); }},
    {"buckets", [](const table& rows) { return planned(rows, uj::length_buckets{.max_rows = 2}); }},
    {"grouped", [](const table& rows) { return planned(rows, uj::length_grouped{.rows = 4, .drop_last = true}); }},
    {"least padding", [](const table& rows) { return planned(rows, uj::least_padding{.batches = 3}); }},
    {"stream", streamed},
    {"server", served},
    {"unpad", unpadded},
};

bool runs_out_of_memory(const scenario& one, const table& rows) {
  try {
    const outcome result = one.run(rows);
    return !result && result.error().code == uj::errc::out_of_memory;
  } catch (const std::bad_alloc&) {
    return true;
  }
}

void fail_each_allocation(const scenario& one, const table& rows) {
  const digest input = digest_of_table(rows);
  const std::size_t live = heap::live_blocks;
  const std::size_t start = heap::requests;
  const digest wanted = one.run(rows).value();
  const std::size_t count = heap::requests - start;
  std::fprintf(stderr, "%s: %zu allocations\n", one.name, count);
  expect(count > 0);
  for (std::size_t failing = 0; failing < count; ++failing) {
    heap::failing_request = heap::requests + failing;
    expect(runs_out_of_memory(one, rows));
    expect(heap::live_blocks == live && digest_of_table(rows) == input);
  }
  expect(one.run(rows).value() == wanted);
}

void stay_off_the_heap(const scenario& one, const table& rows) {
  static std::array<std::byte, std::size_t{1} << 18U> block;
  std::pmr::monotonic_buffer_resource arena(block.data(), block.size(), std::pmr::null_memory_resource());
  const std::size_t start = heap::requests;
  expect(static_cast<bool>(one.run(rows.with_memory(arena))));
  std::fprintf(stderr, "%s: %zu allocations that ignore the caller's allocator\n", one.name, heap::requests - start);
  expect(heap::requests == start);
}

void throw_halfway(const table& rows) {
  const auto stumble = [](auto row) { return row.index() < 3 ? tail(row) : throw std::domain_error("halfway"); };
  const auto survives = [&](auto work) {
    const digest input = digest_of_table(rows);
    const std::size_t live = heap::live_blocks;
    try {
      (void)work();
      return false;
    } catch (const std::domain_error&) {  // NOLINT(bugprone-empty-catch): it must be gone before blocks are counted
    }
    return heap::live_blocks == live && digest_of_table(rows) == input;
  };
  expect(survives([&] { return rows.try_map(stumble); }));
  expect(survives([&] { return rows.try_map(stumble, in_turn); }));
}

/// Whichever allocation of `add()` throws, `unchanged()` holds afterwards.
void retry_until_added(auto add, auto unchanged) {
  for (std::size_t failing = 0;; ++failing) {
    heap::failing_request = heap::requests + failing;
    try {
      add();
      heap::failing_request = heap::never;
      return expect(failing > 1);
    } catch (const std::bad_alloc&) {
      expect(unchanged());
    }
  }
}

void survive_a_throwing_allocator(const table& rows) {
  const uj::allocator throwing(*std::pmr::new_delete_resource());
  uj::pending_batch waiting(collate, {.cells = 100}, throwing);
  retry_until_added([&] { expect(waiting.add(rows)); }, [&] { return waiting.empty(); });
  expect(waiting.size() == rows.size());

  const batch made = collate(rows);
  uj::row_collector<std::int64_t> collector(uj::part_set::all(), throwing);
  retry_until_added([&] { collector.add(made, made[col::ids]); }, [&] { return collector.finish().empty(); });
  expect(collector.finish().size() == rows.size());
}

/// What is moved from has no rows, is safe to use, and works again once it is given some.
template <class T>
void move_from(T object, auto use) {
  const digest wanted = use(object);
  T taken = std::move(object);
  expect(object.size() == 0 && use(object) != wanted);  // NOLINT(bugprone-use-after-move)
  expect(use(taken) == wanted);
  object = std::move(taken);
  expect(taken.size() == 0 && use(taken) != wanted);  // NOLINT(bugprone-use-after-move)
  expect(use(object) == wanted);
}

void move_from_each(const table& rows) {
  const auto use_rows = [](const auto& some) {
    const outcome result = collated(uj::result(some));
    expect(result || result.error().code == uj::errc::source_changed);
    return result ? *result : 0;
  };
  move_from(rows, use_rows);
  move_from(uj::shuffle(rows), use_rows);
  move_from(uj::windows(rows, col::ids, {.max_length = 2}), use_rows);
  move_from(uj::pack(rows, col::ids, {.capacity = 6}), use_rows);
  move_from(uj::plan(rows, collate, uj::token_budget{.cells = 8}), [&](const uj::batch_plan& groups) {
    const outcome result = drained(uj::batches(rows, collate, groups));
    expect(result || result.error().code == uj::errc::wrong_row_count);
    return result ? *result : 0;
  });
  move_from(collate(rows), [](const batch& made) { return digest_of(made[col::ids], made.origin(0, 0) ? 1 : 2); });
  move_from(uj::tensor<int, 1>::try_allocate({3}).value(), [](const auto& made) { return digest{made.size()}; });

  uj::pending_batch waiting(collate, {.cells = 3});
  expect(waiting.add(rows[0]));
  const auto taken = std::move(waiting);
  expect(waiting.empty() && waiting.cells() == 0 && waiting.add(rows[1]));  // NOLINT(bugprone-use-after-move)
  expect(taken.size() == 1);
}

}  // namespace

int main() {
  if (!heap::is_counted()) return 77;
  const std::size_t live = heap::live_blocks;
  {
    const table rows{col::ids = id_rows, col::text = texts};
    // The default allocator returns null, and a standard resource throws.
    for (const uj::allocator memory : {uj::allocator(), uj::allocator(*std::pmr::new_delete_resource())}) {
      for (const scenario& one : scenarios) fail_each_allocation(one, rows.with_memory(memory));
    }
    for (const scenario& one : scenarios) stay_off_the_heap(one, rows);
    throw_halfway(rows);
    survive_a_throwing_allocator(rows);
    move_from_each(rows);
  }
  expect(heap::live_blocks == live);
}
