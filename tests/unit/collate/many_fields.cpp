// With many ragged fields, each is written by a loop of its own.
#include "support/check.hpp"

namespace {

template <std::size_t N>
constexpr char name[] = {'f', '0' + N, 0};

template <std::size_t N>
constexpr uj::field<name<N>, uj::ragged<std::int32_t>> column;

constexpr uj::field<"first", uj::scalar<std::int32_t>> first;

struct row {
  std::vector<std::int32_t> values;
  std::int32_t first;
};

template <std::size_t... N>
void check_fields(std::index_sequence<N...> /*numbers*/) {
  const uj::collator collate{uj::padded(column<N>, {.value = -int{N}, .width = 3})..., uj::stacked(first)};
  uj::retained<typename decltype(collate)::batch_type> batch;
  std::vector<row> rows{{{1, 2, 3}, 1}, {{4}, 4}};
  const auto view = uj::borrow(rows, (column<N> = &row::values)..., first = &row::first);
  collate.into(batch, view);
  rows = {{{5}, 5}, {{6, 7}, 6}};
  collate.into(batch, view);
  CHECK((std::ranges::equal((*batch)[column<N>], std::array{5, -int{N}, -int{N}, 6, 7, -int{N}}) && ...));
  CHECK(std::ranges::equal((*batch)[first], std::array{5, 6}));
  CHECK(batch->tokens() == 3 * sizeof...(N));
}

}  // namespace

TEST_CASE("nine ragged fields and a scalar are each written whole") { check_fields(std::make_index_sequence<9>{}); }
