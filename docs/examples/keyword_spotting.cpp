// Keyword spotting: mel frames arrive in pieces, and each second of them goes into an int8 model's own input buffer.
#include <array>
#include <cstdint>
#include <unjag/features.hpp>

#include "expect.hpp"
#include "support/counted_heap.hpp"

namespace uj = unjag;

using frame = std::array<float, 10>;
constexpr std::size_t window_frames = 49;
constexpr uj::field<"mel", uj::ragged<float, 10>> mel;

constexpr frame mean{1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
constexpr frame deviation{1, 1, 1, 1, 1, 2, 2, 2, 2, 2};
constexpr uj::collator model_input{uj::channels_first(
    uj::quantized<std::int8_t>(uj::normalized(uj::padded(mel), mean, deviation), {.scale = 0.5, .zero_point = -128}))};

int main() {
  const std::size_t allocations = heap::requests;
  std::array<std::int8_t, 10 * window_frames> input{};  // [1, 10, 49]
  uj::live_windows<frame, window_frames> windows({.hop = 10});
  int runs = 0;

  const auto run_model = [&](uj::ring<frame> window) {
    model_input.into(uj::buffers{mel = input}, uj::record{mel = window});
    // Frame `t` is all `t + 1`, and this window starts at frame `10 * runs`.
    expect(input[0] == 2 * 10 * runs - 128 && input.back() == 10 * runs + 48 - 128);
    ++runs;
  };

  float time = 0;
  for (int interrupt = 0; interrupt < 13; ++interrupt) {
    std::array<frame, 7> piece{};
    for (frame& one : piece) one.fill(++time);
    windows.push(piece, run_model);
  }
  expect(runs == 5 && heap::requests == allocations);
}
