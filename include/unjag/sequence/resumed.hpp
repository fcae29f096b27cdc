// A range of each row that stays part of the longer sequence, as a chunk of a prompt does.
#pragma once

#include <cstddef>

#include "clipped.hpp"

namespace unjag::detail {

/// `cuts.start(row)` is added to the positions, and `cuts.sources(row, visit)` lists the columns that the cuts read.
/// If `start_is_cached`, the tokens before the start exist, though the row doesn't hold them.
template <class C, class Cuts>
struct resumed : ranged<C, Cuts> {
  static constexpr column_traits traits = ranged<C, Cuts>::traits.reading(Cuts::traits);

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    const consecutive range = this->kept(row);
    const bool ends = range.end() == row_length(this->base, row);
    const auto before = segment_at(this->base, row, {range.first - (range.first != 0 ? 1 : 0), range.first != 0});
    const auto after = segment_at(this->base, row, {range.end(), !ends});
    const consecutive chosen = subrange(range, wanted);
    std::size_t at = chosen.first;
    for_each_segment(this->base, row, chosen, [&](segment_of<C> part) UNJAG_INLINE_LAMBDA {
      const std::size_t begins = C::traits.packed ? at - part.offset : 0;
      const std::size_t fed = larger(begins, range.first) - begins;
      part.offset = at - begins - fed;
      part.position = saturating_add(part.position, saturating_add(fed, this->cuts.start(row)));
      if (fed != 0) {
        part.resumes = true;
        part.preceding = before[0];
      }
      if constexpr (Cuts::start_is_cached) {
        part.resumes |= this->cuts.start(row) != 0;
        part.knows_neighbours = part.knows_neighbours && this->cuts.start(row) == 0;
      }
      if (!ends && (!C::traits.packed || range.end() - after.offset == begins)) {
        part.continues = true;
        part.following = after[0];
        part.next_part = after.part;
      }
      at += part.length;
      visit(part);
    });
  }

  /// The token on either side is read too.
  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted /*wanted*/, Visit& visit) const {
    const consecutive range = this->kept(row);
    const std::size_t first = larger<std::size_t>(range.first, 1) - 1;
    visit(this->base, row, consecutive{first, range.end() + 1 - first});
    this->cuts.sources(row, visit);
  }
};

template <class F, class D, class Cuts>
constexpr auto resume_group(const D& rows, const Cuts& cuts) {
  return change_group<F>(rows, [&]<class C>(const C& column) { return resumed<C, Cuts>{{{column}, cuts}}; });
}

}  // namespace unjag::detail
