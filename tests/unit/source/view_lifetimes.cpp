// Code that is safe on a table is safe on other rows. The address sanitizer sees the most here.
#include "support/sequences.hpp"

TEST_CASE("views and iterators of a joined row keep its tokens alive") {
  const auto joined = uj::join(uj::table{col::ids = {{1, 2, 3}}}, col::ids, uj::pattern{101, col::ids, 102});
  const list whole{101, 1, 2, 3, 102};
  const auto row = joined[0];
  CHECK(list(row[col::ids].begin(), row[col::ids].end()) == whole);
  CHECK(list_of(std::vector<std::int32_t>(joined[0][col::ids].begin(), joined[0][col::ids].end())) == whole);
  static_assert(std::ranges::contiguous_range<decltype(row[col::ids])>);

  const auto middle = joined[0][col::ids].subspan(1, 3);
  const auto head = joined[0][col::ids].first(2);
  const auto tail = joined[0][col::ids].last<1>();
  const auto last = joined[0][col::ids].rbegin();
  CHECK(lists{list_of(middle), list_of(head), list_of(tail), {*last}} == lists{{1, 2, 3}, {101, 1}, {102}, {102}});
}

TEST_CASE("a pending batch can be given its own rows") {
  const uj::collator collate{uj::padded(col::ids)};
  uj::pending_batch pending(collate, {.cells = 100'000});
  REQUIRE(pending.add(rows_of_lengths({100})));
  for (int sample = 0; sample < 8; ++sample) REQUIRE(pending.add(pending.rows().slice(0, 1)));
  REQUIRE(pending.add(pending.rows()));
  const auto batch = collate(pending.rows());
  CHECK(lists_of(batch[col::ids]) == lists(18, numbers_below(100)));
}

TEST_CASE("a stream's stage may take rows by a span") {
  const std::vector<std::vector<int>> lines{{1, 2}, {3, 4}};
  const std::vector<std::size_t> keep{1};
  auto batches = uj::stream(lines, col::ids = std::identity())
                     .then([&](const auto& chunk) { return chunk.take(std::span(keep)); })
                     .batches(uj::collator{uj::padded(col::ids)}, uj::fixed_rows{1});
  CHECK(outputs_of(batches, col::ids) == lists{{3, 4}});
}
