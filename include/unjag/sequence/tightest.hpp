// `packing::tightest`. It starts each bin with the longest item left, and fills the rest as exactly as possible by
// subset sum over the histogram of lengths. That combination of lengths, a *filling*, is repeated until one of them
// runs out, so the search time depends on the number of distinct lengths and not of items.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "even_bins.hpp"
#include "fewest_bins.hpp"

namespace unjag::detail {

class exact_filler {
 public:
  exact_filler(const grouping& by_length, bin_limits limits, allocator memory)
      : by_length_(&by_length),
        limits_(limits),
        left_(memory),
        lengths_(memory),
        filling_(memory),
        sums_(memory),
        ways_(memory) {}

  result<grouping> pack() {
    UNJAG_TRY(prepare());
    grouping bins(left_.memory());
    UNJAG_TRY(bins.items.reserve(by_length_->items.size()));
    UNJAG_TRY(bins.starts.push_back(0));
    buffer<std::size_t> next(left_.memory());
    UNJAG_TRY(next.append(by_length_->starts.data(), by_length_->size()));
    while (bins.items.size() < by_length_->items.size()) {
      UNJAG_TRY(choose_filling());
      do {
        for (const std::size_t length : filling_) {
          UNJAG_TRY(bins.items.push_back(by_length_->items[next[length]++]));
        }
        UNJAG_TRY(bins.starts.push_back(bins.items.size()));
      } while (take_filling_again());
    }
    return bins;
  }

 private:
  /// A bin is filled greedily until its room is at most this, which bounds the cost of one search.
  static constexpr std::size_t widest_search = std::size_t{1} << 14U;

  /// How a sum was first reached: the last length added, and the number of items in it.
  struct way {
    std::uint16_t last_added;
    std::uint16_t items;
  };
  static_assert(widest_search <= highest<std::uint16_t>);

  status prepare() {
    // All searches share a budget of work that is proportional to the number of items. After that, filling is greedy.
    work_left_ = saturating_add(saturating_multiply(by_length_->items.size(), 512), std::size_t{1} << 26U);
    UNJAG_TRY(lengths_.reset(by_length_->size()));
    UNJAG_TRY(left_.resize(by_length_->size()));
    for (std::size_t length = 0; length < left_.size(); ++length) {
      left_[length] = by_length_->size_of(length);
      if (left_[length] != 0) lengths_.insert(length);
    }
    return ways_.assign(smaller(limits_.capacity, widest_search) + 1, {});
  }

  status choose_filling() {
    std::size_t room = limits_.capacity;
    filling_.shrink_to(0);
    do {
      const std::size_t length = lengths_.at_most(room);
      if (length == none) return {};
      UNJAG_TRY(add(length));
      room -= length;
      if (filling_.size() == limits_.items) return {};
    } while (room > widest_search || work_left_ == 0);
    const auto best = fullest_sum(room);
    UNJAG_TRY(best);
    for (std::size_t sum = *best; sum != 0; sum -= ways_[sum].last_added) {
      UNJAG_TRY(add(ways_[sum].last_added));
    }
    return {};
  }

  /// The largest sum of unplaced items that fits `room`. It tries long items first and stops at the first exact fit,
  /// which saves the short ones for later bins.
  result<std::size_t> fullest_sum(std::size_t room) {
    UNJAG_TRY(sums_.assign(room / 64 + 1, 0));
    sums_[0] = 1;
    std::size_t best = 0;
    for (std::size_t length = lengths_.at_most(room); length != none && best != room;
         length = lengths_.at_most(length - 1)) {
      for (std::size_t copies = left_[length]; copies > 0 && best != room; --copies) {
        const std::size_t reached = extend_sums(length, room);
        if (reached == 0) break;
        best = larger(best, reached);
      }
    }
    return best;
  }

  /// Adds `length` to every sum that is below the limit on items. Returns the greatest new sum within `room`, or 0.
  std::size_t extend_sums(std::size_t length, std::size_t room) {
    const std::size_t words = length / 64;
    const std::size_t bits = length % 64;
    const std::size_t places = limits_.items - filling_.size();
    std::size_t greatest = 0;
    std::uint64_t within = ~std::uint64_t{0} >> (63 - room % 64);
    for (std::size_t word = sums_.size(); word-- > words; within = ~std::uint64_t{0}) {
      std::uint64_t shifted = sums_[word - words] << bits;
      if (bits != 0 && word > words) shifted |= sums_[word - words - 1] >> (64 - bits);
      std::uint64_t fresh = shifted & ~sums_[word] & within;
      for (; fresh != 0; fresh &= fresh - 1) {
        const std::size_t sum = word * 64 + static_cast<std::size_t>(std::countr_zero(fresh));
        const std::size_t items = ways_[sum - length].items + std::size_t{1};
        spend(1);
        if (items > places) continue;
        sums_[word] |= fresh & (0 - fresh);
        ways_[sum] = {static_cast<std::uint16_t>(length), static_cast<std::uint16_t>(items)};
        greatest = larger(greatest, sum);
      }
    }
    spend(sums_.size() - words);
    return greatest;
  }

  void spend(std::size_t work) { work_left_ -= smaller(work_left_, work); }

  status add(std::size_t length) {
    take(length);
    return filling_.push_back(length);
  }

  void take(std::size_t length) {
    if (--left_[length] == 0) lengths_.erase(length);
  }

  bool take_filling_again() {
    std::size_t taken = 0;
    for (; taken < filling_.size() && left_[filling_[taken]] != 0; ++taken) take(filling_[taken]);
    if (taken == filling_.size()) return true;
    while (taken-- > 0) {
      ++left_[filling_[taken]];
      lengths_.insert(filling_[taken]);
    }
    return false;
  }

  const grouping* by_length_;
  bin_limits limits_;
  buffer<std::size_t> left_;     ///< unplaced items of each length
  number_set lengths_;           ///< those with any left
  buffer<std::size_t> filling_;  ///< the lengths in the current bin
  buffer<std::uint64_t> sums_;   ///< a bit for each sum that can be made
  buffer<way> ways_;
  std::size_t work_left_ = 0;
};

/// Runs best-fit decreasing, and then slower methods while the result is above the lower bound. It returns the best, so
/// it never has more bins than best-fit decreasing.
inline result<grouping> tightest_fit(const grouping& by_length, bin_limits limits, allocator memory) {
  const std::size_t fewest = fewest_bins(by_length, limits);
  auto best = best_fit_decreasing(by_length, limits, memory);
  const auto try_also = [&](auto method) {
    if (!best || best->size() == fewest) return;
    auto other = method();
    // Cast, or nvcc takes the assignment for a discarded result.
    if (!other || other->size() < best->size()) static_cast<void>(best = std::move(other));
  };
  if (limits.items != none) {
    try_also([&] {
      even_bins bins(limits, fewest, memory);
      return place_decreasing(by_length, bins, memory);
    });
  }
  try_also([&] { return exact_filler(by_length, limits, memory).pack(); });
  return best;
}

}  // namespace unjag::detail
