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
  const auto merged = merge_columns(rows, added);
  using merged_type = std::remove_const_t<decltype(merged)>;
  using schema = typename merged_type::schema;
  const status outcome = validate_alignment(merged, decltype(touched<schema, typename Added::schema>(schema{})){});
  auto tied = tie_aligned<changed_and_unstored<merged_type, typename Added::schema>>(merged);
  return outcome ? result(std::move(tied)) : outcome.error();
}

}  // namespace unjag::detail
