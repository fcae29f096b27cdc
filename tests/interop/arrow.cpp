// Arrow's C interfaces against arrays built by hand. ../engines checks them against pyarrow.
#include <cerrno>
#include <exception>

#include "arrow_builder.hpp"
#include "scarce_memory.hpp"
#include "support/check.hpp"

namespace {

using by_hand::bools, by_hand::fixed_list, by_hand::int32s, by_hand::large_list, by_hand::node, by_hand::numbers;
using by_hand::strings, by_hand::structs;

constexpr uj::field<"image", uj::dense<std::int32_t, 2, 3>> image;
constexpr uj::field<"flags", uj::ragged<bool>> flags;
constexpr uj::field<"answer.start", uj::scalar<std::int64_t>> start;

/// Every case ends with each struct released once.
struct arrow : by_hand::producer {
  ~arrow() {
    CHECK(unreleased == 0);
    CHECK(child_releases == 0);
  }

  template <auto... Fields>
  auto read(const node& from, void (*spoil)(ArrowSchema&, ArrowArray&) = nullptr, uj::allocator memory = {}) {
    ArrowSchema type = schema(from);
    ArrowArray data = array(from);
    if (spoil != nullptr) spoil(type, data);
    auto rows = uj::try_from_arrow<Fields...>(type, data, {.memory = memory});
    CHECK((type.release == nullptr && data.release == nullptr));
    return rows;
  }

  template <auto Field>
  lists values(const node& from) {
    return lists_of(read<Field>(from).value(), Field);
  }

  /// Without the field's name, which it must begin with.
  template <auto Field>
  std::string fault(const node& from, void (*spoil)(ArrowSchema&, ArrowArray&) = nullptr) {
    const std::string message = message_of(read<Field>(from, spoil));
    const std::string prefix = "field '" + std::string(Field.name) + "'";
    return message.starts_with(prefix) ? message.substr(prefix.size() + 2) : "no field in: " + message;
  }
};

node counting(int count) {
  std::vector<std::int32_t> values;
  for (int i = 0; i < count; ++i) values.push_back(i);
  return int32s(values);
}
node ids(const std::vector<std::int32_t>& offsets, node items = counting(6)) {
  return by_hand::list(offsets, std::move(items)).named("input_ids");
}
node changed(node from, void (*change)(node&)) {
  change(from);
  return from;
}

}  // namespace

TEST_CASE_FIXTURE(arrow, "values stay in Arrow's memory, which lives as long as any table that uses it") {
  const node from = structs({int32s({5, 6}).named("unused"), ids({0, 2, 6})});
  ArrowSchema type = schema(from);
  ArrowArray data = array(from);
  const void* const values = data.children[1]->children[0]->buffers[1];
  const auto last = uj::from_arrow<col::ids>(type, data).take({1});
  CHECK(unreleased == 1);
  CHECK(last[0][col::ids].data() == static_cast<const std::int32_t*>(values) + 2);
  CHECK(lists_of(last, col::ids) == lists{{2, 3, 4, 5}});
  CHECK(message_of(uj::try_from_arrow<col::ids>(type, data)) ==
        "field 'input_ids': the Arrow schema is absent or released");
}

TEST_CASE_FIXTURE(arrow, "offsets apply at every level of a slice") {
  const node inner = large_list({0, 1, 2, 4, 4, 7}, counting(9).sliced(2, 7)).sliced(1, 4);
  const node outer = by_hand::list({0, 0, 0, 1, 4}, inner).sliced(1, 3).named("choices");
  const auto rows = read<col::choices>(structs({outer}).sliced(2, 1)).value();
  REQUIRE(rows.size() == 1);
  lists found;
  for (const auto choice : rows[0][col::choices]) found.push_back(list_of(choice));
  CHECK(found == lists{{4, 5}, {}, {6, 7, 8}});

  CHECK(values<col::ids>(large_list({0, 0, 1, 3}, counting(3)).sliced(1, 2)) == lists{{0}, {1, 2}});
  CHECK(values<col::ids>(fixed_list(2, counting(7).sliced(1, 6)).sliced(1, 2)) == lists{{3, 4}, {5, 6}});
  CHECK(values<col::text>(strings({0, 1, 3, 3}, "abc").sliced(1, 2)) == lists{{'b', 'c'}, {}});
  CHECK(values<flags>(ids({0, 1, 4}, bools("0000001011").sliced(6, 4))) == lists{{1}, {0, 1, 1}});
}

