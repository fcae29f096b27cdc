// A game's frame: it clears every tensor, and then writes what the agents have. And its results.
#include <cstring>

#include "../whole_jobs.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

struct frame_tensors {
  template <class T, std::size_t Count = 1>
  using each = std::array<std::array<T, Count>, frame_rows>;

  each<float, 4> self;
  each<std::array<float, 4>, most_enemies> enemies;
  each<float, most_enemies> enemy_mask;
  each<std::array<float, 4>, most_pickups> pickups;
  each<float, most_pickups> pickup_mask;
  each<std::array<float, 6>, past_frames> past;
  each<float, action_count> legal;
  each<std::array<float, 32>, 2> memory;
};

struct frame_batch {
  std::unique_ptr<frame_tensors> all = std::make_unique<frame_tensors>();

  friend outputs shown(const frame_batch& batch) {
    const frame_tensors& of = *batch.all;
    return outputs_of(of.self, of.enemies, of.enemy_mask, of.pickups, of.pickup_mask, of.past, of.legal, of.memory);
  }
};

std::unique_ptr<runner> frame(const sample& data) {
  return by_hand<frame_batch>(data, [all = agents_of(data)](auto& batch, picks picked) {
    frame_tensors& out = *batch.all;
    std::memset(&out, 0, sizeof out);
    for (std::size_t row = 0; row < picked.size(); ++row) {
      const agent& one = all[picked[row]];
      out.self[row] = {one.position[0], one.position[1], one.position[2], one.health / 100};
      for (std::size_t i = 0, found = 0; i < one.seen_count && found < most_enemies; ++i) {
        if (!all[one.seen[i]].alive) continue;
        out.enemies[row][found] = relative(all[one.seen[i]], one);
        out.enemy_mask[row][found++] = 1;
      }
      std::copy_n(one.pickups.begin(), one.pickup_count, out.pickups[row].begin());
      std::fill_n(out.pickup_mask[row].begin(), one.pickup_count, 1.F);
      for (std::size_t i = 0; i < one.past_count; ++i)
        out.past[row][past_frames - one.past_count + i] = one.past[(one.head + i) % past_frames];
      for (std::size_t i = 0; i < action_count; ++i) out.legal[row][i] = static_cast<float>(one.legal >> i & 1U);
      out.memory[row] = one.memory;
    }
    for (std::size_t row = 0; row < frame_rows; ++row) out.enemy_mask[row][0] = out.pickup_mask[row][0] = 1;
  });
}

std::unique_ptr<runner> results(const sample& data) {
  std::vector<agent> world = agents_of(data);
  auto step = [model = results_for(world)](std::vector<agent>& all, picks /*picked*/) __attribute__((flatten)) {
    for (std::size_t row = 0; row < model.live.size(); ++row) {
      agent& one = all[model.live[row]];
      one.action = static_cast<int>(model.actions[row]);
      one.memory = model.memory[row];
    }
  };
  return stepping(data, std::move(world), std::move(step), [](const auto& all) { return outputs_of(all); });
}

const enrolment entries{
    BENCH_BUILD,
    {{job::frame, BENCH_NAME, frame}, {job::frame_by_value, BENCH_NAME, frame}, {job::results, BENCH_NAME, results}}};

}  // namespace
}  // namespace bench
