#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace unjag {

/// The row numbers of one planned batch, for `take`. It refers to its plan.
struct row_group : std::span<const std::size_t> {
  std::size_t planned_rows = 0;        ///< the size of the dataset that was planned; every number is below it
  std::optional<std::uint64_t> epoch;  ///< of a shuffled plan
};

}  // namespace unjag
