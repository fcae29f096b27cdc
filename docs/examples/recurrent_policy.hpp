// A frame for a policy with a recurrent network, which takes and gives its state as [layers, B, H].
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <unjag/unjag.hpp>

namespace policy {

namespace uj = unjag;

inline constexpr std::size_t rows = 4, most_seen = 3, actions = 5, layers = 2, hidden = 8;

struct alignas(16) vec3 {
  float x, y, z;
};

}  // namespace policy

template <>
struct unjag::tensor_traits<policy::vec3> : unjag::plain_struct<float, 3> {};

namespace policy {

struct agent {
  std::span<const vec3> seen;
  std::bitset<actions> legal;
  std::array<std::array<float, hidden>, layers> memory{};
  std::uint8_t action = 0;
};

/// The engine's own tensors.
struct inputs {
  std::array<float, rows * most_seen * 3> seen;
  std::array<float, rows * most_seen> seen_mask;
  std::array<float, rows * actions> legal;
  std::array<float, layers * rows * hidden> state;
};

struct outputs {
  std::array<std::int64_t, rows> action;
  std::array<float, layers * rows * hidden> state;
};

inline constexpr uj::field<"seen", uj::ragged<float, 3>> seen;
inline constexpr uj::field<"seen_mask", uj::ragged<float>> seen_mask;
inline constexpr uj::field<"legal", uj::dense<float, actions>> legal;
inline constexpr uj::field<"state", uj::dense<float, layers, hidden>> state;

inline constexpr uj::collator observe{uj::padded(seen, uj::width<most_seen>),
                                      uj::with_live_cell(uj::mask(seen_mask, seen)), uj::stacked(legal),
                                      uj::stacked(state)};

/// The engine's [layers, B, H] as [B, layers, H].
template <class T>
uj::strided_view<T, 3> by_agent(T* first) {
  return uj::strided_view(uj::tensor_view<T, 3>(first, {layers, rows, hidden})).transposed(0, 1);
}

/// Lets the agents that are `awake` choose. `run(inputs, outputs)` is the model.
inline uj::status think(std::span<agent> all, std::span<const std::uint16_t> awake, auto run) {
  const auto chosen = uj::borrow(all, seen = &agent::seen, legal = &agent::legal, state = &agent::memory).take(awake);
  inputs in;
  // The shape of the state makes it a batch of `rows`, however many are awake.
  const auto batch = observe.try_into(
      uj::buffers{seen = in.seen, seen_mask = in.seen_mask, legal = in.legal, state = by_agent(in.state.data())},
      chosen);
  UNJAG_TRY(batch);

  outputs out;
  run(in, out);
  return uj::try_restore_order(uj::made_from(*batch, chosen), out.action, all | std::views::transform(&agent::action),
                               by_agent(out.state.data()), all | std::views::transform(&agent::memory));
}

}  // namespace policy
