// A lower bound on the number of bins, which tells a packer when it can stop searching.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bins.hpp"

namespace unjag::detail {

/// The larger of Martello and Toth's bound L2 and the number of bins that the limit on items needs. In L2, each item
/// over half the capacity has a bin of its own. For any length k, the other items of at least k can use only gaps of at
/// least k in those bins, and what doesn't fit there needs more bins.
inline std::size_t fewest_bins(const grouping& by_length, bin_limits limits) {
  const std::size_t longest = by_length.size() - 1;
  const std::size_t half = smaller(limits.capacity / 2, longest);
  std::uint64_t tokens = 0;
  std::uint64_t room = 0;
  std::uint64_t excess = 0;
  for (std::size_t length = half, large = half + 1; length > 0; --length) {
    tokens += std::uint64_t{length} * by_length.size_of(length);
    for (; large <= smaller(longest, limits.capacity - length); ++large) {
      room += std::uint64_t{limits.capacity - large} * by_length.size_of(large);
    }
    excess = larger(excess, tokens - smaller(tokens, room));
  }
  const std::size_t own_bins = by_length.items.size() - by_length.starts[half + 1];
  const auto more_bins = static_cast<std::size_t>(excess / limits.capacity + (excess % limits.capacity != 0 ? 1 : 0));
  return larger(own_bins + more_bins, divide_up(by_length.items.size(), limits.items));
}

}  // namespace unjag::detail
