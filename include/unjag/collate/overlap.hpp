// Borrowed rows can point into the very memory that they are being collated into.
#pragma once

#include <cstddef>

#include "../source/assembly.hpp"

namespace unjag::detail {

template <class D, class F>
UNJAG_INLINE status validate_apart([[maybe_unused]] const D& rows, F field, [[maybe_unused]] address_range target) {
  if constexpr (column_in<D, F>::traits.borrows) {
    const auto column = lend(column_of(rows, field));
    overlap_finder finder{target};
    for (std::size_t row = 0, count = rows.size(); row < count; ++row) {
      finder(column, row, everything{});
      if (finder.found) {
        return fault(errc::bad_destination, "the destination overlaps this row").at(F::name, rows.source_row(row));
      }
    }
  }
  return {};
}

template <class D, class... Fields>
UNJAG_INLINE status validate_apart(const D& rows, field_list<Fields...> /*fields*/, address_range target) {
  // Row numbers can be lent too, such as those of the batch that is being refilled.
  if (numbering_of(rows).reads(target)) return fault(errc::bad_destination, "the destination overlaps the row numbers");
  status outcome;
  if ((succeeds(outcome, validate_apart(rows, Fields{}, target)) && ...)) return {};
  return outcome;
}

}  // namespace unjag::detail
