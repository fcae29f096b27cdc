// Bin packing on lengths alone: best-fit decreasing, and the data structures that it shares with the other packers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../core/buffer.hpp"

namespace unjag::detail {

inline constexpr std::size_t none = overflowed;

struct bin_limits {
  std::size_t capacity;
  std::size_t items;
};

/// A two-level bit set of small integers, which quickly finds the nearest member above or below a number.
class number_set {
 public:
  explicit number_set(allocator memory) : words_(memory), summary_(memory) {}

  status reset(std::size_t bound) {
    UNJAG_TRY(words_.assign(bound / 64 + 1, 0));
    return summary_.assign(words_.size() / 64 + 1, 0);
  }

  void insert(std::size_t number) {
    words_[number / 64] |= bit(number);
    summary_[number / 4096] |= bit(number / 64);
  }

  void erase(std::size_t number) {
    words_[number / 64] &= ~bit(number);
    if (words_[number / 64] == 0) summary_[number / 4096] &= ~bit(number / 64);
  }

  /// The least member from `number` up, or `none`.
  [[nodiscard]] std::size_t at_least(std::size_t number) const {
    if (const std::uint64_t here = words_[number / 64] & (0 - bit(number))) return number / 64 * 64 + low(here);
    std::size_t group = number / 4096;
    std::uint64_t above = summary_[group] & (0 - bit(number / 64) - bit(number / 64));
    while (above == 0) {
      if (++group == summary_.size()) return none;
      above = summary_[group];
    }
    const std::size_t word = group * 64 + low(above);
    return word * 64 + low(words_[word]);
  }

  /// The greatest member from `number` down, or `none`.
  [[nodiscard]] std::size_t at_most(std::size_t number) const {
    number = smaller(number, words_.size() * 64 - 1);
    if (const std::uint64_t here = words_[number / 64] & (bit(number) * 2 - 1)) return number / 64 * 64 + high(here);
    std::size_t group = number / 4096;
    std::uint64_t below = summary_[group] & (bit(number / 64) - 1);
    while (below == 0) {
      if (group-- == 0) return none;
      below = summary_[group];
    }
    const std::size_t word = group * 64 + high(below);
    return word * 64 + high(words_[word]);
  }

 private:
  static std::uint64_t bit(std::size_t number) { return std::uint64_t{1} << number % 64; }
  static std::size_t low(std::uint64_t word) { return static_cast<std::size_t>(std::countr_zero(word)); }
  static std::size_t high(std::uint64_t word) { return static_cast<std::size_t>(63 - std::countl_zero(word)); }

  buffer<std::uint64_t> words_;
  buffer<std::uint64_t> summary_;  ///< a bit for each word that isn't 0
};

/// Items in groups: group `g` is `items[starts[g]]` to `items[starts[g + 1]]`.
struct grouping {
  buffer<std::size_t> items;
  buffer<std::size_t> starts;

  explicit grouping(allocator memory) : items(memory), starts(memory) {}

  [[nodiscard]] std::size_t size() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t size_of(std::size_t group) const { return starts[group + 1] - starts[group]; }
};

/// A stable counting sort of `item(0)`, `item(1)`... by `group_of(0)`, `group_of(1)`...
template <class GroupOf, class Item>
result<grouping> group_by(std::size_t count, std::size_t groups, GroupOf group_of, Item item, allocator memory) {
  grouping sorted(memory);
  UNJAG_TRY(sorted.items.resize(count));
  UNJAG_TRY(sorted.starts.assign(saturating_add(groups, 2), 0));
  for (std::size_t i = 0; i < count; ++i) ++sorted.starts[group_of(i) + 2];
  for (std::size_t group = 2; group < sorted.starts.size(); ++group) sorted.starts[group] += sorted.starts[group - 1];
  for (std::size_t i = 0; i < count; ++i) sorted.items[sorted.starts[group_of(i) + 1]++] = item(i);
  sorted.starts.shrink_to(groups + 1);
  return sorted;
}

/// The bins that can take more items, in a queue for each amount of free room. Of two bins with equal room, the one
/// that reached it first is filled first.
class open_bins {
 public:
  open_bins(bin_limits limits, allocator memory)
      : limits_(limits), rooms_(memory), queues_(memory), next_(memory), held_(memory) {}

  /// All bins with room for the `longest` item share the last queue. It never holds more than one, since a new bin is
  /// opened only when an item fits nowhere.
  status reset(std::size_t longest) {
    UNJAG_TRY(rooms_.reset(longest));
    return queues_.assign(longest + 1, {});
  }

  /// Puts an item in the bin with the least room that fits, or in a new one, and says which.
  result<std::size_t> place(std::size_t length) {
    std::size_t bin = size();
    std::size_t room = rooms_.at_least(length);
    if (room == none) {
      UNJAG_TRY(next_.push_back(none));
      room = limits_.capacity;
    } else {
      bin = std::exchange(queues_[room].first, next_[queues_[room].first]);
      if (queues_[room].first == none) rooms_.erase(room);
      if (room == queues_.size() - 1) room = large_room_;
    }
    if (limits_.items != none) {
      if (bin == held_.size()) {
        UNJAG_TRY(held_.push_back(0));
      }
      if (++held_[bin] == limits_.items) return bin;
    }
    if (room != length) enqueue(bin, room - length);
    return bin;
  }

  [[nodiscard]] std::size_t size() const { return next_.size(); }

 private:
  struct queue {
    std::size_t first = none;
    std::size_t last = none;
  };

  void enqueue(std::size_t bin, std::size_t room) {
    if (room >= queues_.size() - 1) large_room_ = std::exchange(room, queues_.size() - 1);
    queue& waiting = queues_[room];
    (waiting.first == none ? waiting.first : next_[waiting.last]) = bin;
    waiting.last = bin;
    next_[bin] = none;
    rooms_.insert(room);
  }

  bin_limits limits_;
  number_set rooms_;
  buffer<queue> queues_;
  buffer<std::size_t> next_;    ///< for each bin, the next one in its queue
  buffer<std::size_t> held_;    ///< the items in each bin, if they are limited
  std::size_t large_room_ = 0;  ///< the exact room of the bin in the last queue
};

/// Calls `bins.place(length)` for each item, longest first. `by_length` groups the items by length, and the result
/// groups them by bin.
template <class Bins>
result<grouping> place_decreasing(const grouping& by_length, Bins& bins, allocator memory) {
  const std::size_t count = by_length.items.size();
  buffer<std::size_t> placed(memory);
  buffer<std::size_t> bin_of(memory);
  UNJAG_TRY(placed.resize(count));
  UNJAG_TRY(bin_of.resize(count));
  std::size_t step = 0;
  for (std::size_t length = by_length.size() - 1; length > 0; --length) {
    for (std::size_t i = by_length.starts[length]; i < by_length.starts[length + 1]; ++i, ++step) {
      const auto bin = bins.place(length);
      UNJAG_TRY(bin);
      placed[step] = by_length.items[i];
      bin_of[step] = *bin;
    }
  }
  return group_by(
      count, bins.size(), [&](std::size_t i) { return bin_of[i]; }, [&](std::size_t i) { return placed[i]; }, memory);
}

inline result<grouping> best_fit_decreasing(const grouping& by_length, bin_limits limits, allocator memory) {
  open_bins bins(limits, memory);
  UNJAG_TRY(bins.reset(by_length.size() - 1));
  return place_decreasing(by_length, bins, memory);
}

}  // namespace unjag::detail
