// Where the tokens of one group of aligned fields lie in a batch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../core/options.hpp"
#include "../../source/column.hpp"

namespace unjag::detail {

enum class form : std::uint8_t {
  padded,  ///< [B, L]
  nested,  ///< [B, C, L]
  flat,    ///< [total]
};

/// What some rows hold.
struct tally {
  std::uint64_t tokens = 0;
  std::size_t longest = 0;
  std::size_t lists = 0;   ///< of a nested field: the most in one row
  std::size_t widest = 0;  ///< of images
  std::size_t documents = 0;
  std::size_t longest_document = 0;
  std::size_t position_end = 0;  ///< one past the highest position
  std::size_t pieces = 0;        ///< 0 unless the column is structured
  bool identified = false;       ///< the row numbers alone don't say which sequence each piece is of
  bool chunked = false;          ///< some document is a chunk of a longer one

  /// Counts a row's lengths, which is all that its cost depends on.
  template <class C>
  UNJAG_INLINE constexpr void add_lengths(const C& column, std::size_t row) {
    if constexpr (nested_token_kind<typename C::kind>) {
      const auto inner = column[row];
      lists = larger(lists, inner.size());
      for (const auto list : inner) add_length(list_length(list));
    } else if constexpr (image_kind<typename C::kind>) {
      const auto shape = column[row].shape();
      tokens += saturating_multiply(shape[0], shape[1]);
      longest = larger(longest, shape[0]);
      widest = larger(widest, shape[1]);
    } else {
      add_length(row_length(column, row));
    }
  }

  UNJAG_INLINE constexpr void add_length(std::size_t length) {
    tokens += length;
    longest = larger(longest, length);
  }

  UNJAG_INLINE constexpr void add(const tally& more) {
    tokens += more.tokens;
    longest = larger(longest, more.longest);
    lists = larger(lists, more.lists);
    documents += more.documents;
    longest_document = larger(longest_document, more.longest_document);
    position_end = larger(position_end, more.position_end);
    pieces += more.pieces;
    identified |= more.identified;
    chunked |= more.chunked;
  }
};

/// Visits a row's segments, but no empty one unless the row is empty. A document opens where the offset is 0.
template <class C, class Visit>
UNJAG_INLINE constexpr void for_each_filled_segment(const C& column, std::size_t row, Visit visit) {
  if constexpr (C::traits.pieces == 1 || C::traits.packed) {
    for_each_segment(column, row, visit);
  } else {
    bool wants_empty = row_length(column, row) == 0;
    for_each_segment(column, row, [&](const segment_of<C>& part) UNJAG_INLINE_LAMBDA {
      if (part.length != 0 || std::exchange(wants_empty, false)) visit(part);
    });
  }
}

/// The cells that would bring each of a row's documents to a multiple.
template <class C>
constexpr std::size_t spacing_cells(const C& column, std::size_t row, std::size_t multiple) {
  std::size_t end = 0;
  for_each_filled_segment(column, row, [&](const piece& part) {
    end = saturating_add(part.offset == 0 ? round_up(end, multiple) : end, part.length);
  });
  return round_up(end, multiple) - row_length(column, row);
}

struct extents : tally {
  unjag::side side = side::right;
  std::size_t rows = 0;
  std::size_t width = 0;    ///< of a flat axis: all its cells
  std::size_t gaps = 0;     ///< the cells that `spacing` adds
  std::size_t spacing = 1;  ///< of a flat axis: each document starts at a multiple of this
  std::size_t breadth = 1;  ///< of images: the pixels in each padded line
  std::size_t fillers = 0;  ///< of a flat axis: 1 if offsets count the cells at its end as a sequence
  bool filler_unknown = false;

  /// Member by member. A block copy would wait for the stores that have just filled it in, and can't be optimised away.
  UNJAG_INLINE constexpr void assign(const extents& other) {
    tokens = other.tokens;
    longest = other.longest;
    lists = other.lists;
    documents = other.documents;
    longest_document = other.longest_document;
    position_end = other.position_end;
    pieces = other.pieces;
    identified = other.identified;
    chunked = other.chunked;
    side = other.side;
    rows = other.rows;
    width = other.width;
    spacing = other.spacing;
    gaps = other.gaps;
    breadth = other.breadth;
    fillers = other.fillers;
    filler_unknown = other.filler_unknown;
  }
};

template <form Form>
struct layout : extents {
  static constexpr bool flat = Form == form::flat;
  static constexpr bool nested = Form == form::nested;

