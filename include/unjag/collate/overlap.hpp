// Borrowed rows can point into the very memory that they are being collated into.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../source/assembly.hpp"

namespace unjag::detail {

struct address_range {
  std::uintptr_t first = 0;
  std::size_t bytes = 0;

  address_range() = default;
  address_range(const void* start, std::size_t size) : first(reinterpret_cast<std::uintptr_t>(start)), bytes(size) {}

  [[nodiscard]] UNJAG_INLINE bool overlaps(address_range other) const {
    return first < other.first + other.bytes && other.first < first + bytes && bytes != 0 && other.bytes != 0;
  }
};

template <class Kind, class Row>
UNJAG_INLINE bool row_overlaps([[maybe_unused]] const Row& row, [[maybe_unused]] address_range target) {
  if constexpr (scalar_kind<Kind>) {
    return false;
  } else if constexpr (fixed_kind<Kind> || flat_list_kind<Kind>) {
    return target.overlaps({row.data(), row.size() * sizeof *row.data()});
  } else {
    for (const auto& item : row) {
      if (row_overlaps<typename Kind::item>(item, target)) return true;
    }
    return false;
  }
}

template <class D, class F>
UNJAG_INLINE status validate_apart([[maybe_unused]] const D& rows, F field, [[maybe_unused]] address_range target) {
  using C = column_in<D, F>;
  if constexpr (!owning_column<C>) {
    const C& column = column_of(rows, field);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      bool overlaps = false;
      if constexpr (contiguous_column<C>) {
        overlaps = row_overlaps<typename C::kind>(column[row], target);
      } else {
        for_each_segment(column, row, [&](const segment_of<C>& part) {
          overlaps |= !part.repeats && target.overlaps({part.data, part.length * stride_of<C> * sizeof *part.data});
        });
      }
      if constexpr (requires { column.address(row); }) overlaps |= target.overlaps({column.address(row), 1});
      if (overlaps) {
        return fault(errc::bad_destination, "the destination overlaps this row").at(F::name, rows.source_row(row));
      }
    }
  }
  return {};
}

/// Row numbers can be lent too, such as those of the batch that is being refilled.
template <class Numbering>
UNJAG_INLINE bool numbers_overlap([[maybe_unused]] const Numbering& numbering, [[maybe_unused]] address_range target) {
  if constexpr (requires { numbering.rows.size_bytes(); }) {
    if (target.overlaps({numbering.rows.data(), numbering.rows.size_bytes()})) return true;
  }
  if constexpr (requires { numbering.base; }) return numbers_overlap(numbering.base, target);
  return false;
}

template <class D, class... Fields>
UNJAG_INLINE status validate_apart([[maybe_unused]] const D& rows, field_list<Fields...> /*fields*/,
                                   [[maybe_unused]] address_range target) {
  if (numbers_overlap(numbering_of(rows), target)) {
    return fault(errc::bad_destination, "the destination overlaps the row numbers");
  }
  status outcome;
  if ((succeeds(outcome, validate_apart(rows, Fields{}, target)) && ...)) return {};
  return outcome;
}

}  // namespace unjag::detail
