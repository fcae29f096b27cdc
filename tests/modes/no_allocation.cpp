// Built without exceptions or RTTI. A game's frames never allocate, nor does a server once it is warm.
#include <array>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <span>
#include <vector>

#include "../../docs/examples/expect.hpp"
#include "../../docs/examples/world.hpp"
#include "support/counted_heap.hpp"
#include "support/fields.hpp"

#if defined(__cpp_exceptions) || defined(__cpp_rtti)
#error "This file is meant to be built with -fno-exceptions -fno-rtti."
#endif

namespace {

std::size_t allocations_in(auto work) {
  const std::size_t before = heap::requests;
  work();
  return heap::requests - before;
}

void expect_error(const auto& outcome, uj::errc code, std::source_location at = std::source_location::current()) {
  expect(!outcome && outcome.error().code == code && !outcome.error().message().view().empty(), at);
}

constinit game::observation frame;

void play_frames() {
  game::world world;
  const std::array<game::character, game::most_characters + 1> crowd{};
  for (int tick = 0; tick < 10'000; ++tick) {
    const auto cast = world.step();
    expect(game::observe_all(cast, frame) && frame.size() == cast.size());

    expect_error(game::observe_all(crowd, frame), uj::errc::no_room);
    cast[0].nearby = std::span(world.entities).first(game::most_nearby + 1);
    expect_error(game::observe_all(cast, frame), uj::errc::too_long);
    cast[0].nearby = {reinterpret_cast<const game::entity*>(frame[game::col::nearby].data()), 1};
    expect_error(game::observe_all(cast, frame), uj::errc::bad_destination);
    expect(frame.size() == cast.size());
  }
}

/// A join of borrowed rows into the caller's memory, and the data errors that the frames don't meet.
void use_own_memory() {
  std::array<std::int32_t, 3> tokens{1, 2, 3};
  std::array<int, 3> offsets{0, 1, 3};
  const auto rows = uj::borrow(col::ids = uj::values_and_offsets(tokens, offsets));
  const auto joined = uj::join(rows, col::ids, uj::pattern{9, col::ids});
  const auto collate = [](const uj::pad_options<std::int8_t>& options = {}) {
    return uj::collator{uj::padded<std::int8_t>(col::ids, options)};
  };
  alignas(std::size_t) std::array<std::byte, 512> arena{};
  std::array<std::int8_t, 6> cells{};
  expect(collate().try_into(arena, joined) && collate().try_into(uj::buffers{col::ids = cells}, joined));
  expect(cells, {9, 1, 0, 9, 2, 3});

  expect_error(collate({.multiple_of = 0}).try_into(arena, joined), uj::errc::invalid_option);
  expect_error(collate({.width = SIZE_MAX}).try_into(arena, joined), uj::errc::overflow);
  const std::array<std::size_t, 1> third{2};
  expect_error(rows.try_take(std::span<const std::size_t>(third)), uj::errc::out_of_range);
  const auto second = rows.slice(1);
  tokens[2] = 300;
  expect_error(collate().try_into(arena, second), uj::errc::narrowing);
  offsets[2] = 4;
  expect_error(collate().try_into(arena, second), uj::errc::bad_offsets);

  const std::array<std::span<const std::int32_t>, 2> ids{tokens, tokens};
  const std::array<std::span<const std::int32_t>, 2> tags{tokens, {}};
  expect_error(uj::borrow(col::ids = ids, col::tags = tags).validate(), uj::errc::misaligned);
  expect_error(uj::borrow(col::ids = ids, col::label = tokens).validate(), uj::errc::wrong_row_count);
  expect_error(uj::borrow(uj::field<"pair", uj::dense<std::int32_t, 2>>{} = ids).validate(), uj::errc::wrong_shape);
}

struct request {
  std::span<const std::int32_t> ids;
};

class server {
 public:
  server() {
    std::iota(tokens_.begin(), tokens_.end(), 0);
    requests_.reserve(most_requests);
  }

  /// Other counts and lengths in each round; round 0 has the most requests, and the longest.
  void receive(std::size_t round) {
    requests_.resize(most_requests - round % most_requests);
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      requests_[i].ids = std::span(tokens_).subspan(i, longest - round * (i + 7) % longest);
    }
  }

  /// Borrow, plan, collate, restore order. The model answers with a request's first token, which is its number.
  uj::status answer_planned() {
    const auto rows = uj::borrow(requests_, col::ids = &request::ids).with_memory(scratch_);
    const auto groups = uj::try_plan(rows, inputs, budget);
    UNJAG_TRY(groups);
    std::array<std::int64_t, most_requests> in_plan_order{};
    std::array<std::int64_t, most_requests> answers{};
    std::size_t count = 0;
    for (const auto group : *groups) {
      UNJAG_TRY(inputs.try_into(batch_, rows.take(group)));
      for (std::size_t row = 0; row < batch_.size(); ++row) in_plan_order[count++] = batch_[col::ids](row, 0);
    }
    UNJAG_TRY(groups->try_restore_order(std::span(in_plan_order).first(count), std::span(answers).first(count)));
    expect(std::ranges::equal(std::span(answers).first(count), std::span(tokens_).first(requests_.size())));
    return {};
  }

  /// The same one request at a time.
  uj::status answer_as_they_come() {
    pending_.clear();
    std::int64_t answered = 0;
    const auto flush = [&]() -> uj::status {
      UNJAG_TRY(inputs.try_into(batch_, pending_.rows()));
      for (std::size_t row = 0; row < batch_.size(); ++row) expect(batch_[col::ids](row, 0) == answered++);
      pending_.clear();
      return {};
    };
    for (const request& one : requests_) {
      const uj::record row{col::ids = one.ids};
      const auto added = pending_.try_add(row);
      UNJAG_TRY(added);
      if (*added) continue;
      UNJAG_TRY(flush());
      expect(pending_.add(row));
    }
    UNJAG_TRY(flush());
    expect(std::cmp_equal(answered, requests_.size()));
    return {};
  }

  void serve(std::size_t round) {
    receive(round);
    expect(answer_planned() && answer_as_they_come());
    requests_.back().ids = tokens_;  // over the budget by itself
    expect_error(answer_planned(), uj::errc::too_long);
    expect_error(answer_as_they_come(), uj::errc::too_long);
  }

  static constexpr std::size_t most_requests = 50;
  static constexpr std::size_t longest = 40;

 private:
  static constexpr uj::collator inputs{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids)};
  static constexpr uj::token_budget budget{.cells = 256, .sort = true};

  std::array<std::int32_t, 300> tokens_{};
  std::vector<request> requests_;
  uj::workspace scratch_;
  decltype(inputs)::batch_type batch_;
  uj::pending_batch<std::remove_const_t<decltype(inputs)>> pending_{inputs, budget};
};

}  // namespace

int main() {
  if (!heap::is_counted()) return 77;
  const std::size_t in_frames = allocations_in(play_frames);
  expect(allocations_in(use_own_memory) == 0);

  server service;
  const auto rounds = [&](std::size_t first, std::size_t last) {
    return allocations_in([&] {
      for (std::size_t round = first; round < last; ++round) service.serve(round);
    });
  };
  const std::size_t warming_up = rounds(0, server::most_requests);
  const std::size_t warm = rounds(server::most_requests, 1000);

  std::printf("Allocations: %zu in 10,000 frames, %zu while the server warms up, %zu after\n", in_frames, warming_up,
              warm);
  expect(warming_up > 0);  // so the counter works
  expect(in_frames == 0 && warm == 0);
}
