// What the loop promises to a user's formulas and projections.
#include <cmath>
#include <stdexcept>
#include <unjag/features.hpp>
#include <unjag/serving.hpp>

#include "support/check.hpp"

namespace {

using uj::named;

constexpr uj::field<"nearby", uj::ragged<std::int32_t>> nearby;
constexpr uj::field<"farther", uj::ragged<std::int32_t>> farther;
constexpr uj::field<"done", uj::scalar<std::int32_t>> done;
constexpr auto own = named<"own">;

struct few {
  std::array<std::int32_t, 4> items{};
  std::size_t count = 0;

  static constexpr std::size_t capacity() { return 4; }
  [[nodiscard]] const std::int32_t* begin() const { return items.data(); }
  [[nodiscard]] const std::int32_t* end() const { return items.data() + count; }
};

struct sixteen_bits {
  std::uint16_t bits;
};

}  // namespace

template <>
inline constexpr uj::dtype uj::dtype_of<sixteen_bits> = uj::dtype::float16;

TEST_CASE("a formula reads lists, returns arrays, and is asked only about real tokens") {
  const uj::table rows{col::ids = {{5, 6}, {}, {7}}, nearby = {{10, 20}, {}, {30}}};
  const auto pair = [](auto token, std::span<const std::int32_t> beside) {
    REQUIRE(std::cmp_less(token.offset, beside.size()));
    return std::array{token.value, beside[static_cast<std::size_t>(token.offset)]};
  };
  const auto pairs = uj::per_token<std::int32_t>(own, col::ids, {.value = -1}, pair, nearby);
  const auto last = uj::collator{pairs}(rows);
  CHECK(lists_of(last[own]) == lists{{5, 10, 6, 20}, {-1, -1, -1, -1}, {7, 30, -1, -1}});
  const auto first = uj::collator{uj::channels_first(pairs)}(rows);
  CHECK(lists_of(first[own]) == lists{{5, 6, 10, 20}, {-1, -1, -1, -1}, {7, -1, 30, -1}});
  const auto flat = uj::collator{uj::flat(col::ids, {.size = 4}), uj::channels_first(pairs)}(rows);
  CHECK(lists_of(flat[own]) == lists{{5, 6, 7, -1}, {10, 20, 30, -1}});
}

TEST_CASE("formulas see a step's positions, and leave added rows to their options") {
  const uj::table rows{col::ids = {{5, 6}, {7}}, done = {10, 3}};
  const auto context = [](auto step) { return step.position + step.length; };
  const auto batch =
      uj::collator{uj::flat(col::ids), uj::row_mask(named<"used">, {.size = 3}),
                   uj::per_sequence(own, col::ids, {.value = -1}, context),
                   uj::running_total(named<"keys">, col::ids, context)}(uj::after_cache(rows, col::ids, done));
  CHECK(list_of(batch[own]) == list{12, 4, -1});
  CHECK(list_of(batch[named<"keys">]) == list{0, 12, 16, 16});
}

TEST_CASE("formulas fill a static batch") {
  const uj::collator collate{uj::padded(col::ids, uj::width<2>),
                             uj::per_token(own, col::ids, [](auto token) { return token.value * 2; })};
  uj::static_batch<decltype(collate), 2> batch;
  collate.push(batch, uj::record{col::ids = std::array{4}});
  collate.finish(batch);
  CHECK(lists_of(batch[own]) == lists{{8, 0}, {0, 0}});
}

TEST_CASE("a static batch that was never filled has no way back") {
  const uj::collator collate{uj::padded(col::ids, uj::width<2>)};
  uj::static_batch<decltype(collate), 2> batch;
  const uj::table rows{col::ids = {{1, 2, 3}}};
  CHECK(code_of(collate.try_into(batch, rows)) == uj::errc::too_long);
  std::array<int, 2> results{}, all{};
  CHECK(code_of(uj::try_restore_order(uj::made_from(batch, rows), results, all)) == uj::errc::source_changed);
}

TEST_CASE("a total or a position that outgrows its type names its row") {
  const uj::table rows{col::ids = {{1}, {1}, {1}}, done = {1, std::numeric_limits<std::int32_t>::max(), -5}};
  const auto total = uj::collator{uj::running_total(
                                      own, col::ids, [](auto /*row*/, std::int32_t term) { return term; }, done)}
                         .try_collate(rows);
  CHECK(code_of(total) == uj::errc::narrowing);
  CHECK(total.error().row == 1);
  const auto far = uj::collator{uj::per_token<std::int32_t>(own, col::ids, [](auto token) {
                     return token.position;
                   })}.try_collate(uj::after_cache(rows.slice(0, 2), col::ids, done));
  CHECK(code_of(far) == uj::errc::narrowing);
  CHECK(far.error().row == 1);
}

