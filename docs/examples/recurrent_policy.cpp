// Recurrent state and an action mask go out to a model and come back, with no allocation.
#include "recurrent_policy.hpp"

#include <algorithm>

#include "expect.hpp"
#include "support/counted_heap.hpp"

namespace {

using namespace policy;

/// It takes the first legal action. Each layer counts, in steps of its own size, the cells that the agent attends to.
void stand_in_model(const inputs& in, outputs& out) {
  for (std::size_t row = 0; row < rows; ++row) {
    const auto legal_here = std::span(in.legal).subspan(row * actions, actions);
    out.action[row] = std::ranges::max_element(legal_here) - legal_here.begin();
    const auto cells = std::ranges::count(std::span(in.seen_mask).subspan(row * most_seen, most_seen), 1.F);
    for (std::size_t layer = 0; layer < layers; ++layer) {
      for (std::size_t at = (layer * rows + row) * hidden, end = at + hidden; at < end; ++at)
        out.state[at] = in.state[at] + static_cast<float>(cells) * static_cast<float>(layer + 1);
    }
  }
}

}  // namespace

int main() {
  const std::size_t allocations = heap::requests;
  const std::array<vec3, 2> others{{{1, 2, 3}, {4, 5, 6}}};
  std::array<agent, 3> all{{{{}, 0b00100}, {others, 0b00001}, {others, 0b11000}}};
  const std::array<std::uint16_t, 2> awake{2, 0};

  for (int frame = 0; frame < 10; ++frame) expect(think(all, awake, stand_in_model).ok());

  expect(all[2].action == 3 && all[2].memory[0][0] == 20 && all[2].memory[1][7] == 40);
  expect(all[0].action == 2 && all[0].memory[0][0] == 10);  // it sees nothing, so it has only the live cell
  expect(all[1].memory[0][0] == 0);                         // it was asleep
  expect(heap::requests == allocations);
}
