// Padded structs, bitsets and row numbers of any type are borrowed with no heap, and checked like anything else.
#include <array>
#include <bitset>
#include <cstdint>
#include <deque>
#include <limits>
#include <ranges>
#include <span>
#include <unjag/unjag.hpp>
#include <vector>

#include "api/expect.hpp"
#include "support/counted_heap.hpp"

namespace uj = unjag;

namespace {

struct alignas(16) vec3 {
  float x, y, z;
};
struct tagged {
  float x, y, z;
  int id;
};

}  // namespace

template <>
struct uj::tensor_traits<vec3> : uj::plain_struct<float, 3> {};
template <>
struct uj::tensor_traits<tagged> : uj::struct_prefix<float, 3> {};

namespace {

constexpr uj::field<"place", uj::dense<float, 3>> place;
constexpr uj::field<"box", uj::dense<float, 2, 3>> box;
constexpr uj::field<"path", uj::ragged<float, 3>> path;
constexpr uj::field<"health", uj::scalar<float>> health;

struct agent {
  vec3 place{1, 2, 3};
  std::vector<vec3> path{{1, 2, 3}, {4, 5, 6}};
  std::array<vec3, 2> box{{{1, 2, 3}, {4, 5, 6}}};
  std::array<vec3, 3> log{{{4, 5, 6}, {7, 8, 9}, {1, 2, 3}}};
  std::deque<tagged> seen{{1, 2, 3, 7}, {4, 5, 6, 8}};
  std::bitset<70> legal = std::bitset<70>(5).set(69);
};

template <class Collator, class Rows>
auto without_heap(const Collator& collate, const Rows& rows) {
  uj::static_batch<Collator, 1> batch;
  const std::size_t before = heap::requests;
  collate.into(batch, rows);
  EXPECT(heap::requests == before);
  return batch;
}

constexpr uj::collator paths{uj::padded(path, uj::width<3>)};

void expect_path(const auto& rows) {
  const auto batch = without_heap(paths, rows);
  EXPECT(equals(batch[path], {1, 2, 3, 4, 5, 6, 0, 0, 0}));
}

void padded_structs() {
  std::array<agent, 1> agents;
  const auto through = [&](auto projection) { return uj::borrow(agents, path = projection); };
  expect_path(through(&agent::path));
  expect_path(through(&agent::box));
  expect_path(through(&agent::seen));
  expect_path(through([](const agent& a) { return a.box; }));
  expect_path(through([](const agent& a) { return std::span(a.path); }));
  expect_path(through([](const agent& a) { return uj::ring(a.log, 2, 2); }));
  expect_path(through([](const agent& a) { return a.path | std::views::filter([](vec3 at) { return at.x > 0; }); }));
  expect_path(uj::record{path = agents[0].path});
  expect_path(uj::table{path = std::vector{agents[0].path, {}}}.slice(0, 1));
  expect_path(uj::concat(through(&agent::path), through(&agent::path)).slice(1));

  constexpr uj::collator fixed{uj::stacked(place), uj::stacked(box)};
  const auto expect_fixed = [&](const auto& rows) {
    const auto batch = without_heap(fixed, rows);
    EXPECT(equals(batch[place], {1, 2, 3}) && equals(batch[box], {1, 2, 3, 4, 5, 6}));
  };
  expect_fixed(uj::borrow(agents, place = &agent::place, box = &agent::box));
  expect_fixed(uj::record{place = agents[0].seen[0], box = agents[0].box});
  expect_fixed(
      uj::table{place = std::vector{agents[0].place}, box = std::array<std::array<vec3, 2>, 1>{agents[0].box}});

  const auto bad = paths.try_measure(through([](const agent& a) { return uj::ring(a.log, 3, 1); }));
  EXPECT(fails(bad, uj::errc::out_of_range) && bad.error().field == "path" && bad.error().row == 0);

  agents[0].path.resize(3);
  const auto own = std::span(&agents[0].path[0].x, 9);
  EXPECT(fails(paths.try_into(uj::buffers{path = own}, through(&agent::path)), uj::errc::bad_destination));
}

template <class T>
void bitsets() {
  constexpr uj::field<"legal", uj::dense<T, 70>> legal;
  const auto expect_bits = [&](const auto& rows) {
    const auto batch = without_heap(uj::collator{uj::stacked<float>(legal)}, rows);
    for (std::size_t i = 0; i < 70; ++i) EXPECT(batch[legal](0, i) == (i == 0 || i == 2 || i == 69 ? 1 : 0));
  };
  const std::array<agent, 1> agents;
  expect_bits(uj::borrow(agents, legal = &agent::legal));
  expect_bits(uj::borrow(agents, legal = [](const agent& a) { return a.legal; }));
  expect_bits(uj::record{legal = agents[0].legal});
  expect_bits(uj::table{legal = std::vector{agents[0].legal}});
}

template <class T>
void row_numbers() {
  constexpr uj::collator collate{uj::stacked(health)};
  const std::array<float, 3> values{10, 11, 12};
  const auto rows = uj::borrow(health = values);
  std::array<T, 11> numbers{2, 0, 1};
  uj::static_batch<decltype(collate), 11> batch;
  const std::size_t before = heap::requests;
  collate.into(batch, rows.take(std::span(numbers)));
  EXPECT(heap::requests == before && batch[health](0) == 12 && batch[health](2) == 11);
  const auto owned = collate(rows.take(std::span<const T>(numbers.data(), 2)));
  EXPECT(equals(owned.source_rows(), {2, 0}));

  for (T& number : numbers) {
    for (const T bad : {T{3}, static_cast<T>(-1), std::numeric_limits<T>::max()}) {
      number = bad;
      const auto taken = rows.try_take(std::span(numbers));
      EXPECT(fails(taken, uj::errc::out_of_range) && (taken.error().actual < 0) == (bad < T{1}));
    }
    number = 0;
  }
  EXPECT(fails(rows.slice(0, 0).try_take(std::span(numbers)), uj::errc::out_of_range));

  const uj::collator as_numbers{uj::stacked<T>(health)};
  const auto over_numbers = as_numbers.try_into(uj::buffers{health = numbers}, rows.take(std::span(numbers)));
  EXPECT(fails(over_numbers, uj::errc::bad_destination));
}

}  // namespace

int main() {
  if (!heap::is_counted()) return 77;
  padded_structs();
  bitsets<bool>();
  bitsets<float>();
  bitsets<uj::float16>();
  row_numbers<std::int8_t>();
  row_numbers<std::uint32_t>();
  row_numbers<std::int64_t>();
  row_numbers<std::size_t>();
}
