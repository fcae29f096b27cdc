// Parts, documents and the epoch survive the operations that call a user's function or copy rows.
#include "support/sequences.hpp"

namespace {

constexpr uj::field<"special"> special;
constexpr uj::field<"offsets"> offsets;
constexpr uj::pattern pair{101, col::question, 102, col::answer, 102};
constexpr uj::collator structure{uj::flat(col::ids), uj::positions(col::positions, col::ids),
                                 uj::type_ids(col::types, col::ids), uj::special_mask(special, col::ids)};

auto questions() { return uj::table{col::question = {{1}, {3}}, col::answer = {{2}, {4}}}; }
void same_tokens(const auto& row, auto add) { add(uj::record{col::ids = row[col::ids]}); }

}  // namespace

TEST_CASE("flat_map keeps a pack's documents for the field that it replaces and for those aligned with it") {
  const std::vector<std::vector<int>> twos(400, {1, 2});
  const auto packs = uj::pack(uj::table{col::ids = twos, col::tags = twos}, col::ids, {.capacity = 800});
  const auto again = packs.flat_map(uj::schema<col::ids>{}, [](auto row, auto add) { same_tokens(row, add); });
  const auto batch = uj::collator{uj::flat(col::ids), uj::flat(col::tags), uj::positions(col::positions, col::ids),
                                  uj::cu_seqlens(offsets, col::tags)}(again);
  CHECK(batch[offsets].size() == 401);
  CHECK(list_of(batch[col::positions]) == joined_up(lists(400, {0, 1})));
}

TEST_CASE("the datasets that map_batches and flat_map return keep their parts") {
  const auto sliced = structure(questions().map_batches(100, [](auto some) { return uj::join(some, col::ids, pair); }));
  CHECK(list_of(sliced[col::types]) == list{0, 0, 0, 1, 1, 0, 0, 0, 1, 1});
  CHECK(list_of(sliced[special]) == list{1, 0, 1, 0, 1, 1, 0, 1, 0, 1});
  const auto each = structure(questions().flat_map([](auto row) { return uj::join(uj::concat(row), col::ids, pair); }));
  CHECK(list_of(each[col::types]) == list_of(sliced[col::types]));
}

TEST_CASE("a stream of a dataset keeps its parts, its documents and its epoch") {
  const auto pairs = uj::join(questions(), col::ids, uj::pattern{col::question, col::answer}).select(col::ids);
  const auto packs = uj::pack(pairs, col::ids, {.capacity = 4}).with_epoch(3);
  CHECK(outputs_of(uj::stream(packs).batches(structure, uj::fixed_rows{1}), col::positions) == lists{{0, 1, 0, 1}});
  CHECK(outputs_of(uj::stream(packs).batches(structure, uj::fixed_rows{1}), col::types) == lists{{0, 1, 0, 1}});
  CHECK(uj::stream(packs).try_next().value()->epoch() == 3);
}

TEST_CASE("per_document lists the documents that a row still holds") {
  const uj::table rows{col::ids = {{1, 1}, {2, 2}, {3, 3}}, col::label = {7, 8, 9}, col::text = {"a", "b", "c"}};
  const auto packs = uj::pack(rows, col::ids, {.capacity = 6});
  constexpr auto labels = uj::per_document(col::label);
  CHECK(lists_of(uj::truncate(packs, col::ids, {.max_length = 2, .side = uj::side::left}), labels) == lists{{9}});
  CHECK(lists_of(uj::truncate(packs, col::ids, {.max_length = 0}), labels) == lists{{}});
  CHECK(lists_of(uj::join(packs, col::ids, uj::pattern{0, col::ids}, {4, uj::longest_first}), labels) == lists{{7, 8}});

  const auto windows = uj::windows(packs, col::ids, {.max_length = 3});
  CHECK(lists_of(windows, labels) == lists{{7, 8}, {8, 9}});
  static_assert(std::same_as<decltype(windows[0][labels]), std::span<const std::int64_t>>);
  CHECK(lists_of(uj::windows(uj::concat(windows), col::ids, {.max_length = 2}), labels) ==
        lists{{7}, {8}, {8, 9}, {9}});
  const auto batch = uj::collator{uj::padded(labels)}(windows);
  CHECK(lists_of(batch[labels]) == lists{{7, 8}, {8, 9}});

  const auto ends = uj::truncate(packs, col::ids, {.max_length = 2}, {.first = 1, .last = 1});
  CHECK(lists_of(ends, labels) == lists{{7, 9}});
  CHECK(ends[0][uj::per_document(col::text)][1] == "c");
}

TEST_CASE("joining windows again loses no token on the way back") {
  const uj::table rows{col::question = {{10, 11, 12}}, col::answer = {{20, 21, 22, 23, 24, 25, 26}}};
  const auto both = uj::join(rows, col::ids, uj::pattern{col::question, col::answer});
  const auto windows = uj::windows(both, col::ids, {.max_length = 5});
  const auto batch = uj::collator{uj::padded(col::ids)}(uj::join(windows, col::ids, uj::pattern{101, col::ids, 102}));
  CHECK(lists_of(uj::unpad(batch, batch[col::ids])) == lists{{10, 11, 12, 20, 21, 22, 23, 24, 25, 26}});
}

TEST_CASE("loss on a part that the rows don't have is refused") {
  const auto refusal = [](const auto& rows) {
    return message_of(uj::collator{uj::causal_labels(col::labels, col::ids, {.parts = {1}})}.try_collate(rows));
  };
  const auto pairs = uj::join(questions(), col::ids, pair);
  const auto longer = pairs.map([](auto /*row*/) { return uj::record{col::ids = std::vector{1, 2, 3, 4, 5, 6}}; });
  const std::string message = "field 'labels', row 0: the parts are numbered from 0 to 0";
  CHECK(refusal(pairs) == "no error");
  CHECK(refusal(uj::join(pairs, col::ids, uj::pattern{col::ids, 99})) == message);
  CHECK(refusal(longer) == message);
  CHECK(refusal(uj::truncate(rows_of_lengths({4}), col::ids, {.max_length = 8})) == message);
}

TEST_CASE("a cut pack's list follows later cuts after it is replaced, and can't be left behind") {
  constexpr auto labels = uj::per_document(col::label);
  const auto packs =
      uj::pack(uj::table{col::ids = {{1}, {2}, {3}, {4}}, col::label = {6, 7, 8, 9}}, col::ids, {.capacity = 4});
  const auto doubled = [&](const auto& rows) {
    return rows.map([&](auto row) {
      list twice = list_of(row[labels]);
      for (auto& label : twice) label *= 2;
      return uj::record{labels = twice};
    });
  };
  const auto last_two = [](const auto& rows) {
    return uj::truncate(rows, col::ids, {.max_length = 2, .side = uj::side::left});
  };
  CHECK(lists_of(last_two(doubled(uj::truncate(packs, col::ids, {.max_length = 3, .side = uj::side::left}))), labels) ==
        lists{{16, 18}});
  CHECK(lists_of(last_two(doubled(uj::truncate(packs, col::ids, {.max_length = 3}, {.last = 1}))), labels) ==
        lists{{14, 18}});
  CHECK(lists_of(packs.map_batches(1, last_two), labels) == lists{{8, 9}});
  CHECK(message_of(packs.try_map_batches(1, [&](const auto& slice) { return last_two(slice.select(col::ids)); })) ==
        "field 'label', row 0: 4 items for 2 documents; cut the list together with its tokens");
}
