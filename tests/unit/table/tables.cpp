#include <array>
#include <list>
#include <memory_resource>

#include "support/check.hpp"

namespace {

constexpr uj::field<"frames", uj::ragged<float, 2>> frames;
constexpr uj::field<"state", uj::dense<float, 2, 2>> state;
constexpr uj::field<"words", uj::ragged<uj::utf8>> words;
constexpr uj::field<"flag", uj::scalar<bool>> flag;

auto reviews() {
  return uj::table{col::text = {"good", "", "dull"}, col::ids = {{1, 2, 3}, {}, {4}}, col::label = {1, 0, 2}};
}

struct request {
  std::vector<std::int32_t> ids;
  std::vector<std::int32_t> tags;
  std::string text;
  int label = 0;
};

struct squares {
  using schema = uj::schema<col::label>;
  [[nodiscard]] std::size_t size() const { return 3; }
  [[nodiscard]] std::int64_t get(decltype(col::label), std::size_t row) const {
    return static_cast<std::int64_t>(row * row);
  }
};

template <class Dataset>
list labels_of(const Dataset& rows) {
  list all;
  for (const auto row : rows) all.push_back(row[col::label]);
  return all;
}

}  // namespace

TEST_CASE("a table holds every kind") {
  const uj::table rows{frames = {{{1, 2}, {3, 4}}, {}}, state = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}},
                       words = {{"a", "b"}, {}}, col::choices = {{{1}, {2, 3}}, {}}, flag = {true, false}};
  CHECK(rows.size() == 2);
  CHECK(rows[0][frames].shape() == std::array<std::size_t, 2>{2, 2});
  CHECK(rows[1][state](1, 0) == 7);
  CHECK(rows[0][words][1] == "b");
  CHECK(list_of(rows[0][col::choices][1]) == list{2, 3});
  CHECK(rows[1][col::choices].empty());
  CHECK(rows[0][flag]);
}

TEST_CASE("bad columns name their field and row") {
  CHECK(message_of(uj::try_table(frames = {{{1, 2}}, {{1, 2, 3}}})) ==
        "field 'frames', row 1: an axis has 3 elements, not 2");
  CHECK(message_of(uj::try_table(col::ids = {{1}, {2}}, col::label = {1})) ==
        "field 'label': 1 rows where 2 are needed");
  CHECK(message_of(uj::try_table(col::ids = {{1}, {2}}, col::tags = {{1}, {2, 3}})) ==
        "field 'tags', row 1: 2 items, but the field it is aligned with has 1");
  CHECK_THROWS_AS((uj::table{state = {{{1, 2}}}}), uj::exception);
}

TEST_CASE("choosing rows shares the tokens and keeps source rows") {
  const auto rows = reviews();
  const uj::table<col::label, col::text, col::ids> chosen =
      rows.slice(1).take({1, 0, 1}).filter([](auto, std::size_t i) { return i != 1; });
  CHECK(source_rows_of(chosen) == list{2, 2});
  CHECK(chosen[1][col::ids].data() == rows[2][col::ids].data());
  CHECK(source_rows_of(rows.take({2, 1, 0}).slice(1, 5).take({1})) == list{0});
  CHECK(source_rows_of(chosen.renumbered()) == list{0, 1});
  CHECK(rows.slice(7).empty());
  CHECK(message_of(rows.try_take(std::vector{0, -1})) == "there is no row -1 among 3");
  const std::vector<std::size_t> numbers{2, 3};
  CHECK(code_of(rows.try_take(std::span(numbers))) == uj::errc::out_of_range);
  CHECK(labels_of(rows.take(std::span(numbers).first(1))) == list{2});
  CHECK_THROWS_AS(rows[3], uj::exception);
}

TEST_CASE("choosing columns") {
  const auto rows = reviews();
  static_assert(std::same_as<decltype(rows.select(col::label, col::ids))::schema, uj::schema<col::label, col::ids>>);
  static_assert(std::same_as<decltype(rows.drop(col::ids))::schema, uj::schema<col::text, col::label>>);
  CHECK(lists_of(rows.rename(col::ids, col::answer), col::answer) == lists{{1, 2, 3}, {}, {4}});
  const auto renamed = uj::table{col::ids = {{1, 2}}, col::tags = {{3, 4}}}.rename(col::ids, col::answer);
  CHECK(lists_of(uj::truncate(renamed, col::answer, {.max_length = 1}), col::tags) == lists{{3}});
}

