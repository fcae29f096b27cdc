// A column is a small object that describes one field's rows. It has a `kind`, and one or both of
//   column[i]                                   the row, as a value or a view
//   column.length(i), column.segments(i, visit) the row in pieces
// It may have `validate(i)`, which must pass before the row is read; `owns_tokens`; and `address(i)`, the caller's
// memory that it reads besides the row's elements. The functions here hide the differences.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "../core/index_iterator.hpp"
#include "../core/result.hpp"
#include "../schema/kinds.hpp"
#include "segment.hpp"

namespace unjag::detail {

/// `first`, `first + 1`...
struct consecutive {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] constexpr std::size_t size() const { return count; }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t index) const { return first + index; }
};

template <class C>
concept contiguous_column = requires(const C& column, std::size_t row) { column[row]; };

template <class C>
concept segmented_column = requires { requires C::segmented; };

template <class C>
concept validated_column = requires(const C& column, std::size_t row) { column.validate(row); };

/// Its tokens are in the library's own memory, so no destination can overlap them.
template <class C>
concept owning_column = requires { requires C::owns_tokens; };

template <class C>
using segment_of = segment<typename C::kind::element_type>;

template <class C>
inline constexpr std::size_t stride_of = leaf_of<typename C::kind>::stride;

template <class C>
UNJAG_INLINE constexpr status validate_row([[maybe_unused]] const C& column, [[maybe_unused]] std::size_t row) {
  if constexpr (validated_column<C>) {
    return column.validate(row);
  } else {
    return {};
  }
}

template <class C>
UNJAG_INLINE constexpr std::size_t row_length(const C& column, std::size_t row) {
  if constexpr (segmented_column<C>) {
    return column.length(row);
  } else {
    return list_length(column[row]);
  }
}

template <class C, class Visit>
UNJAG_INLINE constexpr void for_each_segment(const C& column, std::size_t row, Visit&& visit) {
  if constexpr (segmented_column<C>) {
    column.segments(row, visit);
  } else {
    const auto whole = column[row];
    visit(segment_of<C>{{.length = list_length(whole)}, whole.data()});
  }
}

/// Visits a contiguous row in the pieces of another that is as long.
template <class C, class Model, class Visit>
constexpr void for_each_adopted_segment(const C& column, const Model& model, std::size_t row, Visit& visit) {
  const auto* next = column[row].data();
  for_each_segment(model, row, [&](const piece& part) {
    visit(segment_of<C>{part, next});
    next += part.length * stride_of<C>;
  });
}

/// Visits the segments of some ascending ranges of a row's tokens.
template <class C, class Visit, std::same_as<consecutive>... Ranges>
  requires(segmented_column<C> || sizeof...(Ranges) > 1)
constexpr void for_each_kept_segment(const C& column, std::size_t row, Visit&& visit, Ranges... kept) {
  std::size_t passed = 0;
  bool opens = true;
  bool found = false;
  segment_of<C> nothing;
  for_each_segment(column, row, [&](const segment_of<C>& whole) {
    if (passed == 0) nothing = whole;
    opens = opens || whole.opens;
    for (const consecutive range : {kept...}) {
      const std::size_t begin = larger(passed, range.first);
      const std::size_t end = smaller(passed + whole.length, range.first + range.count);
      if (begin >= end) continue;
      segment_of<C> part = whole;
      part.length = end - begin;
      part.start += begin - passed;
      part.opens = std::exchange(opens, false);
      if (!part.repeats) part.data += (begin - passed) * stride_of<C>;
      found = true;
      visit(part);
    }
    passed += whole.length;
  });
  if (found) return;
  nothing.length = 0;
  nothing.opens = true;
  visit(nothing);
}

template <class C, class Visit>
  requires(!segmented_column<C>)
UNJAG_INLINE constexpr void for_each_kept_segment(const C& column, std::size_t row, Visit&& visit, consecutive kept) {
  const std::size_t start = kept.count == 0 ? 0 : kept.first;
  visit(segment_of<C>{{.length = kept.count, .start = start}, column[row].data() + start * stride_of<C>});
}

/// Copies a row's elements to `out`.
template <class C>
constexpr void gather(const C& column, std::size_t row, typename C::kind::element_type* out) {
  for_each_segment(column, row, [&](const segment_of<C>& part) {
    const std::size_t count = part.length * stride_of<C>;
    out = part.repeats ? std::fill_n(out, count, *part.data) : std::copy_n(part.data, count, out);
  });
}

/// Consecutive rows of a column, as one row of a nested kind.
template <class Column>
class list_view : public indexed_range<list_view<Column>, decltype(std::declval<const Column&>()[0])> {
 public:
  constexpr list_view(Column items, std::size_t first, std::size_t count)
      : items_(items), first_(first), size_(count) {}

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  constexpr auto operator[](std::size_t index) const { return items_[first_ + index]; }

 private:
  Column items_;
  std::size_t first_;
  std::size_t size_;
};

}  // namespace unjag::detail
