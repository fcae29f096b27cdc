// Ways to go through the tokens of a line, and of a layout.
#pragma once

#include <cstddef>
#include <ranges>
#include <utility>

#include "../../kernel/lanes.hpp"
#include "../../source/opaque.hpp"
#include "../../source/selected.hpp"
#include "layout.hpp"

namespace unjag::detail {

/// Visits a row's segments, but no empty one unless the row is empty. A document opens where the offset is 0.
template <class Wanted = without_neighbours, class C, class Visit>
UNJAG_INLINE constexpr void for_each_filled_segment(const C& column, std::size_t row, Visit visit) {
  if constexpr (C::traits.pieces == 1 || C::traits.packed) {
    for_each_segment(column, row, Wanted{}, visit);
  } else {
    bool wants_empty = row_length(column, row) == 0;
    for_each_segment(column, row, Wanted{}, [&](const segment_of<C>& part) UNJAG_INLINE_LAMBDA {
      if (part.length != 0 || std::exchange(wants_empty, false)) visit(part);
    });
  }
}

/// Visits a row as *stretches*: segments whose values are side by side in memory for the length of the call. If the
/// column's type fixes their number, empty ones are visited too. Each item of a lazy range is a stretch of its own.
template <class Wanted = without_neighbours, class C, class Visit>
UNJAG_INLINE void for_each_stretch(const C& column, std::size_t row, Visit&& visit) {
  if constexpr (opaque_column<C> && !run_time_kind<typename C::kind>) {
    auto items = column[row];
    std::size_t offset = 0;
    for (const std::ranges::range_value_t<decltype(items)>& item : items) {
      typename C::kind::element_type elements[stride_of<C>];
      store_item<typename C::kind>(elements, item);
      segment<typename C::kind::element_type> part;
      part.length = 1;
      part.offset = offset++;
      part.data = elements;
      visit(std::as_const(part));
    }
  } else if constexpr (C::traits.pieces != 0) {
    for_each_segment(column, row, Wanted{}, visit);
  } else {
    for_each_filled_segment<Wanted>(column, row, [&](const segment_of<C>& part) UNJAG_INLINE_LAMBDA { visit(part); });
  }
}

/// Asks for the first cache lines of a row's tokens, since the hardware can't guess where a row starts.
template <std::size_t Lines, class C>
UNJAG_INLINE void prefetch_row([[maybe_unused]] const C& column, [[maybe_unused]] std::size_t row) {
  if constexpr (for_speed && C::traits.pieces != 0 && !C::traits.opaque && !C::traits.calls_user) {
    for_each_segment(column, row, without_neighbours{}, [](const segment_of<C>& part) UNJAG_INLINE_LAMBDA {
      if (!part.special) kernel::prefetch<Lines>(part.data);
    });
  }
}

/// A nested column with a row for each list. Missing lists are empty.
template <class C, form Form>
struct unnested {
  using kind = typename C::kind::item;
  static constexpr column_traits traits{};

  C column;
  const layout<Form>* shape;

  constexpr auto operator[](std::size_t line) const {
    const auto inner = column[shape->row_of(line)];
    return shape->list_of(line) < inner.size() ? inner[shape->list_of(line)] : list_row<kind>(nullptr, 0);
  }
};

/// The lists of one nested row, as a column.
template <class Kind, class Lists>
struct lists_of_row {
  using kind = typename Kind::item;
  static constexpr column_traits traits{};

  Lists lists;

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t size() const { return lists.size(); }
  UNJAG_INLINE constexpr auto operator[](std::size_t list) const { return lists[list]; }
};

template <class C>
UNJAG_INLINE constexpr auto lists_in(const C& column, std::size_t row) {
  return lists_of_row<typename C::kind, decltype(column[row])>{column[row]};
}

/// The cells that would bring each of a row's documents to a multiple.
template <class C>
constexpr std::size_t spacing_cells(const C& column, std::size_t row, std::size_t multiple) {
  std::size_t cells = 0;
  if constexpr (nested_token_kind<typename C::kind>) {
    const auto inner = lists_in(column, row);
    for (std::size_t list = 0; list < inner.size(); ++list)
      cells = saturating_add(cells, spacing_cells(inner, list, multiple));
    return cells;
  } else {
    for_each_filled_segment(column, row, [&](const piece& part) {
      cells = saturating_add(part.offset == 0 ? round_up(cells, multiple) : cells, part.length);
    });
    return round_up(cells, multiple) - row_length(column, row);
  }
}

/// Where a segment lies.
struct place {
  std::size_t line = 0;
  std::size_t cell = 0;      ///< in the whole tensor, counted in tokens
  std::size_t document = 0;  ///< within the line, or within a flat batch
  std::size_t offset = 0;    ///< within the document
  std::size_t position = 0;
  std::size_t token = 0;  ///< within the line
};

/// Calls `on_segment(segment, place)` and `on_padding(cell, count)` for every cell of some lines, which follow `start`.
/// A line that has outgrown the layout since it was measured is cut.
template <class Wanted = without_neighbours, form Form, class C, class OnSegment, class OnPadding>
UNJAG_FLATTEN constexpr void walk(const layout<Form>& shape, const C& column, consecutive lines, axis_cursor start,
                                  OnSegment on_segment, OnPadding on_padding) {
  constexpr bool flat = Form == form::flat;
  const std::size_t width = shape.width;
  place at{.cell = start.cell};
  std::size_t documents = start.document;
  std::size_t end = width;
  const auto pad_to = [&](std::size_t cell) {
    cell = smaller(cell, end);
    if (cell != at.cell) on_padding(at.cell, cell - at.cell);
    at.cell = cell;
  };
  for (at.line = lines.first; at.line < lines.end(); ++at.line) {
    at.token = 0;
    if constexpr (!flat) {
      documents = 0;
      at.cell = at.line * width;
      end = at.cell + width;
      if (shape.side == side::left) pad_to(end - smaller(row_length(column, at.line), width));
    }
    for_each_filled_segment<Wanted>(column, at.line, [&](segment_of<C> part) {
      if (part.offset == 0) {
        if (flat && at.token != 0) pad_to(round_up(at.cell, shape.spacing));
        at = {at.line, at.cell, documents++, 0, part.position, at.token};
      }
      part.length = smaller(part.length, end - at.cell);
      on_segment(std::as_const(part), std::as_const(at));
      at.cell += part.length;
      at.offset += part.length;
      at.position += part.length;
      at.token += part.length;
    });
    pad_to(flat ? round_up(at.cell, shape.spacing) : end);
  }
  if (flat && lines.end() == shape.lines()) pad_to(width);
}

}  // namespace unjag::detail
