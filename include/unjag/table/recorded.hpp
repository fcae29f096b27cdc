// An owned copy of a structured column: its tokens, and the pieces that they were in.
#pragma once

#include <algorithm>
#include <cstddef>

#include "column_builder.hpp"

namespace unjag::detail {

/// A segment as it is stored, without the pointer to its values.
template <class T>
struct stored_piece : piece, surroundings<T> {
  std::size_t end = 0;  ///< the index in its row after its last token
};

template <class Kind>
using stored_pieces = ragged<stored_piece<typename Kind::element_type>>;

/// Contiguous tokens, and the pieces that they were in. `Storage` is `stored` or `stored_view`.
template <class Kind, template <class> class Storage>
struct recorded : wrapper<Storage<Kind>> {
  static constexpr column_traits traits{.structured = true, .packed = true, .pieces = 0};

  Storage<stored_pieces<Kind>> pieces;

  template <class Wanted, class Visit>
  void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    const auto all = pieces[row];
    const auto* const values = this->base[row].data();
    const consecutive kept = within(wanted, 0, all.back().end);
    auto at = std::partition_point(all.begin(), all.end() - 1, [&](const auto& one) { return one.end <= kept.first; });
    do {
      const std::size_t begin = at->end - at->length;
      const consecutive own = within(kept, begin, at->length);
      segment_of<recorded> part{*at, *at, values + (begin + own.first) * stride_of<recorded>};
      part.narrow(own);
      if (own.first != 0) part.mid_word = repeats_previous<recorded>(values + begin, own);
      visit(part);
    } while (at++->end < kept.end());
  }
};

/// Copies rows of any column of this kind, with their pieces.
template <class Kind>
class recorder {
 public:
  explicit recorder(allocator memory) : tokens_(memory), pieces_(memory) {}

  /// Appends one row. `amend(piece&)` may change each piece's identity before it is stored.
  template <class C, class Amend>
  status copy(const C& column, std::size_t row, const Amend& amend) {
    const std::size_t length = row_length(column, row);
    auto& values = tokens_.items().values();
    const std::size_t before = values.size();
    UNJAG_TRY(values.grow_by(saturating_multiply(length, stride_of<C>)));
    gather(column, row, values.data() + before);
    status outcome;
    std::size_t end = 0;
    // The `per_document` lists are copied without the documents that were cut away, so renumber the members from 0.
    std::size_t last_member = piece::no_member;
    std::size_t members = 0;
    const auto note = [&](const segment_of<C>& part) {
      stored_piece<typename Kind::element_type> noted{part, part, end += part.length};
      if (part.member != piece::no_member) {
        members += std::exchange(last_member, part.member) != part.member ? 1U : 0U;
        noted.member = members - 1;
      }
      amend(noted);
      succeeds(outcome, pieces_.items().values().push_back(noted));
    };
    for_each_segment(column, row, [&](const segment_of<C>& part) {
      if (part.length != 0) note(part);
    });
    if (length == 0) note(segment_at(column, row));
    UNJAG_TRY(outcome);
    UNJAG_TRY(tokens_.end_row());
    return pieces_.end_row();
  }

  void shrink_to(std::size_t rows) {
    tokens_.shrink_to(rows);
    pieces_.shrink_to(rows);
  }

  [[nodiscard]] recorded<Kind, stored_view> view() const { return {{tokens_.view()}, pieces_.view()}; }
  [[nodiscard]] recorded<Kind, stored> snapshot() const { return {{tokens_.snapshot()}, pieces_.snapshot()}; }

 private:
  column_builder<Kind> tokens_;
  column_builder<stored_pieces<Kind>> pieces_;
};

}  // namespace unjag::detail
