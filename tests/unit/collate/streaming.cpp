// An axis that is too large for the cache is written with streaming stores. Small batches of its rows are the model.
#include <algorithm>
#include <map>
#include <unjag/features.hpp>

#include "support/fenced.hpp"
#include "support/sequences.hpp"

namespace {

constexpr uj::field<"frames", uj::ragged<std::int32_t, 3>> frames;
constexpr std::size_t width = 523;  // odd, so that rows share cache lines

const auto last_first = [](std::size_t count, uj::task work) {
  while (count != 0) work(--count);
};

/// For tensors that don't depend on a row's batch mates.
void check_like_small_batches(const auto& batch, const auto& collate, const auto& rows) {
  REQUIRE(collate.measure(rows).bytes() >= uj::detail::least_streamed_bytes);
  std::map<std::string_view, std::size_t> compared;
  std::size_t wrong = 0;
  for (std::size_t first = 0; first < rows.size(); first += 100) {
    const auto small = collate(rows.slice(first, std::min<std::size_t>(100, rows.size() - first)));
    small.for_each([&](auto field, auto tensor) {
      const std::size_t at = std::exchange(compared[field.name], compared[field.name] + tensor.size());
      REQUIRE(at + tensor.size() <= batch[field].size());
      wrong += !std::equal(tensor.data(), tensor.data() + tensor.size(), batch[field].data() + at);
    });
  }
  CHECK(wrong == 0);
  batch.for_each([&](auto field, auto tensor) { CHECK(compared[field.name] == tensor.size()); });
}

template <class Collator>
void check_streamed(const Collator& collate, const auto& rows, auto... executor) {
  typename Collator::batch_type batch;
  collate.into(batch, rows, executor...);
  check_like_small_batches(batch, collate, rows);
}

auto many_rows(int count, int shortest = 0, unsigned seed = 5) {
  return rows_of_lengths(dice(seed).lengths(count, shortest, int{width} - 2));
}

}  // namespace

TEST_CASE("a streamed batch has copies and formulas of each element size") {
  const auto rows = many_rows(2301);
  const uj::collator collate{
      uj::padded<std::int64_t>(col::ids, uj::width<width>, {.value = -7, .side = uj::side::left}),
      uj::with_live_cell(uj::mask<bool>(uj::named<"mask">, col::ids)),
      uj::lengths(uj::named<"lengths">, col::ids),
      uj::positions(col::positions, col::ids),
      uj::positions<std::uint16_t>(uj::named<"short">, col::ids),
      uj::per_token<float>(uj::named<"scaled">, col::ids,
                           [](auto token) { return static_cast<float>(token.value + token.position) / 4; })};
  check_streamed(collate, rows);
  check_streamed(collate, rows, last_first);
}

TEST_CASE("a streamed batch pads the rows that only grow it, and counts the others") {
  const auto rows = many_rows(6101);
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, uj::width<width>, {.value = -7}),
                             uj::row_mask<bool>(uj::named<"used">, {.multiple_of = 64})};
  REQUIRE(collate.measure(rows).bytes() >= uj::detail::least_streamed_bytes);
  decltype(collate)::batch_type batch;
  collate.into(batch, rows, last_first);

  const auto ids = batch[col::ids];
  REQUIRE(ids.size() == 6144 * width);
  CHECK(std::all_of(ids.data() + rows.size() * width, ids.data() + ids.size(), [](auto id) { return id == -7; }));
  CHECK(batch.tokens() == collate.measure(rows).tokens());
  list sources = numbers_below(rows.size());
  sources.resize(6144, -1);
  CHECK(list_of(batch.source_rows()) == sources);
}

TEST_CASE("a retained destination streams over what its last batch left") {
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, uj::width<width>, {.value = -7}),
                             uj::mask(col::mask, col::ids)};
  uj::retained<decltype(collate)::batch_type> kept;
  for (const unsigned seed : {1U, 2U, 3U}) {
    const auto rows = many_rows(seed == 3 ? 3111 : 3101, 0, seed);
    collate.into(kept, rows);
    check_like_small_batches(*kept, collate, rows);
  }
}

