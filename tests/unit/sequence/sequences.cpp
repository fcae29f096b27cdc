// truncate, join and windows, by example.
#include "support/sequences.hpp"

namespace {

constexpr int cls = 1;
constexpr int sep = 2;
constexpr uj::pattern pair{cls, col::question, sep, col::answer, sep};
constexpr uj::field<"special", uj::ragged<std::int64_t>> special;
constexpr uj::field<"spans", uj::ragged<std::int32_t, 2>, uj::aligned_with<col::answer, -1>> spans;

auto tagged() {
  return uj::table{col::ids = {{1, 2, 3, 4, 5}, {}, {6, 7}}, col::tags = {{11, 12, 13, 14, 15}, {}, {16, 17}},
                   col::text = {"long", "none", "short"}};
}

auto pairs() { return uj::table{col::question = {{10, 11, 12, 13}, {14}}, col::answer = {{20, 21, 22}, {23}}}; }

struct request {
  std::vector<std::int32_t> question;
  std::vector<std::int32_t> answer;
};

}  // namespace

TEST_CASE("truncate cuts aligned fields together from either side, and moves nothing") {
  const auto rows = tagged();
  const auto right = uj::truncate(rows, col::ids, {.max_length = 3});
  CHECK(lists_of(right, col::ids) == lists{{1, 2, 3}, {}, {6, 7}});
  CHECK(right.report() == uj::fit_report{.rows_cut = 1, .tokens_cut = 2});
  const auto left = uj::truncate(rows, col::ids, {.max_length = 3, .side = uj::side::left});
  CHECK(lists_of(left, col::tags) == lists{{13, 14, 15}, {}, {16, 17}});
  CHECK(left[0][col::ids].data() == rows[0][col::ids].data() + 2);
  CHECK(left[0].start(col::ids) == 2);
  CHECK(uj::truncate(rows, col::ids, {.max_length = 0}).report() ==
        uj::fit_report{.rows_cut = 2, .tokens_cut = 7, .rows_without_target = 2});
  CHECK(message_of(uj::truncate(rows, col::ids, {}).validate()) ==
        "field 'input_ids', row 0: max_length must be given, and not negative");
  CHECK(code_of(uj::truncate(rows, col::ids, {.max_length = -1}).try_report()) == uj::errc::invalid_option);
}

TEST_CASE("truncate keeps the ends of rows that have their special tokens") {
  const auto cut = [](uj::truncate_options options, uj::keep_ends ends) {
    return uj::truncate(tagged(), col::ids, options, ends);
  };
  const auto ended = cut({.max_length = 3}, {.last = 1});
  CHECK(lists_of(ended, col::ids) == lists{{1, 2, 5}, {}, {6, 7}});
  CHECK(ended[0].origin(col::ids, 2) == uj::token_origin{.index = 4});
  CHECK(ended.report() == uj::fit_report{.rows_cut = 1, .tokens_cut = 2});
  CHECK(lists_of(cut({.max_length = 3, .side = uj::side::left}, {.first = 1, .last = 1}), col::tags)[0] ==
        list{11, 14, 15});
  CHECK(code_of(cut({.max_length = 1}, {.first = 1, .last = 1}).validate()) == uj::errc::invalid_option);
}

TEST_CASE("drop_longer counts what it leaves out") {
  const auto kept = uj::drop_longer(tagged(), col::ids, 2);
  CHECK(source_rows_of(kept) == list{1, 2});
  CHECK(kept.report() == uj::fit_report{.rows_dropped = 1, .tokens_dropped = 5});
  CHECK(code_of(uj::try_drop_longer(tagged(), col::ids, -1)) == uj::errc::invalid_option);
}

TEST_CASE("join cuts only the parts it may, and never a special token") {
  const auto fit = [](uj::join_options options) { return uj::join(pairs(), col::ids, pair, options); };
  const auto first_of = [&](uj::join_options options) { return lists_of(fit(options), col::ids)[0]; };
  CHECK(first_of({}) == list{1, 10, 11, 12, 13, 2, 20, 21, 22, 2});
  CHECK(first_of({.max_length = 8, .cut = uj::longest_first}) == list{1, 10, 11, 12, 2, 20, 21, 2});
  CHECK(first_of({.max_length = 8, .cut = uj::only_first, .side = uj::side::left}) ==
        list{1, 12, 13, 2, 20, 21, 22, 2});
  CHECK(first_of({.max_length = 8, .cut = uj::only_second}) == list{1, 10, 11, 12, 13, 2, 20, 2});
  CHECK(fit({.max_length = 4, .cut = uj::longest_first}).report() ==
        uj::fit_report{.rows_cut = 2, .tokens_cut = 7, .rows_without_target = 1});

  CHECK(message_of(fit({.max_length = 8}).validate()) ==
        "field 'input_ids', row 0: 10 tokens exceed the max_length of 8, and no part may be cut");
  CHECK(code_of(fit({.max_length = 7, .cut = uj::only_second}).try_report()) == uj::errc::too_long);
  CHECK(code_of(fit({.max_length = 2, .cut = uj::longest_first}).validate()) == uj::errc::invalid_option);
  CHECK(code_of(fit({.cut = {64}}).validate()) == uj::errc::invalid_option);
  CHECK_THROWS_AS(first_of({.max_length = 8}), uj::exception);
  // Cutting afterwards counts the rows that lose their whole answer.
  CHECK(uj::truncate(fit({}), col::ids, {.max_length = 6}).report().rows_without_target == 1);
}

