// A number of bins that no packing can go below.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bins.hpp"

namespace unjag::detail {

/// Martello and Toth's second bound, or the bins that the limit on items needs if those are more. Each item over half
/// the capacity has a bin of its own. For any length, the smaller items from that length up can use only the room that
/// is at least so long, and what exceeds it needs more bins.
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
