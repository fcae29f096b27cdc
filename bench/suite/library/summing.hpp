// For jobs that make many batches: one number stands for them all.
#pragma once

#include <numeric>

#include "collating.hpp"

namespace bench {
namespace {  // each build has its own

/// Shows the sum that `consume(picks)` returns.
template <class Consume>
std::unique_ptr<runner> summing(const sample& data, Consume consume) {
  return stepping(
      data, std::uint64_t{}, [consume](std::uint64_t& sum, picks picked) { sum = consume(picked); },
      [](const std::uint64_t& sum) { return outputs{bytes_of(&sum, 1)}; });
}

/// The consumer reads ids and mask once, which takes about as long as writing them.
template <class Batches>
std::uint64_t sum_of_ids(Batches&& batches) {
  std::uint64_t sum = 0;
  for (const auto& batch : batches) {
    const auto ids = batch[col::ids];
    const auto mask = batch[col::mask];
    sum = std::inner_product(
        ids.begin(), ids.end(), mask.begin(), sum,
        [](std::uint64_t total, std::int64_t id) { return total + static_cast<std::uint64_t>(id); }, std::multiplies());
  }
  return sum;
}

}  // namespace
}  // namespace bench
