// The game example's frame, timed one at a time so that the slow ones show, beside a loop that does the same by hand.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "../../docs/examples/world.hpp"

namespace {

using namespace game;

/// Checks the sizes first, as unjag does, so that an error leaves `out` alone.
bool observe_by_hand(std::span<const character> cast, observation& out) {
  if (cast.size() > most_characters) return false;
  for (const character& one : cast) {
    if (one.nearby.size() > most_nearby) return false;
  }
  float* state = out[col::state].data();
  float* nearby = out[col::nearby].data();
  float* nearby_mask = out[col::nearby_mask].data();
  std::int32_t* heard = out[col::heard].data();
  float* heard_mask = out[col::heard_mask].data();
  static constexpr character nobody;
  for (std::size_t row = 0; row < most_characters; ++row) {
    const bool used = row < cast.size();
    const character& one = used ? cast[row] : nobody;
    state = std::copy(one.state.begin(), one.state.end(), state);

    const std::size_t seen = one.nearby.size();
    for (const entity& other : one.nearby) nearby = std::copy(other.begin(), other.end(), nearby);
    nearby = std::fill_n(nearby, (most_nearby - seen) * entity{}.size(), 0.0F);
    const std::size_t live = used ? seen : 1;
    nearby_mask = std::fill_n(std::fill_n(nearby_mask, live, 1.0F), most_nearby - live, 0.0F);
    *(nearby_mask - most_nearby) = 1;

    const auto recent = one.heard.last(std::min(one.heard.size(), most_heard));
    heard = std::copy(recent.begin(), recent.end(), std::fill_n(heard, most_heard - recent.size(), 0));
    const std::size_t audible = used ? recent.size() : 1;
    heard_mask = std::fill_n(std::fill_n(heard_mask, most_heard - audible, 0.0F), audible, 1.0F);
    heard_mask[-1] = 1;
  }
  return true;
}

bool observe_with_unjag(std::span<const character> cast, observation& out) {
  return static_cast<bool>(observe_all(cast, out));
}

bool both_agree() {
  world engine;
  observation ours;
  observation theirs;
  bool same = true;
  for (int frame = 0; frame < 100; ++frame) {
    const auto cast = engine.step();
    same = same && observe_with_unjag(cast, ours) && observe_by_hand(cast, theirs);
    ours.for_each([&](auto field, auto tensor) { same = same && std::ranges::equal(tensor, theirs[field]); });
  }
  return same;
}

void frames(benchmark::State& state, bool (*collate)(std::span<const character>, observation&)) {
  using clock = std::chrono::steady_clock;
  world engine;
  observation out;
  std::vector<double> seconds;
  seconds.reserve(static_cast<std::size_t>(state.max_iterations));
  for ([[maybe_unused]] const auto iteration : state) {
    const auto cast = engine.step();
    const auto start = clock::now();
    benchmark::DoNotOptimize(collate(cast, out));
    benchmark::DoNotOptimize(out);
    state.SetIterationTime(seconds.emplace_back(std::chrono::duration<double>(clock::now() - start).count()));
  }
  std::ranges::sort(seconds);
  state.counters["median"] = 1e6 * seconds[seconds.size() / 2];
  state.counters["p99.9"] = 1e6 * seconds[seconds.size() * 999 / 1000];
}

}  // namespace

int main(int count, char** arguments) {
  if (!both_agree()) {
    std::fputs("unjag and the hand-written loop give different tensors\n", stderr);
    return 1;
  }
  benchmark::Initialize(&count, arguments);
  benchmark::RegisterBenchmark("unjag", frames, observe_with_unjag)->UseManualTime()->Iterations(50'000);
  benchmark::RegisterBenchmark("hand_loop", frames, observe_by_hand)->UseManualTime()->Iterations(50'000);
  benchmark::RunSpecifiedBenchmarks();
}
