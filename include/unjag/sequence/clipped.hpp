// Keeps a range of each row's tokens. Truncation, windows, packing and prefill differ only in how they choose it.
#pragma once

#include <cstddef>
#include <utility>

#include "../source/dataset.hpp"
#include "report.hpp"

namespace unjag::detail {

/// `cuts(row, length)` is the range to keep, and `cuts.validate(row, length)` says whether there is one.
/// `cuts.mark(row, piece)`, if present, amends each piece.
template <class C, class Cuts>
struct clipped {
  using kind = typename C::kind;
  static constexpr bool segmented = true;
  static constexpr bool owns_tokens = owning_column<C>;

  C base;
  Cuts cuts;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const
    requires contiguous_column<C>
  {
    const auto whole = base[row];
    const consecutive range = cuts(row, list_length(whole));
    return list_row<kind>(whole.data() + range.first * stride_of<C>, range.count);
  }

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const { return kept(row).count; }

  template <class Visit>
  constexpr void segments(std::size_t row, Visit& visit) const {
    const auto amend = [&](segment_of<C> part) {
      if constexpr (requires { cuts.mark(row, part); }) cuts.mark(row, part);
      visit(part);
    };
    for_each_kept_segment(base, row, amend, kept(row));
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const {
    UNJAG_TRY(validate_row(base, row));
    return cuts.validate(row, row_length(base, row));
  }

  constexpr void count(std::size_t row, fit_report& report) const {
    count_cut(report, row_length(base, row), length(row));
    if (misses(kept(row), target_of(base, row))) ++report.rows_without_target;
  }

 private:
  [[nodiscard]] UNJAG_INLINE constexpr consecutive kept(std::size_t row) const {
    return cuts(row, row_length(base, row));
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
    return with_entries(rows, [&]<class G>(G /*field*/, const auto& column) {
      if constexpr (same_anchor<G, field_in<typename D::schema, F>>) {
        static_assert(require_tokens<G>());
        return make_entry<G>(change(column));
      } else {
        return make_entry<G>(column);
      }
    });
  }
}

template <class F, class D, class Cuts>
constexpr auto clip_group(const D& rows, const Cuts& cuts) {
  return change_group<F>(rows, [&]<class C>(const C& column) { return clipped<C, Cuts>{column, cuts}; });
}

constexpr status validate_still_there(consecutive range, std::size_t length) {
  if (range.first + range.count <= length) return {};
  return fault(errc::source_changed, "the row had at least %e tokens when it was planned, and now has %a",
               range.first + range.count, length);
}

struct planned_cuts {
  shared_array<consecutive> ranges;

  UNJAG_INLINE consecutive operator()(std::size_t row, std::size_t /*length*/) const { return ranges[row]; }
  UNJAG_INLINE status validate(std::size_t row, std::size_t length) const {
    return validate_still_there(ranges[row], length);
  }
};

/// New rows, each a range of tokens of an old one.
struct cut_plan {
  buffer<std::size_t> rows;
  buffer<consecutive> ranges;
  fit_report report;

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

/// Carries the other columns along by reference.
template <class F, class D>
auto apply_cuts(const D& rows, cut_plan plan) {
  const planned_cuts cuts{std::move(plan.ranges).share()};
  return transform(take_owned(rows, std::move(plan.rows).share()),
                   [&](const auto& taken) { return clip_group<F>(taken, cuts); });
}

}  // namespace unjag::detail
