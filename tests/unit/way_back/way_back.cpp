// From a model's output back to the source. The "model" here is the identity, or gives two floats for each token.
#include "support/sequences.hpp"

namespace {

constexpr uj::pattern pair{-1, col::question, -2, col::answer, -2};
constexpr uj::collator flat{uj::flat(col::ids)};

auto padded(uj::side side) { return uj::collator{uj::padded(col::ids, {.value = -9, .side = side})}; }

/// The token and its negative.
template <std::size_t Rank>
auto embed(uj::tensor_view<const std::int32_t, Rank> ids) {
  std::array<std::size_t, Rank + 1> shape{};
  std::ranges::copy(ids.shape(), shape.begin());
  shape.back() = 2;
  auto output = uj::tensor<float, Rank + 1>::try_allocate(shape).value();
  float* next = output.data();
  for (const std::int32_t id : ids) {
    *next++ = static_cast<float>(id);
    *next++ = static_cast<float>(-id);
  }
  return output;
}

/// Collates the rows in shuffled batches, and collects the tokens again.
template <class Dataset, class Collator>
lists there_and_back(const Dataset& rows, const Collator& collate, dice& roll,
                     uj::part_set parts = uj::part_set::all()) {
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[roll.size(0, static_cast<int>(i))]);
  uj::row_collector<std::int32_t> collector(parts);
  for (std::span rest(order); !rest.empty();) {
    const std::size_t count = std::min(roll.size(1, 4), rest.size());
    const auto batch = collate(rows.take(rest.first(count)));
    collector.add(batch, batch[col::ids]);
    rest = rest.subspan(count);
  }
  return lists_of(collector.finish());
}

}  // namespace

TEST_CASE("there and back is the identity") {
  dice roll(5);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const auto rows = rows_of_lengths(roll.lengths(roll(0, 8), 0, 20));
    const auto collate = padded(roll.side());
    const int most = roll(1, 12);
    lists all = lists_of(rows, col::ids);
    CHECK(there_and_back(rows, collate, roll) == all);
    CHECK(there_and_back(uj::windows(rows, col::ids, {most, roll(0, most - 1), roll.side()}), collate, roll) == all);
    std::erase(all, list{});
    const uj::pack_options options{most, static_cast<uj::packing>(roll(0, 2)), uj::too_long::split};
    CHECK(there_and_back(uj::pack(rows, col::ids, options), flat, roll) == all);
  }
}

TEST_CASE("each part comes back from packed windows with a question") {
  dice roll(6);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const int count = roll(0, 6);
    const lists questions = lists_of(rows_of_lengths(roll.lengths(count, 0, 3)), col::ids);
    const auto rows = rows_of_lengths(roll.lengths(count, 0, 20)).rename(col::ids, col::answer).map([&](auto row) {
      const list& own = questions[row.index()];
      return uj::record{col::question = std::vector<std::int32_t>(own.begin(), own.end())};
    });
    const auto cut = uj::windows(rows, col::ids, pair, col::answer, {roll(9, 14), roll(0, 2), roll.side()});
    const auto packs = uj::pack(cut.select(col::ids), col::ids,
                                {roll(1, 30), static_cast<uj::packing>(roll(0, 2)), uj::too_long::split});
    CHECK(there_and_back(packs, flat, roll, {0}) == questions);
    CHECK(there_and_back(packs, flat, roll, {1}) == lists_of(rows, col::answer));
  }
}

TEST_CASE("overlapping windows each give the half in which they have more context") {
  const auto batch =
      padded(uj::side::right)(uj::windows(rows_of_lengths({8}), col::ids, {.max_length = 6, .overlap = 4}));
  const std::array window_numbers{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1};
  CHECK(lists_of(uj::unpad(batch, uj::tensor_view<const int, 2>(window_numbers.data(), {2, 6}))) ==
        lists{{0, 0, 0, 0, 1, 1, 1, 1}});
}

TEST_CASE("unpad keeps the output's own axes, and origin names the token before the cut") {
  const auto rows = rows_of_lengths({3, 9, 1}).take({2, 0});
  const auto batch = padded(uj::side::left)(uj::truncate(rows, col::ids, {.max_length = 2, .side = uj::side::left}));
  const auto back = uj::unpad(batch, embed(batch[col::ids]));
  CHECK(lists_of(back) == lists{{1, -1, 2, -2}, {200, -200}});
  CHECK(back.source_row(1) == 2);
  CHECK(batch.origin(1, 0) == uj::token_origin{.source_row = 0, .index = 1});
  CHECK(!batch.origin(0, 0));
  CHECK(!batch.origin(2, 0));
  CHECK(!batch.origin(0, -1));
}

