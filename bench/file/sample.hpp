#pragma once

#include <cstdint>
#include <random>

#include "../suite/hand_loop.hpp"

namespace bench {

/// Random rows in the manner of BERT's, mostly short with a long tail. The same on every platform.
inline jagged sample_rows() {
  std::mt19937 engine;
  const auto below = [&](std::uint32_t limit) { return static_cast<std::int32_t>(engine() % limit); };
  jagged rows;
  while (rows.size() < 2000) {
    std::int32_t words = 3200;
    for (int factor = 0; factor < 6; ++factor) words = words * (60 + below(81)) / 100;
    rows.values.push_back(101);
    for (std::int32_t word = 0; word < words / 100; ++word) rows.values.push_back(1996 + below(27000));
    rows.values.push_back(102);
    rows.offsets.push_back(std::ssize(rows.values));
  }
  return rows;
}

}  // namespace bench
