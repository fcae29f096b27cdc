// Numbers the rows of several datasets as one source, for `concat`, streams and `pending_batch`, and keeps the
// identities of their sequences distinct.
#pragma once

#include <cstddef>
#include <utility>

#include "assembly.hpp"

namespace unjag::detail {

template <class C>
concept may_hold_documents = structured_column<C> && C::traits.pieces == 0;

/// Calls `visit(sequence_id)` at least once for each packed document of a row. A packed document records its own source
/// row.
template <class D, class Visit>
status for_each_packed_sequence(const D& rows, std::size_t row, Visit visit) {
  status outcome;
  const auto search = [&]<class F>([[maybe_unused]] F field) {
    if constexpr (may_hold_documents<column_in<D, F>>) {
      if (!outcome || !succeeds(outcome, validate_field(rows, field, row))) return;
      for_each_segment(column_of(rows, field), row, [&](const piece& part) {
        if (part.sequence.packed()) visit(part.sequence);
      });
    }
  };
  D::schema::apply([&](auto... fields) { (search(fields), ...); });
  return outcome;
}

template <class D>
bool holds_documents(const D& rows, std::size_t row) {
  bool found = false;
  (void)for_each_packed_sequence(rows, row, [&](const sequence_id& /*document*/) { found = true; });
  return found;
}

/// Where one dataset lies in the combined source. Its rows get new numbers, but packed documents keep their old source
/// rows, which may collide with another dataset's. So their identities get a prefix for the dataset.
struct new_source {
  std::size_t first_row = 0;
  std::size_t datasets_before = 0;
  bool after_documents = false;  ///< an earlier dataset has packed documents, whose source rows may collide

  /// Adds this dataset's prefix to an identity. A sequence that can't collide with any other keeps the root identity,
  /// and so keeps its random draws.
  constexpr void claim(sequence_id& sequence) const {
    sequence.stand_alone();
    if (sequence.identity.at_root() && (datasets_before == 0 || !(sequence.packed() || after_documents))) return;
    sequence.identity = path::apart().then_any(datasets_before).then(sequence.identity);
  }

  /// The place of the dataset that follows `rows`.
  template <class D>
  [[nodiscard]] new_source after(const D& rows) const {
    new_source next{first_row + rows.size(), datasets_before + 1, after_documents};
    for (std::size_t row = 0; row < rows.size() && !next.after_documents; ++row) {
      next.after_documents = holds_documents(rows, row);
    }
    return next;
  }
};

/// A column whose sequences have the identities that `new_source::claim` gives them.
template <class C>
struct claimed : wrapper<C> {
  new_source by;

  template <class Wanted, class Visit>
  void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    for_each_segment(this->base, row, wanted, [&](segment_of<C> part) {
      by.claim(part.sequence);
      visit(part);
    });
  }
};

template <class D, class... Fields>
constexpr bool any_structured(field_list<Fields...> /*fields*/) {
  return (structured_column<column_in<D, Fields>> || ...);
}

/// A view of `rows` with the row numbers and identities that they have at the place `as`. Nothing is copied.
template <class D>
auto placed(const D& rows, const new_source& as) {
  const auto claim = [&]<class C>(const C& column) {
    if constexpr (may_hold_documents<C>) {
      return claimed<C>{{column}, as};
    } else {
      return column;
    }
  };
  using numbers = std::remove_cvref_t<decltype(numbering_of(rows))>;
  if constexpr (any_structured<D>(typename D::schema{}) || numbers::lent) {
    auto all = slice_numbering(numbering_of(rows), {0, rows.size()});
    return with_rows(rows, renumbering<decltype(all)>{std::move(all), as.first_row}, context_of(rows), claim);
  } else {
    return with_rows(rows, stored_numbering({as.first_row, rows.size()}), context_of(rows), claim);
  }
}

}  // namespace unjag::detail
