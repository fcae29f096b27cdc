// A field that was itself joined is one part of the next pattern.
#pragma once

#include <cstddef>

#include "../source/column.hpp"

namespace unjag::detail {

/// Counts tokens on through the parts of `base`, so that no two of a document get the same origin.
template <class C>
struct one_part {
  using kind = typename C::kind;
  static constexpr bool segmented = true;
  static constexpr bool owns_tokens = owning_column<C>;

  C base;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const
    requires contiguous_column<C>
  {
    return base[row];
  }
  [[nodiscard]] constexpr std::size_t length(std::size_t row) const { return base.length(row); }
  constexpr status validate(std::size_t row) const { return validate_row(base, row); }

  template <class Visit>
  constexpr void segments(std::size_t row, Visit& visit) const {
    piece previous;
    std::size_t shift = 0;
    for_each_segment(base, row, [&](segment_of<C> at) {
      if (at.opens) {
        previous = {};
        shift = 0;
      }
      if (!at.special) {
        if (at.part != previous.part) shift = previous.start + previous.length;
        at.start += shift;
        previous = at;
      }
      at.part = 0;
      visit(at);
    });
  }
};

template <class C>
constexpr auto as_one_part(const C& column) {
  if constexpr (segmented_column<C>) {
    return one_part<C>{column};
  } else {
    return column;
  }
}

}  // namespace unjag::detail
