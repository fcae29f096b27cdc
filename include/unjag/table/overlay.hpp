// Lays new columns over a dataset. The others are shared, and keep their segments.
#pragma once

#include "table_builder.hpp"

namespace unjag::detail {

/// Stored columns can't change, so one comparison does. Others are tied to their leader.
template <class D, class Added>
struct changed_and_unstored {
  template <class F, class Leader>
  static constexpr bool of = (lists<Added, F> || lists<Added, Leader>) &&
                             !(stored_column<column_in<D, F>> && stored_column<column_in<D, Leader>>);
};

/// New tokens in place of a row that was cut, joined or packed. With the same length they keep its parts, documents and
/// origins. With another they are one new document, unless that would merge several.
template <class C, class Old>
struct replacing {
  using kind = typename C::kind;
  static constexpr bool segmented = true;
  static constexpr bool owns_tokens = true;

  C column;
  Old old;

  UNJAG_INLINE auto operator[](std::size_t row) const { return column[row]; }
  [[nodiscard]] std::size_t length(std::size_t row) const { return row_length(column, row); }

  template <class Visit>
  void segments(std::size_t row, Visit& visit) const {
    if (length(row) != row_length(old, row)) return for_each_segment(column, row, visit);
    for_each_adopted_segment(column, old, row, visit);
  }

  status validate(std::size_t row) const {
    UNJAG_TRY(validate_row(old, row));
    if (length(row) == row_length(old, row)) return {};
    std::size_t documents = 0;
    for_each_segment(old, row, [&](const piece& part) { documents += part.opens ? 1 : 0; });
    if (documents <= 1) return {};
    return fault(errc::misaligned, "%a tokens can't keep the documents of a pack of %e", row_length(old, row),
                 length(row));
  }
};

template <class D, class F>
concept replaces_segments = lists<typename D::schema, F> && token_kind<typename F::kind> &&
                            segmented_column<column_in<D, field_in<typename D::schema, F>>>;

template <class D, class... Fields>
constexpr bool replaces_any_segments(field_list<Fields...> /*added*/) {
  return (replaces_segments<D, Fields> || ...);
}

template <class D, class Added>
auto keep_segments(const D& rows, const Added& added) {
  auto kept = with_entries(added, slice_numbering(numbering_of(rows), {0, added.size()}), {},
                           [&]<class F, class C>(F /*field*/, const C& column) {
                             if constexpr (replaces_segments<D, F>) {
                               using old = field_in<typename D::schema, F>;
                               return make_entry<F>(replacing<C, column_in<D, old>>{column, column_of(rows, old{})});
                             } else {
                               return make_entry<F>(column);
                             }
                           });
  const status outcome = kept.validate();
  return if_valid(outcome, std::move(kept));
}

/// A replaced token field keeps its alignment unless it states another.
template <class Old, class New>
constexpr auto replacement() {
  if constexpr (std::same_as<typename New::anchor, typename New::key> && token_kind<typename New::kind>) {
    return with_kind<Old, typename New::kind>{};
  } else {
    return New{};
  }
}

template <class D, class Added>
auto merge_columns(const D& rows, const Added& added) {
  using old_schema = typename D::schema;
  using new_schema = typename Added::schema;
  const auto pick = [&]<class F>(F field) {
    if constexpr (lists<new_schema, F>) {
      using given = field_in<new_schema, F>;
      return make_entry<decltype(replacement<F, given>())>(column_of(added, given{}));
    } else {
      return make_entry<F>(column_of(rows, field));
    }
  };
  return decltype(old_schema{} | new_schema{})::apply([&](auto... fields) {
    // Borrowed rows may grow, but the new columns won't.
    return access::assemble(slice_numbering(numbering_of(rows), {0, rows.size()}), access::parts(rows).shared,
                            pick(fields)...);
  });
}

template <class Schema, class Added, class... Fields>
auto touched(field_list<Fields...>)
    -> decltype((field_list<>{} + ... +
                 only_if<lists<Added, Fields> || lists<Added, leader_of<Schema, Fields>>, Fields>{}));

template <class D, class Added>
auto overlay(const D& rows, const Added& added) {
  auto merged = merge_columns(rows, added);
  using schema = typename decltype(merged)::schema;
  if constexpr (any_aligned(schema{})) {
    const status outcome = validate_alignment(merged, decltype(touched<schema, typename Added::schema>(schema{})){});
    return if_valid(outcome, tie_aligned<changed_and_unstored<decltype(merged), typename Added::schema>>(merged));
  } else {
    return result(std::move(merged));
  }
}

}  // namespace unjag::detail