TEST_CASE("join takes three parts, spans of tokens and special tokens with a part of their own") {
  const std::array<std::int32_t, 2> header{7, 8};
  const uj::table rows{col::ids = {{30, 31, 32, 33}}, col::question = {{10}}, col::answer = {{20, 21, 22}}};
  const auto chat = [&](std::int64_t marker) {
    const uj::pattern shape{std::span(header), col::ids, col::question, uj::special{marker, 2}, col::answer, sep};
    return uj::join(rows, col::ids, shape, {.max_length = 9, .cut = uj::longest_first});
  };
  const auto batch = uj::collator{uj::flat(col::ids), uj::type_ids(col::types, col::ids),
                                  uj::special_mask(special, col::ids)}(chat(9));
  CHECK(list_of(batch[col::ids]) == list{7, 8, 30, 31, 10, 9, 20, 21, 2});
  CHECK(list_of(batch[col::types]) == list{0, 0, 0, 0, 1, 2, 2, 2, 2});
  CHECK(list_of(batch[special]) == list{1, 1, 0, 0, 0, 1, 0, 0, 1});
  CHECK(code_of(chat(1LL << 40).validate()) == uj::errc::invalid_option);
}

TEST_CASE("a joined field is one part of the next pattern, and its tokens keep distinct origins") {
  const auto inner = uj::join(pairs(), col::ids, pair);
  const auto outer = uj::join(inner, col::ids, uj::pattern{col::question, col::ids});
  CHECK(lists_of(outer, col::ids)[1] == list{14, 1, 14, 2, 23, 2});
  CHECK(outer[1].origin(col::ids, 2) == uj::token_origin{1, 1, 0});
  CHECK(outer[1].origin(col::ids, 4) == uj::token_origin{1, 1, 1});
  const auto cut = uj::windows(inner, col::ids, uj::pattern{9, col::ids}, {.max_length = 8});
  CHECK(lists_of(cut, col::ids)[1] == list{9, 21, 22, 2});
  CHECK(cut[1].start(col::ids) == 5);
}

TEST_CASE("join reads borrowed rows as they are at the time") {
  std::vector<request> requests{{{10}, {20}}};
  const auto rows = uj::borrow(requests, col::question = &request::question, col::answer = &request::answer);
  const auto both = uj::join(rows, col::ids, pair, {.max_length = 6});
  static_assert(std::is_trivially_destructible_v<decltype(both)>);
  requests.push_back({{11, 12}, {21}});
  CHECK(lists_of(both, col::ids) == lists{{1, 10, 2, 20, 2}, {1, 11, 12, 2, 21, 2}});

  const auto cut = uj::windows(rows, col::question, {.max_length = 1});
  CHECK(lists_of(cut, col::answer) == lists{{20}, {21}, {21}});
  requests[1].question.pop_back();
  CHECK(code_of(cut.validate()) == uj::errc::source_changed);
  requests[1].answer.resize(3);
  CHECK(both.validate().error().row == 1);
}

TEST_CASE("windows overlap, work from either end and carry text without copying it") {
  const auto rows = tagged();
  const auto right = uj::windows(rows, col::ids, {.max_length = 4, .overlap = 2});
  CHECK(lists_of(right, col::tags) == lists{{11, 12, 13, 14}, {13, 14, 15}, {}, {16, 17}});
  CHECK(source_rows_of(right) == list{0, 0, 1, 2});
  CHECK(right[1].start(col::ids) == 2);
  CHECK(right[1][col::text].data() == rows[0][col::text].data());
  CHECK(right.report() == uj::fit_report{.rows_split = 1});
  CHECK(lists_of(uj::windows(rows, col::ids, {.max_length = 3, .side = uj::side::left}), col::ids) ==
        lists{{3, 4, 5}, {1, 2}, {}, {6, 7}});
  CHECK(message_of(uj::try_windows(rows, col::ids, {.max_length = 9, .overlap = 9})) ==
        "field 'input_ids': a window has room for 9 items, which must exceed the overlap of 9");
  CHECK(code_of(uj::try_windows(rows, col::ids, {.max_length = 9, .overlap = -1})) == uj::errc::invalid_option);
  CHECK(uj::windows(rows.slice(3), col::ids, {.max_length = 1}).empty());
}

TEST_CASE("windows repeat the question, and fields aligned with a part get their fill elsewhere") {
  const uj::table rows{col::question = {{10}, {11, 12}}, col::answer = {{20, 21, 22}, {23}},
                       spans = {{{0, 1}, {2, 3}, {4, 5}}, {{6, 7}}}};
  const auto cut = uj::windows(rows, col::ids, pair, col::answer, {.max_length = 6});
  CHECK(lists_of(cut, col::ids) == lists{{1, 10, 2, 20, 21, 2}, {1, 10, 2, 22, 2}, {1, 11, 12, 2, 23, 2}});
  CHECK(lists_of(cut, spans)[1] == list{-1, -1, -1, -1, -1, -1, 4, 5, -1, -1});
  CHECK(cut[1].start(col::ids, 1) == 2);
  CHECK(cut[1].origin(col::ids, 3) == uj::token_origin{0, 1, 2});
  CHECK(cut[1].origin(col::ids, 4) == uj::token_origin{0, 1, 0, true});
  CHECK(!cut[1].origin(col::ids, 5));
  CHECK(message_of(uj::try_windows(rows, col::ids, pair, col::answer, {.max_length = 6, .overlap = 1})) ==
        "field 'answer', row 1: a window has room for 1 items, which must exceed the overlap of 1");
}
