// What the write loop records about an axis: where each token came from, for the way back, and where the padding is,
// for a retained destination.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "../layout/layout.hpp"

namespace unjag::detail {

/// How much a destination records for the way back.
enum class tracing : std::uint8_t {
  nothing,
  lines,   ///< a number for each line
  pieces,  ///< the same for whole rows, and a record for each piece of rows that were cut, joined or packed
};

/// A piece's small members in one word, since the compiler would store them one by one.
class piece_flags {
 public:
  piece_flags() = default;
  UNJAG_INLINE constexpr piece_flags(const piece& of, bool opens)
      : bits_(flag(of.continues, 19) | flag(of.resumes, 18) | flag(opens, 17) | flag(of.special, 16) |
              std::uint32_t{of.parts} << 8U | of.part) {}

  [[nodiscard]] constexpr std::uint8_t part() const { return static_cast<std::uint8_t>(bits_); }
  [[nodiscard]] constexpr std::uint8_t parts() const { return static_cast<std::uint8_t>(bits_ >> 8U); }
  [[nodiscard]] constexpr bool special() const { return has(16); }
  /// It is the first of its document.
  [[nodiscard]] constexpr bool opens() const { return has(17); }
  [[nodiscard]] constexpr bool resumes() const { return has(18); }
  [[nodiscard]] constexpr bool continues() const { return has(19); }

 private:
  UNJAG_INLINE static constexpr std::uint32_t flag(bool set, unsigned bit) { return std::uint32_t{set} << bit; }
  [[nodiscard]] constexpr bool has(unsigned bit) const { return (bits_ >> bit & 1U) != 0; }

  std::uint32_t bits_;
};

struct piece_record {
  std::size_t cell;
  std::size_t length;
  std::size_t start;
  std::uint32_t line;
  piece_flags flags;
};

/// The arrays in an axis's section of a batch. Whole rows have only `lines`.
class trace {
 public:
  bool chunked;
  bool identified;

  UNJAG_INLINE trace(void* memory, const tally& shape)
      : chunked(shape.chunked), identified(shape.identified), memory_(memory), pieces_(shape.pieces) {}

  template <form Form>
  UNJAG_INLINE static constexpr std::size_t bytes(const layout<Form>& shape) {
    if (shape.pieces == 0) return saturating_multiply(shape.lines(), sizeof(std::size_t));
    if (!fits<std::uint32_t>(shape.lines())) return overflowed;
    return saturating_multiply(shape.pieces, sizeof(piece_record) + (shape.chunked ? sizeof(std::size_t) : 0) +
                                                 (shape.identified ? sizeof(sequence_id) : 0));
  }

  /// The length of each padded line, or the cell at which each flat one ends.
  [[nodiscard]] UNJAG_INLINE std::size_t* lines() const { return static_cast<std::size_t*>(memory_); }
  [[nodiscard]] UNJAG_INLINE piece_record* records() const { return static_cast<piece_record*>(memory_); }

  /// Of each piece's first token, if the axis is `chunked`.
  [[nodiscard]] UNJAG_INLINE std::size_t* positions() const {
    return reinterpret_cast<std::size_t*>(records() + pieces_);
  }

  // If the axis is `identified`. An arena need only be aligned for `size_t`, which may be less than an id needs.

  UNJAG_INLINE void set_id(std::size_t index, const sequence_id& id) const {
    // Member by member, since a wide load would stall on the stores that have just made the id.
    std::byte* const to = id_bytes(index);
    std::memcpy(to + offsetof(sequence_id, source_row), &id.source_row, sizeof id.source_row);
    std::memcpy(to + offsetof(sequence_id, identity), &id.identity, sizeof id.identity);
    std::memcpy(to + offsetof(sequence_id, fragment), &id.fragment, sizeof id.fragment);
  }

  [[nodiscard]] sequence_id id(std::size_t index) const {
    sequence_id found;
    std::memcpy(static_cast<void*>(&found), id_bytes(index), sizeof found);
    return found;
  }

 private:
  [[nodiscard]] UNJAG_INLINE std::byte* id_bytes(std::size_t index) const {
    return reinterpret_cast<std::byte*>(positions() + (chunked ? pieces_ : 0)) + index * sizeof(sequence_id);
  }

  void* memory_;
  std::size_t pieces_;
};

/// The cells at each end of a line that are known to hold padding.
struct margins {
  std::size_t left = 0;
  std::size_t right = 0;
};

struct line_margins {
  margins* lines = nullptr;  ///< null if the axis isn't remembered
  std::size_t count = 0;
  std::size_t width = 0;
};

/// What a retained destination knows of an axis, and where the loop notes what it leaves there. They may be the same.
struct axis_history {
  line_margins old;
  line_margins next;

  /// Calls `visit(cells)` for those that may not hold padding. If the width has changed, they lie in several old lines.
  template <class Visit>
  UNJAG_INLINE void for_each_unknown(consecutive cells, Visit visit) const {
    const std::size_t known = old.count * old.width;
    for (std::size_t line = cells.first < known ? cells.first / old.width : old.count;
         smaller(cells.end(), known) > line * old.width; ++line) {
      const margins padding = old.lines[line];
      visit(common(cells, {line * old.width + padding.left, old.width - padding.left - padding.right}));
    }
    visit(common(cells, {known, overflowed - known}));
  }
};

}  // namespace unjag::detail
