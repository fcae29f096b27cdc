// `concat`: copies several datasets into one.
#pragma once

#include <ranges>

#include "../source/borrow.hpp"
#include "copier.hpp"

namespace unjag {
namespace detail {

/// Whether numbering the rows anew forgets that some share a source row. Packed documents remember their own.
template <class D>
bool loses_siblings(const D& rows) {
  const auto& numbers = numbering_of(rows);
  for (std::size_t row = 0; numbers.branches() && row < rows.size(); ++row) {
    if (numbers.lineage_of(row).has_siblings() && !holds_documents(rows, row)) return true;
  }
  return context_of(rows).lost_siblings;
}

template <class First, class... Rest>
result<copy_of<First, Rest...>> concat_datasets(const First& first, const Rest&... rest) {
  static_assert((require_same_names(typename First::schema{}, typename Rest::schema{}) && ...));
  copier_for<First, Rest...> all(first.memory());
  new_source place;
  const auto add = [&](const auto& rows) -> status {
    UNJAG_TRY(all.append(rows, place));
    place = place.after(rows);
    return {};
  };
  status outcome = add(first);
  (void)(outcome && (succeeds(outcome, add(rest)) && ...));
  UNJAG_TRY(outcome);
  context shared = context_of(first);
  shared.lost_siblings = (loses_siblings(first) || ... || loses_siblings(rest));
  auto made = all.snapshot(shared);
  UNJAG_TRY(validate_alignment(made, typename First::schema{}));
  return made;
}

}  // namespace detail

/// Copies the rows of sources with the same fields into one dataset that owns them. It is a new source: its rows are
/// numbered from 0. With one argument, this turns borrowed rows into a table.
template <source First, source... Rest>
auto try_concat(const First& first, const Rest&... rest) {
  return detail::concat_datasets(detail::as_dataset(first), detail::as_dataset(rest)...);
}

/// The same for a range of datasets.
template <std::ranges::input_range Range>
  requires(!source<std::remove_cvref_t<Range>> && detail::any_dataset<std::ranges::range_value_t<Range>>)
auto try_concat(Range&& parts, allocator memory = {}) -> result<detail::copy_of<std::ranges::range_value_t<Range>>> {
  detail::copier_for<std::ranges::range_value_t<Range>> all(memory);
  detail::context shared;
  detail::new_source place;
  for (const auto& part : parts) {
    if (place.datasets_before == 0) shared = detail::context_of(part);
    UNJAG_TRY(all.append(part, place));
    shared.lost_siblings |= detail::loses_siblings(part);
    place = place.after(part);
  }
  return all.snapshot(shared);
}

/// A copy of the rows of several datasets, or of a range of them, in order. Throws if a row is bad.
template <class... Arguments, class = detail::this_build>
auto concat(Arguments&&... arguments) -> typename decltype(try_concat(arguments...))::value_type {
  return try_concat(arguments...).value();
}

}  // namespace unjag
