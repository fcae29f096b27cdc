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

inline constexpr std::size_t longest_context = 32000, most_blocks = longest_context / block_tokens;

struct long_request : request {
  std::uint64_t key = 0;
  int sampled = 1;  ///< the tokens that get logits
};

/// Every row of the sample is a request that decodes. One that fills its context gives its place to a new one.
class long_decodes {
 public:
  explicit long_decodes(const sample& data);

  /// As for `scheduler`.
  std::span<const long_request> next(picks step);

 private:
  void arrive(std::size_t row);

  const sample* data_;
  std::vector<long_request> running_;
  std::uint64_t arrived_ = 0;
};

}  // namespace bench
