// Pushing a signal in pieces and flushing gives the windows of the whole signal.
#include <algorithm>
#include <numeric>
#include <random>
#include <unjag/features.hpp>

#include "support/check.hpp"

namespace {

constexpr uj::field<"signal", uj::ragged<std::int64_t>> signal_field;

lists windows_of(const list& whole, std::size_t length, std::size_t hop) {
  lists all;
  if (hop > length) {  // `windows` leaves no gaps
    for (std::size_t first = 0; first < whole.size(); first += hop) {
      const auto part = std::span(whole).subspan(first, std::min(length, whole.size() - first));
      all.emplace_back(part.begin(), part.end());
    }
  } else if (!whole.empty()) {
    const auto cut = uj::windows(uj::table{signal_field = lists{whole}}, signal_field,
                                 {.max_length = length, .overlap = length - hop});
    for (const auto row : cut) {
      const auto part = row[signal_field];
      all.emplace_back(part.begin(), part.end());
    }
  }
  return all;
}

}  // namespace

TEST_CASE("live windows that are flushed are those of the whole signal") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (std::size_t length = 1; length <= 6; ++length) {
    for (std::size_t hop = 1; hop <= 8; ++hop) {
      uj::live_windows<std::int64_t, 6> live({.hop = hop, .length = length});
      for (std::size_t size = 0; size <= 25; ++size) {
        list whole(size);
        std::iota(whole.begin(), whole.end(), 1);
        lists seen;
        const auto keep = [&](uj::ring<std::int64_t> window) { seen.emplace_back(window.begin(), window.end()); };
        for (std::span<const std::int64_t> left = whole; !left.empty();) {
          const std::size_t count = std::min<std::size_t>(random() % 9, left.size());
          live.push(left.first(count), keep);
          left = left.subspan(count);
        }
        const std::int64_t last_seen = seen.empty() ? 0 : seen.back().back();
        const std::size_t waiting = live.waiting();
        live.flush(keep);
        CHECK(live.waiting() == 0);
        live.flush(keep);
        CHECK(seen == windows_of(whole, length, hop));
        const auto is_new = [&](std::int64_t frame) { return frame > last_seen; };
        CHECK(waiting == (seen.empty() ? 0 : static_cast<std::size_t>(std::ranges::count_if(seen.back(), is_new))));
      }
    }
  }
}
