// Keeps a pack's `per_document` lists in step with its tokens: when a cut removes a document, its item goes too. A
// *member* is a document's index in the pack as it was before any cut.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "assembly.hpp"

namespace unjag::detail {

/// The alignment of `per_document(field)`, which doesn't know the field that was packed.
struct per_any_document : unaligned {};

template <class F>
concept named_per_document = std::same_as<typename F::alignment, per_any_document>;

/// A row's list with all its items, including those of documents that were cut away.
template <class C>
constexpr auto uncut_list(const C& column, std::size_t row) {
  if constexpr (requires { column.uncut(row); }) {
    return column.uncut(row);
  } else {
    return column[row];
  }
}

/// The index in `uncut_list` of the item for the document `member`.
template <class C>
constexpr std::size_t item_of_member(const C& column, std::size_t row, std::size_t member) {
  if constexpr (requires { column.item_of(row, member); }) {
    return column.item_of(row, member);
  } else {
    return member;
  }
}

/// Calls `visit(member)` for each document of a pack that a row still has tokens of. False if the row never was a pack.
template <class Tokens, class Visit>
constexpr bool for_each_member(const Tokens& tokens, std::size_t row, Visit visit) {
  std::size_t last = piece::no_member;
  bool was_pack = false;
  for_each_segment(tokens, row, [&](const piece& part) {
    if (part.member == piece::no_member) return;
    was_pack = true;
    if (part.length != 0 && part.member != last) visit(last = part.member);
  });
  return was_pack;
}

/// Calls `visit(index in uncut_list)` for each document that a row still has tokens of, skipping indices past the
/// list's end. A row that never was a pack keeps its whole list.
template <class Lists, class Tokens, class Visit>
constexpr void for_each_kept_item(const Lists& lists, const Tokens& tokens, std::size_t row, Visit visit) {
  const std::size_t count = list_length(uncut_list(lists, row));
  std::size_t next = piece::no_member;
  std::size_t item = 0;
  const bool was_pack = for_each_member(tokens, row, [&](std::size_t member) {
    // Finding an item may take a pass over the row, but neighbouring documents have neighbouring items.
    item = std::exchange(next, member + 1) == member ? item + 1 : item_of_member(lists, row, member);
    if (item < count) visit(item);
  });
  for (item = 0; !was_pack && item < count; ++item) visit(item);
}

/// The indices of the items that a row still holds, as ranges. Only the first few ranges are stored, since each cut
/// from the middle of a pack adds at most one.
struct item_ranges {
  std::array<consecutive, 8> first_few{};
  std::size_t ranges = 0;
  std::size_t items = 0;
  std::size_t next = piece::no_member;

  constexpr void add(std::size_t item) {
    if (std::exchange(next, item + 1) != item && ranges++ < first_few.size()) first_few[ranges - 1].first = item;
    if (ranges <= first_few.size()) ++first_few[ranges - 1].count;
    ++items;
  }
};

/// A list that `map` made for a pack that was already cut. It has items only for the documents left in `tokens`, so an
/// item's index is no longer its document's `member`.
template <class C, class Tokens>
struct relisted : wrapper<C> {
  Tokens tokens;

  [[nodiscard]] constexpr auto uncut(std::size_t row) const { return this->base[row]; }
  [[nodiscard]] constexpr std::size_t item_of(std::size_t row, std::size_t member) const {
    if constexpr (Tokens::traits.packed && !Tokens::traits.gapped)
      return member - segment_at(tokens, row, {0, 1}).member;
    std::size_t earlier = 0;
    for_each_member(tokens, row, [&](std::size_t other) { earlier += other < member ? 1 : 0; });
    return earlier;
  }
};

/// The strings of the documents that one row still holds, by index.
template <class Lists, class Tokens>
struct member_strings {
  Lists lists;
  Tokens tokens;
  std::size_t row;
  item_ranges held;

  constexpr auto operator[](std::size_t index) const {
    const auto all = uncut_list(lists, row);
    std::size_t rest = index;
    for (const consecutive range : held.first_few) {
      if (rest < range.count) return all[range[rest]];
      rest -= range.count;
    }
    std::size_t found = 0;
    for_each_kept_item(lists, tokens, row, [&](std::size_t member) { found = index-- == 0 ? member : found; });
    return all[found];
  }
};

/// A column with the items of `lists` for the documents that `tokens` still holds.
template <class Lists, class Tokens>
struct members {
  using kind = typename Lists::kind;
  /// Whether the items must be given as segments. A single range of a pack holds consecutive documents, whose items are
  /// contiguous already.
  static constexpr bool gathers = token_kind<kind> && (!Tokens::traits.packed || Tokens::traits.gapped);
  static constexpr column_traits traits =
      column_traits{.structured = gathers, .pieces = gathers ? 0 : 1}.reading(Lists::traits).reading(Tokens::traits);

  Lists lists;
  Tokens tokens;

  [[nodiscard]] constexpr auto uncut(std::size_t row) const { return uncut_list(lists, row); }
  [[nodiscard]] constexpr std::size_t item_of(std::size_t row, std::size_t member) const {
    return item_of_member(lists, row, member);
  }

  [[nodiscard]] constexpr std::size_t length(std::size_t row) const {
    std::size_t count = 0;
    for_each_kept_item(lists, tokens, row, [&](std::size_t /*member*/) { ++count; });
    return count;
  }

  constexpr auto operator[](std::size_t row) const
    requires(!gathers)
  {
    item_ranges held;
    for_each_kept_item(lists, tokens, row, [&](std::size_t item) { held.add(item); });
    if constexpr (token_kind<kind>) {
      return list_row<kind>(uncut(row).data() + held.first_few[0].first * stride_of<members>, held.items);
    } else {
      return list_view(member_strings<lent<Lists>, lent<Tokens>>{lend(lists), lend(tokens), row, held}, 0, held.items);
    }
  }

  template <class Wanted, class Visit>
  constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    const auto all = uncut(row);
    segment_of<members> part;
    part.extent = list_length(all);
    std::size_t passed = 0;
    for_each_kept_item(lists, tokens, row, [&](std::size_t member) {
      if (within(wanted, passed++, 1).count == 0) return;
      part.length = 1;
      part.offset = passed - 1;
      part.start = member;
      part.data = all.data() + member * stride_of<members>;
      visit(std::as_const(part));
    });
    if (part.length == 0) visit(part);
  }

  template <class Wanted, class Visit>
  constexpr void sources(std::size_t row, Wanted /*wanted*/, Visit& visit) const {
    visit(tokens, row, everything{});
    if constexpr (!token_kind<kind> && Lists::traits.borrows) {  // other items were copied when they were packed
      for (const auto text : (*this)[row]) visit(memory_of(text.data(), text.size()));
    }
  }

  constexpr status validate(std::size_t row) const { return validate_row(tokens, row); }
};

/// Makes the `per_document` lists of `F` follow its tokens. Call it after any operation that cuts the group of `F`.
template <class F, class... Fields, class D>
constexpr auto follow_documents(const D& rows, field_list<Fields...> /*schema*/) {
  if constexpr ((lists_documents_of<Fields, F> || ...)) {
    return with_entries(rows, [&]<class G, class C>(G /*field*/, const C& column) {
      if constexpr (lists_documents_of<G, F>) {
        return make_entry<G>(members<C, column_in<D, F>>{column, column_of(rows, F{})});
      } else {
        return make_entry<G>(column);
      }
    });
  } else {
    return rows;
  }
}

}  // namespace unjag::detail
