// Worst-fit bin packing, for when the number of items in a bin is limited. Best fit would then use up some bins'
// capacity with a few long items, and the other bins' item limit with short ones. Worst fit mixes long and short.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "bins.hpp"

namespace unjag::detail {

class even_bins {
 public:
  /// The first `expected` items each open a bin.
  even_bins(bin_limits limits, std::size_t expected, allocator memory)
      : limits_(limits), expected_(expected), heap_(memory) {}

  /// Puts an item in the bin with the most room, or in a new one, and says which.
  result<std::size_t> place(std::size_t length) {
    if (size_ < expected_ || heap_.size() == 0 || heap_[0].room < length) {
      UNJAG_TRY(heap_.push_back({limits_.capacity, limits_.items, size_++}));
    } else {
      std::pop_heap(heap_.begin(), heap_.end());
    }
    const bin chosen = heap_.back();
    heap_.back() = {chosen.room - length, chosen.places - 1, chosen.number};
    if (chosen.places == 1) {
      heap_.shrink_to(heap_.size() - 1);
    } else {
      std::push_heap(heap_.begin(), heap_.end());
    }
    return chosen.number;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct bin {
    std::size_t room;
    std::size_t places;
    std::size_t number;

    /// Ties are broken by number, so that every standard library's heap gives the same packs.
    bool operator<(const bin& other) const { return std::tie(room, other.number) < std::tie(other.room, number); }
  };

  bin_limits limits_;
  std::size_t expected_;
  std::size_t size_ = 0;
  buffer<bin> heap_;  ///< the bins that are below the limit on items
};

}  // namespace unjag::detail
