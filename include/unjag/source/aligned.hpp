// Checks that aligned fields have equal lengths in every row, and gives them the same pieces. Each field is compared
// with one *leader* of its group.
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
  if constexpr (image_kind<typename C::kind> && image_kind<typename Leader::kind>) {
    UNJAG_TRY(compare_lengths(column[row].shape()[1], leader[row].shape()[1]));
  }
  if constexpr (nested_token_kind<typename C::kind> && nested_token_kind<typename Leader::kind>) {
    const auto own = column[row];
    const auto theirs = leader[row];
    for (std::size_t i = 0; i < own.size(); ++i) {
      UNJAG_TRY(compare_lengths(list_length(own[i]), list_length(theirs[i])));
    }
  }
  return {};
}

/// Visits the segments that pair the values of the column `values` with the pieces of `shape`, whose row is equally
/// long. `Replaces` says that `values` is a new version of the field that `shape` holds.
template <bool Replaces = false, class C, class Shape, class Wanted, class Visit>
constexpr void for_each_adopted_segment(const C& values, const Shape& shape, std::size_t row, Wanted wanted,
                                        Visit& visit) {
  std::size_t at = wanted.first;
  for_each_segment(shape, row, wanted, [&](const segment_of<Shape>& model) {
    std::size_t done = 0;
    bool any = false;
    for_each_segment(values, row, consecutive{at, model.length}, [&](segment_of<C> part) {
      if (part.length == 0 && (model.length != 0 || any)) return;
      const consecutive own{done, part.length};
      const bool was_chunk = part.resumes == model.resumes && part.continues == model.continues;
      static_cast<piece&>(part) = model;
      part.narrow(own);
      part.knows_neighbours = part.knows_neighbours && was_chunk;
      if constexpr (!structured_column<C> && std::signed_integral<typename C::kind::element_type>) {
        // `mid_word` compares a word id with the one before it in the source. At a document's start, or after a
        // negative id, the new column doesn't hold that one, so only the old column's answer can be used.
        if (part.length != 0 && (model.offset == 0 || part.data[-1] < 0)) part.mid_word = Replaces && model.mid_word;
      }
      done += own.count;
      any = true;
      visit(part);
    });
    at += model.length;
  });
}

/// A column whose length is checked against its leader's on every use, since borrowed rows can change. If `Adopts`, it
/// supplies only the values, and takes its pieces (parts, documents and origins) from the leader.
template <class C, class Leader,
          bool Adopts = !structured_column<C> && structured_column<Leader> && token_kind<typename C::kind>>
struct aligned : wrapper<C> {
  static constexpr column_traits traits =
      Adopts ? Leader::traits.with_pieces(structured_column<C> ? 0 : Leader::traits.pieces).reading(C::traits)
             : C::traits;

  Leader leader;

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    if constexpr (Adopts) {
      for_each_adopted_segment(this->base, leader, row, wanted, visit);
    } else {
      for_each_segment(this->base, row, wanted, visit);
    }
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    visit(this->base, row, wanted);
    if constexpr (Adopts) visit(leader, row, wanted);
  }

  constexpr status validate(std::size_t row) const {
    UNJAG_TRY(validate_length(this->base, row));
    UNJAG_TRY(validate_length(leader, row));
    return validate_alignment(this->base, leader, row);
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

/// Whether any field is aligned with another. Callers test this first to avoid compiling the alignment checks.
template <class... Fields>
constexpr bool any_aligned(field_list<Fields...> /*fields*/) {
  return !(std::same_as<typename Fields::anchor, typename Fields::key> && ...);
}

/// Wraps in `aligned` each column that has a leader, and for which `Needs::of<Field, Leader>` is true.
template <class Needs, class D>
constexpr auto tie_aligned(const D& rows) {
  return with_entries(rows, [&]<class F, class C>(F /*field*/, const C& column) {
    using leader = leader_of<typename D::schema, F>;
    if constexpr (!same_name<F, leader> && Needs::template of<F, leader>) {
      static_assert(about<list_kind<typename leader::kind>, typename F::key>,
                    "unjag: aligned with a field that isn't ragged");
      return make_entry<F>(aligned<C, column_in<D, leader>>{{column}, column_of(rows, leader{})});
    } else {
      return make_entry<F>(column);
    }
  });
}

}  // namespace unjag::detail
