// The first loop. It visits each row once, to check it and to count what every axis and output needs.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "../forms/arguments.hpp"
#include "measurer.hpp"

namespace unjag::detail {

/// The type of its lists has a capacity, and no output needs their lengths before it is written. If a fixed width holds
/// that many, they aren't measured, and so are made only once.
template <class Design, class D, class F>
inline constexpr bool may_skip_measuring =
    column_in<D, F>::traits.most_items != overflowed && !Design::counted[Design::template axis_along<F>()] &&
    Design::forms[Design::template axis_along<F>()] == form::padded;

inline namespace UNJAG_DETAIL_BUILD {

/// With `Exact`, it measures even what a destination wouldn't need. `Constraints::wants(section)` says which outputs
/// count, and `Memory` is the type of the destination's addresses.
template <bool Exact, class Constraints, class Memory, class D, class... Outputs>
class measure_loop {
  using design = blueprint<Outputs...>;
  using layouts = std::array<extents, design::no_axis + 1>;

 public:
  UNJAG_INLINE measure_loop(const typename design::stored_outputs& outputs, const measurer<D, Outputs...>& work,
                            Constraints constraints, Memory destination, status& failure)
      : outputs_(outputs), work_(work), constraints_(constraints), overlap_(destination), failure_(failure) {}

  /// Measures more rows. They must follow those that were added before.
  UNJAG_INLINE status add(consecutive rows) {
    for (std::size_t row = rows.first, end = rows.end(); row != end; ++row) {
      if (!add_row(row, typename design::inputs{}, typename design::passes{}, typename design::row_measurers{}))
          [[unlikely]]
        return failure_.at({}, work_.rows.source_row(row));
      overlap_.knows_containers = true;
    }
    rows_ = rows.end();
    return {};
  }

  /// Whether any row may lie in the destination.
  [[nodiscard]] UNJAG_INLINE bool near_destination() const { return overlap_.found(); }
  [[nodiscard]] UNJAG_INLINE const typename design::counts& counts() const { return counts_; }

  /// What the rows so far hold.
  UNJAG_INLINE void report(layouts& shapes) const { report(shapes, typename design::leaders{}); }

 private:
  template <class... F>
  UNJAG_INLINE void report([[maybe_unused]] layouts& shapes, field_list<F...> /*leaders*/) const {
    (report_axis<F>(shapes[design::template axis_along<F>()]), ...);
  }

  /// Fills in the counts that the loop didn't keep, because the column's type lets them be derived from the others.
  template <class F>
  UNJAG_INLINE void report_axis(tally& all) const {
    using C = column_in<D, F>;
    constexpr std::size_t axis = design::template axis_along<F>();
    all.assign(tallies_[axis]);
    if (skips<F>()) all.longest = C::traits.most_items;
    if constexpr (!C::traits.packed) {
      all.documents = nested_token_kind<typename C::kind> ? saturating_multiply(rows_, all.lists) : rows_;
      all.longest_document = all.longest;
    }
    if constexpr (structured_column<C>) {
      if constexpr (C::traits.pieces != 0) all.pieces = saturating_multiply(rows_, C::traits.pieces);
      all.identified |= numbering_of(work_.rows).branches();
    } else {
      all.position_end = all.longest;
    }
    // The loop adds lengths without checking for overflow. If the sum could have wrapped, make it the highest value.
    if (saturating_multiply<std::uint64_t>(all.longest, all.documents) == highest<std::uint64_t>)
      all.tokens = highest<std::uint64_t>;
  }

  template <class F>
  [[nodiscard]] UNJAG_INLINE bool skips() const {
    if constexpr (!Exact && may_skip_measuring<design, D, F>)
      return work_.sizes.always_holds(design::template axis_along<F>(), column_in<D, F>::traits.most_items);
    return false;
  }

  UNJAG_INLINE bool passes(const status& outcome, std::string_view field) {
    if (!outcome) [[unlikely]]
      failure_ = outcome.error().at(field);
    return outcome.ok();
  }

  template <class... Inputs, class... Passes, class... O>
  UNJAG_INLINE bool add_row([[maybe_unused]] std::size_t row, field_list<Inputs...> /*inputs*/,
                            field_list<Passes...> /*passes*/, type_list<O...> /*outputs*/) {
    if (!(passes(validate_row(column_of(work_.rows, Inputs{}), row), Inputs::name) && ...)) return false;
    (overlap_(column_of(work_.rows, Inputs{}), row, everything{}), ...);
    return (add_field<Passes>(row) && ...) && (add_values<O>(row) && ...);
  }

  template <class O>
  UNJAG_INLINE bool add_values(std::size_t row) {
    if (!constraints_.wants(design::template section_of<O>)) return true;
    return passes(output_in<O>(outputs_).measure_row(work_.rows, row, count_of<O>()), O::field::name);
  }

  template <class F>
  UNJAG_INLINE bool add_field([[maybe_unused]] std::size_t row) {
    constexpr std::size_t axis = design::template axis_along<F>();
    constexpr bool leads = lists<typename design::leaders, F>;
    [[maybe_unused]] const auto& column = column_of(work_.rows, F{});
    [[maybe_unused]] tally unused;
    [[maybe_unused]] tally& all = leads ? tallies_[axis] : unused;
    if constexpr (!leads && design::template sequence_measurers<F>::size == 0) {
      return true;
    } else if constexpr (nested_token_kind<typename F::kind>) {
      const auto inner = lists_in(column, row);
      all.lists = larger(all.lists, inner.size());
      for (std::size_t list = 0; list < inner.size(); ++list) {
        if (!add_line<F>(all, inner, list, row)) return false;
      }
      return true;
    } else if constexpr (image_kind<typename F::kind>) {
      all.add_lengths(column, row);
      return add_document<F>(all, {.length = row_length(column, row)}, row);
    } else {
      return skips<F>() || add_line<F>(all, column, row, row);
    }
  }

  template <class F, class C>
  UNJAG_INLINE bool add_line(tally& all, const C& column, std::size_t line, std::size_t row) {
    sequence_place document;
    bool sound = true;
    std::size_t length = 0;
    if constexpr (C::traits.pieces != 0) {
      document.length = length = row_length(column, line);
      if constexpr (design::gains_from_wide_vectors) prefetch_row<2>(column, line);
      if constexpr (structured_column<C>) {
        // Only the first piece is used, so the compiler drops the code that makes the others.
        bool first = true;
        for_each_segment(column, line, without_neighbours{}, [&](const piece& part) UNJAG_INLINE_LAMBDA {
          if (std::exchange(first, false)) describe(all, document, part);
        });
      }
    } else {
      for_each_filled_segment(column, line, [&](const piece& part) UNJAG_INLINE_LAMBDA {
        if (C::traits.packed && part.offset == 0 && length != 0) {
          sound = sound && add_document<F>(all, document, row);
          document.length = 0;
        }
        ++all.pieces;
        describe(all, document, part);
        document.length += part.length;
        length += part.length;
      });
    }
    all.tokens += length;
    all.longest = larger(all.longest, length);
    return sound && add_document<F>(all, document, row);
  }

  UNJAG_INLINE static void describe(tally& all, sequence_place& document, const piece& part) {
    document.position = part.position;
    document.ends = !part.continues;
    all.identified |= part.sequence != sequence_id{};
    all.chunked |= part.in_step();
  }

  template <class F>
  UNJAG_INLINE bool add_document([[maybe_unused]] tally& all, sequence_place document, std::size_t row) {
    using C = column_in<D, F>;
    constexpr std::size_t axis = design::template axis_along<F>();
    if constexpr (C::traits.packed) {
      ++all.documents;
      all.longest_document = larger(all.longest_document, document.length);
    }
    if constexpr (structured_column<C>) all.position_end = larger(all.position_end, document.end());
    if constexpr (design::grows_flat_axes && design::forms[axis] == form::flat) {
      document.gap = round_up(document.length, work_.sizes.spacing(axis)) - document.length;
      all.gaps = saturating_add(all.gaps, document.gap);
    }
    return add_sequence(document, row, typename design::template sequence_measurers<F>{});
  }

  template <class... O>
  UNJAG_INLINE bool add_sequence([[maybe_unused]] const sequence_place& document, [[maybe_unused]] std::size_t row,
                                 type_list<O...> /*outputs*/) {
    return ((!constraints_.wants(design::template section_of<O>) || add_sequence<O>(document, row, reads_of<O>{})) &&
            ...);
  }

  template <class O, class... F>
  UNJAG_INLINE bool add_sequence(const sequence_place& document, [[maybe_unused]] std::size_t row,
                                 field_list<F...> /*fields*/) {
    return passes(
        output_in<O>(outputs_).measure_sequence(document, count_of<O>(), viewed(argument(work_.rows, F{}, row))...),
        O::field::name);
  }

  template <class O>
  UNJAG_INLINE std::size_t& count_of() {
    if constexpr (keeps_count<O>) {
      return counts_[design::template count_index<O>];
    } else {
      return unused_count_;
    }
  }

  const typename design::stored_outputs& outputs_;
  const measurer<D, Outputs...>& work_;
  Constraints constraints_;
  rough_overlap_finder<Memory> overlap_;
  std::array<tally, design::no_axis> tallies_{};
  typename design::counts counts_{};
  std::size_t unused_count_ = 0;
  std::size_t rows_ = 0;
  status& failure_;  ///< outside this object, so that taking its address doesn't force the counts into memory
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