TEST_CASE_FIXTURE(arrow, "empty arrays need no buffers") {
  CHECK(values<col::ids>({"+l", 0, {{}, {}}, {{"i", 0, {{}, {}}}}}).empty());
  CHECK(values<col::ids>(ids({0, 0}, {"i", 0, {{}, {}}})) == lists{{}});
  CHECK(values<col::text>(changed(strings({0, 0}, ""), [](node& it) { it.buffers[2] = {}; })) == lists{{}});
}

TEST_CASE_FIXTURE(arrow, "misaligned and narrower values are copied, and others refused") {
  const std::string advice = "; {.narrow = true} converts them, and checks each";
  const auto shift = [](node& it) { it.misalignment = it.children[0].misalignment = 1; };
  const auto copied = read<col::ids>(changed(large_list({0, 1, 3}, counting(3)), shift)).value();
  CHECK(unreleased == 0);
  CHECK(lists_of(copied, col::ids) == lists{{0}, {1, 2}});
  CHECK(values<col::ids>(ids({0, 2}, numbers<std::int8_t>("c", {-1, 2}))) == lists{{-1, 2}});
  CHECK(fault<col::ids>(ids({0, 1}, numbers<std::int64_t>("l", {1}))) == "the elements are int64, not int32" + advice);
  CHECK(fault<col::ids>(ids({0, 1}, numbers<std::uint32_t>("I", {1}))) ==
        "the elements are uint32, not int32" + advice);
  CHECK(fault<col::label>(numbers<float>("f", {1})) == "the elements are float32, not int64" + advice);
}

TEST_CASE_FIXTURE(arrow, "a fixed shape comes from a tensor or from lists of any kind") {
  const lists second{{6, 7, 8, 9, 10, 11}};
  const auto tensor = [](const char* json) { return fixed_list(6, counting(12)).sliced(1, 1).as_tensor(json); };
  CHECK(values<image>(tensor(R"({"shape":[2,3]})")) == second);
  CHECK(values<image>(tensor(R"({"dim_names":["shape","\":"], "permutation":[0,1], "shape" : [ 2, 3 ]})")) == second);
  CHECK(values<image>(by_hand::list({0, 2, 4}, fixed_list(3, counting(12))).sliced(1, 1)) == second);
  for (const char* json : {R"({"shape":[3,2]})", R"({"shape":[2,3,1]})", R"({"shape":[2,)", "\"", ""}) {
    CHECK(fault<image>(tensor(json)) == "the Arrow tensor doesn't have the field's shape");
  }
  CHECK(fault<col::ids>(tensor(R"({"shape":[2,3]})")) == "the Arrow tensor doesn't have the field's shape");
  CHECK(fault<image>(tensor(R"({"shape":[2,3],"permutation":[1,0]})")) == "the Arrow tensor's axes are permuted");
  CHECK(fault<image>(fixed_list(6, counting(6))) == "an axis has 6 elements, not 2");
  CHECK(fault<image>(fixed_list(2, ids({0, 3, 6, 9, 11}, counting(11)))) == "row 1: an axis has 2 elements, not 3");
}

