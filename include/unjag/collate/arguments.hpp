// A row of a field, as a formula is given it: a value, a span or a `tensor_view`.
#pragma once

#include <cstddef>
#include <type_traits>

#include "../source/assembly.hpp"
#include "../source/projected.hpp"

namespace unjag::detail {

/// It may hold its own elements, so it must outlast what `viewed` makes of it.
template <class D, class F>
UNJAG_INLINE constexpr auto argument(const D& rows, F field, std::size_t row) {
  using C = column_in<D, F>;
  static_assert(about<(contiguous_column<C> && !opaque_column<C>), typename F::key>,
                "unjag: this output needs each row of this field in one piece of memory: not joined, packed or lazy");
  return column_of(rows, field)[row];
}

template <class Row>
UNJAG_INLINE constexpr auto viewed(const Row& row) {
  if constexpr (requires { row.viewed(); }) {
    return row.viewed();
  } else {
    return row;
  }
}

/// What one of the user's functions returns may not outlast a call of the next.
template <class D, class... Fields>
constexpr bool reads_through_user(field_list<Fields...> /*fields*/) {
  return (column_in<D, Fields>::traits.calls_user || ...);
}

/// A small formula is copied, so that the compiler knows that no store changes it.
template <class Formula, class... Rows>
UNJAG_INLINE constexpr auto bind_formula(const Formula& formula, Rows... rows) {
  if constexpr (std::is_trivially_copyable_v<Formula> && sizeof(Formula) <= 64) {
    return [formula, rows...](const auto& token) UNJAG_INLINE_LAMBDA { return formula(token, viewed(rows)...); };
  } else {
    return [&formula, rows...](const auto& token) UNJAG_INLINE_LAMBDA { return formula(token, viewed(rows)...); };
  }
}

}  // namespace unjag::detail
