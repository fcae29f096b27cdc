// The memory traffic that no implementation avoids.
#pragma once

#include "runner.hpp"

namespace bench {

/// One `memset` in a reused buffer of as many bytes as `reference` writes for each batch.
std::unique_ptr<runner> floor_under(runner& reference, const sample& data);

/// Reads every output once after each batch, as a model would.
std::unique_ptr<runner> with_reader(std::unique_ptr<runner> writer, const sample& data);

}  // namespace bench