TEST_CASE_FIXTURE(arrow, "a null is an error in its row, wherever the slice reaches it") {
  for (const int count : {1, -1}) {
    const node holed = ids({0, 9, 9, 20}, counting(20).with_nulls("11111111111111111011", count));
    CHECK(fault<col::ids>(holed) == "row 2: a value is null");
    CHECK(fault<col::ids>(node(holed).sliced(2, 1)) == "row 0: a value is null");
    CHECK(values<col::ids>(node(holed).sliced(0, 2)).size() == 2);
    CHECK(fault<col::ids>(ids({3, 10}, counting(10).with_nulls("1111111101", count))) == "row 0: a value is null");
    CHECK(fault<col::ids>(ids({0, 1, 2}).with_nulls("10", count)) == "row 1: a value is null");
    CHECK(fault<col::ids>(structs({ids({0, 1, 2})}).with_nulls("01", count)) == "row 0: a value is null");
  }
  CHECK(values<col::ids>(changed(ids({0, 1}), [](node& it) { it.null_count = -1; })) == lists{{0}});
  CHECK(fault<col::ids>(changed(ids({0, 1}), [](node& it) { it.null_count = 1; })) ==
        "the Arrow array's count of 1 nulls can't be right");
}

TEST_CASE_FIXTURE(arrow, "offsets and lengths must stay inside what they refer to") {
  CHECK(fault<col::ids>(ids({0, 3, 2})) == "row 1: the offsets fall from 3 to 2");
  CHECK(fault<col::ids>(ids({-1, 3})) == "row 0: the offset -1 is negative");
  CHECK(fault<col::ids>(ids({0, 6, 7, 8})) == "row 1: the offset 7 is past the 6 values");
  CHECK(fault<col::text>(structs({strings({0, 9, 2}, "ab").named("text")}).sliced(0, 1)) ==
        "row 0: the offset 9 is past the 2 values");
  CHECK(fault<col::choices>(ids({0, 1, 3}, ids({0, 1, 2, 1}))) == "row 1: the offsets fall from 2 to 1");
  CHECK(fault<col::ids>(fixed_list(2, counting(4)).sliced(1, 2)) ==
        "the Arrow array has 4 items, but its parent needs 6");
  CHECK(fault<col::ids>(structs({ids({0, 1})}).sliced(1, 1)) == "the Arrow array has 1 items, but its parent needs 2");
  CHECK(fault<col::ids>(ids({0, 1}).sliced(-1, 1)) == "the Arrow array has the offset -1 and the length 1");
  CHECK(fault<col::ids>(ids({0, 1}).sliced(0, -1)) == "the Arrow array has the offset 0 and the length -1");
  CHECK(code_of(read<col::ids>(ids({0, 1}).sliced(INT64_MAX, 1))) == uj::errc::bad_offsets);
  CHECK(code_of(read<col::ids>(ids({0, 1}).sliced(PTRDIFF_MAX - 1, 1))) == uj::errc::overflow);
  CHECK(code_of(read<col::ids>(fixed_list(8, counting(8)).sliced(PTRDIFF_MAX - 1, 1))) == uj::errc::overflow);
}

TEST_CASE_FIXTURE(arrow, "structs that contradict their format are refused") {
  const node good = ids({0, 1});
  const auto with = [&](void (*change)(node&)) { return fault<col::ids>(changed(good, change)); };
  CHECK(with([](node& it) { it.children.clear(); }) == "0 Arrow children where 1 are needed");
  CHECK(with([](node& it) { it.buffers.pop_back(); }) == "1 Arrow buffers where 2 are needed");
  CHECK(with([](node& it) { it.buffers[1] = {}; }) == "Arrow buffer 1 is absent");
  CHECK(with([](node& it) { it.children[0].buffers[1] = {}; }) == "Arrow buffer 1 is absent");
  for (const char* format : {"", "+w:", "+w:-1", "+w:2x", "+w:99999999999", "+m", "+vl", "vz", "tsu:", "ii"}) {
    CHECK(fault<col::ids>({format}).starts_with("the Arrow type is not"));
  }
  CHECK(fault<col::ids>(counting(1)) == "the field needs an Arrow list here");
  CHECK(fault<col::text>(good) == "the field needs an Arrow string here");
  CHECK(fault<col::label>(good) == "the field needs Arrow numbers here");
  CHECK(with([](node& it) { it.metadata = by_hand::raw<int>({1, -4}); }) == "the Arrow metadata has a negative length");

  using S = ArrowSchema&;
  using A = ArrowArray&;
  CHECK(fault<col::ids>(good, [](S, A it) { it.n_children = 2; }) == "2 Arrow children where 1 are needed");
  CHECK(fault<col::ids>(good, [](S, A it) { it.children = nullptr; }) == "Arrow child 0 is absent");
  CHECK(fault<col::ids>(good, [](S it, A) { it.children[0] = nullptr; }) == "Arrow child 0 is absent");
  CHECK(fault<col::ids>(good, [](S, A it) { it.buffers = nullptr; }) == "0 Arrow buffers where 2 are needed");
  CHECK(fault<col::ids>(good, [](S, A it) { it.children[0]->release = nullptr; }) == "the Arrow array is released");
  CHECK(fault<col::ids>(good, [](S it, A) { it.format = nullptr; }) == "the Arrow schema is absent or released");
}

