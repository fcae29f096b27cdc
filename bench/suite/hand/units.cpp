// A game's structs, as one tensor for each member.
#include "by_hand.hpp"

namespace bench {
namespace {

struct unit_batch {
  tensor<std::int32_t> kinds;
  tensor<float> health;
  tensor<decltype(unit::state)> states;
  tensor<unit::neighbour> nearby;
  tensor<float> mask;
  friend outputs shown(const unit_batch& of) { return outputs_of(of.kinds, of.health, of.states, of.nearby, of.mask); }
};

std::unique_ptr<runner> units(const sample& data) {
  return by_hand<unit_batch>(data, [rows = units_of(data)](auto& batch, picks picked) {
    std::int32_t* kinds = batch.kinds.resize(picked.size());
    float* health = batch.health.resize(picked.size());
    auto* states = batch.states.resize(picked.size());
    unit::neighbour* nearby = batch.nearby.resize(picked.size() * most_nearby);
    float* mask = batch.mask.resize(picked.size() * most_nearby);
    for (const std::size_t index : picked) {
      const unit& one = rows[index];
      const std::size_t count = one.nearby.size();
      *kinds++ = one.kind;
      *health++ = one.health;
      *states++ = one.state;
      // Fills of a constant size are a few stores, with no branch on the count.
      for (std::size_t i = 0; i < most_nearby; ++i) nearby[i] = {};
      std::copy_n(one.nearby.data(), count, nearby);
      for (int i = 0; i < int{most_nearby}; ++i) mask[i] = i < static_cast<int>(count) ? 1.F : 0.F;
      nearby += most_nearby;
      mask += most_nearby;
    }
  });
}

const enrolment entries{BENCH_BUILD, {{job::units, BENCH_NAME, units}}};

}  // namespace
}  // namespace bench
