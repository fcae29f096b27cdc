// What an engine's step needs beyond the paged tensors: drafts, captured graphs, and block tables that are kept.
#include <unjag/features.hpp>
#include <unjag/serving.hpp>

#include "support/sequences.hpp"

namespace {

constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;
constexpr uj::field<"done", uj::scalar<int>> done;
constexpr uj::field<"now", uj::scalar<int>> now;
constexpr uj::field<"wanted", uj::scalar<int>> wanted;
constexpr uj::field<"key", uj::scalar<std::uint64_t>> key;
constexpr auto a = uj::named<"a">;
constexpr auto b = uj::named<"b">;
constexpr auto c = uj::named<"c">;

/// Two drafts, the middle of a prompt, a row that waits, and a plain decode.
auto mixed_step(const std::vector<int>& last) {
  const uj::table rows{col::ids = {{1, 2, 3, 4}, {5, 6, 7}, {8}, {9, 10}}, done = {1, 0, 0, 1}, now = {3, 2, 0, 1},
                       wanted = last};
  return uj::resume(rows, col::ids, done, now);
}

lists entries_and_rows(const auto& logits, const auto& rows) {
  const auto batch = uj::collator{logits, uj::source_rows<std::int32_t>(b, logits)}(rows);
  return {list_of(batch[a]), list_of(batch[b])};
}

struct request {
  std::uint64_t key;
  std::vector<std::int32_t> blocks;
};

/// Requests arrive, grow, leave, swap places and are preempted.
void reschedule(std::vector<request>& running, std::uint64_t& keys, dice& roll) {
  const auto any = [&] { return running.begin() + roll(0, static_cast<int>(running.size()) - 1); };
  for (request& one : running) {
    if (one.blocks.size() < 40 && roll(0, 2) == 0) one.blocks.push_back(roll(1, 999));
  }
  if (running.size() < 8 && roll(0, 2) == 0)
    running.push_back({keys++, std::vector(static_cast<std::size_t>(roll(0, 20)), roll(1, 999))});
  if (!running.empty() && roll(0, 3) == 0) running.erase(any());
  if (!running.empty() && roll(0, 5) == 0) std::iter_swap(any(), any());
  if (!running.empty() && roll(0, 5) == 0) {
    const auto preempted = any();
    preempted->key = keys++;
    preempted->blocks.assign(preempted->blocks.size() + 1 - static_cast<std::size_t>(roll(0, 1)), roll(1, 999));
  }
}

}  // namespace

TEST_CASE("logits are for the last tokens of rows that end, or of every row") {
  const auto step = mixed_step({3, 1, 1, 1});
  CHECK(entries_and_rows(uj::logits_indices(a, col::ids), step) == lists{{2, 5}, {0, 3}});
  CHECK(entries_and_rows(uj::logits_indices(a, col::ids, wanted), step) == lists{{0, 1, 2, 5}, {0, 0, 0, 3}});
  CHECK(entries_and_rows(uj::logits_indices(a, col::ids, {.every_row = true}), step) ==
        lists{{2, 4, 0, 5}, {0, -1, -1, 3}});
  CHECK(entries_and_rows(uj::logits_indices(a, col::ids, wanted, {.every_row = true}), step) ==
        lists{{0, 1, 2, 4, 0, 5}, {0, 0, 0, -1, -1, 3}});
  CHECK(entries_and_rows(uj::logits_indices(a, col::ids, wanted), mixed_step({0, 9, 9, 1})) == lists{{5}, {3}});
  CHECK(entries_and_rows(uj::logits_indices(a, col::ids), step.take(std::vector{3, 0})) == lists{{0, 3}, {3, 0}});
  CHECK(entries_and_rows(uj::logits_indices(a, col::ids), uj::pack(rows_of_lengths({1, 2}), col::ids, {3})) ==
        lists{{1, 2}, {1, 0}});
}

TEST_CASE("logits can't reach before the step") {
  const uj::collator collate{uj::logits_indices(a, col::ids, wanted)};
  CHECK(message_of(collate.try_collate(mixed_step({1, 1, 1, 2}))) ==
        "field 'wanted', row 3: the last 2 tokens get logits, but the step feeds 1");
  CHECK(code_of(collate.try_collate(mixed_step({-1, 1, 1, 1}))) == uj::errc::out_of_range);
}

TEST_CASE("lists grow to a stated size") {
  const auto step = mixed_step({3, 1, 1, 1});
  const auto logits = uj::logits_indices(a, col::ids, wanted);
  CHECK(entries_and_rows(uj::with_size(logits, {.sizes = {2, 6}}), step) ==
        lists{{0, 1, 2, 5, 0, 0}, {0, 0, 0, 3, -1, -1}});
  CHECK(message_of(uj::collator{uj::with_size(logits, {.size = 3})}.try_collate(step)) ==
        "field 'a': 4 entries don't fit a size of 3");
  CHECK(code_of(uj::collator{uj::with_size(logits, {.multiple_of = 0})}.try_collate(step)) == uj::errc::invalid_option);

  const uj::table rows{col::ids = {{1, 2, 3}}, blocks = {{7, 8, 9}}};
  const auto pages = uj::page_indices(a, col::ids, blocks, {2});
  const auto batch = uj::collator{uj::with_size(pages, {.size = 4})}(rows);
  CHECK(list_of(batch[a]) == list{7, 8, 0, 0});
  CHECK(code_of(uj::collator{uj::with_size(pages, {.size = 1})}.try_collate(rows)) == uj::errc::too_long);
}

