// Masks over each kind of dense cache, against a cache that is kept slot by slot, and causal_mask's window.
#include <unjag/serving.hpp>

#include "support/sequences.hpp"

namespace {

constexpr uj::field<"parents", uj::ragged<int>> parents;
constexpr uj::field<"held", uj::ragged<std::int64_t>> held;
constexpr uj::field<"done", uj::scalar<int>> done;
constexpr auto a = uj::named<"a">;
constexpr auto b = uj::named<"b">;
constexpr auto c = uj::named<"c">;
constexpr uj::side left = uj::side::left;
constexpr uj::side right = uj::side::right;

auto step_of(const std::vector<int>& cached, const std::vector<int>& fed, lists slots_held = {}) {
  std::vector<std::vector<int>> tokens;
  std::vector<std::vector<int>> chains;
  for (const int count : fed) {
    tokens.emplace_back(static_cast<std::size_t>(count), 7);
    chains.push_back(tokens.back());
    std::iota(chains.back().begin(), chains.back().end(), -1);
  }
  slots_held.resize(fed.size());
  return uj::after_cache(uj::table{col::ids = tokens, done = cached, parents = chains, held = slots_held}, col::ids,
                         done);
}

auto keys_of(const auto& step, uj::side side, uj::key_options keys, auto... gaps) {
  return uj::collator{uj::padded(col::ids, {.side = side}), uj::key_mask(a, col::ids, gaps..., keys)}.try_collate(step);
}

/// `cache` has the position in each slot of a row, or -1, and ends with the step.
void check_row(const auto& batch, std::size_t row, list cache, std::size_t filled, int window) {
  const std::size_t end = cache.size();
  cache.resize(batch.shape(a)[1], -1);
  const auto between = [&](std::int64_t low, std::int64_t high) {
    list seen;
    for (const auto position : cache) seen.push_back(position >= 0 && position >= low && position <= high ? 1 : 0);
    return seen;
  };
  CHECK(list_of(batch[a][row]) == between(0, 1000));
  for (std::size_t slot = filled; slot < end; ++slot) {
    for (const list& seen : {list_of(batch[b][row][0][slot - filled]), list_of(batch[c][row][0][slot - filled])}) {
      if (cache[slot] < 0) {
        CHECK(std::ranges::count(seen, 1) == 1);
      } else {
        CHECK(seen == between(cache[slot] - window + 1, cache[slot]));
      }
    }
  }
}

/// Three rows go through five steps. Without `gaps`, a row feeds the whole width once it has begun.
void check_steps(unsigned seed, auto... gaps) {
  constexpr bool any_count = sizeof...(gaps) != 0;
  dice roll(seed);
  const uj::side side = any_count ? roll.side() : left;
  const int window = roll(1, 12);
  lists caches(3);
  lists last_mask;
  std::vector<int> cached(3);
  for (int turn = 0; turn < 5; ++turn) {
    const int width = roll(0, 4);
    const std::size_t filled = caches[0].size();
    std::vector<int> fed;
    for (const int count : cached) fed.push_back(any_count || count == 0 ? roll(0, width) : width);
    uj::key_options all{.filled = filled};
    if (seed % 2 == 0) all.width = 20;
    uj::key_options some = all;
    some.window = window;
    const auto batch =
        uj::collator{uj::padded(col::ids, {.side = side, .width = width}), uj::key_mask(a, col::ids, gaps..., all),
                     uj::cached_mask<bool>(b, col::ids, gaps..., some),
                     uj::tree_mask<bool>(c, col::ids, parents, gaps..., some)}(step_of(cached, fed, last_mask));
    CHECK(batch.shape(a)[1] == all.width.value_or(filled + static_cast<std::size_t>(width)));
    for (std::size_t row = 0; row < 3; ++row) {
      const int first = side == left ? width - fed[row] : 0;
      for (int i = 0; i < width; ++i) caches[row].push_back(i >= first && i < first + fed[row] ? cached[row]++ : -1);
      check_row(batch, row, caches[row], filled, window);
    }
    last_mask = lists_of(batch[a]);
  }
}

}  // namespace

TEST_CASE("each kind of cache has its own slots") {
  const auto prompts = step_of({0, 0}, {3, 1});
  const auto mask = [&](uj::key_options keys) {
    const auto batch = keys_of(prompts, left, keys).value();
    return lists_of(batch[a]);
  };
  CHECK(mask({.width = 6, .filled = 0}) == lists{{1, 1, 1, 0, 0, 0}, {0, 0, 1, 0, 0, 0}});
  CHECK(mask({.width = 6, .side = right}) == lists{{1, 1, 1, 0, 0, 0}, {1, 0, 0, 0, 0, 0}});
  CHECK(mask({.width = 6, .side = left}) == lists{{0, 0, 0, 1, 1, 1}, {0, 0, 0, 0, 0, 1}});
  CHECK(mask({.multiple_of = 4, .filled = 0}) == lists{{1, 1, 1, 0}, {0, 0, 1, 0}});
}