TEST_CASE("flat batches and packs are streamed") {
  const auto rows = many_rows(5101, 120);
  check_streamed(uj::collator{uj::flat<std::int64_t>(col::ids), uj::positions(col::positions, col::ids)}, rows,
                 last_first);
  check_streamed(
      uj::collator{uj::padded<std::int64_t>(col::ids, uj::width<1001>), uj::positions(col::positions, col::ids)},
      uj::pack(rows, col::ids, {.capacity = 1001}));
}

TEST_CASE("a streamed batch of joined rows has their special tokens, and keeps its way back") {
  const auto plain = many_rows(3101);
  const auto rows = uj::join(plain, col::answer, uj::pattern{1, col::ids, 2});
  const uj::collator collate{uj::padded<std::int64_t>(col::answer, uj::width<width>),
                             uj::positions(col::positions, col::answer)};
  const auto batch = collate(rows);
  check_like_small_batches(batch, collate, rows);

  std::size_t documents = 0;
  std::size_t wrong = 0;
  batch.sequence(col::answer).for_each_document([&](std::size_t row, std::size_t first, std::size_t length) {
    wrong += row != documents++ || first != row * width || length != rows[row][col::answer].size();
  });
  CHECK(documents == rows.size());
  CHECK(wrong == 0);
}

TEST_CASE("a streamed batch repeats a field's fill along the parts that it lacks") {
  struct example {
    std::vector<std::int32_t> question;
    std::vector<std::int32_t> ids;
  };
  dice roll(7);
  std::vector<example> all(3101);
  for (example& one : all) one = {roll.lengths(roll(0, 200), 1, 99), roll.lengths(roll(0, 300), 1, 99)};
  const auto parts =
      uj::borrow(all, col::question = &example::question, col::ids = &example::ids, col::tags = &example::ids);
  check_streamed(uj::collator{uj::padded<std::int64_t>(col::tags, uj::width<width>),
                              uj::per_token<std::int64_t>(uj::named<"sum">, col::tags,
                                                          [](auto token) { return token.value + token.position; })},
                 uj::join(parts, col::answer, uj::pattern{col::question, col::ids}));
}

TEST_CASE("a streamed batch can hold items and lists of lists") {
  struct item {
    std::vector<std::array<std::int32_t, 3>> frames;
    std::vector<std::vector<std::int32_t>> choices;
  };
  dice roll(6);
  std::vector<item> all(2101);
  for (item& one : all) {
    one.frames.assign(roll.size(0, width), {roll(1, 99), roll(1, 99), roll(1, 99)});
    one.choices.assign(roll.size(0, 3), roll.lengths(roll(0, width), 1, 99));
  }
  // Each small batch must have the shape of the whole.
  for (std::size_t row = 0; row < all.size(); row += 100) all[row].choices.assign(3, roll.lengths(width, 1, 99));
  check_streamed(
      uj::collator{uj::padded<std::int64_t>(frames, uj::width<width>), uj::padded<std::int64_t>(col::choices)},
      uj::borrow(all, frames = &item::frames, col::choices = &item::choices));
}

TEST_CASE("streaming stays inside the caller's buffer") {
  const auto rows = many_rows(6101);
  const std::size_t cells = rows.size() * width;
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, uj::width<width>, {.value = -7})};
  REQUIRE(collate.measure(rows).bytes() >= uj::detail::least_streamed_bytes);
  fenced<std::int64_t> memory(cells);
  for (const bool at_end : {false, true}) {
    memory.use(cells, at_end);
    collate.into(uj::buffers{col::ids = std::span(memory.data(), cells)}, rows);
    std::size_t wrong = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::size_t length = rows[row][col::ids].size();
      for (std::size_t i = 0; i < width; ++i)
        wrong += memory.data()[row * width + i] != (i < length ? static_cast<std::int64_t>(100 * row + i) : -7);
    }
    CHECK(wrong == 0);
    CHECK(memory.surroundings_intact());
  }
}
