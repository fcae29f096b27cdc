// A batch as plain data: where each run of tokens is, how long it is and where it goes. Rows are read once to fill it
// in, and outputs are written from it, so their code doesn't depend on how the rows were made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../../kernel/paint.hpp"
#include "../../kernel/tabulate.hpp"
#include "layout.hpp"

namespace unjag::detail {

/// What a run is, in one word: the compiler would store separate members one by one.
class run_tag {
 public:
  run_tag() = default;
  UNJAG_INLINE constexpr run_tag(std::size_t line, bool opens, const piece& of, bool repeats)
      : bits_(std::uint64_t{line} << 32U | flag(repeats, 20) | flag(of.continues, 19) | flag(of.resumes, 18) |
              flag(opens, 17) | flag(of.special, 16) | std::uint64_t{of.parts} << 8U | of.part) {}

  [[nodiscard]] UNJAG_INLINE constexpr std::uint8_t part() const { return static_cast<std::uint8_t>(bits_); }
  [[nodiscard]] UNJAG_INLINE constexpr std::uint8_t parts() const { return static_cast<std::uint8_t>(bits_ >> 8U); }
  [[nodiscard]] UNJAG_INLINE constexpr bool special() const { return has(16); }
  /// It is the first of its document.
  [[nodiscard]] UNJAG_INLINE constexpr bool opens() const { return has(17); }
  [[nodiscard]] UNJAG_INLINE constexpr bool resumes() const { return has(18); }
  [[nodiscard]] UNJAG_INLINE constexpr bool continues() const { return has(19); }
  [[nodiscard]] UNJAG_INLINE constexpr bool repeats() const { return has(20); }
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t line() const { return static_cast<std::size_t>(bits_ >> 32U); }

 private:
  UNJAG_INLINE static constexpr std::uint64_t flag(bool set, unsigned bit) { return std::uint64_t{set} << bit; }
  [[nodiscard]] UNJAG_INLINE constexpr bool has(unsigned bit) const { return (bits_ >> bit & 1U) != 0; }

  std::uint64_t bits_;
};

/// Where a run is among the documents.
struct run_membership {
  std::size_t offset;    ///< in its document
  std::size_t document;  ///< in the batch
  std::size_t sibling;   ///< the same in its line
};

/// The runs in every line of a column, or 0 if they are listed as they come.
template <class C>
inline constexpr std::size_t runs_per_line = C::traits.pieces <= 16 ? C::traits.pieces : 0;

/// Visits the segments that become runs.
template <class C, class Visit>
UNJAG_INLINE constexpr void for_each_run(const C& column, std::size_t line, Visit visit) {
  if constexpr (runs_per_line<C> != 0) {
    for_each_segment(column, line, visit);
  } else {
    for_each_filled_segment(column, line, visit);
  }
}

/// Calls `visit(table)`, through a pointer, so that all who read one type of column share the loop over it.
template <class Table>
class block_visitor {
 public:
  block_visitor() = default;
  template <std::invocable<const Table&> Visit>
  explicit block_visitor(const Visit& visit)
      : visit_(&visit),
        call_([](const void* erased, const Table& runs) { (*static_cast<const Visit*>(erased))(runs); }) {}

  explicit operator bool() const { return call_ != nullptr; }
  void operator()(const Table& runs) const { call_(visit_, runs); }

