// Where the tokens of one group of aligned fields lie in a batch. Such a group is an *axis*, and a *line* is one of its
// rows, or one list of a ragged of ragged.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../core/options.hpp"
#include "../../source/column.hpp"

namespace unjag::detail {

enum class form : std::uint8_t {
  padded,  ///< [B, L]
  nested,  ///< [B, C, L]
  flat,    ///< [total], from a ragged of ragged too
};

/// The counts that measuring adds up for one axis.
struct tally {
  std::uint64_t tokens = 0;
  std::size_t longest = 0;
  std::size_t lists = 0;   ///< of a nested field: the most in one row
  std::size_t widest = 0;  ///< of images
  std::size_t gaps = 0;    ///< of a flat axis: the cells that bring each document to a multiple
  std::size_t documents = 0;
  std::size_t longest_document = 0;
  std::size_t position_end = 0;  ///< one past the highest position
  std::size_t pieces = 0;        ///< 0 unless the column is structured
  bool identified = false;       ///< the row numbers alone don't say which sequence each piece is of
  bool chunked = false;          ///< some document is a chunk or a step of a longer one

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

  UNJAG_INLINE constexpr void assign(const tally& other) {
    tokens = other.tokens;
    longest = other.longest;
    lists = other.lists;
    widest = other.widest;
    gaps = other.gaps;
    documents = other.documents;
    longest_document = other.longest_document;
    position_end = other.position_end;
    pieces = other.pieces;
    identified = other.identified;
    chunked = other.chunked;
  }

  UNJAG_INLINE constexpr void add_length(std::size_t length) {
    tokens = saturating_add(tokens, length);
    longest = larger(longest, length);
  }
};

/// An axis's counts, and the sizes that were chosen for them.
struct extents : tally {
  std::size_t rows = 0;
  std::size_t width = 0;    ///< of a flat axis: all its cells
  std::size_t breadth = 1;  ///< of images: the pixels in each padded line
  std::size_t spacing = 1;  ///< of a flat axis: each document starts at a multiple of this
  unjag::side side = side::right;
  bool counts_filler = false;   ///< offsets count the cells at the end of a flat axis as a sequence
  bool filler_unknown = false;  ///< there may be such cells, and no option says whether they count
  bool of_lists = false;        ///< of a flat axis: its lines are the lists of a ragged of ragged
  bool by_list = false;         ///< and each row's first list comes before any row's second

  /// Copies member by member. Plain assignment compiles to wide loads, which stall on the narrow stores that have just
  /// set the members, and which keep the compiler from holding them in registers.
  UNJAG_INLINE constexpr void assign(const extents& other) {
    tally::assign(other);
    rows = other.rows;
    width = other.width;
    breadth = other.breadth;
    spacing = other.spacing;
    side = other.side;
    counts_filler = other.counts_filler;
    filler_unknown = other.filler_unknown;
    of_lists = other.of_lists;
    by_list = other.by_list;
  }
};

/// What an output's `shape` is given.
template <form Form>
struct layout : extents {
  static constexpr bool flat = Form == form::flat;
  static constexpr bool nested = Form == form::nested;

  std::size_t own = 0;  ///< the output's own extent or count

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

  [[nodiscard]] constexpr std::size_t lines_per_row() const { return nested || (flat && of_lists) ? lists : 1; }
  [[nodiscard]] constexpr std::size_t lines() const { return saturating_multiply(rows, lines_per_row()); }
  [[nodiscard]] constexpr std::size_t row_of(std::size_t line) const {
    return flat && by_list ? line % rows : line / lines_per_row();
  }
  [[nodiscard]] constexpr std::size_t list_of(std::size_t line) const {
    return flat && by_list ? line / rows : line % lines_per_row();
  }
};

template <form Form>
UNJAG_INLINE constexpr layout<Form> layout_from(const extents& shape, std::size_t own = 0) {
  layout<Form> made;
  made.assign(shape);
  made.own = own;
  return made;
}

/// Tokens and padding. Counted in 64 bits, so that a plan can refuse a batch that no `size_t` could hold.
UNJAG_INLINE constexpr std::uint64_t cells_of(form laid_out, const extents& shape) {
  if (laid_out == form::flat) return larger<std::uint64_t>(shape.tokens, shape.width);
  const auto lines =
      saturating_multiply<std::uint64_t>(shape.rows, laid_out == form::nested ? shape.lists : shape.breadth);
  return saturating_multiply(lines, shape.width);
}

/// How far some rows have filled an axis.
struct axis_cursor {
  std::size_t cell = 0;  ///< only if it is flat
  std::size_t document = 0;
  std::size_t piece = 0;

  bool operator==(const axis_cursor&) const = default;
};

}  // namespace unjag::detail