TEST_CASE("a collector refuses a wrong output and stays as it was") {
  const auto batch = flat(rows_of_lengths({2}));
  const std::array<float, 6> values{};
  uj::row_collector<float, 2> collector;
  collector.add(batch, embed(batch[col::ids]));
  CHECK(code_of(collector.try_add(batch, uj::tensor_view<const float, 2>(values.data(), {3, 2}))) ==
        uj::errc::wrong_shape);
  CHECK(code_of(collector.try_add(batch, uj::tensor_view<const float, 2>(values.data(), {2, 3}))) ==
        uj::errc::wrong_shape);
  CHECK(lists_of(collector.finish()) == lists{{0, 0, 1, -1}});
  CHECK(collector.finish().empty());
}

TEST_CASE("rows that share a source row are never merged as if they were windows") {
  const auto sentences = rows_of_lengths({0, 0}).slice(1).flat_map([](auto) { return rows_of_lengths({3, 2}); });
  const auto back = [](const auto& rows) {
    const auto batch = flat(rows);
    return uj::try_unpad(batch, batch[col::ids]);
  };
  const lists both{{0, 1, 2}, {100, 101}};
  CHECK(lists_of(back(sentences).value()) == both);
  CHECK(lists_of(back(uj::pack(sentences, col::ids, {.capacity = 4})).value()) == both);
  CHECK(lists_of(back(uj::pack(sentences.renumbered(), col::ids, {.capacity = 4})).value()) == both);
}

TEST_CASE("pooling respects lengths and side") {
  for (const uj::side side : {uj::side::left, uj::side::right}) {
    const auto batch = padded(side)(rows_of_lengths({5, 0, 3}));
    const auto output = embed(batch[col::ids]);
    CHECK(lists_of(uj::pool(batch, output, uj::pooling::first)) == lists{{0, 0}, {0, 0}, {200, -200}});
    CHECK(lists_of(uj::pool(batch, output, uj::pooling::last)) == lists{{4, -4}, {0, 0}, {202, -202}});
    CHECK(lists_of(uj::pool(batch, output, uj::pooling::mean)) == lists{{2, -2}, {0, 0}, {201, -201}});
  }
  const auto nested = uj::collator{uj::padded(col::choices)}(uj::table{col::choices = {{{1, 3}, {5}}, {{7}}}});
  CHECK(list_of(uj::pool(nested, embed(nested[col::choices]), uj::pooling::mean)) == list{2, -2, 5, -5, 7, -7, 0, 0});
}

TEST_CASE("the documents of a pack are pooled apart and go back to their source rows") {
  const auto batch = flat(uj::pack(rows_of_lengths({1, 0, 5, 3}), col::ids, {.capacity = 6}));
  const auto output = embed(batch[col::ids]);
  std::array<float, 6> pooled{};
  std::array<float, 8> all{};
  const uj::tensor_view<float, 2> each(pooled.data(), {3, 2});
  uj::pool(batch, output, uj::pooling::last, each);
  CHECK(list_of(pooled) == list{204, -204, 0, 0, 302, -302});

  CHECK(code_of(uj::try_restore_order(batch, each, {all.data(), {3, 2}})) == uj::errc::out_of_range);
  CHECK(code_of(uj::try_restore_order(batch, each, {all.data(), {8, 1}})) == uj::errc::wrong_shape);
  CHECK(code_of(uj::try_restore_order(batch, each, each)) == uj::errc::bad_destination);
  CHECK(code_of(uj::try_pool(batch, output, uj::pooling::last, uj::tensor_view<float, 2>(all.data(), {4, 2}))) ==
        uj::errc::wrong_shape);
  CHECK(list_of(all) == list(8));
  uj::restore_order(batch, each, {all.data(), {4, 2}});
  CHECK(list_of(all) == list{0, 0, 0, 0, 204, -204, 302, -302});
  list classes(4, -1);
  uj::restore_order(batch, list{7, 8, 9}, classes);
  CHECK(classes == list{8, -1, 7, 9});
}

TEST_CASE("a question that every window repeats comes back from the first") {
  const uj::table rows{col::question = {{1, 2}}, col::answer = {{3, 4}}};
  const auto batch = flat(uj::windows(rows, col::ids, pair, col::answer, {.max_length = 6}));
  const list cells = numbers_below(batch.cells());
  CHECK(lists_of(uj::unpad(batch, uj::tensor_view(cells.data(), batch.shape(col::ids)), {0})) == lists{{1, 2}});
}
