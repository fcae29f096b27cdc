// Deals batches to ranks so that those of one step cost about the same.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "radix_sort.hpp"

namespace unjag::detail {

/// Sorts the batches by cost, and makes each `world` neighbours one step. A step takes the place of its cheapest batch
/// in the old order, so the steps are as shuffled as the batches were, with no random draws. Returns the batch numbers,
/// step after step, with any short step last.
inline result<buffer<std::size_t>> steps_of_like_cost(buffer<std::uint64_t> costs, std::size_t world) {
  const std::size_t count = costs.size();
  auto by_cost = count_to(count, costs.memory());
  UNJAG_TRY(by_cost);
  UNJAG_TRY(sort_by_key(costs, *by_cost));

  // The short step is taken from around the plan's last batch. The cheapest or the most costly batches would hold the
  // same rows in every epoch.
  const std::size_t spare = count % world;
  const auto last = static_cast<std::size_t>(std::ranges::find(*by_cost, count - 1) - by_cost->begin());
  std::size_t* const short_step = by_cost->begin() + (last - last % world);
  std::rotate(short_step, short_step + spare, by_cost->end());

  buffer<std::size_t> step_led_by(costs.memory());
  UNJAG_TRY(step_led_by.assign(count, overflowed));
  for (std::size_t first = 0; first < count - spare; first += world) step_led_by[(*by_cost)[first]] = first;

  buffer<std::size_t> dealt(costs.memory());
  UNJAG_TRY(dealt.reserve(count));
  // Within a step the batches keep their old order, so that no rank always gets the most costly one.
  const auto add_step = [&](std::size_t first, std::size_t size) {
    std::sort(by_cost->begin() + first, by_cost->begin() + first + size);
    return dealt.append(by_cost->data() + first, size);
  };
  for (const std::size_t first : step_led_by) {
    if (first == overflowed) continue;
    UNJAG_TRY(add_step(first, world));
  }
  UNJAG_TRY(add_step(count - spare, spare));
  return result(std::move(dealt));
}

}  // namespace unjag::detail
