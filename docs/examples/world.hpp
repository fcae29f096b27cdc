// Stands in for a game engine: characters whose surroundings change with every frame, in fixed memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "game.hpp"

namespace game {

class world {
 public:
  world() {
    for (std::size_t i = 0; i < entities.size(); ++i) entities[i].fill(static_cast<float>(i + 1));
    std::iota(chatter.begin(), chatter.end(), std::uint16_t{1});
  }

  /// From 48 to 64 characters, with up to 16 entities nearby and 40 tokens heard.
  std::span<character> step() {
    for (character& one : cast_) {
      one.state.fill(static_cast<float>(draw(100)));
      one.nearby = std::span(entities).subspan(draw(200), draw(most_nearby));
      one.heard = std::span(chatter).subspan(draw(200), draw(40));
    }
    return std::span(cast_).first(most_characters - draw(16));
  }

  std::array<entity, 256> entities{};
  std::array<std::uint16_t, 256> chatter{};

 private:
  /// From 0 to `most`.
  std::size_t draw(std::size_t most) {
    seed_ = seed_ * 1664525U + 1013904223U;
    return (seed_ >> 16U) % (most + 1);
  }

  std::array<character, most_characters> cast_{};
  std::uint32_t seed_ = 1;
};

}  // namespace game
