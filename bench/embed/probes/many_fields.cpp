// A `map` and a collator over FIELDS fields: in turn a scalar, and a ragged one with a width of its own.
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <unjag/unjag.hpp>

namespace uj = unjag;

template <std::size_t N>
inline constexpr char name[] = {'f', '0' + N / 10, '0' + N % 10, 0};

template <std::size_t N>
inline constexpr uj::field<name<N>, std::conditional_t<N % 2 == 0, uj::scalar<float>, uj::ragged<std::int32_t>>> column;

template <std::size_t N>
constexpr auto output() {
  if constexpr (N % 2 == 0) {
    return uj::stacked(column<N>);
  } else {
    return uj::padded<std::int64_t>(column<N>);
  }
}

void consume(const void* tensor);

template <std::size_t... N>
void collate_fields(const uj::table<column<N>...>& rows, std::index_sequence<N...> /*numbers*/) {
  const auto doubled = rows.map([](auto row) { return uj::record{column<0> = 2 * row[column<0>]}; });
  const auto batch = uj::collator{output<N>()...}(doubled);
  (consume(batch[column<N>].data()), ...);
}

template <std::size_t... N>
uj::table<column<N>...> table_with(std::index_sequence<N...> /*numbers*/);

using numbers = std::make_index_sequence<FIELDS>;

void collate_all(const decltype(table_with(numbers{}))& rows) { collate_fields(rows, numbers{}); }
