// A frame of an EnTT registry goes out to a policy, and the actions come back to its entities, with no allocation.
#include <array>
#include <entt/entity/registry.hpp>
#include <glm/vec3.hpp>
#include <ranges>
#include <unjag/unjag.hpp>

#include "../expect.hpp"
#include "support/counted_heap.hpp"

namespace uj = unjag;

template <>
struct uj::tensor_traits<glm::vec3> : uj::plain_struct<float, 3> {};

// Components, besides the position
struct brain {
  float health;
  std::vector<entt::entity> nearest;
  float throttle = 0;
};
struct goal {
  glm::vec3 place;
};

constexpr uj::field<"self", uj::dense<float, 2>> self;
constexpr uj::field<"nearby", uj::ragged<float, 3>> nearby;
constexpr uj::field<"has_goal", uj::scalar<bool>> has_goal;
constexpr auto nearby_mask = uj::named<"nearby_mask">;

constexpr uj::collator observe{uj::stacked(self), uj::padded(nearby, uj::width<4>),
                               uj::mask<float>(nearby_mask, nearby), uj::stacked<float>(has_goal)};
using observation = uj::static_batch<decltype(observe), 8>;

/// Stands in for a model: the distance to the nearest entity, for those that have a goal.
std::array<float, 8> policy(const observation& seen) {
  std::array<float, 8> throttles{};
  for (std::size_t row = 0; row < 8; ++row) throttles[row] = seen[has_goal](row) * seen[nearby](row, 0, 0);
  return throttles;
}

void think(entt::registry& world, observation& seen) {
  auto& brains = world.storage<brain>();
  const std::span agents(brains.data(), brains.size());
  const auto state = [&](entt::entity id) {
    return std::array{brains.get(id).health / 100, world.get<glm::vec3>(id).z};
  };
  const auto offsets = [&](entt::entity id) {
    return brains.get(id).nearest | std::views::transform([&world, own = world.get<glm::vec3>(id)](entt::entity other) {
             return world.get<glm::vec3>(other) - own;
           });
  };
  observe.into(seen, uj::borrow(
                         agents, self = state, nearby = offsets,
                         has_goal = [&](entt::entity id) { return world.all_of<goal>(id); }));

  const auto throttle_of = [&](entt::entity id) -> float& { return brains.get(id).throttle; };
  uj::restore_order(seen, policy(seen), agents | std::views::transform(throttle_of));
}

int main() {
  entt::registry world;
  std::array<entt::entity, 3> ids{};
  world.create(ids.begin(), ids.end());
  for (std::size_t i = 0; i < 3; ++i) world.emplace<glm::vec3>(ids[i], i * i, 0, 7);
  world.emplace<brain>(ids[2], 50.F, std::vector{ids[1], ids[0]});
  world.emplace<brain>(ids[0], 25.F, std::vector{ids[1]});
  world.emplace<goal>(ids[2]);

  observation seen;
  const std::size_t allocations = heap::requests;
  think(world, seen);
  expect(heap::requests == allocations);
  expect(seen[self][0], {0.5F, 7});
  expect(seen[nearby_mask][0], {1, 1, 0, 0});
  expect(world.get<brain>(ids[2]).throttle == -3 && world.get<brain>(ids[0]).throttle == 0);
  std::puts("1 passed, 0 failed");
}
