// Exactly at a limit, and one beyond it.
#include "support/sequences.hpp"

namespace {

constexpr auto a = uj::named<"a">;

}  // namespace

TEST_CASE("a float fits an integer up to its highest value, and no further") {
  constexpr uj::field<"value", uj::scalar<float>> wide;
  constexpr uj::field<"value", uj::scalar<std::int8_t>> narrow;
  CHECK(uj::table{wide = {-128.F, 127.F}}.try_cast(narrow));
  CHECK(code_of(uj::table{wide = {128.F}}.try_cast(narrow)) == uj::errc::narrowing);
  // Converting this one is undefined, which only a constant expression shows everywhere.
  static_assert(!uj::detail::fits<std::int32_t>(0x1p31F));
}

TEST_CASE("a workspace refuses an alignment above 64, and lends a large block to a small request") {
  uj::workspace scratch;
  CHECK(scratch.allocate(8, 128) == nullptr);
  void* const large = scratch.allocate(1000, 64);
  scratch.deallocate(large, 1000, 64);
  for (const std::size_t bytes : {8U, 1000U}) {
    void* const again = scratch.allocate(bytes, 8);
    CHECK(again == large);
    scratch.deallocate(again, bytes, 8);
  }
}

TEST_CASE("widths takes 16 sizes, but not 17") {
  const auto measure = [](std::size_t sizes) {
    return uj::collator{uj::padded(col::ids, {.widths = numbers_below(sizes)})}.try_measure(rows_of_lengths({15}));
  };
  CHECK(measure(16).value().cells() == 15);
  CHECK(code_of(measure(17)) == uj::errc::invalid_option);
}

TEST_CASE("the last index may be its type's highest value") {
  const uj::collator collate{uj::last_index<std::int8_t>(a, col::ids)};
  const auto batch = collate(rows_of_lengths({128}));
  CHECK(batch[a](0) == 127);
  CHECK(code_of(collate.try_measure(rows_of_lengths({129}))) == uj::errc::narrowing);
}

TEST_CASE("a row that just fills a window is not split") {
  CHECK(uj::windows(rows_of_lengths({3, 4}), col::ids, {.max_length = 3}).report().rows_split == 1);
}

TEST_CASE("a kept end that holds some of the answer is a target") {
  const uj::table rows{col::question = {{1, 2, 3}}, col::answer = {{4, 5}}};
  const auto joined = uj::join(rows, col::ids, uj::pattern{col::question, col::answer});
  const auto without_target = [&](int last) {
    return uj::truncate(joined, col::ids, {.max_length = 3}, {.last = last}).report().rows_without_target;
  };
  CHECK(without_target(0) == 1);
  CHECK(without_target(1) == 0);
}

TEST_CASE("a split rounds its test rows up") {
  CHECK(uj::split(rows_of_lengths(std::vector(11, 0)), {.test = 0.1}).test.size() == 2);
}

TEST_CASE("a word doesn't go on into the next row") {
  constexpr uj::field<"words", uj::ragged<std::int32_t>> words;
  const auto batch =
      uj::collator{uj::word_labels(a, words, col::answer)}(uj::table{words = {{0}, {0}}, col::answer = {{7}, {8}}});
  CHECK(list_of(batch[a]) == list{7, 8});
}

TEST_CASE("carried strings that start at one address stay apart") {
  const std::string_view whole = "abc";
  const std::vector texts{whole, whole.substr(0, 1)};
  const auto batch = uj::collator{uj::carried(col::text)}(uj::borrow(col::text = texts));
  CHECK((batch[col::text][0] == "abc" && batch[col::text][1] == "a"));
}
