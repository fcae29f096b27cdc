// More than 2^32 tokens in a column, and cells in a batch. It needs 9 GB, so it runs only with UNJAG_TEST_HUGE set.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

#include <unjag/unjag.hpp>

#include "../../docs/examples/expect.hpp"

namespace uj = unjag;

namespace {

constexpr uj::field<"bytes", uj::ragged<std::uint8_t>> bytes;
constexpr uj::field<"bounds", uj::scalar<std::int64_t>> bounds;

constexpr std::uint8_t pad = 255;

/// Each row is another stretch of one pattern.
std::vector<std::span<const std::uint8_t>> stretches(std::span<const std::uint8_t> pattern, std::size_t count) {
  std::vector<std::span<const std::uint8_t>> rows;
  for (std::size_t row = 0; row < count; ++row) rows.push_back(pattern.subspan(row % 97));
  return rows;
}

std::vector<std::uint8_t> pattern_of(std::size_t length) {
  std::vector<std::uint8_t> pattern(length);
  for (std::size_t i = 0; i < length; ++i) pattern[i] = static_cast<std::uint8_t>(i % 251);
  return pattern;
}

void collate_rows(std::size_t count, std::size_t longest) {
  const auto pattern = pattern_of(longest);
  const auto given = stretches(pattern, count);
  const uj::table rows{bytes = given};
  const std::size_t last = count - 1;
  const uj::token_origin last_token{.source_row = last, .index = given[last].size() - 1};
  {
    const auto batch = uj::collator{uj::padded(bytes, {.value = pad})}(rows);
    std::printf("%zu rows: %ju tokens in %zu cells\n", count, std::uintmax_t{batch.tokens()}, batch[bytes].size());
    expect(batch.tokens() > std::uint64_t{1} << 31U);
    expect(batch[bytes].shape(), {count, longest});
    for (std::size_t row = 0; row < count; ++row) {
      const std::span<const std::uint8_t> cells(batch[bytes][row]);
      expect(std::ranges::equal(cells.first(given[row].size()), given[row]));
      expect(std::ranges::all_of(cells.subspan(given[row].size()), [](std::uint8_t cell) { return cell == pad; }));
    }
    expect(batch.origin(last, last_token.index) == last_token);
  }

  const auto narrow = uj::collator{uj::flat(bytes), uj::cu_seqlens<std::int32_t>(bounds, bytes)}.try_collate(rows);
  expect(!narrow && narrow.error().code == uj::errc::narrowing && narrow.error().field == "bounds");

  const auto flat = uj::collator{uj::flat(bytes), uj::cu_seqlens(bounds, bytes)}(rows);
  const std::span<const std::uint8_t> tokens(flat[bytes]);
  for (std::size_t row = 0; row < count; ++row) {
    expect(
        std::ranges::equal(tokens.subspan(static_cast<std::size_t>(flat[bounds][row]), given[row].size()), given[row]));
  }
  expect(flat.origin(tokens.size() - 1) == last_token);
}

}  // namespace

int main() {
  if (std::getenv("UNJAG_TEST_HUGE") == nullptr) {
    std::puts("skipped: set UNJAG_TEST_HUGE to run this test, which needs 9 GB of memory");
    return 77;
  }
  collate_rows(4100, std::size_t{1} << 20U);
  collate_rows(1, (std::size_t{1} << 31U) + 5);
}
