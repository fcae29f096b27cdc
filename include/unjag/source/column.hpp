// The column concept. A *column* is a small value that gives access to one field's rows. The free functions here read
// any column in the same way, whether its rows are contiguous or come in segments.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "../core/index_iterator.hpp"
#include "../core/result.hpp"
#include "../schema/kinds.hpp"
#include "segment.hpp"

namespace unjag::detail {

/// What a column's type says of its rows.
struct column_traits {
  bool borrows = false;                 ///< it reads the caller's memory, which a destination could overlap
  bool structured = false;              ///< its rows come as segments: they were cut, joined or packed
  bool packed = false;                  ///< a row may hold several documents
  bool defers = false;                  ///< it reads a pack, whose documents are validated only when read
  std::size_t pieces = 1;               ///< pieces in each row, counting empty ones; 0 if that varies
  bool gapped = false;                  ///< a row may have lost tokens from its middle
  bool opaque = false;                  ///< its items have no address, so only `column[row]` gives them
  bool linked = false;                  ///< it reads a linked list, so finding an item takes linear time
  bool joined = packed;                 ///< a row may hold the special tokens of a join
  bool calls_user = false;              ///< reading it runs a user's function
  std::size_t most_items = overflowed;  ///< the capacity of a row's type, such as an inline vector's

  [[nodiscard]] constexpr column_traits with_pieces(std::size_t count) const {
    column_traits made = *this;
    made.structured = true;
    made.pieces = count;
    made.most_items = overflowed;
    return made;
  }
  [[nodiscard]] constexpr column_traits with_gaps() const {
    column_traits made = *this;
    made.gapped = true;
    return made;
  }

  /// These traits, for a column that also reads from a column with the traits `other`.
  [[nodiscard]] constexpr column_traits reading(column_traits other) const {
    column_traits made = *this;
    made.borrows |= other.borrows;
    made.defers |= other.defers;
    made.opaque |= other.opaque;
    made.linked |= other.linked;
    made.calls_user |= other.calls_user;
    return made;
  }
};

/// `column[row]` is a value or a view.
template <class C>
concept contiguous_column = requires(const C& column, std::size_t row) { column[row]; };

/// `column.segments(row, wanted, visit)` visits a range of a row's tokens. A packed column visits an empty segment only
/// if it visits no other.
template <class C>
concept structured_column = C::traits.structured;

/// `column.validate(row)` must pass before the row's length is read.
template <class C>
concept validated_column = requires(const C& column, std::size_t row) { column.validate(row); };

/// A *reader* is a function object that returns the caller's row `i`. This one calls a user's function to do so.
template <class Read>
concept user_reader = requires { requires Read::calls_user; };

struct ignore_all {
  constexpr void operator()(const auto&... /*anything*/) const {}
};

/// `column.sources(row, wanted, visit)` lists all that those tokens are read from: it calls `visit(address_range)` for
/// the caller's memory, and `visit(column, row, wanted)` for other columns.
template <class C>
concept column = kind<typename C::kind> && std::same_as<decltype(C::traits), const column_traits> &&
                 (structured_column<C> ? requires(const C& own) { own.length(0); } : contiguous_column<C>) &&
                 (!(C::traits.borrows || C::traits.defers) ||
                  requires(const C& own, ignore_all visit) { own.sources(0, everything{}, visit); });

template <class C>
concept opaque_column = C::traits.opaque;

/// The element type of an opaque column's segments. It makes code that would read their values fail to compile.
struct values_are_not_in_memory {};

template <class C>
using segment_of =
    segment<std::conditional_t<opaque_column<C>, values_are_not_in_memory, typename C::kind::element_type>>;

template <class C>
inline constexpr std::size_t stride_of = leaf_of<typename C::kind>::stride;

template <class C>
UNJAG_INLINE constexpr std::size_t row_length(const C& column, std::size_t row) {
  if constexpr (structured_column<C>) {
    return column.length(row);
  } else {
    return list_length(column[row]);
  }
}

/// Whether the first kept value equals the one before it. For word ids, that means the cut falls inside a word.
template <class C, class T>
UNJAG_INLINE constexpr bool repeats_previous([[maybe_unused]] const T* values, [[maybe_unused]] consecutive kept) {
  if constexpr (std::signed_integral<T> && stride_of<C> == 1) {
    return kept.first != 0 && kept.count != 0 && values[kept.first - 1] == values[kept.first];
  } else {
    return false;
  }
}

/// Calls `visit(segment)` for the `wanted` tokens of a row of any column. `Wanted` is `consecutive` or `everything`.
template <class C, class Wanted, class Visit>
UNJAG_INLINE constexpr void for_each_segment(const C& column, std::size_t row, Wanted wanted, Visit&& visit) {
  if constexpr (structured_column<C>) {
    column.segments(row, wanted, visit);
  } else if constexpr (opaque_column<C>) {
    segment_of<C> part;
    part.extent = row_length(column, row);
    part.narrow(within(wanted, 0, part.extent));
    visit(part);
  } else {
    auto whole = column[row];
    const consecutive kept = within(wanted, 0, list_length(whole));
    segment_of<C> part;
    part.extent = list_length(whole);
    part.narrow(kept);
    part.data = whole.data() + kept.first * stride_of<C>;
    part.mid_word = repeats_previous<C>(whole.data(), kept);
    visit(part);
  }
}

template <class C, class Visit>
UNJAG_INLINE constexpr void for_each_segment(const C& column, std::size_t row, Visit&& visit) {
  for_each_segment(column, row, everything{}, visit);
}

template <class Segment>
struct first_found {
  Segment found{};
  bool any = false;

