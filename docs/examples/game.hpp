// What 64 game characters observe, as the input of a policy network. The tests and the benchmark share this frame.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <unjag/unjag.hpp>

namespace uj = unjag;

namespace game {

using entity = std::array<float, 8>;

struct character {
  std::array<float, 32> state{};
  std::span<const entity> nearby;
  std::span<const std::uint16_t> heard;  // tokens, the latest last
};

namespace col {
inline constexpr uj::field<"state", uj::dense<float, 32>> state;
inline constexpr uj::field<"nearby", uj::ragged<float, 8>> nearby;
inline constexpr uj::field<"nearby_mask", uj::ragged<float>> nearby_mask;
inline constexpr uj::field<"heard", uj::ragged<std::uint16_t>> heard;
inline constexpr uj::field<"heard_mask", uj::ragged<float>> heard_mask;
}  // namespace col

inline constexpr std::size_t most_characters = 64;
inline constexpr std::size_t most_nearby = 16;
inline constexpr std::size_t most_heard = 24;

inline constexpr uj::collator observe{
    uj::stacked(col::state),
    uj::padded(col::nearby, uj::width<most_nearby>),
    uj::with_live_cell(uj::mask(col::nearby_mask, col::nearby)),
    uj::padded<std::int32_t>(col::heard, uj::width<most_heard>, {.side = uj::side::left}),
    uj::with_live_cell(uj::mask(col::heard_mask, col::heard)),
};

using observation = uj::static_batch<decltype(observe), most_characters>;

/// Old tokens are forgotten. Too many characters, or too many entities near one, is an error that leaves `out` alone.
inline uj::status observe_all(std::span<const character> cast, observation& out) {
  const auto rows = uj::borrow(cast, col::state = &character::state, col::nearby = &character::nearby,
                               col::heard = &character::heard);
  const auto recent = uj::truncate(rows, col::heard, {.max_length = most_heard, .side = uj::side::left});
  return observe.try_into(out, recent);
}

}  // namespace game
