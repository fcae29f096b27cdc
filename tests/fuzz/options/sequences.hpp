// Truncate, join, windows and pack, each against a plain version that copies.
#pragma once

#include "draw.hpp"

inline constexpr uj::collator flatten{uj::flat(col::ids)};

/// Both ways of reading a dataset give the expected rows.
inline void check_rows(const auto& rows, const lists& expected) {
  assert(lists_of(rows, col::ids) == expected);
  const auto batch = flatten(rows);
  assert(list_of(batch[col::ids]) == end_to_end(expected));
}

inline void fuzz_truncate(drawer& draw) {
  lists rows = draw.rows(draw.ConsumeIntegralInRange<std::size_t>(1, 8));
  uj::truncate_options options{.side = draw.side()};
  uj::keep_ends ends;
  const std::int64_t limit = draw.set(options.max_length).value_or(-1);
  const std::int64_t first = draw.set(ends.first).value_or(0);
  const std::int64_t last = draw.set(ends.last).value_or(0);
  const auto cut = uj::truncate(table_of(rows), col::ids, options, ends);
  const bool invalid = limit < 0 || first < 0 || last < 0 || first > limit - last;
  if (refused(cut.try_report(), invalid, uj::errc::invalid_option)) return;

  std::int64_t lost = 0;
  for (list& row : rows) {
    const std::int64_t excess = length_of(row) - limit;
    if (excess <= 0) continue;
    const auto from = options.side == uj::side::left ? row.begin() + first : row.end() - last - excess;
    row.erase(from, from + excess);
    lost += excess;
  }
  check_rows(cut, rows);
  assert(std::cmp_equal(cut.report().tokens_cut, lost));
}

inline void fuzz_join(drawer& draw) {
  constexpr int cls = -1;
  constexpr int sep = -2;
  const lists pair = draw.rows(2);
  uj::join_options options{
      .cut = draw.PickValueInArray({uj::part_set{}, uj::only_first, uj::only_second, uj::longest_first}),
      .side = draw.side()};
  const std::int64_t limit = draw.set(options.max_length).value_or(unlimited);
  const uj::table parts{col::question = narrowed({pair[0]}), col::answer = narrowed({pair[1]})};
  const auto joined = uj::join(parts, col::ids, uj::pattern{cls, col::question, sep, col::answer, sep}, options);
  if (refused(joined.try_report(), limit < 3, uj::errc::invalid_option)) return;

  // A token at a time, from the longer part that may be cut. On a tie the part that began shorter, or first, gives.
  std::int64_t kept[] = {length_of(pair[0]), length_of(pair[1])};
  const std::size_t on_tie = kept[1] < kept[0] ? 1 : 0;
  bool too_long = false;
  while (kept[0] + kept[1] + 3 > limit && !too_long) {
    const std::size_t longer = kept[0] == kept[1] ? on_tie : kept[1] > kept[0] ? 1 : 0;
    const std::size_t part = options.cut == uj::longest_first ? longer : options.cut.contains(1) ? 1 : 0;
    too_long = !options.cut.contains(part) || (--kept[part] <= 0 && options.cut != uj::longest_first);
  }
  if (refused(joined.try_report(), too_long, uj::errc::too_long)) return;
  check_rows(
      joined,
      {end_to_end({{cls}, keep(pair[0], options.side, kept[0]), {sep}, keep(pair[1], options.side, kept[1]), {sep}})});
}

inline void fuzz_windows(drawer& draw) {
  const lists rows = draw.rows();
  uj::window_options options{.side = draw.side()};
  const std::int64_t limit = draw.set(options.max_length).value_or(-1);
  const std::int64_t overlap = draw.set(options.overlap).value_or(0);
  const auto windows = uj::try_windows(table_of(rows), col::ids, options);
  if (refused(windows, overlap < 0 || limit <= overlap, uj::errc::invalid_option)) return;

  lists expected;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::int64_t passed = 0;; passed += limit - overlap) {
      assert(windows->source_row(expected.size()) == row);
      expected.push_back(keep(rows[row], options.side, limit, passed));
      if (length_of(rows[row]) - passed <= limit) break;
    }
  }
  check_rows(*windows, expected);
}

inline void fuzz_pack(drawer& draw) {
  using enum uj::too_long;
  const lists rows = draw.rows();
  uj::pack_options options{
      .strategy = draw.PickValueInArray({uj::packing::best_fit, uj::packing::tightest, uj::packing::wrapped}),
      .too_long = draw.PickValueInArray({error, cut, split, drop})};
  const std::int64_t capacity = draw.set(options.capacity).value_or(0);
  const bool wraps = options.strategy == uj::packing::wrapped;
  const auto policy = wraps ? split : options.too_long;
  const auto packs = uj::try_pack(table_of(rows), col::ids, options);
  if (refused(packs, capacity < 1, uj::errc::invalid_option)) return;
  if (refused(packs, policy == error && longest_of(rows) > capacity, uj::errc::too_long)) return;

  lists kept = rows;
  for (list& row : kept) {
    if (length_of(row) > capacity && policy != split) row = keep(row, uj::side::right, policy == cut ? capacity : 0);
  }
  const lists packed = lists_of(packs.value(), col::ids);
  check_rows(*packs, packed);
  for (const list& one : packed) assert(!one.empty() && length_of(one) <= capacity);
  list tokens = end_to_end(packed);
  if (!wraps) std::ranges::sort(tokens);
  assert(tokens == end_to_end(kept));
  assert(tokens.size() + packs->report().tokens_cut + packs->report().tokens_dropped == end_to_end(rows).size());
  if (options.strategy == uj::packing::tightest) {
    options.strategy = uj::packing::best_fit;
    assert(packs->size() <= uj::pack(table_of(rows), col::ids, options).size());
  }
}