  UNJAG_INLINE constexpr void operator()(const Segment& part) {
    if (!any || (found.length == 0 && part.length != 0)) found = part;
    any = true;
  }
};

/// The segment that holds the token `{index, 1}`. With an empty range, it gives an empty segment that describes the
/// row's first sequence.
template <class C, class Wanted = consecutive>
UNJAG_INLINE constexpr segment_of<C> segment_at(const C& column, std::size_t row, Wanted token = {}) {
  first_found<segment_of<C>> first;
  for_each_segment(column, row, token, first);
  return first.found;
}

/// Validates enough of a row for its length to be read. Reading its tokens needs `validate_row`.
template <class C>
UNJAG_INLINE constexpr status validate_length([[maybe_unused]] const C& column, [[maybe_unused]] std::size_t row) {
  if constexpr (validated_column<C>) {
    return column.validate(row);
  } else {
    return {};
  }
}

/// A visitor for `sources` that validates the packed documents that the `wanted` tokens lie in. It skips the others, so
/// a window of a long pack costs only as much as the window.
struct document_checker {
  status outcome;

  constexpr void operator()(address_range /*memory*/) const {}

  template <class C, class Wanted>
  constexpr void operator()(const C& column, std::size_t row, Wanted wanted) {
    if constexpr (requires { column.validate_documents(row, wanted); }) {
      if (outcome) succeeds(outcome, column.validate_documents(row, wanted));
    } else if constexpr (C::traits.defers) {
      column.sources(row, wanted, *this);
    }
  }
};

template <class C>
concept fallible_column = validated_column<C> || C::traits.defers;

/// Validates a row, so that its `wanted` tokens can be read.
template <class C, class Wanted = everything>
UNJAG_INLINE constexpr status validate_row(const C& column, std::size_t row, [[maybe_unused]] Wanted wanted = {}) {
  if constexpr (C::traits.defers) {
    document_checker checker{validate_length(column, row)};
    if (checker.outcome) checker(column, row, wanted);
    return checker.outcome;
  } else {
    return validate_length(column, row);
  }
}

/// A visitor for `sources` that finds out whether any memory that rows are read from overlaps `target`.
struct overlap_finder {
  address_range target;
  bool found = false;

  UNJAG_INLINE void operator()(address_range memory) { found |= target.overlaps(memory); }

  template <class C, class Wanted>
  UNJAG_INLINE void operator()(const C& column, std::size_t row, Wanted wanted) {
    if constexpr (C::traits.borrows) column.sources(row, wanted, *this);
  }
};

/// A branch-free `overlap_finder` that may report an overlap where there is none. A column may therefore list more than
/// it reads, such as its whole container, which then needs testing only once instead of for each row.
template <class Target>
struct rough_overlap_finder {
  static constexpr bool rough = true;

  std::uint64_t first;
  std::uint64_t end;
  std::uint64_t signs = 0;
  bool knows_containers = false;  ///< it has visited a row of each column, and so their containers

  UNJAG_INLINE explicit rough_overlap_finder(address_range sought) : first(sought.first), end(first + sought.bytes) {}

  [[nodiscard]] bool found() const { return signs >> 63U != 0; }

  UNJAG_INLINE void operator()(std::same_as<exclusive_range> auto /*memory*/)
    requires std::same_as<Target, exclusive_range>
  {}

  UNJAG_INLINE void operator()(address_range memory) {
    signs |= (memory.first - end) & (first - memory.first - memory.bytes);
  }

  template <class C, class Wanted>
  UNJAG_INLINE void operator()(const C& column, std::size_t row, [[maybe_unused]] Wanted wanted) {
    // Listing a whole row saves clamping, but not if the row has any number of pieces, as a pack does.
    if constexpr (C::traits.borrows && C::traits.pieces != 0) {
      column.sources(row, everything{}, *this);
    } else if constexpr (C::traits.borrows) {
      column.sources(row, wanted, *this);
    }
  }
};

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
