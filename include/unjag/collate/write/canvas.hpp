// Turns a table of runs into strokes, and chooses the kernels that write them into a tensor.
#pragma once

#include <cstddef>

#include "../measure/run_table.hpp"

namespace unjag::detail {

// A *style* makes the stroke for a run: `style(runs, run, cell, length)`. Styles are named by element types alone, so
// that outputs share kernels. One that `skips` may leave some tokens to the padding.

template <class Style>
concept sparse_style = requires { Style::skips; };

/// The tokens themselves.
template <class T, class In>
struct copied {
  UNJAG_INLINE auto operator()(const auto& runs, std::size_t run, std::size_t cell, std::size_t length) const {
    return kernel::stroke<kernel::convert<T, In>>{{runs.template data<In>(run)}, cell, length, runs.repeats(run)};
  }
};

/// The same value on every token.
template <class T>
struct uniform {
  T value;

  UNJAG_INLINE auto operator()(const auto& /*runs*/, std::size_t /*run*/, std::size_t cell, std::size_t length) const {
    return kernel::stroke<kernel::fill<T>>{{value}, cell, length};
  }
};

/// The same, for an output that then changes some of those cells.
template <class T>
struct to_amend : uniform<T> {};

/// Every `Step`th run from `first` on, each with the `Span - 1` after it. A token has `Stride` elements.
template <class Table, class Style, std::size_t Stride, std::size_t Step = 1, std::size_t Span = 1>
class run_strokes {
 public:
  UNJAG_INLINE run_strokes(const Table& runs, Style style, std::size_t first = 0)
      : runs_(&runs), count_(runs.size() / Step), first_(first), style_(style) {}
  UNJAG_INLINE run_strokes(const Table& runs, Style style, consecutive some)
      : runs_(&runs), count_(some.count), first_(some.first), style_(style) {}

  [[nodiscard]] UNJAG_INLINE std::size_t size() const { return count_; }
  UNJAG_INLINE auto operator[](std::size_t index) const {
    const std::size_t run = first_ + index * Step;
    return style_(*runs_, run, runs_->cell(run) * Stride, runs_->length(run, Span) * Stride);
  }

 private:
  const Table* runs_;
  std::size_t count_;
  std::size_t first_;
  [[no_unique_address]] Style style_;
};

/// One value needs no more strokes than there are lines.
template <class T, class Table, class Style>
inline constexpr std::size_t runs_per_stroke =
    std::derived_from<Style, uniform<T>> ? larger<std::size_t>(Table::per_line, 1) : 1;

inline namespace UNJAG_DETAIL_BUILD {

/// One tensor, all of whose cells are written.
template <class T>
struct canvas {
  T* cells;
  bool bypass_cache;

  /// Writes the cells of a block: its runs in `style`, and `pad` on the rest.
  template <std::size_t Stride = 1, class Table, class Style>
  UNJAG_INLINE void paint(const Table& runs, T pad, Style style) const {
    constexpr std::size_t span = runs_per_stroke<T, Table, Style>;
    const run_strokes<Table, Style, Stride, span, span> all(runs, style);
    const consecutive range{runs.cells().first * Stride, runs.cells().count * Stride};
    const kernel::grid<T> lines{cells, range.first, runs.width() * Stride, pad};
    if constexpr (!Table::flat && Table::per_line == span) {
      kernel::paint_grid(lines, all, bypass_cache);
    } else {
      if constexpr (for_speed) {
        if (!bypass_cache && paint_short<Stride, span>(runs, style, lines, range)) return;
      }
      kernel::sweep(cells, range, pad, all, bypass_cache);
    }
  }

  /// Only the padding, for an output that writes its tokens afterwards.
  template <class Table>
  UNJAG_INLINE void pad_only(const Table& runs, T pad) const {
    pad_gaps(runs, run_strokes<Table, uniform<T>, 1>(runs, {pad}), cells, runs.cells(), runs.length(0, runs.size()),
             pad);
  }

  /// Sets one cell of an empty line.
  void dab(std::size_t /*line*/, std::size_t cell, T value) const { cells[cell] = value; }

 private:
  /// The strokes cover `tokens` cells, unless they skip some.
  template <bool Skips = false, class Table, class Strokes>
  UNJAG_INLINE static void pad_gaps(const Table& runs, const Strokes& strokes, T* out, consecutive range,
                                    std::size_t tokens, T pad) {
    if (Skips || !runs.gapless()) return kernel::sweep<false>(out, range, pad, strokes, false);
    kernel::write(out + range.first + tokens, kernel::fill<T>{pad}, range.count - tokens);
  }

  /// Writes one part of all lines at a time, since those are of like lengths. False if the strokes are too long.
  template <std::size_t Stride, std::size_t Span, class Table, class Style>
  UNJAG_NOINLINE static bool paint_short(const Table& runs, Style style, kernel::grid<T> lines, consecutive range) {
    constexpr std::size_t step = larger<std::size_t>(Table::per_line, 1);
    constexpr bool lays = !Table::flat && Table::per_line != 0;
    if constexpr (Table::flat && Table::per_line == 1 && Stride == 1 && !sparse_style<Style>) {
      if (runs.one_token_each()) {
        kernel::tabulate(lines.cells + range.first, runs.size(), [&runs, style](std::size_t run) UNJAG_INLINE_LAMBDA {
          return style(runs, run, 0, 1).brush[0];
        });
        return true;
      }
    }
    if (lays && lines.width - 1 >= kernel::narrow_width) return false;
    const auto strokes = [&](std::size_t part) {
      return run_strokes<Table, Style, Stride, step, Span>(runs, style, part);
    };
    // Where the lines are padded first, a part that would only repeat the pad value is done.
    std::size_t typical[step / Span];
    bool done[step / Span] = {};
    std::size_t longest = 0;
    for (std::size_t part = 0; part < step / Span; ++part) {
      if constexpr (lays && number<T> && requires { Style::one_value_per_part; }) {
        done[part] = runs.size() == 0 || strokes(part)[0].brush.value == lines.pad;
      }
      const bool literal = Span != step && runs.size() != 0 && runs.tag(part).special();
      typical[part] = done[part] ? 0 : literal ? strokes(part)[0].length : kernel::typical_length(strokes(part));
      if (typical[part] > typical[longest]) longest = part;
    }
    if constexpr (lays) {
      if (std::exchange(done[longest], true)) {
        kernel::write(lines.cells + range.first, kernel::fill<T>{lines.pad}, range.count);
      } else {
        kernel::lay(lines, strokes(longest));
      }
    } else if (typical[longest] > kernel::narrow_width / 2) {
      return false;
    } else {
      pad_gaps<sparse_style<Style>>(runs, run_strokes<Table, Style, Stride, Span, Span>(runs, style), lines.cells,
                                    range, runs.length(0, runs.size()) * Stride, lines.pad);
    }
    for (std::size_t part = 0; part < step / Span; ++part) {
      if (!done[part]) kernel::overlay(lines.cells, strokes(part), typical[part]);
    }
    return true;
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