TEST_CASE("beyond its largest size a step can have its exact one") {
  const uj::collator collate{uj::flat(col::ids, {.sizes = {2, 4}, .or_exact = true}),
                             uj::row_mask(b, {.multiple_of = 2, .size = 2, .or_exact = true}),
                             uj::with_size(uj::logits_indices(a, col::ids), {.size = 2, .or_exact = true})};
  const auto sizes = [&](const std::vector<int>& lengths) {
    const auto batch = collate(rows_of_lengths(lengths));
    return list_of(std::array{batch.shape(col::ids)[0], batch.size(), batch.shape(a)[0]});
  };
  CHECK(sizes({3}) == list{4, 2, 2});
  CHECK(sizes({3, 1, 1}) == list{5, 4, 3});
  CHECK(code_of(uj::collator{uj::flat(col::ids, uj::width<4>, {.or_exact = true})}.try_collate(rows_of_lengths({1}))) ==
        uj::errc::invalid_option);
}

TEST_CASE("added rows have the fill of stacked") {
  const uj::table rows{done = {0, 3}};
  const auto doubled = uj::transformed(uj::stacked(c, done, {.value = -1}), [](int value) { return 2 * value; });
  const auto batch =
      uj::collator{uj::stacked(done, {.value = -1}), uj::stacked(a, done), doubled, uj::row_mask(b, {.size = 3})}(rows);
  CHECK(lists{list_of(batch[done]), list_of(batch[a]), list_of(batch[c])} == lists{{0, 3, -1}, {0, 3, 0}, {0, 6, -2}});
  CHECK(code_of(uj::collator{uj::stacked<std::uint8_t>(done, {.value = -1})}.try_collate(rows)) ==
        uj::errc::invalid_option);
}

TEST_CASE("a step needs only counts") {
  const uj::collator collate{uj::flat(col::ids), uj::positions(col::positions, col::ids),
                             uj::slot_mapping(a, col::ids, blocks, {64}), uj::logits_indices(b, col::ids)};
  const auto step = [](int length) {
    const uj::table rows{wanted = {length, 2, 0}, done = {10, 1, 0}, now = {40, 1, 0}, blocks = {{1}, {0}, {}}};
    return uj::resume(uj::placeholders(rows, col::ids, wanted), col::ids, done, now);
  };
  const auto batch = collate(step(60));
  CHECK(list_of(batch[col::ids]) == list(41));
  CHECK(list{batch[col::positions][39], batch[col::positions][40], batch[a][39]} == list{49, 1, 113});
  CHECK(list_of(batch[b]) == list{40});
  CHECK(message_of(collate.try_collate(step(-1))) == "field 'wanted', row 0: -1 is no count of tokens");
  CHECK(code_of(collate.try_collate(step(49))) == uj::errc::out_of_range);
}

TEST_CASE("a retained block table is what a fresh one would be") {
  const auto collator_with = [](int pad, int multiple, int rows) {
    return uj::collator{uj::flat(blocks), uj::block_table(a, blocks, key, {.value = pad, .multiple_of = multiple}),
                        uj::block_table<std::int64_t>(b, blocks, {.value = pad, .multiple_of = multiple}),
                        uj::row_mask(c, {.multiple_of = rows})};
  };
  dice roll(3);
  std::vector<request> running;
  std::uint64_t keys = 0;
  const auto rows = uj::borrow(running, blocks = &request::blocks, key = &request::key);
  uj::retained<decltype(collator_with(0, 1, 1))::batch_type> kept;
  for (int round = 0; round < 3000; ++round) {
    reschedule(running, keys, roll);
    const auto collate = collator_with(round / 70 % 2, round / 500 % 2 == 0 ? 64 : 4, round / 110 % 2 == 0 ? 1 : 4);
    collate.into(kept, rows);
    const auto fresh = collate(rows);
    REQUIRE(lists_of(kept[a]) == lists_of(fresh[a]));
    REQUIRE(lists_of(kept[b]) == lists_of(fresh[b]));
  }
}

TEST_CASE("a line whose key is the same gets only its new entries") {
  const uj::collator collate{uj::block_table(a, blocks, key, {.width = 4})};
  std::vector<request> running{{1, {10, 11}}, {2, {20, 21}}};
  const auto rows = uj::borrow(running, blocks = &request::blocks, key = &request::key);
  std::vector<std::int32_t> memory(8);
  uj::retained kept(uj::buffers{a = memory});
  collate.into(kept, rows);
  std::ranges::fill(memory, 5);  // shows what is written again
  running = {{1, {10, 11, 12}}, {3, {30}}};
  collate.into(kept, rows);
  CHECK(list_of(memory) == list{5, 5, 12, 5, 30, -1, 5, 5});
  running[1].blocks = {31, 32};  // against the promise of its key
  collate.into(kept, rows);
  CHECK(list_of(memory) == list{5, 5, 12, 5, 31, 32, 5, 5});
  running[1] = {4, {40, 32}};  // another request, whose list happens to end alike
  collate.into(kept, rows);
  CHECK(memory[4] == 40);
  kept.forget();
  collate.into(kept, rows);
  CHECK(list_of(memory) == list{10, 11, 12, -1, 40, 32, -1, -1});
}
