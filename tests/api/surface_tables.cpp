// Sources, and the members of datasets and rows.
#include <list>
#include <map>

#include "fields.hpp"

namespace {

using table = uj::table<col::ids, col::label>;

struct request {
  list ids;
};

struct squares {
  using schema = uj::schema<col::label>;
  std::size_t size() const { return 3; }
  std::int64_t get(decltype(col::label), std::size_t row) const { return static_cast<std::int64_t>(row * row); }
};

static_assert(uj::source<table> && uj::source<squares> && !uj::source<list>);
static_assert(std::same_as<table::schema, uj::schema<col::ids, col::label>>);

template <class... Private>
constexpr bool is_dataset(const uj::dataset<Private...>&) {
  return true;
}

void owned(const table& rows) {
  uj::workspace memory;
  const std::vector<list> lists{{1}, {2, 3}};
  EXPECT(is_dataset(rows) && table{}.empty());
  EXPECT(uj::table{uj::allocator(memory), col::ids = lists}.size() == 2);
  EXPECT(uj::try_table(uj::allocator(memory), col::ids = lists));
  EXPECT(fails(uj::try_table(col::ids = lists, col::label = {1}), uj::errc::wrong_row_count));

  const std::vector<table> parts{rows, rows};
  EXPECT(uj::concat(rows, rows).source_row(5) == 5 && uj::try_concat(rows, rows));
  EXPECT(uj::concat(parts).size() == 6 && uj::concat(parts, memory).size() == 6);
  EXPECT(uj::try_concat(parts) && uj::try_concat(parts, memory));
}

void borrowed(const table& rows) {
  const std::vector<request> requests{{{1, 2}}, {{3}}};
  const auto structs = uj::borrow(
      requests, col::ids = &request::ids, col::label = [](const request& one) { return std::int64_t{one.ids[0]}; });
  EXPECT(structs[1][col::label] == 3 && structs[0][col::ids].data() == requests[0].ids.data());

  const std::list<request> linked(requests.begin(), requests.end());
  EXPECT(uj::borrow(linked, col::ids = &request::ids).size() == 2 && uj::try_borrow(linked, col::ids = &request::ids));
  const std::map<int, list> keyed{{7, {1, 2}}};
  EXPECT(uj::borrow(keyed, col::ids = &std::pair<const int, list>::second).size() == 1);

  const std::vector<list> lists{{1}, {2, 3}};
  const std::vector<std::int64_t> labels{4, 5};
  EXPECT(row_of(uj::borrow(col::ids = lists, col::label = labels), 1)[col::label] == 5);

  const list values{1, 2, 3};
  list offsets{0, 1, 3};
  const auto flat = uj::borrow(col::ids = uj::values_and_offsets(values, offsets));
  EXPECT(equals(flat[1][col::ids], {2, 3}));
  offsets[2] = 4;
  EXPECT(fails(flat.validate(), uj::errc::bad_offsets));

  const uj::record record{col::label = std::int64_t{1}};
  const auto row = rows[1];
  const squares own;
  EXPECT(uj::borrow(record).size() == 1 && uj::borrow(row).size() == 1 && row_of(uj::borrow(own), 2)[col::label] == 4);
}

void selections(const table& rows) {
  EXPECT(rows.size() == 3 && !rows.empty() && rows.begin() != rows.end() && rows.validate());
  const table tail = rows.slice(1);
  EXPECT(tail.source_row(0) == 1 && tail.renumbered().source_row(0) == 0 && rows.slice(1, 1).size() == 1);
  EXPECT(tail[1].index() == 1 && tail[1].source_row() == 2 && tail[1].length(col::ids) == 3);

  const std::array<std::size_t, 1> last{2};
  const std::span<const std::size_t> lent(last);
  EXPECT(rows.take({2, 0}).source_row(0) == 2 && rows.take(list{1}).size() == 1 && rows.take(lent).size() == 1);
  EXPECT(rows.try_take({0}) && rows.try_take(lent) && fails(rows.try_take(list{3}), uj::errc::out_of_range));

  const auto liked = [](auto row) { return row[col::label] == 1; };
  EXPECT(rows.filter(liked).size() == 2 && rows.try_filter(liked));
  EXPECT(rows.filter([](auto, std::size_t index) { return index == 0; }).size() == 1);

  EXPECT(row_of(rows.select(col::label), 0)[col::label] == 1 && row_of(rows.drop(col::ids), 1)[col::label] == 0);
  EXPECT(row_of(rows.rename(col::ids, col::other), 1)[col::other][0] == 3);
  constexpr uj::field<"ids", uj::ragged<std::int8_t>> narrow;
  EXPECT(row_of(rows.slice(0, 2).cast(narrow), 1)[narrow][0] == 3 && fails(rows.try_cast(narrow), uj::errc::narrowing));

  uj::workspace scratch;
  const uj::allocator memory = rows.with_memory(scratch).memory();
  EXPECT(rows.with_memory(memory).size() == 3 && rows.epoch() == 0 && rows.with_epoch(2).epoch() == 2);
}

void maps(const table& rows) {
  executor pool;
  constexpr uj::schema<col::label> labels;
  const auto count = [](auto row) { return uj::record{col::label = std::ssize(row[col::ids])}; };
  const auto counted = [](const table& result) { return result[2][col::label] == 3; };
  EXPECT(counted(rows.map(count)) && counted(rows.map(count, pool)));
  EXPECT(counted(rows.map(labels, count)) && counted(rows.map(labels, count, pool)));
  EXPECT(rows.try_map(count) && rows.try_map(count, pool));
  EXPECT(rows.try_map(labels, count) && rows.try_map(labels, count, pool));
  EXPECT(
      counted(rows.map([](auto, std::size_t index) { return uj::record{col::label = static_cast<int>(index) + 1}; })));

  const auto write = [](auto row, auto& out) {
    out[col::ids].push_back(101);
    out[col::ids].append(row[col::ids]);
    out[col::label] = 3;
  };
  constexpr table::schema both;
  EXPECT(equals(row_of(rows.map_into(both, write), 1)[col::ids], {101, 3}) &&
         counted(rows.map_into(both, write, pool)));
  EXPECT(rows.try_map_into(both, write) && rows.try_map_into(both, write, pool));

  const auto as_table = [](const auto& slice) { return uj::table{col::label = list(slice.size(), 3)}; };
  const auto as_records = [](const auto& slice) { return std::vector(slice.size(), uj::record{col::label = 3}); };
  EXPECT(counted(rows.map_batches(2, as_table)) && rows.try_map_batches(2, as_records));

  const auto twice = [](auto) { return uj::table{col::label = {0, 1}}; };
  const auto by_index = [](auto, std::size_t index) { return std::vector(index, uj::record{col::label = 3}); };
  EXPECT(rows.flat_map(twice).source_row(3) == 1 && rows.try_flat_map(by_index).value().size() == 3);
  const auto each = [](auto row, auto emit) {
    for (const std::int32_t token : row[col::ids]) emit(uj::record{col::label = token});
  };
  EXPECT(rows.flat_map(labels, each).size() == 6 && rows.try_flat_map(labels, each));
}

}  // namespace

int main() {
  const table rows = uj::table{col::ids = {{1, 2}, {3}, {4, 5, 600}}, col::label = {1, 0, 1}};
  owned(rows);
  borrowed(rows);
  selections(rows);
  maps(rows);
}
