// A retained destination always holds what a fresh collation would.
#include <memory>

#include "support/sequences.hpp"

namespace {

constexpr auto flags = uj::named<"flags">;
constexpr auto last = uj::named<"last">;
constexpr std::size_t most_rows = 6;
constexpr std::size_t widest = 400;

/// Options change now and then, so that runs of like batches occur too.
struct settings {
  uj::side side = uj::side::right;
  int pad = 0;
  int attend = 1;
  bool shift = false;
  std::size_t multiple = 1;

  void drift(dice& roll) {
    if (roll(0, 7) == 0) side = roll.side();
    if (roll(0, 7) == 0) pad = roll(0, 1);
    if (roll(0, 7) == 0) attend = roll(1, 2);
    if (roll(0, 7) == 0) shift = !shift;
    if (roll(0, 3) == 0) multiple = roll(0, 1) == 0 ? 1 : widest;
  }

  template <class... Width>
  [[nodiscard]] auto collator(Width... width) const {
    return uj::collator{
        uj::padded<std::int64_t>(col::ids, width..., {.value = pad, .side = side, .multiple_of = multiple}),
        uj::mask(col::mask, col::ids, {.attend = attend, .ignore = -pad}),
        uj::mask<bool>(flags, col::ids),
        uj::causal_labels(col::labels, col::ids, {.shift = shift}),
        uj::type_ids(col::types, col::ids),
        uj::last_token_mask(last, col::ids)};
  }
};

using batch_type = decltype(settings().collator())::batch_type;

lists contents(const auto& batch) {
  lists all;
  batch.for_each([&](auto /*field*/, const auto& tensor) { all.push_back(list_of(tensor)); });
  return all;
}

/// Calls `check(settings, rows)` with whole, joined and packed rows, of which a few are too long for `widest`.
template <class Check>
void for_many_batches(Check check) {
  dice roll(12);
  settings now;
  for (int round = 0; round < 300; ++round) {
    now.drift(roll);
    const auto rows = rows_of_lengths(roll.lengths(roll(0, most_rows), 0, roll(0, 5) == 0 ? 20 : widest + 5));
    switch (roll(0, 5)) {
      case 0:
        check(now, uj::join(rows, col::ids, uj::pattern{1, col::ids, uj::special{2, 1}}));
        break;
      case 1:
        check(now, uj::pack(rows, col::ids, {.capacity = widest, .too_long = uj::too_long::cut}));
        break;
      default:
        check(now, rows);
    }
  }
}

}  // namespace

TEST_CASE("a retained batch equals a fresh one, whatever changes") {
  uj::retained<batch_type> kept;
  const uj::table wrong{col::ids = {{1}}};
  for_many_batches([&](const settings& now, const auto& rows) {
    const auto fresh = now.collator()(rows);
    now.collator().into(kept, rows);
    REQUIRE(contents(*kept) == contents(fresh));
    CHECK(list_of(kept->source_rows()) == list_of(fresh.source_rows()));
    CHECK(code_of(settings{.multiple = 0}.collator().try_into(kept, wrong)) == uj::errc::invalid_option);
    CHECK(contents(*kept) == contents(fresh));
  });
}

TEST_CASE("retained buffers equal a fresh batch, and a failed call leaves them alone") {
  std::vector<list> memory(5, list(most_rows * widest, 77));
  std::array<bool, most_rows * widest> bits{};
  uj::retained kept(uj::buffers{col::ids = memory[0], col::mask = memory[1], flags = bits, col::labels = memory[2],
                                col::types = memory[3], last = memory[4]});
  int failures = 0;
  for_many_batches([&](const settings& now, const auto& rows) {
    const auto before = memory;  // NOLINT(performance-unnecessary-copy-initialization): `kept` writes to it
    if (const auto written = now.collator().try_into(kept, rows)) {
      REQUIRE(contents(*written) == contents(now.collator()(rows)));
    } else {
      ++failures;
      CHECK(memory == before);
    }
  });
  CHECK(failures > 0);
}

TEST_CASE("a retained static batch equals a fresh one, pushed or whole") {
  using frame = uj::static_batch<decltype(settings().collator(uj::width<widest>)), most_rows>;
  const auto kept = std::make_unique<uj::retained<frame>>();
  const auto plain = std::make_unique<frame>();
  dice roll(3);
  for_many_batches([&](const settings& now, const auto& rows) {
    const auto collate = now.collator(uj::width<widest>);
    if (roll(0, 1) == 0) {
      CHECK(code_of(collate.try_into(*kept, rows)) == code_of(collate.try_into(*plain, rows)));
    } else {
      CHECK(code_of(collate.try_push(*kept, rows)) == code_of(collate.try_push(*plain, rows)));
      collate.finish(*kept);
      collate.finish(*plain);
    }
    REQUIRE(contents(**kept) == contents(*plain));
  });
}

TEST_CASE("a live cell doesn't outlast its batch") {
  const auto collator_for = [](uj::side side) {
    return uj::collator{uj::padded(col::ids, {.side = side, .width = widest}),
                        uj::with_live_cell(uj::mask(col::mask, col::ids))};
  };
  uj::retained<decltype(collator_for({}))::batch_type> kept;
  for (const uj::side side : {uj::side::right, uj::side::left}) collator_for(side).into(kept, rows_of_lengths({0}));
  CHECK(std::ranges::count(kept[col::mask], 1) == 1);
}

TEST_CASE("a retained destination writes only what changed, until it is told to forget") {
  const uj::collator collate{uj::padded(col::ids, {.width = 300}), uj::mask(col::mask, col::ids)};
  std::vector<std::int32_t> ids(300);
  list mask(300);
  uj::retained kept(uj::buffers{col::ids = ids, col::mask = mask});
  collate.into(kept, rows_of_lengths({10}));
  ids[299] = 5;
  mask[0] = 5;
  collate.into(kept, rows_of_lengths({4}));
  CHECK(list{ids[299], mask[0], mask[3], mask[4], ids[4]} == list{5, 1, 1, 0, 0});
  kept.forget();
  collate.into(kept, rows_of_lengths({4}));
  CHECK(list{ids[299], mask[0]} == list{0, 1});
}

TEST_CASE("an executor shares out a retained batch") {
  const auto backwards = [](std::size_t count, uj::task work) {
    while (count != 0) work(--count);
  };
  uj::retained<batch_type> kept;
  dice roll(5);
  for (int round = 0; round < 3; ++round) {
    const auto rows = rows_of_lengths(roll.lengths(700, 0, 300));
    settings().collator().into(kept, rows, backwards);
    CHECK(contents(*kept) == contents(settings().collator()(rows)));
  }
}
