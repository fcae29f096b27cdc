// Columns that keep one range of each row's tokens. Truncation, windows, packing and prefill all use them, and differ
// only in their *cuts*: the function object that chooses the range.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "../source/dataset.hpp"
#include "../source/members.hpp"
#include "../table/recorded.hpp"
#include "report.hpp"

namespace unjag::detail {

/// Visits the `wanted` tokens of a new row, which consists of the ascending ranges `kept` of a row of `base`. If a
/// document loses its beginning, its positions restart at 0, unless it is a chunk, whose tokens keep theirs.
template <class C, std::size_t Count, class Wanted, class Visit>
UNJAG_INLINE constexpr void for_each_kept_segment(const C& base, std::size_t row,
                                                  const std::array<consecutive, Count>& kept, Wanted wanted,
                                                  Visit&& visit) {
  const auto new_index = [&](std::size_t old) UNJAG_INLINE_LAMBDA {
    std::size_t index = 0;
    for (const consecutive range : kept) index += within(consecutive{0, old}, range.first, range.count).count;
    return index;
  };
  const std::size_t length = new_index(overflowed);
  const bool was_cut = length != row_length(base, row);
  std::size_t passed = 0;
  bool any = false;
  for (const consecutive& range : kept) {
    const consecutive own = within(wanted, passed, range.count);
    // A packed column may visit an empty segment only if it visits no other. That one comes from the first range that
    // is not itself empty, or else from the last.
    const bool wants_tokens = within(wanted, 0, length).count != 0;
    const bool skipped =
        C::traits.packed && own.count == 0 && (any || wants_tokens || (range.count == 0 && &range != &kept.back()));
    std::size_t at = range.first + own.first;
    const auto rebase = [&](segment_of<C> part) UNJAG_INLINE_LAMBDA {
      const std::size_t begins = C::traits.packed ? at - part.offset : 0;
      part.offset = new_index(at) - new_index(begins);
      if (part.in_step()) {
        const consecutive head = larger(begins, kept[0].first) < kept[0].end() ? kept[0] : kept.back();
        const std::size_t lost = larger(begins, head.first) - begins;
        part.position = saturating_add(part.position, lost);
        part.knows_neighbours = part.knows_neighbours && !was_cut;
      }
      at += part.length;
      any = true;
      visit(part);
    };
    if (!skipped) for_each_segment(base, row, consecutive{at, own.count}, rebase);
    passed += range.count;
  }
}

/// Keeps a range of each row as a sequence of its own, with positions from 0. `cuts(row, length)` is that range,
/// `cuts.validate(row, length)` checks that it exists, and `cuts.mark(row, piece&)` adjusts each piece's identity.
template <class C, class Cuts>
struct clipped : wrapper<C> {
  static constexpr column_traits traits = C::traits.with_pieces(C::traits.pieces);

  Cuts cuts;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const
    requires(contiguous_column<C> && !opaque_column<C> && !requires(const C& own) { own[row].viewed(); })
  {
    const auto whole = this->base[row];
    const consecutive range = cuts(row, list_length(whole));
    return list_row<typename C::kind>(whole.data() + range.first * stride_of<C>, range.count);
  }

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const { return kept(row).count; }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    visit(this->base, row, subrange(kept(row), wanted));
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const {
    UNJAG_TRY(validate_length(this->base, row));
    return cuts.validate(row, row_length(this->base, row));
  }

  [[nodiscard]] UNJAG_INLINE constexpr consecutive kept(std::size_t row) const {
    return cuts(row, row_length(this->base, row));
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    [[maybe_unused]] std::size_t at = wanted.first;
    for_each_kept_segment(this->base, row, std::array{kept(row)}, wanted, [&](segment_of<C> part) UNJAG_INLINE_LAMBDA {
      cuts.mark(row, part);
      if constexpr (requires(Cuts some) { some.windows; }) {
        cuts.mark_window(row, row_length(this->base, row), at, part);
        at += part.length;
      }
      visit(part);
    });
  }