 private:
  const void* visit_ = nullptr;
  void (*call_)(const void*, const Table&) = nullptr;
};

inline namespace UNJAG_DETAIL_BUILD {

/// One block of runs, on the stack. Each line has `PerLine` runs, if need be empty ones, so that the runs of one part
/// are evenly spaced; with 0, a line has any number and may span blocks. Whole rows aren't `Structured`.
template <form Form, bool Structured, std::size_t PerLine, std::size_t Capacity>
class run_table {
 public:
  static constexpr bool flat = Form == form::flat;
  static constexpr bool structured = Structured;
  static constexpr std::size_t per_line = PerLine;

  /// Leaves the arrays uninitialised.
  UNJAG_INLINE explicit run_table(std::size_t first_line = 0) : first_line_(first_line), next_line_(first_line) {
    ends_[0] = 0;
  }

  // The block

  [[nodiscard]] UNJAG_INLINE std::size_t size() const { return size_; }
  /// The runs in earlier blocks.
  [[nodiscard]] UNJAG_INLINE std::size_t first() const { return first_; }
  /// Only if lines have a fixed number of runs.
  [[nodiscard]] UNJAG_INLINE consecutive lines() const { return {first_line_, next_line_ - first_line_}; }
  /// Its runs and the padding around them.
  [[nodiscard]] UNJAG_INLINE consecutive cells() const { return cells_; }
  [[nodiscard]] UNJAG_INLINE std::size_t width() const { return width_; }
  [[nodiscard]] UNJAG_INLINE std::size_t spacing() const { return spacing_; }
  /// Whether no cell between its runs is padding.
  [[nodiscard]] UNJAG_INLINE bool gapless() const { return flat && spacing_ == 1; }
  /// As in a decoder's step.
  [[nodiscard]] UNJAG_INLINE bool one_token_each() const {
    return flat && PerLine == 1 && longest_ == 1 && length(0, size_) == size_ && cells_.count == size_;
  }

  // A run

  template <class T>
  [[nodiscard]] UNJAG_INLINE const T* data(std::size_t run) const {
    return static_cast<const T*>(data_[run]);
  }
  [[nodiscard]] UNJAG_INLINE std::size_t length(std::size_t run, std::size_t runs = 1) const {
    return ends_[run + runs] - ends_[run];
  }
  [[nodiscard]] UNJAG_INLINE std::size_t cell(std::size_t run) const { return first_cells()[run]; }
  [[nodiscard]] UNJAG_INLINE std::size_t position(std::size_t run) const { return Structured ? position_[run] : 0; }
  [[nodiscard]] UNJAG_INLINE run_tag tag(std::size_t run) const {
    return Structured ? tags_[run] : run_tag(run, true, {}, false);
  }
  [[nodiscard]] UNJAG_INLINE bool repeats(std::size_t run) const { return PerLine == 0 && tag(run).repeats(); }

  [[nodiscard]] UNJAG_INLINE run_membership membership(std::size_t run) const {
    if constexpr (PerLine == 0) {
      return memberships_[run];
    } else {
      return {ends_[run] - ends_[run - run % PerLine], first_line_ + run / PerLine, 0};
    }
  }
  [[nodiscard]] UNJAG_INLINE std::size_t line(std::size_t run) const {
    return PerLine == 0 ? tag(run).line() : membership(run).document;
  }
  /// Within the line, or within a flat batch.
  [[nodiscard]] UNJAG_INLINE std::size_t document(std::size_t run) const {
    return flat ? membership(run).document : membership(run).sibling;
  }

  /// `out[document] = value(its first cell, its length, the tokens up to its end)`. One that spans blocks is written
  /// again as it grows.
  template <class T, class Value>
  UNJAG_INLINE void per_document(T* out, Value value) const {
    if constexpr (PerLine == 0) {
      for (std::size_t run = 0; run < size_; ++run) {
        const run_membership& in = memberships_[run];
        out[in.document] = value(cell(run) - in.offset, in.offset + length(run), ends_[run + 1]);
      }
    } else {
      kernel::tabulate(out + first_line_, lines().count, [this, value](std::size_t line) UNJAG_INLINE_LAMBDA {
        return value(cell(line * PerLine), length(line * PerLine, PerLine), ends_[(line + 1) * PerLine]);
      });
    }
  }

  /// Each as an array.
  [[nodiscard]] const std::size_t* ends() const { return ends_ + 1; }
  [[nodiscard]] UNJAG_INLINE const std::size_t* first_cells() const { return flat ? flat_cells_ : cell_; }
  [[nodiscard]] const std::size_t* starts() const { return start_; }
  [[nodiscard]] const std::size_t* positions() const { return position_; }
  [[nodiscard]] const run_tag* tags() const { return tags_; }

  // Filling it in

  /// Notes the next lines, up to `last`, and counts them into `shape`, which needs only its side. The last block stays.
  /// `screen` is shown what the lines read.
  template <class C>
  UNJAG_INLINE void count(const C& column, std::size_t last, extents& shape, overlap_screen& screen) {
    if constexpr (PerLine == 0) {
      for (std::size_t line = next_line_; C::traits.borrows && screen.end != 0 && line < last; ++line)
        screen(column, line, everything{});
      extents only_side;
      only_side.side = shape.side;
      shape.add(note_runs(column, last, only_side, {}, false));
    } else {
      do {
        const std::size_t before = ends_[size_];
        const line_facts found = note_lines(column, last, screen.first, screen.end);
        screen.signs |= found.signs;
        shape.add({.tokens = sizeof before < sizeof found.tokens ? found.tokens : ends_[size_] - before,
                   .longest = found.longest,
                   .documents = lines().count,
                   .longest_document = found.longest,
                   .position_end = Structured ? found.position_end : found.longest,
                   .pieces = Structured ? size_ : 0,
                   .identified = Structured && found.identified,
                   .chunked = Structured && found.chunked});
      } while (next_line_ != last);
    }
  }

  /// Notes the next lines, up to `last`, and places and visits each block of them. There is at least one.
  template <class C>
  UNJAG_INLINE void scan(const C& column, std::size_t last, const extents& shape, block_visitor<run_table> visit) {
    if constexpr (PerLine == 0) {
      note_runs(column, last, shape, visit, true);
    } else {
      do {
        note_lines(column, last, 0, 0);
        pass_on(shape, visit, true);
      } while (next_line_ != last);
    }
  }

  /// Gives the runs their cells, once the width is known.
  UNJAG_INLINE void place(const extents& shape, bool ends_line = true) {
    const std::size_t width = width_ = shape.width;
    const std::size_t left = 0 - std::size_t{shape.side == side::left};
    if constexpr (flat) {
      longest_ = shape.longest;
      spacing_ = shape.spacing;
      flat_cells_ = gapless() ? ends_ : space_out();
      const std::size_t first = cells_.end();
      const std::size_t end = size_ == 0 ? first : cell(size_ - 1) + length(size_ - 1);
      cells_ = {first, (ends_line && next_line_ == shape.rows ? width : end) - first};
    } else if constexpr (PerLine == 0) {
      for (std::size_t run = 0; run < size_; ++run) cell_[run] += tags_[run].line() * width + (width & left);
      const std::size_t first = larger(cells_.end(), first_line_ * width);
      cells_ = {first, (ends_line ? next_line_ * width : cell_[size_ - 1] + length(size_ - 1)) - first};
    } else {
      cells_ = {first_line_ * width, lines().count * width};
      for (std::size_t run = 0, size = size_, first = cells_.first; run < size; run += PerLine, first += width) {
        const std::size_t shift = first + ((width - length(run, PerLine)) & left) - ends_[run];
        UNJAG_UNROLL
        for (std::size_t i = run; i < run + PerLine; ++i) cell_[i] = ends_[i] + shift;
      }
    }
  }

 private:
  struct line_facts {
    std::uint64_t tokens;  ///< only where `size_t` is too small for them
    std::uint64_t signs;
    std::size_t longest;
    std::size_t position_end;
    bool identified;
    bool chunked;
  };

  UNJAG_INLINE void start_block() {
    ends_[0] = ends_[size_];
    first_ += std::exchange(size_, 0);
    if (PerLine != 0) first_line_ = next_line_;
  }

  UNJAG_INLINE void pass_on(const extents& shape, block_visitor<run_table> visit, bool ends_line, bool places = true) {
    if (!places) return;
    place(shape, ends_line);
    if (visit) visit(*this);
  }

  UNJAG_NOINLINE const std::size_t* space_out() {
    std::size_t next = cells_.end();
    for (std::size_t run = 0; run < size_; next += length(run++)) {
      cell_[run] = next = tag(run).opens() ? round_up(next, spacing_) : next;
    }
    return cell_;
  }

  /// Writes down one run, and counts what can't be told from its line.
  template <class T>
  UNJAG_INLINE void add(std::size_t run, std::size_t line, const segment<T>& part, bool opens, std::size_t& tokens,
                        tally& all) {
    data_[run] = part.data;
    ends_[run + 1] = tokens += part.length;
    if constexpr (Structured) {
      position_[run] = part.position + part.offset;
      start_[run] = part.start;
      tags_[run] = {line, opens, part, PerLine == 0 && part.repeats};
      all.identified |= part.sequence != sequence_id{};
      all.chunked |= part.resumes || part.continues;
    }
  }

  // Flattened, so that a segment stays in registers on its way through the layers of a column.

  /// One block.
  template <class C>
  UNJAG_FLATTEN UNJAG_NOINLINE line_facts note_lines(const C& __restrict column, std::size_t last, std::uint64_t target,
                                                     std::uint64_t target_end) {
    start_block();
    overlap_screen screen(target, target_end);
    tally all;
    std::size_t tokens = ends_[0];
    const std::size_t first = next_line_;
    const std::size_t count = smaller(last - first, Capacity / PerLine);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t before = tokens;
      std::size_t run = i * PerLine;
      std::size_t position = 0;
      screen(column, first + i, everything{});
      for_each_segment(column, first + i, [&](const segment_of<C>& part) UNJAG_INLINE_LAMBDA {
        add(run, first + i, part, run == i * PerLine, tokens, all);
        position = part.position;
        ++run;
      });
      all.longest = larger(all.longest, tokens - before);
      if constexpr (sizeof tokens < sizeof all.tokens) all.tokens += tokens - before;
      if constexpr (Structured) all.position_end = larger(all.position_end, saturating_add(position, tokens - before));
    }
    size_ = count * PerLine;
    next_line_ = first + count;
    return {all.tokens, screen.signs, all.longest, all.position_end, all.identified, all.chunked};
  }

  /// All blocks.
  template <class C>
  UNJAG_FLATTEN UNJAG_NOINLINE tally note_runs(const C& column, std::size_t last, const extents& shape,
                                               block_visitor<run_table> visit, bool places) {
    start_block();
    tally all;
    std::size_t tokens = ends_[0];
    for (std::size_t line = next_line_; line < last; ++line) {
      const std::size_t before = tokens;
      const std::size_t anchor = before + (!flat && shape.side == side::left ? row_length(column, line) : 0);
      const std::size_t earlier = all.documents;
      for_each_filled_segment(column, line, [&](const segment_of<C>& part) UNJAG_INLINE_LAMBDA {
        if (size_ == Capacity) {
          pass_on(shape, visit, false, places);
          start_block();
        }
        const std::size_t run = size_++;
        all.documents += part.offset == 0 ? 1 : 0;
        cell_[run] = tokens - anchor;
        memberships_[run] = {part.offset, documents_ + all.documents - 1, all.documents - 1 - earlier};
        add(run, line, part, part.offset == 0, tokens, all);
        all.longest_document = larger(all.longest_document, part.offset + part.length);
        all.position_end = larger(all.position_end, saturating_add(part.position, part.offset + part.length));
      });
      all.add_length(tokens - before);
    }
    all.pieces = first_ + size_;
    documents_ += all.documents;
    next_line_ = last;
    pass_on(shape, visit, true, places);
    return all;
  }

  template <bool Needed>
  static constexpr std::size_t room = Needed ? Capacity : 1;

  std::size_t size_ = 0;
  std::size_t first_ = 0;
  std::size_t first_line_;
  std::size_t next_line_;
  std::size_t documents_ = 0;
  std::size_t width_;
  std::size_t longest_;
  std::size_t spacing_;
  const std::size_t* flat_cells_;
  consecutive cells_;
  std::size_t ends_[Capacity + 1];
  const void* data_[Capacity];
  std::size_t cell_[Capacity];
  std::size_t position_[room<Structured>];
  std::size_t start_[room<Structured>];
  run_membership memberships_[room < PerLine == 0 > ];
  run_tag tags_[room<Structured>];
};

/// About 16 kB, or 1 kB where space counts.
template <form Form, class C>
using run_table_for = run_table<Form, structured_column<C>, runs_per_line<C>,
                                (!for_speed || sizeof(void*) < 8 ? 16
                                 : !structured_column<C>         ? 640
                                 : runs_per_line<C> != 0         ? 336
                                                                 : 224)>;

/// Visits the blocks of some lines. Flat cells are known only by counting from the start.
template <form Form, class C>
UNJAG_NOINLINE void scan_runs(const C& column, const extents& shape, consecutive lines,
                              block_visitor<run_table_for<Form, C>> visit) {
  run_table_for<Form, C> runs(Form == form::flat ? 0 : lines.first);
  if (Form == form::flat && lines.first != 0) runs.scan(column, lines.first, shape, {});
  runs.scan(column, lines.end(), shape, visit);
}

template <form Form, class C>
UNJAG_NOINLINE void count_runs(const C& column, std::size_t lines, extents& shape, overlap_screen& screen) {
  run_table_for<Form, C> runs;
  runs.count(column, lines, shape, screen);
}

/// The lines of a nested field aren't known until its lists are counted.
template <class C>
UNJAG_INLINE void count_lists(const C& column, std::size_t rows, extents& shape, overlap_screen& screen) {
  tally all;
  for (std::size_t row = 0; row < rows; ++row) {
    all.add_lengths(column, row);
    screen(column, row, everything{});
  }
  all.documents = saturating_multiply(rows, all.lists);
  all.position_end = all.longest_document = all.longest;
  shape.add(all);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
