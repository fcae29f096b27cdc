// A game's frame loop: no heap, and errors as values. The schema and the collator are in game.hpp.
#include "game.hpp"

#include <algorithm>
#include <cstdio>

#include "expect.hpp"
#include "world.hpp"

namespace col = game::col;

constinit game::observation frame;

int main() {
  game::world world;

  for (int tick = 0; tick < 600; ++tick) {
    const auto cast = world.step();
    if (const uj::status status = game::observe_all(cast, frame); !status) {
      std::puts(status.error().message().c_str());
      return 1;
    }

    // The network reads frame[col::state].data() and the rest. The addresses and the shapes never change.
    expect(frame[col::nearby].shape(), {64, 16, 8});
    for (std::size_t row = 0; row < frame.capacity(); ++row) {
      const auto mask = frame[col::nearby_mask][row];
      const auto live = static_cast<std::size_t>(std::ranges::count(mask, 1.0F));
      expect(frame.used()[row] == (row < cast.size()));
      expect(live == std::max<std::size_t>(frame.used()[row] ? cast[row].nearby.size() : 0, 1));
    }
    expect(frame[col::heard][0][game::most_heard - 1] == (cast[0].heard.empty() ? 0 : cast[0].heard.back()));
  }

  const auto crowded = world.step();
  crowded[3].nearby = std::span(world.entities).first(17);
  const uj::status status = game::observe_all(crowded, frame);
  expect(!status && status.error().message().view().starts_with("field 'nearby', row 3: 17 items don't fit"));
}