TEST_CASE_FIXTURE(arrow, "columns are found by name or by path, and aligned ones compared") {
  const node answer = structs({counting(4).named("start")}).sliced(1, 3).named("answer");
  const auto nested = read<start>(structs({answer}).sliced(1, 2)).value();
  CHECK(nested[1][start] == 3);
  CHECK(fault<col::label>(structs({answer})) == "there is no such Arrow column");
  CHECK(fault<col::ids>(structs({ids({0}), ids({0})})) == "several Arrow columns have this name");
  CHECK(message_of(read<col::ids, col::tags>(ids({0}))) == "field 'input_ids': several fields need an Arrow struct");
  CHECK(message_of(read<col::ids, col::tags>(structs({ids({0, 1, 3}), ids({0, 1, 2}).named("tags")}))) ==
        "field 'tags', row 1: 1 items, but the field it is aligned with has 2");
}

TEST_CASE_FIXTURE(arrow, "a stream's chunks make one dataset, and stay where they are") {
  ArrowArrayStream chunks = stream(ids({0}), {ids({0, 1, 3}), ids({0}), ids({0, 4, 6}).sliced(1, 1)});
  const uj::arrow_table<col::ids> rows = uj::from_arrow<col::ids>(chunks);
  CHECK(unreleased == 2);
  CHECK(lists_of(rows, col::ids) == lists{{0}, {1, 2}, {4, 5}});
  const auto batch = uj::collator{uj::padded(col::ids)}(rows.take({2, 0}));
  CHECK(lists_of(batch[col::ids]) == lists{{4, 5}, {0, 0}});
  CHECK(list_of(batch.source_rows()) == list{2, 0});
  CHECK(code_of(uj::try_from_arrow<col::ids>(chunks)) == uj::errc::missing_value);
}

TEST_CASE_FIXTURE(arrow, "a stream's faults") {
  const auto read_all = [&](ArrowArrayStream chunks, std::span<char> text = {}) {
    return message_of(uj::try_from_arrow<col::ids>(chunks, {.stream_message = text}));
  };
  CHECK(read_all(stream(ids({0}), {})) == "no error");
  CHECK(read_all(stream(counting(0), {})) == "field 'input_ids': the field needs an Arrow list here");
  CHECK(read_all(stream(ids({0}), {ids({0, 1, 2}), ids({0, 2, 1})})) ==
        "field 'input_ids', row 3: the offsets fall from 2 to 1");
  char text[9];
  CHECK(read_all(stream(ids({0}), {ids({0, 1})}, 5), text) == "the Arrow stream failed with error number 5");
  CHECK(std::string(text) == "the disk");
}

TEST_CASE_FIXTURE(arrow, "a stream can be read a chunk at a time, and never skips a bad one") {
  ArrowArrayStream chunks = stream(ids({0}), {ids({0, 1, 2}), ids({0, 3}), ids({1, 0}), ids({0, 1})});
  auto rows = uj::stream_from_arrow<col::ids>(chunks);
  CHECK(source_rows_of(*rows.try_next().value()) == list{0, 1});
  CHECK(source_rows_of(*rows.try_next().value()) == list{2});
  CHECK(unreleased == 2);  // the stream and its schema
  CHECK(code_of(rows.try_next()) == uj::errc::bad_offsets);
  CHECK(!rows.try_next().value());
}

