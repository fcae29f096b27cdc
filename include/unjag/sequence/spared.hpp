// Cuts a joined row while keeping its special tokens, which are then said to be *spared*. `truncate`, `pack` and a
// second `join` use this.
#pragma once

#include <cstddef>

#include "../core/options.hpp"
#include "report.hpp"

namespace unjag::detail {

constexpr consecutive keep_from(side cut, std::size_t length, std::size_t kept) {
  return {cut == side::left ? length - kept : 0, kept};
}

/// What a cut keeps of a row: one contiguous `body`, and the special tokens among those cut from one side of it.
struct spared_cut {
  consecutive body;
  consecutive reach = body;  ///< the range of the uncut row that covers the body and those special tokens
  std::size_t before = 0;    ///< the number of spared tokens before the body
  std::size_t length = body.count;
  bool loses_tokens = false;
};

/// A range of the cut row. `wanted` counts only the tokens that were kept.
struct spared_range : spared_cut {
  consecutive wanted;
};

template <class Wanted>
UNJAG_INLINE constexpr spared_range subrange(const spared_cut& cut, Wanted wanted) {
  return {cut, within(wanted, 0, cut.length)};
}

/// The tokens of the uncut row that must be read for a range.
UNJAG_INLINE constexpr consecutive read_for(consecutive range) { return range; }
UNJAG_INLINE constexpr consecutive read_for(const spared_range& range) {
  const consecutive own = subrange(range.body, within(range.wanted, range.before, range.body.count));
  const std::size_t first = range.wanted.first < range.before ? range.reach.first : own.first;
  return {first, (range.wanted.end() > range.before + range.body.count ? range.reach.end() : own.end()) - first};
}

/// The document that holds a token. It is found by bisection, so that a window of a long pack doesn't pay for the rest.
template <class C, class Readable>
constexpr consecutive document_around(const C& column, std::size_t row, std::size_t token, Readable& readable) {
  std::size_t end = row_length(column, row);
  if constexpr (!C::traits.packed) return {0, end};
  const auto beginning = [&](std::size_t at) {
    return readable(consecutive{at, 1}) ? at - segment_at(column, row, {at, 1}).offset : 0;
  };
  for (std::size_t inside = token, probe = end - 1; end - inside > 1; probe = inside + (end - inside) / 2) {
    const std::size_t first = beginning(probe);
    first > token ? end = first : inside = probe;
  }
  const std::size_t first = beginning(token);
  return {first, end - first};
}

/// Cuts a row that is longer than `most`. The document in which the cut falls loses only ordinary tokens, or is dropped
/// if its special tokens don't fit. `readable(range)` is asked before any range is read.
template <class C, class Readable>
UNJAG_NOINLINE constexpr spared_cut cut_long_row(const C& column, std::size_t row, side from, std::size_t most,
                                                 Readable readable) {
  const bool left = from == side::left;
  const std::size_t length = row_length(column, row);
  consecutive plain = keep_from(from, length, most);
  if (most == 0) return {.body = plain, .loses_tokens = true};
  const consecutive document = document_around(column, row, left ? plain.first : most - 1, readable);
  if (!readable(document)) return {};
  const std::size_t room = common(document, plain).count;
  std::size_t specials = 0;
  for_each_segment(column, row, document, [&](const piece& part) { specials += part.special ? part.length : 0; });
  if (specials > room) return {.body = keep_from(from, length, most - room), .loses_tokens = true};

  // The body starts or ends after this many of the document's ordinary tokens.
  std::size_t ordinary = left ? document.count - room : room - specials;
  std::size_t edge = document.first;
  for_each_segment(column, row, document, [&](const piece& part) {
    const std::size_t passed = part.special && ordinary != 0 ? part.length : smaller(part.length, ordinary);
    edge += passed;
    ordinary -= part.special ? 0 : passed;
  });
  if (!left) return {{0, edge}, {0, document.end()}, 0, most, true};
  return {{edge, length - edge}, {document.first, length - document.first}, most - (length - edge), most, true};
}

/// Cuts a row to at most `most` tokens. `validate_sparing` must have passed.
template <class C>
UNJAG_INLINE constexpr spared_cut cut_sparing(const C& column, std::size_t row, side from, std::size_t most) {
  const std::size_t length = row_length(column, row);
  if (length <= most) return {{0, length}};
  return cut_long_row(column, row, from, most, [](consecutive /*tokens*/) { return true; });
}

/// Validates the documents that `cut_sparing` will read, and checks that it keeps at least `least` tokens.
template <class C>
constexpr status validate_sparing(const C& column, std::size_t row, side from, std::size_t most, std::size_t least) {
  if (row_length(column, row) <= most) return {};
  status outcome;
  spared_cut cut = cut_long_row(column, row, from, most, [&](consecutive tokens) {
    return outcome && succeeds(outcome, validate_row(column, row, tokens));
  });
  if (!outcome || cut.length >= least) return outcome;
  return fault(errc::too_long,
               "a cut to %e tokens has no room for the special ones; allow more, or truncate with keep_ends first",
               most);
}

/// Visits the segments of a range of the cut row. Pieces are shortened but never split, so their number doesn't grow.
template <class C, class Visit>
UNJAG_INLINE constexpr void for_each_segment(const C& column, std::size_t row, spared_range range, Visit&& visit) {
  const consecutive read = read_for(range);
  const std::size_t lost_before = range.body.first - range.before;
  std::size_t at = read.first;
  std::size_t placed = range.wanted.first < range.before ? 0 : at - lost_before;
  bool any = false;
  for_each_segment(column, row, read, [&](segment_of<C> part) UNJAG_INLINE_LAMBDA {
    if (range.loses_tokens) {
      const std::size_t begins = C::traits.packed ? at - part.offset : 0;
      const std::size_t begins_now = begins > range.reach.first ? begins - lost_before : 0;
      const consecutive stays = part.special ? consecutive{0, part.length} : within(range.body, at, part.length);
      const consecutive own = subrange(stays, within(range.wanted, placed, stays.count));
      const std::size_t offset = placed + (own.first - stays.first) - begins_now;
      at += part.length;
      placed += stays.count;
      const bool passed_over = any || range.wanted.count != 0 || (placed <= range.wanted.first && at != read.end());
      if (C::traits.packed && own.count == 0 && passed_over) return;
      any = true;
      if (own.first != 0 && !part.repeats) {
        part.mid_word = repeats_previous<C>(part.data, own);
        part.data += own.first * stride_of<C>;
      }
      part.narrow(own);
      part.offset = offset;
      if (part.in_step()) {
        part.position = saturating_add(part.position, lost_before - smaller(lost_before, begins));
        part.knows_neighbours = false;
      }
    }
    visit(part);
  });
}

}  // namespace unjag::detail
