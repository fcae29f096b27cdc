// A sample as the requests of an inference engine, or as the agents of a game.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "workloads.hpp"

namespace bench {

/// A request to a vision-language model with speculative decoding, and two groups of cache blocks.
struct engine_request {
  std::vector<std::int32_t> prompt, output, draft, full_blocks, sliding_blocks;
  std::int32_t computed = 0, scheduled = 0, top_k = 0, adapter = -1, state = 0, rope_delta = 0;
  float temperature = 1, top_p = 1;
  std::vector<std::array<std::int64_t, 3>> rope;    ///< of the prompt, if it has images
  std::vector<std::array<std::int32_t, 2>> images;  ///< each one's first token and their count
};

inline constexpr std::size_t full_block = 16, sliding_block = 32, step_token_multiple = 8, step_row_multiple = 4;

/// Each row is a prompt. One in 32 is in its prefill, and the others decode.
std::vector<engine_request> requests_of(const sample& data);

inline constexpr std::size_t frame_rows = 256, most_enemies = 16, most_pickups = 8, past_frames = 4, action_count = 16;

struct agent {
  bool alive;
  std::array<float, 3> position;
  float health;
  std::uint32_t legal;
  std::array<std::uint16_t, 24> seen;
  std::size_t seen_count;
  std::array<std::array<float, 4>, most_pickups> pickups;
  std::size_t pickup_count;
  std::array<std::array<float, 6>, past_frames> past;  ///< a ring
  std::size_t head, past_count;
  std::array<std::array<float, 32>, 2> memory;
  int action;
};

/// Each has seen as many others as its row has tokens. A third of those are dead.
std::vector<agent> agents_of(const sample& data);

/// A model's output for a frame of the living agents, in the order of their slots.
struct frame_results {
  std::vector<std::size_t> live;
  std::vector<std::int64_t> actions;
  std::vector<decltype(agent::memory)> memory;
};

frame_results results_for(const std::vector<agent>& all);

[[gnu::always_inline]] inline std::array<float, 4> relative(const agent& other, const agent& to) {
  return {other.position[0] - to.position[0], other.position[1] - to.position[1], other.position[2] - to.position[2],
          other.health / 100};
}

}  // namespace bench