TEST_CASE("map adds and replaces columns, and shares the others") {
  const auto rows = reviews().take({2, 0});
  const auto mapped = rows.map([](auto row, std::size_t index) {
    return uj::record{col::label = static_cast<int>(index), uj::named<"size"> = row[col::text].size(),
                      uj::named<"pair"> = std::array{1.F, 2.F}};
  });
  CHECK(labels_of(mapped) == list{0, 1});
  CHECK(mapped[1][uj::field<"size", uj::scalar<std::size_t>>{}] == 4);
  CHECK(mapped[0][uj::field<"pair", uj::dense<float, 2>>{}](1) == 2);
  CHECK(mapped[0][col::ids].data() == rows[0][col::ids].data());
  CHECK(source_rows_of(mapped.take({1})) == list{0});
  CHECK(labels_of(mapped.take({1})) == list{1});
  CHECK(labels_of(rows.map(uj::schema<col::label>{}, [](auto) { return uj::record{uj::named<"label"> = 7}; })) ==
        list{7, 7});
}

TEST_CASE("map rechecks alignment from either side") {
  const uj::table rows{col::ids = {{1}, {2, 3}}, col::tags = {{1}, {2, 3}}};
  const std::vector one{9};
  CHECK(rows.try_map([&](auto) { return uj::record{col::ids = one}; }).error().row == 1);
  CHECK(code_of(rows.try_map([&](auto) { return uj::record{uj::named<"tags"> = one}; })) == uj::errc::misaligned);
}

TEST_CASE("map_into writes in place") {
  const auto rows = reviews();
  const auto mapped = rows.map_into(uj::schema<col::ids, col::label, words>{}, [](auto row, auto& out) {
    out[col::ids].push_back(101);
    out[col::ids].append(row[col::ids]);
    out[col::label] = 1;
    out[col::label] = row[col::label] + 1;
    out[words].push_back(row[col::text]);
  });
  CHECK(lists_of(mapped, col::ids) == lists{{101, 1, 2, 3}, {101}, {101, 4}});
  CHECK(labels_of(mapped) == list{2, 1, 3});
  CHECK(mapped[2][words][0] == "dull");
  CHECK(message_of(rows.try_map_into(uj::schema<col::label>{}, [](auto row, auto& out) {
          if (row.index() != 1) out[col::label] = 1;
        })) == "field 'label', row 1: no value was written");
  CHECK(code_of(rows.try_map_into(uj::schema<frames>{}, [](auto, auto& out) {
          out[frames].push_back(std::vector{1.F});
        })) == uj::errc::wrong_shape);
}

TEST_CASE("map on an executor splices its parts in order") {
  const auto backwards = [](std::size_t count, uj::task work) {
    while (count != 0) work(--count);
  };
  const auto rows = uj::table{col::label = std::vector(130, 0)}.map(
      [](auto, std::size_t index) {
        const std::vector<std::string> texts(index / 3 % 3, std::to_string(index));
        return uj::record{words = texts, col::label = static_cast<int>(index)};
      },
      backwards);
  CHECK(rows[9][words].empty());
  CHECK(rows[125][words][1] == "125");
  CHECK(rows[129][words][0] == "129");
  CHECK(rows[129][col::label] == 129);
}

TEST_CASE("map outgrows its guess of the size") {
  const auto rows = uj::table{col::label = std::vector(2000, 0)}.map(
      [](auto, std::size_t index) { return uj::record{col::ids = std::vector(index / 100, static_cast<int>(index))}; });
  CHECK(list_of(rows[125][col::ids]) == list{125});
  CHECK(list_of(rows[1999][col::ids]) == list(19, 1999));
}

TEST_CASE("map_batches keeps the number of rows") {
  const auto sizes = [](const auto& slice) {
    return uj::table{col::label = std::vector(slice.size(), static_cast<int>(slice.size()))};
  };
  CHECK(labels_of(reviews().map_batches(2, sizes)) == list{2, 2, 1});
  CHECK(code_of(reviews().try_map_batches(2, [](const auto&) { return uj::table{col::label = {1}}; })) ==
        uj::errc::wrong_row_count);
  CHECK(code_of(reviews().try_map_batches(1, [](const auto&) { return uj::table{col::label = {1, 2}}; })) ==
        uj::errc::wrong_row_count);
  CHECK(code_of(reviews().try_map_batches(0, sizes)) == uj::errc::invalid_option);
}

TEST_CASE("cast checks every value") {
  constexpr uj::field<"input_ids", uj::ragged<std::uint8_t>> bytes;
  CHECK(lists_of(reviews().cast(bytes), bytes) == lists{{1, 2, 3}, {}, {4}});
  CHECK(message_of(uj::table{col::ids = {{1}, {256}}}.try_cast(bytes)) ==
        "field 'input_ids', row 1: 256 doesn't fit the element type, which ends at 255");
  CHECK(code_of(uj::table{col::label = {(1LL << 53) + 1}}.try_cast(uj::field<"label", uj::scalar<double>>{})) ==
        uj::errc::narrowing);
  CHECK(code_of(uj::table{frames = {{{1, 2.5}}}}.try_cast(uj::field<"frames", uj::ragged<int, 2>>{})) ==
        uj::errc::narrowing);
  CHECK(code_of(uj::table{col::choices = {{{1}, {-1}}}}.try_cast(
            uj::field<"choices", uj::ragged<uj::ragged<unsigned>>>{})) == uj::errc::narrowing);
}

