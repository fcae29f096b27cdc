#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <utility>

#include "../source/borrow.hpp"
#include "copier.hpp"

namespace unjag {
namespace detail {

template <class First, class... Rest>
auto concat_datasets(const First& first, const Rest&... rest)
    -> result<decltype(std::declval<copier_for<First, Rest...>>().finish(0))> {
  static_assert((require_same_names(typename First::schema{}, typename Rest::schema{}) && ...));
  copier_for<First, Rest...> all(first.memory());
  status outcome = all.append_renumbered(first);
  (void)(outcome && (succeeds(outcome, all.append_renumbered(rest)) && ...));
  UNJAG_TRY(outcome);
  auto made = std::move(all).finish(first.epoch());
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
  std::optional<std::uint64_t> epoch;
  for (const auto& part : parts) {
    UNJAG_TRY(all.append_renumbered(part));
    epoch = epoch.value_or(part.epoch());
  }
  return std::move(all).finish(epoch.value_or(0));
}

template <class... Arguments, class = detail::this_build>
auto concat(Arguments&&... arguments) -> typename decltype(try_concat(arguments...))::value_type {
  return try_concat(arguments...).value();
}

}  // namespace unjag
