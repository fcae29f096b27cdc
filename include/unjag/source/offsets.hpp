// Borrows a ragged column that is stored as one array of values and one of offsets.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>

#include "../schema/field.hpp"
#include "projected.hpp"

namespace unjag {
namespace detail {

template <class Values, class Offsets>
struct offset_rows {
  range_ref<Values> values;
  range_ref<Offsets> offsets;

  [[nodiscard]] constexpr std::size_t size() const { return larger<std::size_t>(offsets.size(), 1) - 1; }
};

template <class T>
inline constexpr bool is_offset_rows = false;
template <class Values, class Offsets>
inline constexpr bool is_offset_rows<offset_rows<Values, Offsets>> = true;

template <class Kind, class Rows>
struct offset_column {
  using kind = Kind;
  static constexpr column_traits traits{.borrows = true};
  static constexpr std::size_t stride = Kind::item::stride;

  Rows rows;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const {
    const auto first = static_cast<std::size_t>(rows.offsets(row));
    const auto last = static_cast<std::size_t>(rows.offsets(row + 1));
    return list_row<Kind>(std::ranges::data(rows.values.get()) + first * stride, last - first);
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    visit(memory_of_row<Kind>((*this)[row], wanted));
    if constexpr (std::is_lvalue_reference_v<decltype(rows.offsets(row))>) {
      visit(memory_of(&rows.offsets(row)));
      visit(memory_of(&rows.offsets(row + 1)));
    }
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const {
    const auto first = rows.offsets(row);
    const auto last = rows.offsets(row + 1);
    const std::size_t items = rows.values.size() / stride;
    if (!fits<std::uint64_t>(first)) return fault(errc::bad_offsets, "the offset %a is negative", 0, first);
    if (last < first) return fault(errc::bad_offsets, "the offsets fall from %e to %a", first, last);
    if (std::cmp_greater(last, items)) {
      return fault(errc::bad_offsets, "the offset %a is past the %e values", items, last);
    }
    return {};
  }
};

template <class F, class Values, class Offsets>
constexpr auto project(offset_rows<Values, Offsets> rows) {
  using T = std::ranges::range_value_t<Values>;
  using kind = std::conditional_t<std::same_as<typename F::kind, deduced>, ragged<T>, typename F::kind>;
  static_assert(about<(flat_list_kind<kind> && std::same_as<typename kind::element_type, T>), typename F::key>,
                "unjag: wrong type to borrow: values and offsets make a ragged or utf8 field of the values' type");
  return make_entry<with_kind<F, kind>>(offset_column<kind, offset_rows<Values, Offsets>>{rows});
}

template <class Range>
constexpr auto refer_to(Range&& range) {
  using plain = std::remove_cvref_t<Range>;
  static_assert(about<(std::is_lvalue_reference_v<Range> || non_owning<plain> ||
                       (std::ranges::view<plain> && std::copyable<plain>)),
                      plain>,
                "unjag: view of a temporary: name the container first, or make a table");
  return range_ref<plain>(range);
}

}  // namespace detail

/// A column to `borrow`, whose row `i` is items `offsets[i]` to `offsets[i + 1]` of `values`.
template <std::ranges::contiguous_range Values, std::ranges::random_access_range Offsets>
  requires std::integral<std::ranges::range_value_t<Offsets>>
constexpr auto values_and_offsets(Values&& values, Offsets&& offsets) {
  return detail::offset_rows<std::remove_cvref_t<Values>, std::remove_cvref_t<Offsets>>{
      detail::refer_to(std::forward<Values>(values)), detail::refer_to(std::forward<Offsets>(offsets))};
}

}  // namespace unjag
