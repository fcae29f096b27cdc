// Aligned fields have equal lengths in every row.
#pragma once

#include <cstddef>

#include "assembly.hpp"

namespace unjag::detail {

constexpr status compare_lengths(std::size_t actual, std::size_t expected) {
  if (actual == expected) return {};
  return fault(errc::misaligned, "%a items, but the field it is aligned with has %e", expected, actual);
}

template <class C, class Leader>
constexpr status validate_alignment(const C& column, const Leader& leader, std::size_t row) {
  UNJAG_TRY(compare_lengths(row_length(column, row), row_length(leader, row)));
  if constexpr (nested_token_kind<typename C::kind> && nested_token_kind<typename Leader::kind>) {
    const auto own = column[row];
    const auto theirs = leader[row];
    for (std::size_t i = 0; i < own.size(); ++i) {
      UNJAG_TRY(compare_lengths(list_length(own[i]), list_length(theirs[i])));
    }
  }
  return {};
}

/// A column that is compared with its leader on every use, since one of them may change. If the leader has been
/// joined or packed and the column is new, the column takes on the leader's parts and documents.
template <class C, class Leader>
struct aligned {
  using kind = typename C::kind;
  static constexpr bool adopts = !segmented_column<C> && segmented_column<Leader> && token_kind<kind>;
  static constexpr bool segmented = segmented_column<C> || adopts;
  static constexpr bool owns_tokens = owning_column<C>;

  C column;
  Leader leader;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const
    requires contiguous_column<C>
  {
    return column[row];
  }
  [[nodiscard]] constexpr std::size_t length(std::size_t row) const { return row_length(column, row); }

  template <class Visit>
  constexpr void segments(std::size_t row, Visit& visit) const {
    if constexpr (adopts) {
      for_each_adopted_segment(column, leader, row, visit);
    } else {
      for_each_segment(column, row, visit);
    }
  }

  constexpr status validate(std::size_t row) const {
    UNJAG_TRY(validate_row(column, row));
    UNJAG_TRY(validate_row(leader, row));
    return validate_alignment(column, leader, row);
  }
};

template <class First, class... Rest>
First first_of(field_list<First, Rest...>);

template <class List, class F>
constexpr auto find_leader() {
  using anchor = field<F::anchor::letters>;
  if constexpr (lists<List, anchor>) {
    return field_in<List, anchor>{};
  } else {
    return decltype(first_of(group_of<List, F>{})){};
  }
}

/// The field that `F`'s lengths are compared with: its anchor or, if that was dropped, the first of its group.
template <class List, class F>
using leader_of = decltype(find_leader<List, F>());

/// If not, there is nothing to compare, and much less to compile.
template <class... Fields>
constexpr bool any_aligned(field_list<Fields...> /*fields*/) {
  return !(std::same_as<typename Fields::anchor, typename Fields::key> && ...);
}

/// Ties to its leader each aligned column for which `Needs::of<Field, Leader>` holds.
template <class Needs, class D>
constexpr auto tie_aligned(const D& rows) {
  return with_entries(rows, [&]<class F, class C>(F /*field*/, const C& column) {
    using leader = leader_of<typename D::schema, F>;
    if constexpr (!same_name<F, leader> && Needs::template of<F, leader>) {
      static_assert(about<list_kind<typename leader::kind>, typename F::key>,
                    "unjag: aligned with a field that isn't ragged");
      return make_entry<F>(aligned<C, column_in<D, leader>>{column, column_of(rows, leader{})});
    } else {
      return make_entry<F>(column);
    }
  });
}

}  // namespace unjag::detail
