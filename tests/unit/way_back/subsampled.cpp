// The way back from a model that shortens the time axis.

#include <numeric>

#include "support/check.hpp"

namespace {

constexpr uj::collator padded{uj::padded(col::ids)};
std::size_t halved(std::size_t length) { return (length + 1) / 2; }

/// Each frame holds its own number.
uj::tensor_view<const float, 2> frames(std::size_t rows, std::size_t width) {
  static std::array<float, 64> numbers;
  std::iota(numbers.begin(), numbers.end(), 0.F);
  return {numbers.data(), {rows, width}};
}

lists rows_of(const uj::ragged_rows<float>& rows) {
  lists all;
  for (const auto row : rows) all.push_back(list_of(row));
  return all;
}

}  // namespace

TEST_CASE("unpad and pool read as many frames as a length shrinks to") {
  const auto rows = rows_of_lengths({5, 0, 2, 3});
  const auto batch = padded(rows.take({3, 0, 1, 2}));
  const auto shorter = uj::subsampled(batch, halved);
  CHECK(rows_of(uj::unpad(shorter, frames(4, 3))) == lists{{3, 4, 5}, {}, {9}, {0, 1}});
  CHECK(list_of(uj::pool(shorter, frames(4, 3), uj::pooling::last)) == list{1, 5, 0, 9});
  CHECK(code_of(uj::try_unpad(shorter, frames(4, 5))) == uj::errc::wrong_shape);
  CHECK(code_of(uj::try_pool(shorter, frames(4, 2), uj::pooling::mean)) == uj::errc::wrong_shape);

  uj::row_collector<float> collector;
  collector.add(uj::subsampled(padded(rows.slice(2)), halved), frames(2, 2));
  collector.add(uj::subsampled(padded(rows.slice(0, 1)), halved), frames(1, 3));
  CHECK(rows_of(collector.finish()) == lists{{0, 1, 2}, {0}, {2, 3}});
}

TEST_CASE("a static batch is subsampled as it is when it is read") {
  const uj::collator fixed{uj::padded(col::ids, uj::width<6>)};
  uj::static_batch<decltype(fixed), 3> batch;
  const auto shorter = uj::subsampled(batch, halved);
  const auto rows = rows_of_lengths({3, 6});
  fixed.into(batch, rows);
  CHECK(list_of(uj::pool(shorter, frames(3, 3), uj::pooling::last)) == list{1, 5, 0});
  CHECK(list_of(uj::pool(uj::subsampled(uj::made_from(batch, rows), halved), frames(3, 3), uj::pooling::last)) ==
        list{1, 5, 0});
}

TEST_CASE("a row shorter than the kernel has no frames, and a formula that wraps is refused") {
  const auto batch = padded(rows_of_lengths({6, 2}));
  CHECK(rows_of(uj::unpad(uj::subsampled(batch, [](int n) { return n - 3; }), frames(2, 3))) == lists{{0, 1, 2}, {}});
  CHECK(uj::try_unpad(uj::subsampled(batch, [](std::size_t n) { return n - 3; }), frames(2, 3)).error().row == 1);
}

TEST_CASE("frames that can't be traced to their rows are refused") {
  const auto rows = rows_of_lengths({4, 2, 1});
  const auto refused_row = [](const auto& batch) {
    const auto [count, width] = batch.shape(col::ids);
    const auto outcome = uj::try_unpad(uj::subsampled(batch, halved), frames(count, halved(width)));
    REQUIRE(code_of(outcome) == uj::errc::invalid_option);
    return outcome.error().row;
  };
  CHECK(refused_row(uj::collator{uj::padded(col::ids, {.side = uj::side::left})}(rows)) == 1);
  CHECK(refused_row(padded(uj::pack(rows, col::ids, {.capacity = 4}))) == 2);
  uj::prefill_cursor cursor(rows, col::ids, {.cells = 3});
  CHECK(refused_row(padded(cursor.chunk())) == 0);

  const auto windows = uj::windows(rows, col::ids, {.max_length = 2});
  CHECK(refused_row(padded(windows)) == 0);
  CHECK(list_of(uj::pool(uj::subsampled(padded(windows), halved), frames(4, 1), uj::pooling::mean)) ==
        list{0, 1, 2, 3});
  CHECK(rows_of(uj::unpad(uj::subsampled(padded(windows.renumbered()), halved), frames(4, 1))) ==
        lists{{0}, {1}, {2}, {3}});

  const uj::table pairs{col::question = {{1, 2, 3}}, col::answer = {{4}}};
  const auto joined = padded(uj::join(pairs, col::ids, uj::pattern{col::question, 9, col::answer}));
  CHECK(refused_row(joined) == 0);
  CHECK(list_of(uj::pool(uj::subsampled(joined, halved), frames(1, 3), uj::pooling::last)) == list{2});
  CHECK(code_of(uj::try_pool(uj::subsampled(joined, halved), frames(1, 3), {uj::pooling::last, {0}})) ==
        uj::errc::invalid_option);
}
