// The description of a row that sequence operations rewrite in place of its tokens.
// A row is a list of documents, and a document a list of pieces. Every row has at least one, if only an empty one.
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

/// The sequence that some tokens belong to.
struct sequence_id {
  /// Only `pack` mixes source rows, so other operations leave the number to the dataset.
  static constexpr std::size_t this_row = overflowed;

  std::size_t source_row = this_row;
  path identity;               ///< which of the sequences made from that row
  std::uint64_t fragment = 0;  ///< which window or split of it, or 0; chunks differ in position instead

  [[nodiscard]] constexpr bool packed() const { return source_row != this_row; }
  UNJAG_INLINE constexpr bool operator==(const sequence_id& other) const {
    return ((source_row ^ other.source_row) | (identity.bits ^ other.identity.bits) | (fragment ^ other.fragment)) == 0;
  }

  /// Its row is the only one with that source row, so a window that was renumbered is all of it.
  UNJAG_INLINE constexpr void stand_alone() {
    if (!packed() && identity.at_root()) fragment = 0;
  }

  /// A polynomial hash, which keeps 0 at 0.
  UNJAG_INLINE constexpr void add_fragment(std::uint64_t more) { fragment = fragment * 0x9e3779b97f4a7c15U + more; }
};

/// A stretch of tokens with consecutive origins. The fields of an aligned group have the same pieces.
struct piece {
  static constexpr std::size_t no_member = overflowed;

  std::size_t length = 0;
  std::size_t offset = 0;  ///< of its first token, in its document

  // Where it came from
  std::size_t start = 0;   ///< of its first token, in its part before any cut
  std::size_t before = 0;  ///< the tokens of earlier parts, before any cut
  std::size_t extent = 0;  ///< and those of all parts
  sequence_id sequence{};
  std::size_t member = no_member;           ///< its place in a pack's `per_document` lists
  std::uint8_t since = lineage::all_steps;  ///< the row's cuts from this depth on are cuts of this sequence
  std::uint8_t part = 0;
  std::uint8_t parts = 1;  ///< of the pattern that made it
  bool special = false;
  bool joined = false;

  // Of the window that it is in
  bool follows_window = false;   ///< another one starts earlier in the row that was split
  bool precedes_window = false;  ///< another one ends later
  std::size_t overlap = 0;       ///< the tokens, from its first on, that the earlier one holds too; may exceed `length`

  // Of its document
  bool resumes = false;        ///< an earlier chunk held the beginning
  bool continues = false;      ///< a later chunk holds the end
  std::uint8_t next_part = 0;  ///< the part that it continues with
  std::size_t position = 0;    ///< of its first token

  /// Whether its positions are those of a longer sequence, as in a chunk or a decoder's step.
  [[nodiscard]] UNJAG_INLINE constexpr bool in_step() const { return resumes || continues || position != 0; }

  [[nodiscard]] constexpr token_origin origin(std::size_t token, std::size_t own_row) const {
    return {sequence.packed() ? sequence.source_row : own_row, part, special ? 0 : start + token, special};
  }

  /// Its sequence, with what it leaves to its row filled in.
  [[nodiscard]] UNJAG_INLINE constexpr sequence_id resolved(std::size_t own_row, const lineage& own_lineage) const {
    if (!own_lineage.at_root()) return resolve(sequence, since, own_row, own_lineage);
    sequence_id made = sequence;
    made.stand_alone();
    made.source_row = made.packed() ? made.source_row : own_row;
    return made;
  }

  UNJAG_NOINLINE static constexpr sequence_id resolve(sequence_id made, std::uint8_t depth, std::size_t own_row,
                                                      lineage own_lineage) {
    const bool packed = made.packed();
    if (!packed) {
      if (!own_lineage.has_siblings()) made.stand_alone();
      if (made.fragment == 0 && own_lineage.is_cut()) made.fragment = 1;  // in a field that it may know nothing of
      made.source_row = own_row;
    }
    made.identity = made.identity.then(own_lineage.identity(depth, packed));
    return made;
  }

  /// Makes it independent of its row, which is about to be merged or renumbered.
  UNJAG_INLINE constexpr void detach(std::size_t own_row, const lineage& own_lineage) {
    sequence = resolved(own_row, own_lineage);
    since = lineage::all_steps;
  }

  /// Notes that its row is the fragment from token `first` on, and that others hold the rest.
  UNJAG_INLINE constexpr void fragment_from(std::size_t first) { sequence.add_fragment(std::uint64_t{first} + 1); }

  UNJAG_INLINE constexpr void narrow(consecutive kept) {
    length = kept.count;
    offset += kept.first;
    start += kept.first;
    overlap -= smaller(overlap, kept.first);
  }
};

/// What a field's values were beyond a cut.
template <class T>
struct surroundings {
  bool mid_word = false;         ///< the token before this piece, in its source, has the same value as its first
  bool knows_neighbours = true;  ///< false once a chunk's values are replaced or cut
  T preceding{};                 ///< the token before a document that resumes
  T following{};                 ///< the token after one that continues
};

/// Asks for a whole row, but not for the tokens before and after it.
struct briefly : everything {};

/// A piece, and one field's values for it.
template <class T>
struct segment : piece, surroundings<T> {
  const T* data = nullptr;
  bool repeats = false;  ///< `data` is one value that stands for every element

  constexpr T operator[](std::size_t element) const { return data[repeats ? 0 : element]; }
};

}  // namespace detail
}  // namespace unjag
