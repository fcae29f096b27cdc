// What an output of a whole tensor is given: the rows, their layout, and ways to go through them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../source/assembly.hpp"
#include "../layout/walk.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

/// `Batch` is what the loop knows of the batch's other outputs. With `OfLists`, a line is a list of a nested row.
template <class D, form Form, bool OfLists, class Batch>
class job {
 public:
  UNJAG_INLINE constexpr job(const D& from, const extents& shape, std::size_t own, std::size_t count, consecutive range,
                             axis_cursor filled, Batch whole)
      : layout(layout_from<Form>(shape, own)),
        counted(count),
        rows(range),
        batch(whole),
        source_(from),
        start_(filled) {}

  const detail::layout<Form> layout;
  std::size_t counted;  ///< what measuring counted for the output, before that became `layout.own`
  consecutive rows;     ///< all of them, unless the output `splits`
  Batch batch;

  [[nodiscard]] constexpr consecutive lines() const {
    return {rows.first * layout.lines_per_row(), rows.count * layout.lines_per_row()};
  }
  [[nodiscard]] constexpr std::size_t source_row(std::size_t line) const {
    return source_.source_row(layout.row_of(line));
  }
  [[nodiscard]] constexpr sequence_id sequence_of(const piece& part, std::size_t line) const {
    return part.resolved(source_row(line), numbering_of(source_).lineage_of(layout.row_of(line)));
  }
  [[nodiscard]] constexpr std::uint64_t epoch() const { return source_.epoch(); }

  /// Indexed by line.
  template <class F>
  [[nodiscard]] UNJAG_INLINE constexpr auto column(F field) const {
    if constexpr (OfLists && nested_token_kind<typename F::kind>) {
      return unnested<lent<column_in<D, F>>, Form>{lend(column_of(source_, field)), &layout};
    } else {
      return lend(column_of(source_, field));
    }
  }

  /// With `everything` for `Wanted`, segments know their surroundings.
  template <class Wanted = without_neighbours, class F, class OnSegment, class OnPadding = ignore_all>
  constexpr void for_each_segment(F field, OnSegment on_segment, OnPadding on_padding = {}) const {
    walk<Wanted>(layout, column(field), lines(), start_, on_segment, on_padding);
  }

  /// Calls `visit(first segment, its place, length)` for each document, whose cells are always consecutive. The
  /// segment's values may be gone.
  template <class Wanted = without_neighbours, class F, class Visit>
  constexpr void for_each_document(F field, Visit visit) const {
    segment_of<decltype(column(field))> head;
    place start;
    std::size_t length = overflowed;
    for_each_segment<Wanted>(field, [&](const auto& part, const place& at) {
      if (part.offset == 0) {
        if (length != overflowed) visit(head, start, length);
        head = part;
        start = at;
      }
      length = at.offset + part.length;
    });
    if (length != overflowed) visit(head, start, length);
  }

  /// The first error of `test(segment, place)`, with that segment's source row.
  template <class F, class Test>
  UNJAG_INLINE status first_error(F field, Test test) const {
    return search(*this, field, test);
  }

 private:
  /// It takes a copy, so that the caller's can stay in registers.
  template <class F, class Test>
  UNJAG_COLD static status search(job copy, F field, Test test) {
    status outcome;
    copy.for_each_segment(field, [&](const auto& part, const place& at) {
      if (outcome) outcome = status(test(part, at)).at({}, part.origin(0, copy.source_row(at.line)).source_row);
    });
    return outcome;
  }

  const D& source_;
  axis_cursor start_;
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
