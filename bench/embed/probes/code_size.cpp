// One schema and its collator, as a function that an engine calls.
#include "../../../docs/examples/game.hpp"

bool collate_frame(std::span<const game::character> cast, game::observation& out) {
  return static_cast<bool>(game::observe_all(cast, out));
}
