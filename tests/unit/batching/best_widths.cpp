#include "support/sequences.hpp"

namespace {

std::int64_t cells_at(const list& widths, const std::vector<int>& lengths) {
  std::int64_t cells = 0;
  for (const int length : lengths) cells += *std::ranges::lower_bound(widths, length);
  return cells;
}

/// Tries every end for every width.
std::int64_t least_cells(std::vector<int> lengths, int count, int multiple) {
  std::ranges::sort(lengths);
  list best(lengths.size() + 1, INT32_MAX);
  best[0] = 0;
  for (; count > 0; --count) {
    for (std::size_t end = lengths.size(); end > 0; --end) {
      const int width = (lengths[end - 1] + multiple - 1) / multiple * multiple;
      for (std::size_t start = 0; start < end; ++start) {
        best[end] = std::min(best[end], best[start] + static_cast<std::int64_t>(end - start) * width);
      }
    }
  }
  return best.back();
}

}  // namespace

TEST_CASE("the best widths are exact") {
  dice roll(1);
  for (int trial = 0; trial < 600; ++trial) {
    const auto lengths = roll.lengths(roll(1, 50), 0, trial % 2 == 0 ? 12 : 300);
    const int count = roll(1, 9);
    const int multiple = trial % 3 == 0 ? 4 : 1;
    const list widths = list_of(uj::best_widths(lengths, {.count = count, .multiple_of = multiple}));
    REQUIRE(std::ranges::is_sorted(widths));
    REQUIRE(widths.back() >= std::ranges::max(lengths));
    CHECK(std::ssize(widths) <= count);
    CHECK(std::ranges::all_of(widths, [&](std::int64_t width) { return width % multiple == 0; }));
    CHECK(cells_at(widths, lengths) == least_cells(lengths, count, multiple));
  }
}

TEST_CASE("the best widths of a dataset are ready for a collator") {
  const auto rows = uj::truncate(rows_of_lengths({3, 9, 2, 3, 40, 8}), col::ids, {.max_length = 10});
  const auto widths = uj::best_widths(rows, col::ids, {.count = 2});
  CHECK(list_of(widths) == list{3, 10});
  const uj::collator collate{uj::padded(col::ids, {.widths = widths})};
  CHECK(uj::plan(rows, collate, uj::length_buckets{.max_rows = 8}).cells() == 39);
}

TEST_CASE("the best widths at the extremes") {
  CHECK(uj::best_widths(list{}, {.count = 3}).size() == 0);
  CHECK(list_of(uj::best_widths(list{0, 0}, {.count = 3})) == list{0});
  CHECK(list_of(uj::best_widths(list{5, 2'000'000'000, 4}, {.count = 2})) == list{5, 2'000'000'000});
  CHECK(message_of(uj::try_best_widths(list{5, -2}, {.count = 2})).ends_with("row 1: -2 is not a length"));
  CHECK(code_of(uj::try_best_widths(list{1}, {})) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_best_widths(list{1}, {.count = 1, .multiple_of = 0})) == uj::errc::invalid_option);
  CHECK(code_of(uj::try_best_widths(std::array{SIZE_MAX}, {.count = 1, .multiple_of = 8})) == uj::errc::overflow);
}
