// Truncate, join, windows, pack, and the way back.
#include <optional>

#include "fields.hpp"

namespace {

using table = uj::table<col::ids, col::other, col::label>;

constexpr uj::field<"joined", uj::ragged<std::int32_t>> joined;
constexpr uj::pattern pair{101, col::other, 102, col::ids};

void truncation(const table& rows) {
  const auto tails = uj::truncate(rows, col::ids, uj::truncate_options{.max_length = 3, .side = uj::side::left});
  EXPECT(equals(tails[0][col::ids], {3, 4, 5}) && tails[0].start(col::ids) == 2);
  const auto ends = uj::truncate(rows, col::ids, {.max_length = 3}, uj::keep_ends{.first = 1, .last = 1});
  EXPECT(equals(ends[0][col::ids], {1, 2, 5}));
  EXPECT(uj::drop_longer(rows, col::ids, 3).size() == 1);

  uj::fit_report total = tails.report();
  total += uj::try_drop_longer(rows, col::ids, 3).value().try_report().value();
  EXPECT(total == uj::fit_report{.rows_cut = 1,
                                 .tokens_cut = 2,
                                 .rows_dropped = 1,
                                 .tokens_dropped = 5,
                                 .rows_split = 0,
                                 .rows_without_target = 0});
}

void joining(const table& rows) {
  EXPECT(equals(row_of(uj::join(rows, joined, pair), 1)[joined], {101, 9, 102, 6}));
  const auto cut = [&](const uj::join_options& options) { return uj::join(rows, joined, pair, options); };
  EXPECT(equals(row_of(cut({.max_length = 6, .cut = uj::longest_first, .side = uj::side::left}), 0)[joined],
                {101, 7, 8, 102, 4, 5}));
  EXPECT(equals(row_of(cut({.max_length = 8, .cut = uj::only_first}), 0)[joined], {101, 7, 102, 1, 2, 3, 4, 5}));
  EXPECT(cut({.max_length = 8, .cut = uj::only_second}).report().tokens_cut == 1);
  EXPECT(cut({.max_length = 8, .cut = {0, 1}}).validate() &&
         fails(cut({.max_length = 8}).validate(), uj::errc::too_long));

  const std::array header{50, 51};
  const uj::table tagged{col::ids = {{1}}, col::tags = {{7}}};
  const auto chat =
      uj::join(tagged, col::ids,
               uj::pattern{std::span<const std::int32_t>(header), col::ids, uj::special{.token = 2, .part = 0}});
  EXPECT(equals(chat[0][col::ids], {50, 51, 1, 2}) && equals(chat[0][col::tags], {-100, -100, 7, -100}));
  EXPECT(chat[0].origin(col::ids, 3)->special);
}

void windowing(const table& rows) {
  const uj::window_options options{.max_length = 6, .overlap = 1, .side = uj::side::right};
  EXPECT(uj::windows(rows, col::ids, {.max_length = 3}).size() == 3 && uj::try_windows(rows, col::ids, options));
  const auto windows = uj::windows(rows, joined, pair, col::ids, options);
  EXPECT(windows.size() == 5 && windows[1].start(joined, 1) == 1 && windows.report().rows_split == 1);
  EXPECT(uj::try_windows(rows, joined, pair, col::ids, options));
  constexpr uj::pattern single{101, col::ids, 102};
  EXPECT(uj::windows(rows, joined, single, options).size() == 3 && uj::try_windows(rows, joined, single, options));
}

void packing(const table& rows) {
  const auto source = rows.drop(col::other);
  for (const uj::packing strategy : {uj::packing::best_fit, uj::packing::tightest, uj::packing::wrapped}) {
    const auto packs = uj::pack(source, col::ids,
                                uj::pack_options{.capacity = 6, .strategy = strategy, .too_long = uj::too_long::error});
    EXPECT(packs.size() == 1 && equals(packs[0][uj::per_document(col::label)], {1, 0}));
  }
  const auto report = [&](uj::too_long policy) {
    return uj::pack(source, col::ids, {.capacity = 4, .too_long = policy}).report();
  };
  EXPECT(report(uj::too_long::cut).rows_cut == 1 && report(uj::too_long::split).rows_split == 1);
  EXPECT(report(uj::too_long::drop).rows_dropped == 1);
  EXPECT(fails(uj::try_pack(source, col::ids, {.capacity = 4}), uj::errc::too_long));
}

void way_back(const table& rows) {
  uj::workspace memory;
  const auto batch = uj::collator{uj::padded<float>(joined)}(uj::join(rows, joined, pair));
  const uj::tensor_view<const float, 2> output(batch[joined].data(), batch.shape(joined));

  const std::optional<uj::token_origin> origin = batch.origin(1, 3);
  const auto [source_row, part, index, special] = origin.value();
  EXPECT(source_row == 1 && part == 1 && index == 0 && !special && origin->part == 1);
  EXPECT(uj::collator{uj::flat(col::ids)}(rows).origin(5)->source_row == 1);

  const uj::ragged_rows<float, 1> all = uj::unpad(batch, output);
  EXPECT(all.size() == 2 && equals(all[1], {9, 6}) && all.source_row(1) == 1 && all.begin() != all.end());
  EXPECT(equals(row_of(uj::unpad(batch.sequence(joined), output, uj::part_set{1}, memory), 1), {6}));
  EXPECT(uj::try_unpad(batch, output) && uj::try_unpad(batch, output, {0}, memory));

  const auto unchanged = uj::subsampled(batch, [](std::size_t length) { return length; });
  EXPECT(equals(uj::pool(unchanged, output, uj::pooling::last), {5, 6}));

  uj::row_collector<float> collector;
  collector.add(batch, output);
  EXPECT(collector.finish().size() == 2);
  uj::row_collector<float, 2> vectors({1}, memory);
  EXPECT(vectors.try_add(batch, uj::tensor_view<const float, 3>(output.data(), {2, 9, 1})));
  EXPECT(equals(row_of(vectors.try_finish().value(), 0).shape(), {5, 1}));

  EXPECT(equals(uj::pool(batch, output, uj::pooling::first), {101, 101}));
  EXPECT(equals(uj::pool(batch, output, uj::pooling::last, memory), {5, 6}));
  EXPECT(uj::try_pool(batch, output, uj::pooling::mean) && uj::try_pool(batch, output, uj::pooling::mean, memory));
  std::array<float, 2> pooled{};
  const uj::tensor_view<float, 1> results(pooled.data(), {2});
  EXPECT(uj::try_pool(batch, output, uj::pooling::mean, results) && pooled[1] == 54.5F);
  uj::pool(batch, output, uj::pooling::last, results);

  std::vector<float> ordered(2);
  const uj::tensor_view<float, 1> ordered_view(ordered.data(), {2});
  uj::restore_order(batch, pooled, ordered);
  EXPECT(equals(ordered, {5, 6}));
  uj::restore_order(batch, results, ordered_view);
  EXPECT(uj::try_restore_order(batch, pooled, ordered) && uj::try_restore_order(batch, results, ordered_view));
}

}  // namespace

int main() {
  const table rows = uj::table{col::ids = {{1, 2, 3, 4, 5}, {6}}, col::other = {{7, 8}, {9}}, col::label = {1, 0}};
  truncation(rows);
  joining(rows);
  windowing(rows);
  packing(rows);
  way_back(rows);
}
