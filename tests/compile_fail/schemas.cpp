// Mistakes with fields, records and tables. The first error must say what is wrong and name the field.
#include <deque>
#include <unjag/unjag.hpp>

#include "support/fields.hpp"

void mistakes([[maybe_unused]] const uj::table<col::text, col::ids>& rows) {
#if CASE == 1
  // error: (?=.*unknown field)(?=.*"label")
  (void)rows.map([](auto row) { return uj::record{col::answer = std::vector{int(row[col::label])}}; });
#elif CASE == 2
  // error: (?=.*wrong type for this field)(?=.*"input_ids")
  (void)rows.map([](auto) { return uj::record{col::ids = std::vector<std::int64_t>{}}; });
#elif CASE == 3
  // error: (?=.*duplicate field name)(?=.*"label")
  (void)uj::record{col::label = 1, col::label = 2};
#elif CASE == 4
  // error: (?=.*unknown field)(?=.*"lable")
  (void)rows.map(uj::schema<col::label>{}, [](auto) { return uj::record{uj::named<"lable"> = 1}; });
#elif CASE == 5
  // error: must return a record
  (void)rows.map([](auto row) { return row[col::ids]; });
#elif CASE == 6
  // error: (?=.*braces make a column)(?=.*"input_ids")
  (void)uj::record{col::ids = {{1, 2}}};
#elif CASE == 7
  // error: view of a temporary
  (void)uj::borrow(col::ids = std::vector<std::vector<std::int32_t>>{});
#elif CASE == 8
  // error: view of a temporary
  (void)rows.slice(1)[0].length(col::ids);
#elif CASE == 9
  // error: (?=.*wrong type to borrow)(?=.*"input_ids")
  const std::vector<std::vector<std::int16_t>> narrow;
  (void)uj::borrow(col::ids = narrow);
#elif CASE == 10
  // error: (?=.*view of a temporary)(?=.*"input_ids")
  const std::vector<int> requests;
  (void)uj::borrow(requests, col::ids = [](int id) { return std::deque{id}; });
#elif CASE == 11
  // error: (?=.*other fields are aligned with this name)(?=.*"input_ids")
  (void)uj::table<col::tags, col::question>{}.rename(col::question, col::ids);
#elif CASE == 12
  // error: makes its rows on the fly
  const auto made = std::views::iota(0, 2) | std::views::transform([](int id) { return std::vector{id}; });
  (void)uj::borrow(made, col::ids = [](const std::vector<int>& ids) { return std::span(ids); });
#elif CASE == 13
  // error: (?=.*a table would forget these rows' parts and documents)(?=.*"input_ids")
  const uj::table<col::text, col::ids> cut = uj::concat(uj::truncate(rows, col::ids, {.max_length = 2}));
#elif CASE == 14
  // error: (?=.*name a pack's list with per_document)(?=.*"label")
  const uj::collator collate{uj::padded(col::ids), uj::padded(uj::field<"label", uj::ragged<std::int64_t>>{})};
  uj::pending_batch pending(collate, {.cells = 8});
  (void)pending.add(uj::pack(uj::table<col::ids, col::label>{}, col::ids, {.capacity = 8}));
#endif
}
