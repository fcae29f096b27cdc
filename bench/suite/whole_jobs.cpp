#include "whole_jobs.hpp"

#include <algorithm>
#include <random>

namespace bench {

std::vector<engine_request> requests_of(const sample& data) {
  std::mt19937 random(5);
  const auto below = [&](std::size_t end) { return static_cast<std::int32_t>(random() % end); };
  std::vector<engine_request> all(data.rows.size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    engine_request& one = all[row];
    one.prompt.assign(data.rows[row].begin(), data.rows[row].end());
    const auto length = static_cast<std::int32_t>(one.prompt.size());
    if (below(32) == 0) {
      one.computed = below(one.prompt.size());
      one.scheduled = std::min(512, 1 + below(static_cast<std::size_t>(length - one.computed)));
    } else {
      one.output.assign(1 + random() % 20, first_word);
      one.draft.assign(random() % 4, first_word + 1);
      one.computed = length + static_cast<std::int32_t>(one.output.size()) - 1;
      one.scheduled = 1 + static_cast<std::int32_t>(one.draft.size());
    }
    const auto last = static_cast<std::size_t>(one.computed + one.scheduled - 1);
    one.full_blocks.resize(last / full_block + 1);
    one.sliding_blocks.resize(last / sliding_block + 1);
    for (auto* blocks : {&one.full_blocks, &one.sliding_blocks})
      std::ranges::generate(*blocks, [&] { return 1 + below(9999); });
    one.adapter = below(4) - 1;
    one.state = below(100);
    one.top_k = below(50);
    if (below(4) == 0) {
      one.rope.resize(one.prompt.size());
      for (auto& axes : one.rope) axes = {below(9), below(9), below(9)};
      one.rope_delta = -3;
      one.images = {{2, 9}};
    }
  }
  return all;
}

std::vector<agent> agents_of(const sample& data) {
  std::mt19937 random(6);
  const auto any = [&] { return static_cast<float>(random() % 100); };
  std::vector<agent> all(data.rows.size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    agent& one = all[row];
    one.alive = random() % 3 != 0;
    one.position = {any(), any(), 1};
    one.health = any();
    one.legal = static_cast<std::uint32_t>(random()) | 1U;
    std::ranges::generate(one.seen, [&] { return static_cast<std::uint16_t>(random() % all.size()); });
    one.seen_count = data.length(row);
    for (auto& pickup : one.pickups) std::ranges::generate(pickup, any);
    one.pickup_count = random() % (most_pickups + 1);
    for (auto& frame : one.past) std::ranges::generate(frame, any);
    one.head = random() % past_frames;
    one.past_count = std::min<std::size_t>(1 + random() % 20, past_frames);
    for (auto& layer : one.memory) std::ranges::generate(layer, any);
  }
  return all;
}

frame_results results_for(const std::vector<agent>& all) {
  std::mt19937 random(7);
  frame_results made;
  for (std::size_t slot = 0; slot < all.size() && made.live.size() < frame_rows; ++slot) {
    if (all[slot].alive) made.live.push_back(slot);
  }
  for (std::size_t row = 0; row < frame_rows; ++row) {
    made.actions.push_back(static_cast<std::int64_t>(random() % action_count));
    for (auto& layer : made.memory.emplace_back())
      std::ranges::generate(layer, [&] { return static_cast<float>(random() % 100); });
  }
  return made;
}

}  // namespace bench
