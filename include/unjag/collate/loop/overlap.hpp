// Borrowed rows can point into the very memory that they are being collated into.
#pragma once

#include <cstddef>

#include "../../source/assembly.hpp"

namespace unjag::detail {

template <class D, class F>
status find_overlap([[maybe_unused]] const D& rows, F field, [[maybe_unused]] address_range target) {
  if constexpr (column_in<D, F>::traits.borrows) {
    overlap_finder finder{target};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      finder(column_of(rows, field), row, everything{});
      if (finder.found) {
        return fault(errc::bad_destination, "the destination overlaps this row").at(F::name, rows.source_row(row));
      }
    }
  }
  return {};
}

template <class D, class... Fields>
UNJAG_NOINLINE status validate_apart(const D& rows, field_list<Fields...> /*fields*/, address_range target) {
  // Row numbers can be lent too, such as those of the batch that is being refilled.
  if (numbering_of(rows).reads(target)) return fault(errc::bad_destination, "the destination overlaps the row numbers");
  status outcome;
  (void)(succeeds(outcome, find_overlap(rows, Fields{}, target)) && ...);
  return outcome;
}

}  // namespace unjag::detail
