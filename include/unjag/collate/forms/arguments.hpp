// A row of a field, as a formula is given it: a value, a span or a `tensor_view`.
#pragma once

#include <cstddef>
#include <type_traits>

#include "../../source/assembly.hpp"
#include "../../source/projected.hpp"

namespace unjag::detail {

/// One row of a field. A computed row holds its own elements, so keep it alive while its `viewed` form is in use.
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

/// Whether reading any of these fields calls a user's function.
template <class D, class... Fields>
constexpr bool reads_through_user(field_list<Fields...> /*fields*/) {
  return (column_in<D, Fields>::traits.calls_user || ...);
}

/// The same where the result isn't a single value, and so may point into the function's own buffer.
template <class D, class... Fields>
constexpr bool reads_users_list(field_list<Fields...> /*fields*/) {
  return ((column_in<D, Fields>::traits.calls_user && !scalar_kind<typename Fields::kind>) || ...);
}

/// A copy of a small value, or else a reference. The compiler knows that stores to a tensor can't change a local copy.
template <class T>
using local_copy = std::conditional_t<std::is_trivially_copyable_v<T> && sizeof(T) <= 64, T, const T&>;

}  // namespace unjag::detail