TEST_CASE_FIXTURE(arrow, "string views are copied from wherever their letters are") {
  const auto views = [](std::vector<std::int32_t> words) {
    const auto count = by_hand::count_of(words) / 4;
    return node{"vu", count, {{}, by_hand::raw(words), "", "..thirteen long", by_hand::raw<std::int64_t>({0, 15})}};
  };
  const auto rows = read<col::text>(views({0, 0, 0, 0, 4, 0x61616161, 0, 0, 13, 0, 1, 2}).sliced(1, 2)).value();
  CHECK(unreleased == 0);
  CHECK((rows.size() == 2 && rows[0][col::text] == "aaaa" && rows[1][col::text] == "thirteen long"));
  for (const auto& [length, buffer, offset] :
       {std::array{14, 1, 2}, {13, 0, 0}, {13, 2, 0}, {13, -1, 0}, {13, 1, -1}, {-1, 1, 2}}) {
    CHECK(fault<col::text>(views({0, 0, 0, 0, length, 0, buffer, offset})).starts_with("row 1: a string view of"));
  }
  CHECK(fault<col::text>(views({0, 0, 0, 0}).with_nulls("0", 1)) == "row 0: a value is null");
}

TEST_CASE_FIXTURE(arrow, "a dictionary is read only where its indices point") {
  const node names = strings({0, 1, 2, 4, 4}, "xabc").with_nulls("1110", 1).sliced(1, 3);
  CHECK(values<col::text>(int32s({1, 0, 1}).indexing(names)) == lists{{'b', 'c'}, {'a'}, {'b', 'c'}});
  CHECK(fault<col::text>(int32s({1, 2}).indexing(names)) == "row 1: a value is null");
  CHECK(fault<col::text>(int32s({1, 9}).with_nulls("10", 1).indexing(names)) == "row 1: a value is null");
  CHECK(fault<col::text>(int32s({1, 3}).indexing(names)) == "row 1: there is no entry 3 in a dictionary of 3");
  CHECK(values<col::ids>(ids({0, 1, 3}, int32s({1, 1, 0}).indexing(int32s({7, 8})))) == lists{{8}, {8, 7}});
  CHECK(fault<col::ids>(ids({0, 1, 3}, int32s({1, 1, -1}).indexing(int32s({7, 8})))).starts_with("row 1: there is no"));
  CHECK(fault<col::text>(bools("1").indexing(names)) == "the indices of the Arrow dictionary are not integers");
  CHECK(code_of(read<col::text>(int32s({0}).indexing(int32s({0}).indexing(names)))) == uj::errc::wrong_type);
  CHECK(fault<col::text>(int32s({0}).indexing(names), [](ArrowSchema&, ArrowArray& it) {
          it.dictionary = nullptr;
        }).starts_with("only one of"));
}

TEST_CASE_FIXTURE(arrow, "empty lists of nulls suit every kind") {
  static constexpr uj::field<"x", uj::ragged<uj::utf8>> texts;
  static constexpr uj::field<"x", uj::ragged<float, 2>> points;
  const node empty = ids({0, 0, 0}, {"n"});
  CHECK(values<col::ids>(empty) == lists{{}, {}});
  CHECK(values<points>(empty) == lists{{}, {}});
  const auto none = read<texts>(empty).value();
  const auto nested = read<col::choices>(empty).value();
  CHECK((none[1][texts].empty() && nested[1][col::choices].empty()));
  const node one = ids({0, 0, 1}, {"n", 1});
  for (const std::string& message :
       {fault<col::ids>(one), fault<points>(one), fault<texts>(one), fault<col::choices>(one)}) {
    CHECK(message == "row 1: a value is null");
  }
}