  std::size_t own = 0;  ///< what the output's `own_extent` found

  /// `[B]`
  [[nodiscard]] constexpr std::array<std::size_t, 1> per_row() const { return {rows}; }

  /// `[B]`, `[B, C]` or `[documents]`
  [[nodiscard]] constexpr auto per_sequence() const {
    if constexpr (nested) {
      return std::array{rows, lists};
    } else {
      return std::array{flat ? documents : rows};
    }
  }

  /// `[B, L]`, `[B, C, L]` or `[total]`
  [[nodiscard]] constexpr auto per_token() const {
    if constexpr (flat) {
      return std::array{width};
    } else {
      return extended(per_sequence(), width);
    }
  }

  /// A line is a row, or one list of a nested row.
  [[nodiscard]] constexpr std::size_t lines_per_row() const { return nested ? lists : 1; }
  [[nodiscard]] constexpr std::size_t lines() const { return saturating_multiply(rows, lines_per_row()); }
};

/// Tokens and padding. Counted in 64 bits, so that a plan can refuse a batch that no `size_t` could hold.
UNJAG_INLINE constexpr std::uint64_t cells_of(form laid_out, const extents& shape) {
  if (laid_out == form::flat) return larger<std::uint64_t>(shape.tokens, shape.width);
  const auto lines =
      saturating_multiply<std::uint64_t>(shape.rows, laid_out == form::nested ? shape.lists : shape.breadth);
  return saturating_multiply(lines, shape.width);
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

/// Calls `on_segment(segment, place)` and `on_padding(cell, count)` for every cell of some lines.
/// Flattened, so that a segment stays in registers on its way through the layers of a column.
template <form Form, class C, class OnSegment, class OnPadding>
UNJAG_FLATTEN constexpr void walk(const layout<Form>& shape, const C& column, consecutive lines, OnSegment on_segment,
                                  OnPadding on_padding) {
  place at;
  std::size_t documents = 0;
  const auto pad_to = [&](std::size_t cell, std::size_t line) {
    if (cell != at.cell && line >= lines.first) on_padding(at.cell, cell - at.cell);
    at.cell = cell;
  };
  // Flat cells are known only by counting from the start.
  for (at.line = layout<Form>::flat ? 0 : lines.first; at.line < lines.first + lines.count; ++at.line) {
    at.token = 0;
    if constexpr (!layout<Form>::flat) {
      documents = 0;
      at.cell = at.line * shape.width;
      if (shape.side == side::left) {
        const std::size_t gap = shape.width - row_length(column, at.line);
        on_padding(at.cell, gap);
        at.cell += gap;
      }
    }
    for_each_filled_segment(column, at.line, [&](const auto& part) {
      if (layout<Form>::flat && part.offset == 0) pad_to(round_up(at.cell, shape.spacing), at.line);
      if (part.offset == 0) at = {at.line, at.cell, documents++, 0, part.position, at.token};
      if (at.line >= lines.first) on_segment(part, std::as_const(at));
      at.cell += part.length;
      at.offset += part.length;
      at.position += part.length;
      at.token += part.length;
    });
    if (!layout<Form>::flat && shape.side == side::right) on_padding(at.cell, (at.line + 1) * shape.width - at.cell);
  }
  if (layout<Form>::flat && lines.end() == shape.rows) pad_to(shape.width, shape.rows);
}

/// Calls `visit(first segment, its place, length)` for each document, whose cells are always consecutive.
template <form Form, class C, class Visit>
constexpr void walk_documents(const layout<Form>& shape, const C& column, consecutive lines, Visit visit) {
  segment_of<C> head;
  place start;
  std::size_t length = overflowed;
  const auto extend = [&](const segment_of<C>& part, const place& at) {
    if (part.offset == 0) {
      if (length != overflowed) visit(head, start, length);
      head = part;
      start = at;
    }
    length = at.offset + part.length;
  };
  walk(shape, column, lines, extend, [](std::size_t /*cell*/, std::size_t /*count*/) {});
  if (length != overflowed) visit(head, start, length);
}

}  // namespace unjag::detail