TEST_CASE("concat makes a new source") {
  const auto rows = reviews();
  const uj::table<col::text, col::ids, col::label> both =
      uj::concat(rows.slice(2), rows.select(col::label, col::ids, col::text), rows[0]);
  CHECK(labels_of(both) == list{2, 1, 0, 2, 1});
  CHECK(source_rows_of(both) == list{0, 1, 2, 3, 4});
  CHECK(uj::concat(std::vector{rows, rows}).size() == 6);
}

TEST_CASE("borrowed rows are read in place and checked on each use") {
  std::vector<request> requests{{{1, 2}, {3, 4}, "a", 5}};
  const auto rows = uj::borrow(
      requests, col::ids = &request::ids, col::tags = &request::tags, col::text = &request::text,
      col::label = [](const request& one) { return one.label + 1; });
  CHECK(rows[0][col::ids].data() == requests[0].ids.data());
  CHECK(labels_of(rows) == list{6});
  requests.push_back({{1}, {}, "b", 0});
  CHECK(message_of(rows.validate()) == "field 'tags', row 1: 0 items, but the field it is aligned with has 1");
  const auto last = rows.slice(1);
  requests.pop_back();
  CHECK(code_of(last.validate()) == uj::errc::source_changed);
  const auto mapped = rows.map([](auto row) { return uj::record{col::answer = row[col::ids]}; });
  requests.push_back({});
  CHECK(lists_of(mapped, col::answer) == lists{{1, 2}});
}

TEST_CASE("borrow takes columns, spans, offsets, lists and a user's source") {
  const std::vector<std::int32_t> values{1, 2, 3};
  std::vector<int> offsets{0, 2, 3};
  std::vector<int> labels{7, 8};
  const auto rows = uj::borrow(col::ids = uj::values_and_offsets(values, offsets), col::label = labels);
  CHECK(lists_of(rows, col::ids) == lists{{1, 2}, {3}});
  for (const auto& bad : {std::vector{0, 2, 4}, std::vector{0, 2, 1}, std::vector{-1, 2, 3}}) {
    offsets = bad;
    CHECK(code_of(rows.validate()) == uj::errc::bad_offsets);
  }
  labels.pop_back();
  CHECK(message_of(rows.validate()) == "field 'label': 1 rows where 2 are needed");

  const std::array spans{std::span(values), std::span(values).last(1)};
  CHECK(lists_of(uj::borrow(col::ids = spans), col::ids) == lists{{1, 2, 3}, {3}});
  const std::list<request> queue{{{4}, {}, "", 0}};
  CHECK(lists_of(uj::borrow(queue, col::ids = &request::ids), col::ids) == lists{{4}});
  const std::vector<std::vector<std::array<float, 2>>> audio{{{1, 2}, {3, 4}}};
  CHECK(lists_of(uj::borrow(frames = audio), frames) == lists{{1, 2, 3, 4}});
  const squares source;
  CHECK(labels_of(uj::borrow(source)) == list{0, 1, 4});
}

TEST_CASE("a table and what is made from it use its allocator") {
  std::array<std::byte, 8192> arena{};
  std::pmr::monotonic_buffer_resource memory(arena.data(), arena.size(), std::pmr::null_memory_resource());
  const auto inside = [&](const void* at) {
    return std::less<>{}(static_cast<const void*>(arena.data()), at) &&
           std::less<>{}(at, static_cast<const void*>(&arena.back()));
  };
  const auto rows =
      uj::table{memory, col::ids = {{1}}}.map([](auto row) { return uj::record{col::answer = row[col::ids]}; });
  const auto batch = uj::collator{uj::padded(col::ids)}(rows);
  CHECK(inside(rows[0][col::ids].data()));
  CHECK(inside(rows[0][col::answer].data()));
  CHECK(inside(batch[col::ids].data()));
}

TEST_CASE("concat keeps the first epoch in both forms") {
  const auto rows = rows_of_lengths({1});
  CHECK(uj::concat(rows.with_epoch(3), rows).epoch() == 3);
  CHECK(uj::concat(std::vector{rows.with_epoch(3), rows.with_epoch(4)}).epoch() == 3);
}

TEST_CASE("columns that were chosen at different times each keep their own order") {
  const auto labelled = rows_of_lengths({1, 1, 1}).take({2, 1, 0}).map(
      [](auto row) { return uj::record{col::label = row[col::ids][0]}; });
  const auto again = labelled.take({1, 0, 2}).take({1, 2});
  CHECK(lists_of(again, col::ids) == lists{{200}, {0}});
  CHECK(labels_of(again) == list{200, 0});
}