TEST_CASE("the kind of cache is stated, once") {
  const auto step = step_of({0}, {1});
  const std::string unstated = message_of(keys_of(step, left, {}));
  CHECK(unstated.starts_with("field 'a': state one of: `filled`"));
  CHECK(unstated.ends_with("the last slot"));
  CHECK(message_of(keys_of(step, left, {.side = left, .filled = 0})) == unstated);
  CHECK(message_of(keys_of(step, left, {.filled = -1})) == "field 'a': filled must not be negative");
  CHECK(message_of(keys_of(step, left, {.side = left}, held)) == "field 'a': a field of held slots needs `filled`");
  for (const uj::key_options& other : {uj::key_options{.side = right}, uj::key_options{.filled = 1}}) {
    const uj::collator both{uj::key_mask(a, col::ids, {.filled = 0}), uj::cached_mask(b, col::ids, other)};
    CHECK(code_of(both.try_measure(step)) == uj::errc::invalid_option);
  }
}

TEST_CASE("masks follow a cache that appends each step") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    check_steps(seed);
    check_steps(seed, held);
  }
}

TEST_CASE("a step that would leave a gap needs the held slots") {
  const std::string gap =
      "field 'input_ids', row 1: 1 tokens in a width of 2 leave padding behind the row's tokens in the cache; give the "
      "mask a field of held slots";
  CHECK(message_of(keys_of(step_of({0, 0}, {2, 1}), right, {.filled = 0})) == gap);
  CHECK(message_of(keys_of(step_of({1, 1}, {2, 1}), left, {.filled = 1})) == gap);
  CHECK(code_of(keys_of(step_of({1, 1}, {1, 0}), left, {.filled = 1})) == uj::errc::invalid_option);
  CHECK(code_of(keys_of(step_of({1, 0}, {1, 0}), right, {.filled = 1})) == uj::errc{});
}

TEST_CASE("the slots must hold the cached tokens, and have room for the step") {
  const auto step = step_of({2, 3}, {1, 1}, {{0, 1, 1}, {1, 0, 1, 1}});
  CHECK(message_of(keys_of(step, left, {.filled = 2})) ==
        "field 'input_ids', row 1: 3 tokens are cached, but 2 of the filled slots hold one");
  CHECK(message_of(keys_of(step, left, {.filled = 3}, held)) ==
        "field 'held', row 1: 3 tokens are cached, but 2 of the filled slots hold one");
  CHECK(code_of(keys_of(step_of({1}, {1}, {{1, 1}}), left, {.filled = 2}, held)) == uj::errc::misaligned);
  CHECK(message_of(keys_of(step, left, {.width = 3, .filled = 3})) ==
        "field 'input_ids': 4 keys don't fit a width of 3");
  CHECK(code_of(keys_of(step, left, {.filled = std::numeric_limits<std::size_t>::max()})) != uj::errc{});
}

TEST_CASE("a cache may drop the tokens that no window reaches") {
  const auto step = step_of({9, 1}, {2, 2});
  const auto mask = [&](int window) {
    return uj::collator{uj::cached_mask<bool>(a, col::ids, {.window = window, .filled = 2})}.try_collate(step);
  };
  const auto batch = mask(3).value();
  CHECK(list_of(batch[a]) == list{1, 1, 1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1, 1, 1});
  CHECK(code_of(mask(4)) == uj::errc::misaligned);
}

TEST_CASE("causal_mask's window stays inside each document") {
  const auto packs = uj::pack(rows_of_lengths({5, 1, 3, 4}), col::ids, {.capacity = 7});
  const auto check = [&](auto tokens, std::size_t window) {
    const auto batch = uj::collator{tokens, uj::causal_mask<bool>(a, col::ids, {}),
                                    uj::causal_mask<bool>(b, col::ids, {.window = window})}(packs);
    const std::size_t width = batch.shape(a)[3];
    list expected = list_of(batch[a]);
    for (std::size_t cell = 0; cell < expected.size(); ++cell) {
      if (cell % width + window <= cell / width % width) expected[cell] = 0;
    }
    CHECK(list_of(batch[b]) == expected);
  };
  for (std::size_t window = 1; window < 7; ++window) {
    check(uj::padded(col::ids, {.side = window % 2 == 0 ? left : right, .width = 8}), window);
    check(uj::flat(col::ids), window);
  }
  CHECK(message_of(uj::collator{uj::causal_mask(a, col::ids, {.window = 0}, uj::additive)}.try_measure(packs)) ==
        "field 'a': window must be at least 1");
}
