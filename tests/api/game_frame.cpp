// Each frame, the living characters of a game fill one static batch, with no heap.
#include <array>
#include <cstdint>
#include <span>
#include <unjag/unjag.hpp>

#include "expect.hpp"
#include "support/counted_heap.hpp"

namespace uj = unjag;

namespace {

namespace col {
constexpr uj::field<"position", uj::dense<float, 2>> position;
constexpr uj::field<"health", uj::scalar<std::int32_t>> health;
constexpr uj::field<"events", uj::ragged<std::int16_t>> events;
constexpr uj::field<"event_mask", uj::ragged<std::int8_t>> event_mask;
}  // namespace col

constexpr std::size_t most_characters = 4;
constexpr std::size_t most_events = 4;

struct character {
  std::array<float, 2> position{};
  std::int32_t health = 0;
  std::array<std::int16_t, 16> log{};
  std::size_t logged = 0;

  std::span<const std::int16_t> events() const { return {log.data(), logged}; }
};

constexpr uj::collator observe{uj::stacked(col::position), uj::stacked<float>(col::health),
                               uj::padded<std::int32_t>(col::events, uj::width<most_events>, {.value = -1}),
                               uj::with_live_cell(uj::mask(col::event_mask, col::events))};

constinit uj::static_batch<decltype(observe), most_characters> frame;

uj::status observe_living(std::span<const character> cast) {
  const auto rows = uj::borrow(cast, col::position = &character::position, col::health = &character::health,
                               col::events = &character::events);
  const auto recent = uj::truncate(rows, col::events, {.max_length = most_events, .side = uj::side::left});
  frame.clear();
  for (const auto row : recent) {
    if (row[col::health] <= 0) continue;
    UNJAG_TRY(observe.try_push(frame, row));
  }
  return observe.try_finish(frame);
}

void expect_frame_of(std::span<const character> cast) {
  std::size_t row = 0;
  for (const character& one : cast) {
    if (one.health <= 0) continue;
    EXPECT(frame[col::position](row, 0) == one.position[0] && frame[col::position](row, 1) == one.position[1]);
    EXPECT(frame[col::health](row) == static_cast<float>(one.health));
    const auto recent = one.events().last(std::min(one.logged, most_events));
    for (std::size_t i = 0; i < most_events; ++i) {
      EXPECT(frame[col::events](row, i) == (i < recent.size() ? recent[i] : -1));
      EXPECT(frame[col::event_mask](row, i) == (i < recent.size() || i == 0 ? 1 : 0));
    }
    ++row;
  }
  for (std::size_t i = 0; i < frame.capacity(); ++i) EXPECT(frame.used()(i) == (i < row));
  for (; row < frame.capacity(); ++row) {
    EXPECT(frame[col::health](row) == 0 && std::ranges::count(frame[col::event_mask][row], 1) == 1);
  }
}

}  // namespace

int main() {
  if (!heap::is_counted()) return 77;
  std::array<character, 5> cast{{{{0, 1}, 9}, {{2, 3}, 2}, {{4, 5}, 0}, {{6, 7}, 5}, {{8, 9}, 20}}};
  const std::size_t before = heap::requests;

  for (std::size_t tick = 0; tick < 12; ++tick) {
    EXPECT(observe_living(cast));
    expect_frame_of(cast);
    for (std::size_t i = 0; i < cast.size(); ++i) {
      character& one = cast[i];
      one.position[0] += 0.5F;
      one.health -= 1;
      if ((tick + i) % 3 != 0) one.log[one.logged++] = static_cast<std::int16_t>(10 * tick + i);
    }
  }

  for (character& one : cast) one.health = 1;
  EXPECT(fails(observe_living(cast), uj::errc::no_room));
  EXPECT(heap::requests == before);
}
