// A column that keeps a range of each row as a chunk: its tokens keep their positions in the longer sequence.
#pragma once

#include <cstddef>
#include <cstdint>

#include "clipped.hpp"

namespace unjag::detail {

/// It describes the pieces differently from `clipped`, and so needs no `cuts.mark`. Instead, `cuts.start(row)` is added
/// to the positions, and `cuts.sources(row, visit)` lists the columns that the cuts read. `Cuts::start_is_cached` says
/// that the positions before that start hold earlier tokens of this sequence, which the row doesn't have.
template <class C, class Cuts>
struct resumed : clipped<C, Cuts> {
  static constexpr column_traits traits = clipped<C, Cuts>::traits.reading(Cuts::traits);

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    const consecutive range = this->kept(row);
    const bool ends = range.end() == row_length(this->base, row);
    neighbour before;
    neighbour after;
    if constexpr (!std::same_as<Wanted, without_neighbours> || C::traits.packed) {
      if (range.first != 0) before = neighbour_at(row, range.first - 1);
      if (!ends) after = neighbour_at(row, range.end());
    }
    const consecutive chosen = subrange(range, wanted);
    std::size_t at = chosen.first;
    for_each_segment(this->base, row, chosen, [&](segment_of<C> part) UNJAG_INLINE_LAMBDA {
      const std::size_t begins = C::traits.packed ? at - part.offset : 0;
      const std::size_t fed = larger(begins, range.first) - begins;
      part.offset = at - begins - fed;
      part.position = saturating_add(part.position, saturating_add(fed, this->cuts.start(row)));
      if (fed != 0) {
        part.resumes = true;
        part.preceding = before.value;
      }
      if constexpr (Cuts::start_is_cached) {
        part.resumes |= this->cuts.start(row) != 0;
        part.knows_neighbours = part.knows_neighbours && this->cuts.start(row) == 0;
      }
      if (!ends && (!C::traits.packed || range.end() - after.offset == begins)) {
        part.continues = true;
        part.following = after.value;
        part.next_part = after.part;
      }
      at += part.length;
      visit(part);
    });
  }

  struct neighbour {
    typename C::kind::element_type value{};
    std::size_t offset = 0;
    std::uint8_t part = 0;
  };

  [[nodiscard]] UNJAG_NOINLINE constexpr neighbour neighbour_at(std::size_t row, std::size_t token) const {
    neighbour found;
    for_each_segment(this->base, row, consecutive{token, 1}, [&](const segment_of<C>& part) {
      if (part.length != 0) found = {part[0], part.offset, part.part};
    });
    return found;
  }

  /// The range is widened by a token at each end, because `segments` reads those neighbours.
  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted /*wanted*/, Visit& visit) const {
    if constexpr (requires { requires Visit::rough && C::traits.pieces != 0; }) {
      visit(this->base, row, everything{});
    } else {
      const consecutive range = this->kept(row);
      const std::size_t first = larger<std::size_t>(range.first, 1) - 1;
      visit(this->base, row, consecutive{first, range.end() + 1 - first});
    }
    this->cuts.sources(row, visit);
  }
};

template <class F, class D, class Cuts>
constexpr auto resume_group(const D& rows, const Cuts& cuts) {
  return change_group<F>(rows, [&]<class C>(const C& column) { return resumed<C, Cuts>{{{column}, cuts}}; });
}

}  // namespace unjag::detail
