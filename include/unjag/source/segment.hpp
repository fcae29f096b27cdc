// Pieces and segments describe where a row's tokens came from. Sequence operations rewrite this description and leave
// the tokens where they are.
//
// A row is a list of *documents*: one, unless it is a pack. A document is a list of *pieces*. Every row has at least
// one piece, which may be empty. A *chunk* is a range of a document that keeps its positions, as in a decoder's step.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/ranges.hpp"
#include "lineage.hpp"

namespace unjag {

/// Where a token came from.
struct token_origin {
  std::size_t source_row = 0;
  std::size_t part = 0;   ///< which part of a `join`, else 0
  std::size_t index = 0;  ///< within that part's field, before any cut; 0 for a special token
  bool special = false;   ///< a literal that `join` added

  bool operator==(const token_origin&) const = default;
};

namespace detail {

/// Identifies the sequence that some tokens belong to, for random draws and for the way back.
struct sequence_id {
  /// As `source_row`: ask the dataset's numbering. Only `pack` puts several source rows in one row, so only it stores a
  /// number here.
  static constexpr std::size_t this_row = overflowed;

  std::size_t source_row = this_row;
  path identity;               ///< which of the sequences made from that row
  std::uint64_t fragment = 0;  ///< which window or split of that sequence; 0 if whole, or a chunk

  [[nodiscard]] constexpr bool packed() const { return source_row != this_row; }
  UNJAG_INLINE constexpr bool operator==(const sequence_id& other) const {
    return ((source_row ^ other.source_row) | (identity.bits ^ other.identity.bits) | (fragment ^ other.fragment)) == 0;
  }

  /// Call this if no other row has the same source row. A window that was renumbered then counts as a whole sequence.
  UNJAG_INLINE constexpr void stand_alone() {
    if (!packed() && identity.at_root()) fragment = 0;
  }

  /// Mixes another cut into `fragment`. The hash is polynomial, so mixing 0 into 0 leaves the sequence whole.
  UNJAG_INLINE constexpr void add_fragment(std::uint64_t more) { fragment = fragment * 0x9e3779b97f4a7c15U + more; }
};

/// A run of tokens that were consecutive in their source, without their values. All fields of an aligned group have the
/// same pieces.
struct piece {
  static constexpr std::size_t no_member = overflowed;

  std::size_t length = 0;
  std::size_t offset = 0;  ///< the index of its first token in its document

  // Where it came from
  std::size_t start = 0;   ///< the index of its first token in its part, before any cut
  std::size_t before = 0;  ///< the total length of the earlier parts, before any cut
  std::size_t extent = 0;  ///< the total length of all parts, before any cut
  sequence_id sequence{};
  std::size_t member = no_member;           ///< its document's index in the pack's `per_document` lists
  std::uint8_t since = lineage::all_steps;  ///< lineage depth from which cuts only divide this sequence
  std::uint8_t part = 0;
  std::uint8_t parts = 1;  ///< the number of parts in the `join` pattern that made it
  bool special = false;
  bool joined = false;

  // The window that it is in
  bool follows_window = false;   ///< an earlier window was cut from the same row
  bool precedes_window = false;  ///< a later window was cut from the same row
  std::size_t overlap = 0;       ///< leading tokens that the earlier window has too; may exceed `length`

  // Its document, if that is a chunk of a longer sequence
  bool resumes = false;        ///< an earlier chunk held the beginning
  bool continues = false;      ///< a later chunk holds the end
  std::uint8_t next_part = 0;  ///< the part that it continues with
  std::size_t position = 0;    ///< the position of the document's first token

  /// Whether its positions are those of a longer sequence, as in a chunk or a decoder's step.
  [[nodiscard]] UNJAG_INLINE constexpr bool in_step() const { return resumes || continues || position != 0; }

  [[nodiscard]] constexpr token_origin origin(std::size_t token, std::size_t own_row) const {
    return {sequence.packed() ? sequence.source_row : own_row, part, special ? 0 : start + token, special};
  }

  /// Its complete `sequence_id`, given the source row and the lineage of the row that it is in.
  [[nodiscard]] UNJAG_INLINE constexpr sequence_id resolved(std::size_t own_row, const lineage& own_lineage) const {
    sequence_id made = sequence;
    const bool packed = made.packed();
    if (!packed) {
      if (!own_lineage.has_siblings()) made.stand_alone();
      // The row is a window, even if it was cut along another field.
      if (made.fragment == 0 && own_lineage.is_cut()) made.fragment = 1;
      made.source_row = own_row;
    }
    if (!own_lineage.at_root()) made.identity = own_lineage.appended_to(made.identity, since, packed);
    return made;
  }

  /// Stores its complete `sequence_id`. Call it before its row is packed or renumbered, which loses the row's own
  /// number and lineage.
  UNJAG_INLINE constexpr void detach(std::size_t own_row, const lineage& own_lineage) {
    sequence = resolved(own_row, own_lineage);
    since = lineage::all_steps;
  }

  /// Marks it as belonging to the window or split that starts at token `first`.
  UNJAG_INLINE constexpr void fragment_from(std::size_t first) { sequence.add_fragment(std::uint64_t{first} + 1); }

  UNJAG_INLINE constexpr void narrow(consecutive kept) {
    length = kept.count;
    offset += kept.first;
    start += kept.first;
    overlap -= smaller(overlap, kept.first);
  }
};

/// The values next to a piece that a cut removed. Labels need them.
template <class T>
struct surroundings {
  bool mid_word = false;         ///< its first value repeats the one before it in the source: a word was split
  bool knows_neighbours = true;  ///< false once a chunk's values are replaced or cut
  T preceding{};                 ///< the token before a document that resumes
  T following{};                 ///< the token after one that continues
};

/// Like `everything`, but the caller won't read `preceding` or `following`, so a chunk needn't look them up.
struct without_neighbours : everything {};

/// A piece, and one field's values for it.
template <class T>
struct segment : piece, surroundings<T> {
  const T* data = nullptr;
  bool repeats = false;  ///< `data` is one value that stands for every element

  constexpr T operator[](std::size_t element) const { return data[repeats ? 0 : element]; }
};

}  // namespace detail
}  // namespace unjag
