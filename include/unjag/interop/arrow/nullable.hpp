// Columns whose rows may be null: the values with a fill in their place, and a flag that says which are there.
#pragma once

#include <cstddef>
#include <utility>

#include "../../schema/schema.hpp"
#include "columns.hpp"

namespace unjag {
namespace detail {

template <class Key, auto Missing>
struct presence : unaligned {
  using of = Key;
  static constexpr auto missing = Missing;
};

}  // namespace detail

/// The third argument of a `scalar<bool>` field, which makes `Field` optional when the two are read from Arrow. The
/// flag is false where a row of `Field` is null. That row is then empty, or has `Fill` in every element.
template <auto Field, auto Fill = 0>
using presence_of = detail::presence<typename std::remove_cvref_t<decltype(Field)>::key, Fill>;

namespace detail::arrow {

template <class F>
concept presence_flag = requires { typename F::alignment::of; };

template <class Flag, class F>
concept flags = std::same_as<typename Flag::alignment::of, typename F::key>;

/// The first of `Fields` that flags `F`.
template <class F, class First, class... Rest>
constexpr auto flag_of() {
  if constexpr (flags<First, F>) {
    return First{};
  } else {
    return flag_of<F, Rest...>();
  }
}

/// `stated` is the flag's own column, as an export has one, or null.
inline result<stored<scalar<bool>>> read_presence(const slice& rows, const bool* stated, allocator memory) {
  column_builder<scalar<bool>> present(memory);
  UNJAG_TRY(present.reserve(rows.items.count));
  for (std::size_t row = 0; row < rows.items.count; ++row) {
    UNJAG_TRY(present.append(!rows.is_null(row) && (stated == nullptr || stated[row])));
  }
  return present.snapshot();
}

template <class Kind, auto Fill>
status append_missing(column_builder<Kind>& made) {
  if constexpr (fixed_kind<Kind>) {
    using T = typename Kind::element_type;
    static_assert(about<fits<T>(Fill), Kind>, "unjag: the fill of presence_of doesn't fit the field's element type");
    for (std::size_t i = 0; i < Kind::stride; ++i) {
      UNJAG_TRY(made.values().push_back(cast_to<T>(Fill)));
    }
    return {};
  } else {
    return made.end_row();
  }
}

/// Reads each stretch of rows between nulls as a column of its own, so nothing that a null row points to is looked at.
template <class Kind, auto Fill, class Reader>
result<stored<Kind>> read_nullable(const Reader& reader, const slice& rows, allocator memory) {
  if (rows.validate_no_nulls()) return reader.template read<Kind>(rows);
  column_builder<Kind> made(memory);
  for (std::size_t first = 0, end = 0; first < rows.items.count; first = end + 1) {
    for (end = first; end < rows.items.count && !rows.is_null(end);) ++end;
    if (end != first) {
      slice stretch = rows;
      stretch.items = {rows.items[first], end - first};
      const auto part = reader.template read<Kind>(stretch);
      if (!part) {
        error failure = part.error();
        if (failure.row != error::no_row) failure.row += first;
        return failure;
      }
      for (std::size_t row = 0; row < stretch.items.count; ++row) {
        UNJAG_TRY(made.append((*part)[row]));
      }
    }
    if (end != rows.items.count) {
      UNJAG_TRY((append_missing<Kind, Fill>(made)));
    }
  }
  return made.snapshot();
}

}  // namespace detail::arrow
}  // namespace unjag
