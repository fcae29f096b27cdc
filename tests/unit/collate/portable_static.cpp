// Static batches. The `portable` files run on every target, so they use no exception or thread.
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/check.hpp"

namespace {

constexpr uj::field<"place", uj::dense<float, 2>> place;

constexpr uj::collator observe{uj::padded<std::int16_t>(col::ids, uj::width<3>, {.value = -1}),
                               uj::mask(col::mask, col::ids), uj::stacked(place)};
using frame_type = uj::static_batch<decltype(observe), 3>;

static_assert(frame_type::capacity() == 3);
static_assert(std::is_trivially_copyable_v<frame_type> && std::is_trivially_destructible_v<frame_type>);

constinit frame_type global_frame;

struct agent {
  std::vector<std::int32_t> ids;
  std::array<float, 2> place{};
};

uj::status push(frame_type& frame, const std::vector<agent>& agents) {
  return observe.try_push(frame, uj::borrow(agents, col::ids = &agent::ids, place = &agent::place));
}

uj::status fill(frame_type& frame, const std::vector<agent>& agents) {
  return observe.try_into(frame, uj::borrow(agents, col::ids = &agent::ids, place = &agent::place));
}

/// Everything that can be read from a frame.
lists contents(const frame_type& frame) {
  lists all{{static_cast<std::int64_t>(frame.size())}, list_of(frame.used())};
  frame.for_each([&](auto /*field*/, auto tensor) { all.push_back(list_of(tensor)); });
  return all;
}

}  // namespace

TEST_CASE("a constinit batch takes rows and records, and finish pads the rest") {
  frame_type& frame = global_frame;
  frame.clear();
  CHECK(push(frame, {{{1, 2}, {10, 11}}}));
  CHECK(observe.try_push(frame, uj::record{col::ids = std::vector{3, 4, 5}, place = std::array{20.0F, 21.0F}}));
  CHECK(observe.try_finish(frame));

  CHECK(frame.size() == 2);
  CHECK(list_of(frame.used()) == list{1, 1, 0});
  CHECK(lists_of(frame[col::ids]) == lists{{1, 2, -1}, {3, 4, 5}, {-1, -1, -1}});
  CHECK(lists_of(frame[col::mask]) == lists{{1, 1, 0}, {1, 1, 1}, {0, 0, 0}});
  CHECK(lists_of(frame[place]) == lists{{10, 11}, {20, 21}, {0, 0}});
  frame.for_each([](auto /*field*/, auto tensor) { CHECK(reinterpret_cast<std::uintptr_t>(tensor.data()) % 64 == 0); });
}

TEST_CASE("nothing is left of the frame before") {
  frame_type frame;
  CHECK(fill(frame, std::vector<agent>(3, {{7, 7, 7}, {7, 7}})));
  CHECK(fill(frame, {agent{}}));
  CHECK(list_of(frame.used()) == list{1, 0, 0});
  CHECK(list_of(frame[col::mask]) == list(9, 0));
  CHECK(list_of(frame[col::ids]) == list(9, -1));
  CHECK(list_of(frame[place]) == list(6, 0));

  CHECK(push(frame, {{{8, 9}}}));  // a finished batch can take more
  CHECK(observe.try_finish(frame));
  CHECK(lists_of(frame[col::mask]) == lists{{0, 0, 0}, {1, 1, 0}, {0, 0, 0}});
}

TEST_CASE("a live cell is in every empty row, on the side and with the values of its mask") {
  constexpr auto live = uj::with_live_cell(uj::mask(col::mask, col::ids, {.attend = 5, .ignore = -1}));
  constexpr uj::collator left{uj::padded(col::ids, uj::width<2>, {.side = uj::side::left}), live};
  const std::vector<std::vector<std::int32_t>> rows{{1, 2}, {}};
  uj::static_batch<decltype(left), 3> frame;
  CHECK(left.try_push(frame, uj::borrow(col::ids = rows)));
  CHECK(left.try_finish(frame));
  CHECK(lists_of(frame[col::mask]) == lists{{5, 5}, {-1, 5}, {-1, 5}});

  decltype(uj::collator{live})::batch_type batch;
  CHECK(uj::collator{live}.try_into(batch, uj::borrow(col::ids = rows)));
  CHECK(lists_of(batch[col::mask]) == lists{{5, 5}, {5, -1}});
  CHECK(uj::collator{live}.try_into(batch, uj::borrow(col::ids = rows).slice(1, 1)));
  CHECK(lists_of(batch[col::mask]) == lists{{5}});
}

TEST_CASE("a static batch refuses bad rows whole, and stays as it was") {
  frame_type frame;
  CHECK(fill(frame, {{{1}, {2, 3}}}));
  const lists before = contents(frame);

  const agent good{{4}};
  const agent too_long{{1, 2, 3, 4}};
  const agent too_large{{40'000}};
  CHECK(message_of(push(frame, {good, good, good})) == "3 rows are given, but the batch has room for 2");
  CHECK(code_of(fill(frame, {good, good, good, good})) == uj::errc::no_room);
  for (const auto write : {push, fill}) {
    CHECK(code_of(write(frame, {good, too_long})) == uj::errc::too_long);
    CHECK(message_of(write(frame, {good, too_large})) ==
          "field 'input_ids', row 1: 40000 doesn't fit the element type, which ends at 32767");
  }
  CHECK(contents(frame) == before);
}

TEST_CASE("unused rows name no source row") {
  constexpr uj::collator numbers{uj::source_rows(col::label)};
  uj::static_batch<decltype(numbers), 4> frame;
  const std::vector<agent> agents(2);
  CHECK(numbers.try_into(frame, uj::borrow(agents, place = &agent::place)));
  CHECK(list_of(frame[col::label]) == list{0, 1, -1, -1});
  CHECK(frame.shape(col::label)[0] == 4);
}
