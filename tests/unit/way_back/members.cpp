// restore_order to the members of entities: strides, shapes and narrowing.

#include "support/check.hpp"

namespace {

struct vec3 {
  float x, y, z;
};
enum class move : std::uint8_t { stay, walk, run };

struct agent {
  std::int64_t label = 0;
  std::array<std::array<float, 3>, 2> state{};
  float raw[2][3] = {};
  vec3 aim{};
  int action = -1;
  std::array<std::uint8_t, 2> buttons{};
  move gait = move::stay;
};

}  // namespace

template <>
struct uj::tensor_traits<vec3> : uj::plain_struct<float, 3> {};

namespace {

constexpr uj::collator labels{uj::stacked(col::label)};

/// Agents 3 and 1, and an unused row.
struct frame {
  std::array<agent, 4> world{};
  uj::static_batch<decltype(labels), 3> batch;
  std::array<float, 18> numbers{};

  frame() {
    labels.into(batch, uj::borrow(world, col::label = &agent::label).take({3, 1}));
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<float>(i);
  }
  auto each(auto member) { return world | std::views::transform(member); }
  [[nodiscard]] auto layers() const {
    return uj::strided_view(uj::tensor_view<const float, 3>(numbers.data(), {2, 3, 3}));
  }
};

}  // namespace

TEST_CASE_FIXTURE(frame, "rows of a strided tensor go to arrays and structs") {
  const auto rows = layers().transposed(0, 1);
  uj::restore_order(batch, rows, each(&agent::state), rows.reversed(2), each(&agent::raw));
  CHECK(list_of(world[3].state | std::views::join) == list{0, 1, 2, 9, 10, 11});
  CHECK(list_of(world[1].state | std::views::join) == list{3, 4, 5, 12, 13, 14});
  CHECK(list_of(world[0].state | std::views::join) == list(6));
  CHECK(list_of(world[1].raw[1]) == list{14, 13, 12});

  uj::restore_order(batch, uj::tensor_view<const float, 2>(numbers.data(), {3, 3}), each(&agent::aim));
  CHECK((world[1].aim.x == 3 && world[1].aim.z == 5 && world[3].aim.y == 1));

  std::array<double, 12> wide{};
  uj::restore_order(batch, std::array<vec3, 3>{{{1, 2, 3}, {4, 5, 6}}},
                    uj::strided_view(uj::tensor_view<double, 2>(wide.data(), {3, 4})).transposed(0, 1));
  CHECK(list_of(wide) == list{0, 4, 0, 1, 0, 5, 0, 2, 0, 6, 0, 3});
}

TEST_CASE_FIXTURE(frame, "the shape of a row must be that of its member") {
  const auto code = [&](const auto& results) {
    return code_of(uj::try_restore_order(batch, results, each(&agent::state)));
  };
  CHECK(code(layers()) == uj::errc::wrong_shape);
  CHECK(code(uj::tensor_view<const float, 3>(numbers.data(), {3, 3, 2})) == uj::errc::wrong_shape);
  CHECK(code(layers().transposed(0, 3)) == uj::errc::out_of_range);
  CHECK(code(uj::strided_view<const float, 3>(world[3].state[0].data(), {3, 2, 3}, {0, 3, 1})) ==
        uj::errc::bad_destination);

  const list values{7, 8, 9, 0, 0, 0};
  using matrix = uj::tensor_view<const std::int64_t, 2>;
  CHECK(code_of(uj::try_restore_order(batch, matrix(values.data(), {3, 2}), each(&agent::action))) ==
        uj::errc::wrong_shape);
  uj::restore_order(batch, matrix(values.data(), {3, 1}), each(&agent::action));
  CHECK(list_of(each(&agent::action)) == list{-1, 8, -1, 7});
}

TEST_CASE_FIXTURE(frame, "integers narrow with a check, before anything is written") {
  constexpr std::int64_t huge = std::int64_t{1} << 40U;
  const uj::status outcome =
      uj::try_restore_order(batch, list{5, 6, 7}, each(&agent::action), list{1, 256, 0}, each(&agent::gait));
  CHECK(code_of(outcome) == uj::errc::narrowing);
  CHECK(message_of(outcome) == "row 1: 256 doesn't fit the element type, which ends at 255");
  CHECK(uj::try_restore_order(batch, list{-huge, huge, 0}, each(&agent::action)).error().row == 3);
  const std::array<std::array<int, 2>, 3> pressed{{{1, 2}, {3, -1}}};
  CHECK(uj::try_restore_order(batch, pressed, each(&agent::buttons)).error().row == 1);
  CHECK(list_of(each(&agent::action)) == list(4, -1));
  CHECK((world[3].gait == move::stay && world[3].buttons[0] == 0));

  uj::restore_order(batch, list{-5, 6, huge}, each(&agent::action), list{1, 2, -1}, each(&agent::gait));
  CHECK(list_of(each(&agent::action)) == list{-1, 6, -1, -5});
  CHECK(list_of(each(&agent::gait)) == list{0, 2, 0, 1});
}

TEST_CASE_FIXTURE(frame, "results of any type are assigned to places of that type") {
  std::vector<std::string> names(4);
  uj::restore_order(batch, std::vector<std::string>{"a", "b", "c"}, names, std::array{move::run, move::walk, move::run},
                    each(&agent::gait));
  CHECK(names == std::vector<std::string>{"", "b", "", "a"});
  CHECK(list_of(each(&agent::gait)) == list{0, 1, 0, 2});
}

TEST_CASE("a large frame finds a fault in any of its rows") {
  constexpr std::size_t count = 37;
  struct unit {
    std::int64_t label;
    std::int16_t action;
    std::array<std::array<float, 19>, 2> state;
  };
  std::vector<unit> world(2 * count);
  std::vector<std::size_t> live(count);
  for (std::size_t row = 0; row < count; ++row) live[row] = 2 * row + 1;
  std::vector<float> numbers(std::size_t{2} * 40 * 19);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<float>(i);
  const auto state = uj::strided_view(uj::tensor_view<float, 3>(numbers.data(), {2, 40, 19})).transposed(0, 1);
  list actions(40, 1'000'000);
  std::fill_n(actions.begin(), count, 5);

  uj::static_batch<decltype(labels), 40> batch;
  const auto restore = [&](const auto& states) {
    labels.into(batch, uj::borrow(world, col::label = &unit::label).take(std::span<const std::size_t>(live)));
    return uj::try_restore_order(batch, actions, world | std::views::transform(&unit::action), states,
                                 world | std::views::transform(&unit::state));
  };
  for (std::size_t row = 0; row < count; ++row) {
    actions[row] = 32768;
    CHECK(restore(state).error().row == live[row]);
    actions[row] = 5;
    const uj::strided_view<float, 3> own(world[live[row]].state[1].data() + 18, {40, 2, 19}, {});
    CHECK(restore(own).error().row == live[row]);
    if (row == 0) continue;
    live[row] -= 2;
    CHECK(restore(state).error().row == live[row]);
    live[row] += 2;
  }
  std::vector<std::int64_t> too_few(2 * count - 1);
  REQUIRE(std::ranges::all_of(world, [](const unit& one) { return one.action == 0; }));
  REQUIRE(restore(state));
  CHECK(code_of(uj::try_restore_order(batch, actions, too_few)) == uj::errc::out_of_range);
  for (std::size_t row = 0; row < count; ++row) {
    CHECK((world[2 * row].action == 0 && world[live[row]].action == 5));
    for (std::size_t i = 0; i < 38; ++i) CHECK(world[live[row]].state[i / 19][i % 19] == state(row, i / 19, i % 19));
  }
}
