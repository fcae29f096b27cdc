// pending_batch and prefill_cursor.
#include "support/sequences.hpp"

namespace {

constexpr uj::field<"start", uj::scalar<int>> start;
constexpr uj::field<"is_last", uj::ragged<std::int8_t>> is_last;
constexpr uj::collator decode{uj::flat(col::ids), uj::positions(col::positions, col::ids),
                              uj::last_token_mask(is_last, col::ids)};

struct prompt {
  std::vector<std::int32_t> ids;
  int start = 0;
};

auto borrow_prompts(const std::vector<prompt>& prompts) {
  return uj::borrow(prompts, col::ids = &prompt::ids, start = &prompt::start);
}

/// A resource with a number of allocations left.
struct rationed {
  int left = 0;

  void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    return left-- > 0 ? uj::allocator().acquire(bytes) : nullptr;
  }
  static void deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) {
    uj::allocator().release(block, bytes);
  }
};

}  // namespace

TEST_CASE("a pending batch accepts a request or refuses it unchanged") {
  const uj::collator collate{uj::padded(col::ids, {.multiple_of = 4}), uj::carried(col::text)};
  const auto request = [](std::size_t length, const char* name) {
    return uj::record{col::ids = std::vector<std::int32_t>(length, 7), col::text = name};
  };
  uj::pending_batch pending(collate, {.cells = 15, .max_rows = 3});
  CHECK(pending.add(request(1, "a")));
  CHECK(!pending.add(request(5, "would double the width")));
  CHECK(pending.add(request(4, "b")));
  CHECK(message_of(pending.try_add(request(13, "never"))) ==
        "field 'input_ids', row 0: alone it takes 16 cells, over the budget of 15");
  CHECK(pending.add(request(0, "c")));
  CHECK(!pending.add(request(0, "one row too many")));

  const auto batch = collate(pending.rows());
  CHECK(lists_of(batch[col::ids]) == lists{{7, 0, 0, 0}, {7, 7, 7, 7}, {0, 0, 0, 0}});
  CHECK(batch[col::text][1] == "b");
  CHECK(list_of(batch.source_rows()) == list{0, 1, 2});
  CHECK(pending.cells() == batch.cells());
  pending.clear();
  CHECK(pending.empty());
  CHECK(pending.add(request(5, "d")));
  CHECK(pending.cells() == 8);
}

TEST_CASE("a request of several rows joins whole, with its parts") {
  const uj::collator collate{uj::flat(col::ids), uj::type_ids(col::types, col::ids)};
  const auto pairs = uj::join(uj::table{col::question = {{1}, {2}, {3}}, col::answer = {{4}, {5}, {6}}}, col::ids,
                              uj::pattern{col::question, 0, col::answer});
  uj::pending_batch pending(collate, {.cells = 100, .max_rows = 2});
  CHECK(message_of(pending.try_add(pairs.slice(0))) == "the request has 3 rows, over the limit of 2");
  CHECK(pending.add(pairs.slice(2)));
  CHECK(!pending.add(pairs.slice(1)));
  const auto batch = collate(pending.rows());
  CHECK(list_of(batch[col::ids]) == list{3, 0, 6});
  CHECK(list_of(batch[col::types]) == list{0, 0, 1});
  CHECK(code_of(uj::pending_batch(collate, {}).try_add(pairs.slice(2))) == uj::errc::invalid_option);
}

TEST_CASE("a pending batch that runs out of memory stays as it was") {
  const auto rows = rows_of_lengths({1, 90, 2});
  int failures = 0;
  for (int allowed = 0; allowed < 12; ++allowed) {
    rationed memory{100};
    uj::pending_batch pending(decode, {1000}, memory);
    CHECK(pending.add(rows.slice(0, 1)));
    memory.left = allowed;
    const auto outcome = pending.try_add(rows.slice(1));
    failures += code_of(outcome) == uj::errc::out_of_memory ? 1 : 0;
    memory.left = 100;
    if (!outcome.ok()) CHECK(pending.add(rows.slice(1)));
    CHECK(lists_of(pending.rows(), col::ids) == lists_of(rows, col::ids));
    CHECK(pending.cells() == 93);
  }
  CHECK(failures > 0);
}

TEST_CASE("a prefill cursor continues positions, flags last tokens and waits for commit") {
  const std::vector<prompt> prompts{{{1, 2}, 10}, {{3, 4, 5, 6, 7}, 20}, {{8}, 0}};
  uj::prefill_cursor cursor(borrow_prompts(prompts), col::ids, {3}, start);
  const auto next = [&] {
    const auto batch = decode(cursor.chunk());
    return lists{list_of(batch[col::ids]), list_of(batch[col::positions]), list_of(batch[is_last]),
                 list_of(batch.source_rows())};
  };
  cursor.commit();
  CHECK(next() == lists{{1, 2, 3}, {10, 11, 20}, {0, 1, 0}, {0, 1}});
  CHECK(next()[0] == list{1, 2, 3});
  cursor.commit();
  cursor.commit();
  CHECK(next() == lists{{4, 5, 6}, {21, 22, 23}, {0, 0, 0}, {1}});
  cursor.commit();
  CHECK(next() == lists{{7, 8}, {24, 0}, {1, 1}, {1, 2}});
  CHECK(!cursor.done());
  cursor.commit();
  CHECK(cursor.done());
  CHECK(cursor.chunk().empty());
}

TEST_CASE("prefill chunks hold every token once, and come back as whole prompts") {
  dice roll(11);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const auto rows = rows_of_lengths(roll.lengths(roll(0, 8), 1, 12));
    const uj::token_budget budget{roll(1, 20), roll(1, 4)};
    uj::row_collector<std::int32_t> tokens;
    uj::row_collector<std::int64_t> positions;
    lists ends;
    for (uj::prefill_cursor cursor(rows, col::ids, budget); !cursor.done(); cursor.commit()) {
      const auto batch = decode(cursor.chunk());
      CHECK((batch.tokens() <= *budget.cells && batch.size() <= *budget.max_rows));
      tokens.add(batch, batch[col::ids]);
      positions.add(batch, batch[col::positions]);
      ends.push_back(list_of(batch[is_last]));
    }
    const lists all = lists_of(rows, col::ids);
    lists counts;
    lists flags;
    for (const list& row : all) {
      counts.push_back(numbers_below(row.size()));
      flags.emplace_back(row.size()).back() = 1;
    }
    CHECK(lists_of(tokens.finish()) == all);
    CHECK(lists_of(positions.finish()) == counts);
    CHECK(joined_up(ends) == joined_up(flags));
  }
}

TEST_CASE("a prefill cursor reports bad prompts and budgets, and doesn't move") {
  std::vector<prompt> prompts{{{1, 2, 3}, -1}, {{}, 0}};
  uj::prefill_cursor cursor(borrow_prompts(prompts), col::ids, {2}, start);
  CHECK(message_of(cursor.try_chunk()) == "field 'start', row 0: -1 is no start position");
  cursor.commit();
  prompts[0].start = 0;
  CHECK(lists_of(cursor.chunk(), col::ids) == lists{{1, 2}});
  cursor.commit();
  CHECK(message_of(cursor.try_chunk()) == "field 'input_ids', row 1: the prompt is empty");
  prompts[0].ids.pop_back();
  CHECK(code_of(cursor.try_chunk()) == uj::errc::source_changed);
  uj::prefill_cursor stuck(borrow_prompts(prompts), col::ids, {0}, start);
  CHECK(code_of(stuck.try_chunk()) == uj::errc::invalid_option);
}