  constexpr void count(std::size_t row, fit_report& report) const {
    count_cut(report, row_length(this->base, row), length(row));
    if (misses(kept(row), target_of(this->base, row))) ++report.rows_without_target;
  }
};

template <class F>
constexpr bool require_tokens() {
  static_assert(about<token_kind<typename F::kind>, typename F::key>,
                "unjag: this operation needs a ragged field of elements, and so must those aligned with it be");
  return token_kind<typename F::kind>;
}

/// Replaces the column of `F`, and of each field aligned with it, by `change(column)`.
template <class F, class D, class Change>
constexpr auto change_group(const D& rows, Change change) {
  if constexpr (require_field<typename D::schema, F>()) {
    using changed = field_in<typename D::schema, F>;
    const auto each = [&]<class G>(G /*field*/, const auto& column) {
      if constexpr (same_anchor<G, changed>) {
        static_assert(require_tokens<G>());
        return make_entry<G>(change(column));
      } else {
        return make_entry<G>(column);
      }
    };
    return follow_documents<changed>(with_entries(rows, each), typename D::schema{});
  }
}

template <class F, class D, class Cuts>
constexpr auto clip_group(const D& rows, const Cuts& cuts) {
  return change_group<F>(rows, [&]<class C>(const C& column) { return clipped<C, Cuts>{{column}, cuts}; });
}

constexpr status validate_still_there(consecutive range, std::size_t length) {
  if (range.first + range.count <= length) return {};
  return fault(errc::source_changed, "the row had at least %e items when it was planned, and now has %a",
               range.first + range.count, length);
}

/// The window options from which a window can work out whether it has neighbours.
struct window_rule {
  std::size_t overlap = 0;
  bool only_full = false;  ///< windows shorter than the rest are dropped
};

/// Cuts that were worked out in advance: one stored range for each new row.
struct planned_cuts {
  shared_array<consecutive> ranges;
  shared_array<sibling_place> order;  ///< each range's place among those of its old row; empty if none was split
  shared_array<lineage> lineages;
  std::optional<window_rule> windows;

  UNJAG_INLINE consecutive operator()(std::size_t row, std::size_t /*length*/) const { return ranges[row]; }
  UNJAG_INLINE status validate(std::size_t row, std::size_t length) const {
    return validate_still_there(ranges[row], length);
  }
  UNJAG_INLINE void mark(std::size_t row, piece& part) const {
    if (order.size() == 0 || order[row].siblings == 1) return;
    part.since = smaller(part.since, lineages[row].last_step());
    part.fragment_from(ranges[row].first);
  }
  /// Records a piece's neighbouring windows and overlap. The piece starts at token `at` of its window, and the old row
  /// had `length` tokens.
  UNJAG_INLINE void mark_window(std::size_t row, std::size_t length, std::size_t at, piece& part) const {
    if (!windows) return;
    const std::size_t least_step = windows->only_full ? ranges[row].count - windows->overlap : 1;
    part.precedes_window |= ranges[row].end() + least_step <= length;
    if (ranges[row].first < least_step) return;
    part.follows_window = true;
    part.overlap = larger(part.overlap, windows->overlap - smaller(windows->overlap, at));
  }
};

/// A plan for new rows: new row `i` is the tokens `ranges[i]` of old row `rows[i]`.
struct cut_plan {
  buffer<std::size_t> rows;
  buffer<consecutive> ranges;
  fit_report report;
  std::optional<window_rule> windows;

  explicit cut_plan(allocator memory) : rows(memory), ranges(memory) {}

  [[nodiscard]] std::size_t size() const { return rows.size(); }

  status reserve(std::size_t count) {
    UNJAG_TRY(rows.reserve(count));
    return ranges.reserve(count);
  }

  status add(std::size_t row, consecutive range, consecutive target) {
    if (misses(range, target)) ++report.rows_without_target;
    UNJAG_TRY(rows.push_back(row));
    return ranges.push_back(range);
  }
};

/// Copies any linked lists in the group of `F` to contiguous memory. Otherwise each window would walk its list from the
/// start, in quadratic time.
template <class F, class D>
auto copy_linked_lists(const D& rows, status& outcome) {
  return with_entries(rows, [&]<class G, class C>(G /*field*/, const C& column) {
    if constexpr (C::traits.linked && same_anchor<G, field_in<typename D::schema, F>>) {
      recorder<typename C::kind> copy(rows.memory());
      for (std::size_t row = 0; outcome && row < rows.size(); ++row) outcome = copy.copy(column, row, ignore_all{});
      return make_entry<G>(copy.snapshot());
    } else {
      return make_entry<G>(column);
    }
  });
}

/// Makes the rows of a plan by cutting the group of `F`. The other columns are selected, not copied.
template <class F, class D>
auto apply_cuts(const D& rows, cut_plan plan) {
  const auto parents = std::move(plan.rows).share();
  auto order =
      plan.report.rows_split == 0 ? buffer<sibling_place>(rows.memory()) : count_siblings(parents, rows.memory());
  status outcome;
  const auto whole = copy_linked_lists<F>(rows, outcome);
  const auto lineages = order ? descend(numbering_of(rows), parents, *order, descent::cut) : order.error();
  return transform(outcome ? take_descendants(whole, parents, lineages) : outcome.error(), [&](const auto& taken) {
    return clip_group<F>(
        taken, planned_cuts{std::move(plan.ranges).share(), std::move(*order).share(), *lineages, plan.windows});
  });
}

}  // namespace unjag::detail
