// A batch that is too large for the cache is staged and streamed. A retained destination never is, so it is the model.
#include <algorithm>
#include <unjag/features.hpp>

#include "support/fenced.hpp"
#include "support/sequences.hpp"

namespace {

constexpr uj::field<"frames", uj::ragged<std::int32_t, 3>> frames;
constexpr std::size_t width = 523;  // wide enough to be staged; odd, so that rows share cache lines

const auto last_first = [](std::size_t count, uj::task work) {
  while (count != 0) work(--count);
};

template <class Collator>
void check_like_retained(const Collator& collate, const auto& rows, auto... executor) {
  REQUIRE(collate.measure(rows).bytes() >= uj::detail::least_streamed_bytes);
  uj::retained<typename Collator::batch_type> model;
  collate.into(model, rows);
  typename Collator::batch_type made;
  collate.into(made, rows, executor...);
  made.for_each([&](auto field, auto tensor) { CHECK(std::ranges::equal(tensor, model[field])); });
  CHECK(made.tokens() == model->tokens());
  CHECK(std::ranges::equal(made.source_rows(), model->source_rows()));
}

auto many_rows(int count) { return rows_of_lengths(dice(5).lengths(count, 0, int{width} - 2)); }

}  // namespace

TEST_CASE("a streamed batch has each tensor of an ordinary one") {
  const auto rows = many_rows(1301);
  const uj::collator collate{
      uj::padded<std::int64_t>(col::ids, uj::width<width>, {.value = -7, .side = uj::side::left}),
      uj::with_live_cell(uj::mask<bool>(uj::named<"mask">, col::ids)), uj::lengths(uj::named<"lengths">, col::ids),
      uj::row_mask<bool>(uj::named<"used">, {.multiple_of = 64}),
      uj::channels_first(uj::per_token(uj::named<"planes">, col::ids, [](auto token) {
        return std::array<std::int64_t, 4>{token.value, token.position, 1, 2};
      }))};
  check_like_retained(collate, rows);
  check_like_retained(collate, rows, last_first);
}

TEST_CASE("a streamed batch of joined rows keeps its way back") {
  const auto rows = uj::join(many_rows(3101), col::answer, uj::pattern{1, col::ids, 2});
  const uj::collator collate{uj::padded<std::int64_t>(col::answer, uj::width<width>),
                             uj::positions(col::positions, col::answer)};
  check_like_retained(collate, rows, last_first);

  const auto batch = collate(rows);
  std::size_t documents = 0;
  std::size_t wrong = 0;
  batch.sequence(col::answer).for_each_document([&](std::size_t row, std::size_t first, std::size_t length) {
    wrong += row != documents++ || first != row * width || length != rows[row][col::answer].size();
  });
  CHECK(documents == rows.size());
  CHECK(wrong == 0);
}

TEST_CASE("a streamed batch can hold items, lists of lists, and rows under a cache line") {
  struct item {
    std::vector<std::array<std::int32_t, 3>> frames;
    std::vector<std::vector<std::int32_t>> choices;
    std::vector<std::int32_t> few;
  };
  dice roll(6);
  std::vector<item> all(1801);
  for (item& one : all) {
    one.frames.assign(roll.size(0, width), {roll(1, 99), roll(1, 99), roll(1, 99)});
    one.choices.assign(roll.size(0, 3), roll.lengths(roll(0, 90), 1, 99));
    one.few = roll.lengths(roll(0, 5), 1, 99);
  }
  check_like_retained(
      uj::collator{uj::padded<std::int64_t>(frames), uj::padded<std::int64_t>(col::choices), uj::padded(col::ids)},
      uj::borrow(all, frames = &item::frames, col::choices = &item::choices, col::ids = &item::few));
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
