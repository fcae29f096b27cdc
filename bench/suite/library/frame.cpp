// A game's frame in a static batch, with its enemies as a lazy range or as a list by value; and its results.
#include <ranges>

#include "../whole_jobs.hpp"
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::field<"self", uj::dense<float, 4>> self;
constexpr uj::field<"enemies", uj::ragged<float, 4>> enemies;
constexpr uj::field<"pickups", uj::ragged<float, 4>> pickups;
constexpr uj::field<"past", uj::ragged<float, 6>> past;
constexpr uj::field<"legal", uj::dense<float, action_count>> legal;
constexpr uj::field<"memory", uj::dense<float, 2, 32>> memory;

constexpr uj::collator observe{uj::stacked(self),
                               uj::padded(enemies, uj::width<most_enemies>),
                               uj::with_live_cell(uj::mask<float>(uj::named<"enemy_mask">, enemies)),
                               uj::padded(pickups, uj::width<most_pickups>),
                               uj::with_live_cell(uj::mask<float>(uj::named<"pickup_mask">, pickups)),
                               uj::padded(past, uj::width<past_frames>, {.side = uj::side::left}),
                               uj::stacked(legal),
                               uj::stacked(memory)};

auto lazy_enemies(const agent* world, const agent& one) {
  return std::span(one.seen).first(one.seen_count) |
         std::views::filter([world](std::uint16_t index) { return world[index].alive; }) |
         std::views::take(most_enemies) |
         std::views::transform([world, &one](std::uint16_t index) { return relative(world[index], one); });
}

struct enemy_list {
  std::array<std::array<float, 4>, most_enemies> items;
  std::size_t count = 0;

  static constexpr std::size_t capacity() { return most_enemies; }
  [[nodiscard]] const auto* begin() const { return items.data(); }
  [[nodiscard]] const auto* end() const { return items.data() + count; }
};

enemy_list listed_enemies(const agent* world, const agent& one) {
  enemy_list found;
  for (std::size_t i = 0; i < one.seen_count && found.count < most_enemies; ++i) {
    if (world[one.seen[i]].alive) found.items[found.count++] = relative(world[one.seen[i]], one);
  }
  return found;
}

std::array<float, action_count> legal_actions(const agent& one) {
  std::array<float, action_count> each;
  for (std::size_t i = 0; i < action_count; ++i) each[i] = static_cast<float>(one.legal >> i & 1U);
  return each;
}

template <auto Enemies>
std::unique_ptr<runner> frame(const sample& data) {
  using batch_type = uj::static_batch<decltype(observe), frame_rows>;
  auto step = [all = agents_of(data)](const std::unique_ptr<batch_type>& batch, picks picked) {
    const auto rows = uj::borrow(
        all,
        self =
            [](const agent& one) {
              return std::array{one.position[0], one.position[1], one.position[2], one.health / 100};
            },
        enemies = [world = all.data()](const agent& one) { return Enemies(world, one); },
        pickups = [](const agent& one) { return std::span(one.pickups).first(one.pickup_count); },
        past = [](const agent& one) { return uj::ring(one.past, one.head, one.past_count); },
        legal = [](const agent& one) { return legal_actions(one); }, memory = &agent::memory);
    observe.into(*batch, rows.take(picked));
  };
  return stepping(data, std::make_unique<batch_type>(), std::move(step),
                  [](const auto& batch) { return tensors_of(*batch); });
}

std::unique_ptr<runner> results(const sample& data) {
  static constexpr uj::collator remember{uj::stacked(memory)};
  std::vector<agent> world = agents_of(data);
  frame_results given = results_for(world);
  auto filled = std::make_unique<uj::static_batch<decltype(remember), frame_rows>>();
  remember.into(*filled, uj::borrow(world, memory = &agent::memory).take(picks(given.live)));
  auto step = [batch = std::move(filled), model = std::move(given)](std::vector<agent>& all, picks /*picked*/) {
    uj::restore_order(*batch, model.actions, all | std::views::transform(&agent::action), model.memory,
                      all | std::views::transform(&agent::memory));
  };
  return stepping(data, std::move(world), std::move(step), [](const auto& all) { return outputs_of(all); });
}

const enrolment entries{BENCH_BUILD,
                        {{job::frame, BENCH_NAME, frame<lazy_enemies>},
                         {job::frame_by_value, BENCH_NAME, frame<listed_enemies>},
                         {job::results, BENCH_NAME, results}}};

}  // namespace
}  // namespace bench
