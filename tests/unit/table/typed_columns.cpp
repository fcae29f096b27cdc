// Five mistakes that Python tools allow. Those that can't compile are in tests/compile_fail.
#include <sstream>
#include <unjag/interop/print.hpp>
#include <unjag/interop/xtensor.hpp>

#include "support/check.hpp"

namespace {

constexpr uj::field<"image", uj::dense<float, 2, 3>> image;
using matrix = xt::xtensor_fixed<float, xt::xshape<2, 3>>;

}  // namespace

TEST_CASE("1: a tensor from map keeps its type and shape, on an empty table too") {
  const auto draw = [](auto) { return uj::record{uj::named<"image"> = matrix{{1, 2, 3}, {4, 5, 6}}}; };
  const uj::collator collate{uj::stacked(image)};
  const uj::table<col::label, image> one = uj::table{col::label = {1}}.map(draw);
  const uj::table<col::label, image> none = uj::table<col::label>{}.map(draw);
  CHECK(list_of(one[0][image]) == list{1, 2, 3, 4, 5, 6});
  CHECK(list_of(collate(none).shape(image)) == list{0, 2, 3});
}

TEST_CASE("a run-time-shaped tensor is checked by its field") {
  const uj::table rows{col::label = {2, 3}};
  const auto draw = [](auto row) {
    const xt::xarray<float, xt::layout_type::column_major> local = {{1, 2, 3}, {4, 5, 6}};
    xt::xarray<float> scaled = local;
    if (row[col::label] == 3) scaled.reshape({3, 2});
    return uj::record{image = scaled * 2.F, uj::field<"frames", uj::ragged<float, 3>>{} = local};
  };
  const auto first = rows.slice(0, 1).map(draw);
  CHECK(list_of(first[0][image]) == list{2, 4, 6, 8, 10, 12});
  CHECK(list_of(first[0][uj::named<"frames">]) == list{1, 2, 3, 4, 5, 6});
  CHECK(message_of(rows.try_map(draw)) == "field 'image', row 1: an axis has 3 elements, not 2");
}

TEST_CASE("2: a column has its declared type whatever was stored, with no format to switch") {
  const auto rows =
      uj::table{col::text = {"a"}}.map([](auto) { return uj::record{col::ids = std::vector<std::int16_t>{7}}; });
  static_assert(std::same_as<decltype(rows[0][col::ids]), std::span<const std::int32_t>>);
  auto batch = uj::collator{uj::padded<std::int64_t>(col::ids)}(rows);
  auto view = uj::as_xtensor(batch[col::ids]);
  static_assert(std::tuple_size_v<decltype(view)::shape_type> == 2);
  CHECK(view(0, 0) == 7);
  CHECK(&view(0, 0) == batch[col::ids].data());
  CHECK(uj::as_xtensor(std::as_const(batch)[col::ids])(0, 0) == 7);
}

TEST_CASE("3: streamed rows collate to [B, L] and [B]") {
  const auto make = [](int length) {
    const std::vector tokens(static_cast<std::size_t>(length), 1);
    return uj::record{col::ids = tokens, col::tags = tokens, col::mask = tokens, col::types = tokens,
                      col::label = length};
  };
  const uj::collator collate{uj::padded(col::ids), uj::padded(col::tags), uj::padded(col::mask), uj::padded(col::types),
                             uj::stacked(col::label)};
  lists shapes;
  for (const auto& batch : uj::stream(std::vector{make(5), make(2), make(3)}).batches(collate, uj::fixed_rows{3})) {
    batch.for_each([&](auto, auto view) { shapes.push_back(list_of(view.shape())); });
  }
  CHECK(shapes == lists{{3, 5}, {3, 5}, {3, 5}, {3, 5}, {3}});
}

TEST_CASE("4: a batch of one is one call, and has its batch axis") {
  const auto rows = rows_of_lengths({2, 3});
  const uj::collator collate{uj::padded(col::ids)};
  const auto batch = collate(rows[1]);
  CHECK(lists_of(batch[col::ids]) == lists{{100, 101, 102}});
  CHECK(batch.source_rows()[0] == 1);
  CHECK(list_of(collate(uj::record{col::ids = std::vector{1, 2}}).shape(col::ids)) == list{1, 2});
}

TEST_CASE("5: flat_map carries every column through fan-outs of 0, 1 and 3") {
  const uj::table rows{col::text = {"none", "one", "three"}, col::label = {0, 1, 3}};
  const auto returned = rows.flat_map(
      [](auto row) { return rows_of_lengths(std::vector(static_cast<std::size_t>(row[col::label]), 1)); });
  const auto emitted = rows.flat_map(uj::schema<col::ids>{}, [](auto row, auto emit) {
    for (int i = 0; i < row[col::label]; ++i) emit(uj::record{col::ids = std::array{100 * i}});
  });
  for (const auto& split : {returned, emitted}) {
    CHECK(lists_of(split, col::ids) == lists{{0}, {0}, {100}, {200}});
    CHECK(source_rows_of(split) == list{1, 2, 2, 2});
    CHECK(split[0][col::text] == "one");
    CHECK(split[3][col::text].data() == rows[2][col::text].data());
    CHECK(split[3][col::label] == 3);
  }
}

TEST_CASE("a batch prints names, types, shapes and shortened values") {
  const auto rows = rows_of_lengths({12, 1}).map([](auto) { return uj::record{col::text = "hi"}; });
  std::ostringstream out;
  out << uj::collator{uj::padded(col::ids), uj::carried(col::text),
                      uj::max_seqlen(uj::named<"longest">, col::ids)}(rows);
  CHECK(out.str() == R"(input_ids: int32 [2, 12]
  [[0, 1, 2, 3, 4, ..., 7, 8, 9, 10, 11],
   [100, 0, 0, 0, 0, ..., 0, 0, 0, 0, 0]]
text: utf8 [2]
  ["hi", "hi"]
longest: int64 []
  12
)");
}

TEST_CASE("braces give a column of scalars to a field that declares no kind") {
  const uj::table rows{uj::named<"done"> = {4, 5}};
  static_assert(std::same_as<decltype(rows[0][uj::named<"done">]), int>);
  CHECK(rows[1][uj::named<"done">] == 5);
}