TEST_CASE("a list by value is made once where the width holds its capacity") {
  const std::vector<std::size_t> counts{2, 0, 3};
  int calls = 0;
  const auto rows = uj::borrow(counts, nearby = [&](std::size_t count) { return ++calls, few{{1, 2, 3, 4}, count}; });
  const auto wide =
      uj::collator{uj::padded(nearby, {.width = 4}), uj::mask(own, nearby), uj::lengths(named<"n">, nearby)}(rows);
  CHECK(calls == 3);
  CHECK(lists_of(wide[nearby]) == lists{{1, 2, 0, 0}, {0, 0, 0, 0}, {1, 2, 3, 0}});
  CHECK(wide.tokens() == 5);
  const auto fitted = uj::collator{uj::padded(nearby)}(uj::truncate(rows, nearby, {.max_length = 2}));
  CHECK(lists_of(fitted[nearby]) == lists{{1, 2}, {0, 0}, {1, 2}});
  CHECK(code_of(uj::collator{uj::padded(nearby, {.width = 2})}.try_collate(rows)) == uj::errc::too_long);
  const auto tables = uj::collator{uj::block_table(own, nearby)}(
      uj::borrow(counts, nearby = [](std::size_t count) { return std::vector<std::int32_t>(count, 9); }));
  CHECK(lists_of(tables[own]) == lists{{9, 9, -1}, {-1, -1, -1}, {9, 9, 9}});
}

TEST_CASE("projections may share one buffer") {
  const std::vector<std::int32_t> agents{10, 20};
  std::array<std::int32_t, 1> scratch{};
  const auto plus = [&](std::int32_t more) {
    return [&, more](std::int32_t agent) { return scratch[0] = agent + more, std::span<const std::int32_t>(scratch); };
  };
  const auto rows = uj::borrow(agents, nearby = plus(1), farther = plus(2));
  const auto batch = uj::collator{uj::padded(nearby), uj::padded(farther),
                                  uj::padded(col::ids)}(uj::join(rows, col::ids, uj::pattern{nearby, farther}));
  CHECK(list_of(batch[nearby]) == list{11, 21});
  CHECK(list_of(batch[farther]) == list{12, 22});
  CHECK(list_of(batch[col::ids]) == list{11, 12, 21, 22});
}

TEST_CASE("a function that throws while the batch is written leaves it empty") {
  const uj::table good{col::ids = {{1, 2}, {3}}};
  const uj::table bad{col::ids = {{1, 2}, {0}}};
  const auto picky = [](auto token) { return token.value != 0 ? token.value : throw std::runtime_error("zero"); };
  const uj::collator collate{uj::padded(col::ids, uj::width<2>), uj::per_token(own, col::ids, picky)};
  auto batch = collate(good);
  CHECK_THROWS_AS(collate.into(batch, bad), std::runtime_error);
  CHECK(batch.size() + batch[own].size() == 0);

  uj::static_batch<decltype(collate), 4> frame;
  collate.push(frame, good);
  CHECK_THROWS_AS(collate.push(frame, bad), std::runtime_error);
  CHECK(frame.size() == 2);
  CHECK_THROWS_AS(collate.into(frame, bad), std::runtime_error);
  CHECK(frame.size() == 0);

  std::vector<std::int32_t> ids(4, 9);
  list values(4, 9);
  CHECK_THROWS_AS(collate.into(uj::buffers{col::ids = ids, own = values}, bad), std::runtime_error);
  CHECK(list_of(ids) == list(4));
}

TEST_CASE("tensors of a stated size keep their place in a block") {
  const uj::collator collate{uj::logits_indices(named<"logits">, col::ids), uj::flat(col::ids, {.size = 16}),
                             uj::row_mask<bool>(own, {.size = 16})};
  std::vector<std::byte> arena(1 << 14);
  const auto address = [&](std::size_t count) {
    const std::vector<std::vector<std::int32_t>> rows(count, {1});
    return collate.into(arena, uj::borrow(col::ids = rows))[own].data();
  };
  CHECK(address(8) == address(9));
}

TEST_CASE("every value reaches its cell through one conversion") {
  const auto batch =
      uj::collator{uj::mask<sixteen_bits>(own, col::ids),
                   uj::last_token_mask<sixteen_bits>(named<"last">, col::ids)}(uj::table{col::ids = {{5}}});
  CHECK(batch[own](0, 0).bits == 0x3c00);
  CHECK(batch[named<"last">](0, 0).bits == 0x3c00);
  const uj::collator halves{uj::positions<uj::float16>(own, col::ids)};
  const std::vector<std::vector<std::int32_t>> rows{std::vector<std::int32_t>(2049), std::vector<std::int32_t>(2051)};
  CHECK(halves.try_collate(uj::borrow(col::ids = rows).slice(0, 1)).ok());
  CHECK(code_of(halves.try_collate(uj::borrow(col::ids = rows))) == uj::errc::narrowing);
}

