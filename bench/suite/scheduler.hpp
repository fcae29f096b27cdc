// Continuous batching with chunked prefill and a paged cache, without the model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads.hpp"

namespace bench {

inline constexpr int block_tokens = 16, step_tokens = 2048;
inline constexpr std::size_t most_running = 64;

struct request {
  std::span<const std::int32_t> tokens;  ///< the prompt, and what was generated so far
  std::vector<std::int32_t> blocks;
  int computed = 0, scheduled = 0, final_length = 0;
};

/// Replays the lengths in the file that BENCH_TRACE names, or else the sample's, as fast as there is room for them.
class scheduler {
 public:
  explicit scheduler(const sample& data);

  /// The requests of the next step. The sample's first batch starts over. It allocates nothing.
  std::span<const request> next(picks step);

 private:
  struct lengths {
    int prompt, generated;
  };

  void retire(std::size_t slot);

  const sample* data_;
  std::vector<lengths> trace_;
  std::vector<std::int32_t> free_blocks_;
  std::vector<request> slots_;
  std::size_t running_ = 0, arrived_ = 0;
};

}  // namespace bench