TEST_CASE_FIXTURE(arrow, "a null token takes the fill that its aligned field declares") {
  static constexpr uj::field<"tags", uj::ragged<std::int32_t>, uj::aligned_with<col::ids>> no_fill;
  const auto beside_ids = [](node items) {
    return structs({ids({0, 1, 3}), ids({0, 1, 3}, std::move(items)).named("tags")});
  };
  const node holed = beside_ids(int32s({5, 6, 7}).with_nulls("101", 1));
  CHECK(lists_of(read<col::ids, col::tags>(holed).value(), col::tags) == lists{{5}, {-100, 7}});
  CHECK(lists_of(read<col::ids, col::tags>(beside_ids({"n", 3})).value(), col::tags) == lists{{-100}, {-100, -100}});
  CHECK(message_of(read<col::ids, no_fill>(holed)) == "field 'tags', row 1: a value is null");
}

TEST_CASE_FIXTURE(arrow, "a null row of an optional field takes its fill, and clears its flag") {
  static constexpr uj::field<"has_ids", uj::scalar<bool>, uj::presence_of<col::ids>> has_ids;
  static constexpr uj::field<"has_label", uj::scalar<bool>, uj::presence_of<col::label, -1>> has_label;
  static constexpr uj::field<"has_text", uj::scalar<bool>, uj::presence_of<col::text>> has_text;
  const node holed = structs({ids({0, 1, 3, 5, 6}).with_nulls("1011", 1),
                              int32s({5, 6, 7, 8}).with_nulls("0110", 2).named("label"), node{"n", 4}.named("text")});
  const auto rows = read<col::ids, has_ids, has_label, col::label, col::text, has_text>(holed).value();
  CHECK(lists_of(rows, col::ids) == lists{{0}, {}, {3, 4}, {5}});
  const auto batch = uj::collator{uj::stacked(col::label), uj::stacked(has_ids), uj::stacked(has_label)}(rows);
  CHECK(std::ranges::equal(batch[col::label], std::array{-1, 6, 7, -1}));
  CHECK(std::ranges::equal(batch[has_ids], std::array{true, false, true, true}));
  CHECK(std::ranges::equal(batch[has_label], std::array{false, true, true, false}));
  CHECK((rows[3][col::text].empty() && !rows[3][has_text]));

  ArrowSchema type;
  ArrowArray data;
  uj::to_arrow(rows, type, data);
  const auto again = uj::from_arrow<col::ids, has_ids>(type, data);
  CHECK((again[0][has_ids] && !again[1][has_ids]));

  const node holed_inside = structs({ids({0, 1, 2, 3}, counting(3).with_nulls("110", 1)).with_nulls("011", 1)});
  CHECK(message_of(read<col::ids, has_ids>(holed_inside)) == "field 'input_ids', row 2: a value is null");
}

TEST_CASE_FIXTURE(arrow, "a flag's own column may be absent, but not bad") {
  static constexpr uj::field<"has", uj::scalar<bool>, uj::presence_of<col::label>> has;
  const node labels = int32s({5, 6, 7}).named("label");
  const node good = bools("100").sliced(0, 3).named("has");
  CHECK(read<col::label, has>(structs({labels, good})).ok());
  CHECK(code_of(read<col::label, has>(structs({labels, node(good).sliced(0, 2)}))) == uj::errc::bad_offsets);
  CHECK(code_of(read<col::label, has>(structs({labels, good, good}))) == uj::errc::wrong_type);
  const node no_buffers = structs({labels, changed(good, [](node& it) { it.null_count = 1; })});
  CHECK(message_of(read<col::label, has>(no_buffers)) ==
        "field 'has': the Arrow array's count of 1 nulls can't be right");
}

