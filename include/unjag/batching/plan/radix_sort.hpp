// A stable radix sort of row numbers by 64-bit keys.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../core/buffer.hpp"

namespace unjag::detail {

/// A stable radix sort of both arrays by the first.
inline status sort_by_key(buffer<std::uint64_t>& keys, buffer<std::size_t>& items) {
  buffer<std::uint64_t> next_keys(keys.memory());
  buffer<std::size_t> next_items(keys.memory());
  UNJAG_TRY(next_keys.resize(keys.size()));
  UNJAG_TRY(next_items.resize(keys.size()));
  std::uint64_t all_bits = 0;
  for (const std::uint64_t key : keys) all_bits |= key;
  // Wide digits need fewer passes, but their counters must fit the cache and not outnumber the keys by much.
  const auto bits = static_cast<std::size_t>(std::bit_width(all_bits));
  const std::size_t passes = divide_up(bits, keys.size() < 4096 ? 6 : 12);
  const std::size_t digit_bits = divide_up(bits, larger<std::size_t>(passes, 1));
  const std::size_t digits = std::size_t{1} << digit_bits;
  buffer<std::size_t> starts(keys.memory());
  for (std::size_t shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [=](std::uint64_t key) { return static_cast<std::size_t>(key >> shift) & (digits - 1); };
    UNJAG_TRY(starts.assign(digits + 1, 0));
    for (const std::uint64_t key : keys) ++starts[digit(key) + 1];
    for (std::size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::size_t to = starts[digit(keys[i])]++;
      next_keys[to] = keys[i];
      next_items[to] = items[i];
    }
    std::swap(keys, next_keys);
    std::swap(items, next_items);
  }
  return {};
}

}  // namespace unjag::detail
