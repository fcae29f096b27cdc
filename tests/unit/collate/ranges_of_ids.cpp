// `with_range`.
#include <unjag/features.hpp>

#include "support/sequences.hpp"

namespace {

template <class O, class Rows>
std::string fault(const O& output, const Rows& rows) {
  return message_of(uj::collator{output}.try_measure(rows));
}

constexpr auto ids = uj::with_range(uj::padded(col::ids), 1, 10);

}  // namespace

TEST_CASE("a range leaves the output as it was, and doesn't cover its padding") {
  static_assert(uj::detail::blueprint<std::remove_const_t<decltype(ids)>>::gains_from_wide_vectors);
  const uj::table rows{col::ids = {{1, 9}, {}, {5}}};
  const auto batch = uj::collator{ids}(rows);
  CHECK(list_of(batch[col::ids]) == list{1, 9, 0, 0, 5, 0});
}

TEST_CASE("an id outside the range is found at any place in a row") {
  const uj::collator collate{ids};
  for (std::size_t length = 1; length < 70; ++length) {
    for (std::size_t at = 0; at < length; ++at) {
      std::vector<std::vector<std::int32_t>> rows{{1, 9}, std::vector<std::int32_t>(length, 5)};
      rows[1][at] = at % 2 == 0 ? 10 : 0;
      const auto outcome = collate.try_measure(uj::table{col::ids = rows});
      REQUIRE(code_of(outcome) == uj::errc::out_of_range);
      REQUIRE((outcome.error().row == 1 && outcome.error().actual == rows[1][at]));
    }
  }
}

TEST_CASE("a range names the field, the source row and the id") {
  const uj::table rows{col::ids = {{1}, {2}, {3, 12}}, col::label = {0, -1, 2}, col::choices = {{{1}}, {{2}, {7}}, {}}};
  const uj::table tokens{col::ids = {{1}, {2}, {3, 12}}};
  const std::string twelve = "field 'input_ids', row 2: 12 is outside the range, which ends before 10";
  CHECK(fault(ids, rows.take({2})) == twelve);
  CHECK(fault(uj::with_range(uj::flat<std::int64_t>(col::labels, col::ids), 0, 10), rows) == twelve);
  CHECK(fault(uj::with_range(uj::flat(col::ids), 0, 10), uj::pack(tokens, col::ids, {.capacity = 8})) == twelve);
  CHECK(fault(uj::with_range(uj::stacked(col::label), 0, 3), rows) ==
        "field 'label', row 1: -1 is outside the range, which starts at 0");
  CHECK(fault(uj::with_range(uj::padded(col::choices), 0, 7), rows) ==
        "field 'choices', row 1: 7 is outside the range, which ends before 7");
  CHECK(fault(ids, uj::join(rows.slice(1, 1), col::ids, uj::pattern{101, col::ids})) ==
        "field 'input_ids', row 1: 101 is outside the range, which ends before 10");
  CHECK(fault(ids, uj::truncate(rows, col::ids, {.max_length = 1})) == "no error");

  constexpr uj::field<"pair", uj::dense<int, 2>> pair;
  const uj::table pairs{pair = std::vector<std::array<int, 2>>{{1, 2}, {3, 4}}};
  CHECK(fault(uj::with_range(uj::stacked(pair), 0, 4), pairs) ==
        "field 'pair', row 1: 4 is outside the range, which ends before 4");
}

TEST_CASE("a range may reach beyond the field's type, but not be empty") {
  constexpr uj::field<"bytes", uj::ragged<std::uint8_t>> bytes;
  const uj::table rows{bytes = {{0, 255}}};
  const auto code = [&](auto first, auto end) {
    return code_of(uj::collator{uj::with_range(uj::padded(bytes), first, end)}.try_measure(rows));
  };
  CHECK(code(-5, 256) == uj::errc{});
  CHECK(code(0, std::size_t{1} << 20U) == uj::errc{});
  CHECK(code(0, 255) == uj::errc::out_of_range);
  CHECK(code(256, 512) == uj::errc::out_of_range);
  CHECK(code(-256, 0) == uj::errc::out_of_range);
  CHECK(code(3, 3) == uj::errc::invalid_option);
  CHECK(code(-1, ~std::uint64_t{0}) == uj::errc::invalid_option);
}

TEST_CASE("a range keeps the output's own checks, and other wrappers keep the range") {
  const uj::table rows{col::ids = {{1, 200}}};
  CHECK(fault(uj::with_range(uj::padded<std::int8_t>(col::ids), 0, 300), rows) ==
        "field 'input_ids', row 0: 200 doesn't fit the element type, which ends at 127");
  CHECK(fault(uj::with_range(uj::padded<std::uint8_t>(col::ids, {.value = -1}), 0, 300), rows) ==
        "field 'input_ids': the pad value doesn't fit the element type");

  const std::string outside = "field 'input_ids', row 0: 200 is outside the range, which ends before 10";
  const auto shrink = [](int id) { return id / 100; };
  CHECK(fault(uj::transformed(ids, shrink), rows) == outside);
  CHECK(fault(uj::corrupted(ids, {.mask_id = 9, .vocab_size = 10, .special_ids = {}}), rows) == outside);
  CHECK(fault(uj::as_one_row(uj::with_range(uj::flat(col::ids), 0, 10)), rows) == outside);
  CHECK(fault(uj::transformed(uj::with_range(uj::padded(col::ids), 1, 0), shrink), rows).find("end must be above") !=
        std::string::npos);

  constexpr uj::collator fixed{uj::with_range(uj::padded(col::ids, uj::width<4>), 0, 10)};
  uj::static_batch<decltype(fixed), 2> frame;
  CHECK(message_of(fixed.try_push(frame, rows)) == outside);
}