TEST_CASE_FIXTURE(arrow, "16-bit floats convert as other numbers do") {
  static constexpr uj::field<"x", uj::ragged<float>> floats;
  static constexpr uj::field<"x", uj::ragged<uj::float16>> halves;
  const auto narrowed = [&]<class F>(F /*field*/, const node& from) {
    ArrowSchema type = schema(from);
    ArrowArray data = array(from);
    return uj::try_from_arrow<F{}>(type, data, {.narrow = true});
  };
  const node given = ids({0, 1, 2}, numbers<std::uint16_t>("e", {0x3c00, 0xc100}));  // 1 and -2.5
  const auto widened = read<floats>(given).value();
  CHECK(widened[1][floats][0] == -2.5F);
  CHECK(code_of(read<col::ids>(given)) == uj::errc::wrong_type);
  CHECK(narrowed(col::ids, given).error().row == 1);

  const node wide = ids({0, 1, 2}, numbers<float>("f", {-2.5F, 1e6F}));
  CHECK(code_of(read<halves>(wide)) == uj::errc::wrong_type);
  const auto first = narrowed(halves, node(wide).sliced(0, 1)).value();
  CHECK(first[0][halves][0].bits == 0xc100);
  CHECK(code_of(narrowed(halves, wide)) == uj::errc::narrowing);
}

TEST_CASE_FIXTURE(arrow, "narrowing checks each value, and bytes are masks without it") {
  static constexpr uj::field<"x", uj::dense<float, 2>> point;
  const auto narrowed = [&]<class F>(F /*field*/, const node& from) {
    ArrowSchema type = schema(from);
    ArrowArray data = array(from);
    return uj::try_from_arrow<F{}>(type, data, {.narrow = true});
  };
  const node wide = ids({0, 1, 3}, numbers<std::int64_t>("l", {-5, 1, 2147483648}));
  CHECK(lists_of(narrowed(col::ids, node(wide).sliced(0, 1)).value(), col::ids) == lists{{-5}});
  CHECK(message_of(narrowed(col::ids, wide)).starts_with("field 'input_ids', row 1: 2147483648 doesn't fit"));
  CHECK(code_of(narrowed(col::ids, ids({0, 1}, numbers<double>("g", {0.5})))) == uj::errc::narrowing);
  const node doubles = fixed_list(2, numbers<double>("g", {0.1, 2, 3, 1e300}));
  const auto points = narrowed(point, node(doubles).sliced(0, 1)).value();
  CHECK(points[0][point][0] == static_cast<float>(0.1));
  CHECK(narrowed(point, doubles).error().row == 1);

  CHECK(values<flags>(ids({0, 2}, numbers<std::int8_t>("c", {1, 0}))) == lists{{1, 0}});
  CHECK(fault<flags>(ids({0, 1, 2}, numbers<std::int8_t>("c", {1, 2}))).starts_with("row 1: 2 doesn't fit"));
}

TEST_CASE_FIXTURE(arrow, "many small chunks are gathered in order, and let go") {
  std::vector<node> all;
  lists expected;
  for (int i = 0; i < 900; ++i) {
    const int length = i == 100 ? 9000 : i % 7 * 40;
    all.push_back(ids({0, length}, int32s(std::vector(static_cast<std::size_t>(length), i))));
    expected.emplace_back(static_cast<std::size_t>(length), i);
  }
  until_there_is_enough([&](uj::allocator memory) -> uj::status {
    ArrowArrayStream chunks = stream(ids({0}), {all.begin(), all.begin() + 20});
    UNJAG_TRY(uj::try_from_arrow<col::ids>(chunks, {.memory = memory}));
    return {};
  });
  ArrowArrayStream chunks = stream(ids({0}), all);
  const auto rows = uj::from_arrow<col::ids>(chunks);
  CHECK(unreleased <= 17);
  CHECK((lists_of(rows, col::ids) == expected));
}

