// Randomness without state: each draw is a hash of what it is for, so it doesn't depend on the platform, the batch
// size or the order of calls. The tests pin its values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "options.hpp"

namespace unjag::detail {

using seed_option = option<std::uint64_t>;

enum class random_use : std::uint8_t { shuffle = 1, split, length_noise, batch_order, stream_shuffle, corruption };

/// Output number `label` + 1 of SplitMix64, started at `state`.
UNJAG_INLINE constexpr std::uint64_t mix(std::uint64_t state, std::uint64_t label) {
  std::uint64_t z = state + (label + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31U);
}

class random_key {
 public:
  constexpr random_key(std::uint64_t seed, std::uint64_t epoch, random_use use)
      : bits_(mix(mix(mix(0, seed), epoch), static_cast<std::uint64_t>(use))) {}

  /// An independent key for each `label`.
  [[nodiscard]] constexpr random_key with(std::uint64_t label) const { return random_key(mix(bits_, label)); }
  [[nodiscard]] constexpr random_key with(std::string_view label) const {
    random_key key = *this;
    for (const char letter : label) key = key.with(static_cast<unsigned char>(letter));
    return key;
  }

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  /// The bias is below `bound` / 2^64.
  [[nodiscard]] constexpr std::uint64_t below(std::uint64_t bound) const { return bits_ % bound; }

 private:
  constexpr explicit random_key(std::uint64_t state) : bits_(state) {}

  std::uint64_t bits_;
};

/// Fisher-Yates.
template <class T>
void permute(T* items, std::size_t count, random_key key) {
  for (std::size_t left = count; left > 1; --left) std::swap(items[left - 1], items[key.with(left).below(left)]);
}

}  // namespace unjag::detail