TEST_CASE("sizes that would wrap are errors") {
  const uj::table rows{col::ids = {{1, 2, 3}, {4}}};
  const std::size_t most = std::numeric_limits<std::size_t>::max();
  CHECK(!uj::collator{uj::flat(col::ids, {.size = 16, .document_multiple = most})}.try_collate(rows).ok());
  constexpr uj::field<"steps", uj::ragged<std::size_t>> steps;
  const std::vector<std::size_t> counts{most, 3};
  const auto lazy =
      uj::borrow(counts, steps = [](std::size_t count) { return std::views::iota(std::size_t{0}, count); });
  CHECK(code_of(uj::collator{uj::flat(steps)}.try_collate(lazy)) == uj::errc::overflow);
}

TEST_CASE("a number that is read through a pointer into the destination is refused") {
  struct agent {
    const std::int32_t* source;
  };
  std::array<std::int32_t, 2> out{1, 2};
  const std::vector<agent> agents{{&out[1]}, {out.data()}};
  const auto made = uj::collator{uj::stacked(done)}.try_into(uj::buffers{done = out},
                                                             uj::borrow(agents, done = uj::value_or(&agent::source)));
  CHECK(code_of(made) == uj::errc::bad_destination);
}

TEST_CASE("transforms lose nothing") {
  constexpr uj::field<"x", uj::ragged<float, 1>> x;
  constexpr uj::field<"time", uj::ragged<std::int64_t, 1>> time;
  const auto seconds = uj::collator{uj::normalized(uj::padded(time), std::array{1700000000.0}, std::array{1.0})}(
      uj::table{time = {{{1700000001}, {1700000050}}}});
  CHECK(list_of(seconds[time]) == list{1, 50});
  const uj::table huge{x = {{{1e30F}}, {}}};
  CHECK(code_of(uj::collator{uj::normalized(uj::padded(x), std::array{0.F}, std::array{1e-10F})}.try_collate(huge)) ==
        uj::errc::narrowing);
  CHECK(code_of(uj::collator{uj::quantized<std::int8_t>(uj::padded(x, {.value = NAN}), {.scale = 1})}.try_collate(
            huge)) == uj::errc::invalid_option);
}

TEST_CASE("raised indices point at their own graph, across gaps and within packs") {
  constexpr uj::field<"parents", uj::ragged<std::int64_t>, uj::aligned_with<nearby>> parents;
  constexpr uj::field<"root", uj::scalar<std::int64_t>> root;
  constexpr uj::field<"nodes", uj::scalar<std::int64_t>> nodes;
  const uj::table graphs{nearby = {{10, 11, 12}, {20, 21}, {30, 31, 32, 33}},
                         parents = {{0, 0, 1}, {1, 1}, {3, 0, 0, 3}}, root = {0, 1, 3}, nodes = {3, 2, 4}};
  const auto packs = uj::pack(graphs, nearby, {.capacity = 5, .strategy = uj::packing::in_order});
  const auto batch =
      uj::collator{uj::raised(uj::flat(parents), nearby), uj::raised(uj::flat(uj::per_document(root)), nearby),
                   uj::raised(uj::flat(own, parents), uj::per_document(nodes))}(packs);
  CHECK(list_of(batch[parents]) == list{0, 0, 1, 4, 4, 8, 5, 5, 8});
  CHECK(list_of(batch[own]) == list_of(batch[parents]));
  CHECK(list_of(batch[named<"root">]) == list{0, 4, 8});
  const uj::collator spaced{uj::flat(nearby, {.document_multiple = 4}),
                            uj::raised(uj::flat(own, uj::per_document(root)), nearby)};
  const auto apart = spaced(packs);
  CHECK(list_of(apart[own]) == list{0, 5, 11});
}

TEST_CASE("two formulas may each read a list from the same reused buffer") {
  struct request {
    std::vector<std::int32_t> ids;
  };
  const std::vector<request> requests{{{1, 2}}, {{3}}};
  std::array<std::int32_t, 2> shared{};
  const auto times = [&shared](std::int32_t factor) {
    return [&shared, factor](const request& row) {
      std::ranges::transform(row.ids, shared.begin(), [factor](std::int32_t value) { return value * factor; });
      return std::span<const std::int32_t>(shared).first(row.ids.size());
    };
  };
  const auto beside = [](auto token, auto items) { return items[static_cast<std::size_t>(token.offset)]; };
  const auto batch = uj::collator{uj::flat(col::ids), uj::per_token(named<"tens">, col::ids, beside, nearby),
                                  uj::per_token(named<"hundreds">, col::ids, beside, farther)}(
      uj::borrow(requests, col::ids = &request::ids, nearby = times(10), farther = times(100)));
  CHECK(std::ranges::equal(batch[named<"tens">], std::array{10, 20, 30}));
  CHECK(std::ranges::equal(batch[named<"hundreds">], std::array{100, 200, 300}));
}