TEST_CASE("an export shares a table's values, and a child outlives its parent") {
  ArrowSchema type;
  ArrowArray data;
  const void* values = nullptr;
  {
    const auto rows = rows_of_lengths({1, 2, 3});
    values = rows[0][col::ids].data();
    uj::to_arrow(rows.slice(1), type, data);
  }
  CHECK(std::string(type.children[0]->name) == "input_ids");
  ArrowSchema child_type = std::exchange(*type.children[0], {});
  ArrowArray child = std::exchange(*data.children[0], {});
  type.release(&type);
  data.release(&data);
  CHECK((type.release == nullptr && data.release == nullptr));
  CHECK(child.children[0]->buffers[1] == values);
  CHECK(lists_of(uj::from_arrow<col::ids>(child_type, child), col::ids) == lists{{100, 101}, {200, 201, 202}});
}

TEST_CASE("fixed shapes of several ranks, bools and strings come back from an export") {
  static constexpr uj::field<"pair", uj::dense<bool, 2>> pair;
  const uj::table rows{image = {{{1, 2, 3}, {4, 5, 6}}}, pair = {{false, true}}, col::text = {"é"}};
  ArrowSchema type;
  ArrowArray data;
  uj::to_arrow(rows, type, data);
  CHECK(std::string(type.children[0]->format) == "+w:6");
  CHECK(type.children[1]->metadata == nullptr);
  const auto back = uj::from_arrow<image, pair, col::text>(type, data);
  CHECK(lists_of(back, image) == lists{{1, 2, 3, 4, 5, 6}});
  CHECK(lists_of(back, pair) == lists{{0, 1}});
  CHECK(std::string(back[0][col::text]) == "é");
}

TEST_CASE("other rows are gathered, a chunk at a time") {
  ArrowArrayStream chunks;
  const auto cut = uj::truncate(rows_of_lengths({1, 3, 0}).take({1, 2, 0}), col::ids, {.max_length = 2});
  CHECK(code_of(uj::try_to_arrow(cut, chunks, {.array_rows = 0})) == uj::errc::invalid_option);
  uj::to_arrow(cut, chunks, {.array_rows = 2});
  auto back = uj::stream_from_arrow<col::ids>(chunks);
  CHECK(lists_of(*back.try_next().value(), col::ids) == lists{{100, 101}, {}});
  CHECK(lists_of(*back.try_next().value(), col::ids) == lists{{0}});
  CHECK(!back.try_next().value());
}

TEST_CASE("an exported stream reports bad rows and exceptions as codes") {
  const std::vector<int> sizes{1, 2, 3};
  const std::int32_t three[] = {7, 8, 9};
  const auto first = [&](int size) { return size < 3 ? std::span(three, std::size_t(size)) : throw std::exception(); };
  const auto rows = uj::borrow(sizes, col::ids = first, col::tags = [&](int) { return std::span(three, 1); });
  char text[99];
  for (const std::size_t row : {1U, 2U}) {
    ArrowArrayStream chunks;
    uj::to_arrow(rows.slice(row), chunks);
    CHECK(uj::try_from_arrow<col::ids>(chunks, {.stream_message = text}).error().actual == EINVAL);
    CHECK(std::string(text).starts_with(row == 1 ? "field 'tags', row 1: " : "the rows or their allocator threw"));
  }
}

TEST_CASE_FIXTURE(arrow, "whichever allocation fails, everything is released") {
  const node from = structs({ids({0, 1, 3}), ids({0, 1, 3}).named("tags")});
  until_there_is_enough([&](uj::allocator memory) -> uj::status {
    const auto rows = read<col::ids, col::tags>(from, nullptr, memory);
    UNJAG_TRY(rows);
    ArrowSchema type{};
    ArrowArray data{};
    const uj::status exported = uj::try_to_arrow(*rows, type, data);
    CHECK((type.release != nullptr) == static_cast<bool>(exported));
    CHECK((data.release != nullptr) == static_cast<bool>(exported));
    UNJAG_TRY(exported);
    CHECK(lists_of(uj::from_arrow<col::ids>(type, data), col::ids) == lists{{0}, {1, 2}});
    ArrowArrayStream chunks = stream(from, {from, from});
    UNJAG_TRY(uj::try_from_arrow<col::ids>(chunks, {.memory = memory}));
    return {};
  });
}
