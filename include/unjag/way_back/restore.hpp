// `restore_order`: copies each document's result to the place of its source row.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../kernel/dispatch.hpp"
#include "documents.hpp"
#include "transfer.hpp"

namespace unjag {
namespace detail {

/// Calls `visit(document, source row)` for each result to copy. Of a prompt that was fed in chunks, only the last
/// chunk's result is copied.
template <class Listing, class Visit>
UNJAG_INLINE void for_each_result(const Listing& listed, Visit visit) {
  if constexpr (std::derived_from<Listing, row_listing>) {
    const std::span<const std::size_t> rows = listed.source_rows;
    for (std::size_t document = 0; document < rows.size(); ++document) {
      if (rows[document] != error::no_row) visit(document, rows[document]);
    }
  } else {
    std::size_t documents = 0;
    bool due = false;
    listed.for_each_piece([&](const traced_piece& part, const sequence_id& id) UNJAG_INLINE_LAMBDA {
      if (part.opens) {
        ++documents;
        due = id.source_row != error::no_row && !part.continues;
      }
      if (due && (part.length != 0 || !part.resumes)) {
        due = false;
        visit(documents - 1, id.source_row);
      }
    });
  }
}

inline namespace UNJAG_DETAIL_BUILD {

/// Finds a source row that has more than one of the `count` results, or returns `no_row`. All source rows lie within
/// `rows`. To avoid the heap, it marks them in a bit set on the stack, covering one range of rows in each pass. A few
/// rows that are far apart are sorted instead.
template <class Listing>
UNJAG_NOINLINE std::size_t find_shared_row(const Listing& listed, std::size_t count, consecutive rows) {
  constexpr std::size_t room = for_speed && sizeof(void*) >= 8 ? 2048 : 128;
  constexpr std::size_t bits = sizeof(std::size_t) * CHAR_BIT;
  std::size_t words[room];
  if (count <= room && rows.count > room * bits) {
    std::size_t* last = words;
    for_each_result(listed, [&](std::size_t /*document*/, std::size_t row) { *last++ = row; });
    std::sort(words, last);
    const std::size_t* const twice = std::adjacent_find(words, last);
    return twice == last ? error::no_row : *twice;
  }
  std::size_t shared = error::no_row;
  for (std::size_t first = rows.first; first != error::no_row && shared == error::no_row;) {
    std::fill_n(words, smaller(room, divide_up(rows.end() - first, bits)), 0);
    std::size_t next = error::no_row;
    for_each_result(listed, [&](std::size_t /*document*/, std::size_t row) {
      const std::size_t at = row - first;
      next = smaller(next, row >= first + room * bits ? row : error::no_row);
      if (at >= room * bits) return;
      const std::size_t tick = std::size_t{1} << at % bits;
      if ((words[at / bits] & tick) != 0) shared = row;
      words[at / bits] |= tick;
    });
    first = next;
  }
  return shared;
}

/// Each source row has one place, so it may have only one result.
template <class Listing>
status validate_unshared(const Listing& listed) {
  std::size_t count = 0;
  std::size_t least = error::no_row;
  std::size_t end = 0;
  bool monotonic = true;  // each row lies outside the range of those before it, so none repeats
  for_each_result(listed, [&](std::size_t /*document*/, std::size_t row) {
    ++count;
    monotonic = monotonic && (row >= end || row < least);
    end = larger(end, row + 1);
    least = smaller(least, row);
  });
  const std::size_t shared = monotonic ? error::no_row : find_shared_row(listed, count, {least, end - least});
  if (shared == error::no_row) return {};
  return bad_option(
             "several results have this source row; take it only once, number the rows apart with renumbered() or "
             "concat, or "
             "read the results in the batch's order")
      .at({}, shared);
}

/// Checks that each result fits its destination, and that this is in range and overlaps nothing that is read.
template <class Listing, class... Transfers>
status validate_results(const Listing& listed, std::size_t places, const Transfers&... each) {
  const auto is_read = [&](address_range memory) {
    return (memory.overlaps(each.read()) || ...) || listed.reads(memory);
  };
  status outcome;
  const auto fail = [&](const error& problem, std::size_t row) {
    if (outcome) outcome = problem.at({}, row);
  };
  for_each_result(listed, [&](std::size_t document, std::size_t row) {
    if (row >= places) return fail(validate_index(row, places).error(), row);
    if ((is_read(each.written(row)) || ...)) {
      fail(fault(errc::bad_destination, "the destination overlaps the model's output or the row numbers"), row);
    }
    ((each.find_misfit(document) != nullptr ? fail(each.misfit_error(document), row) : void()), ...);
  });
  return outcome ? validate_unshared(listed) : outcome;
}

/// A kernel that returns true only if `rows` is strictly increasing. `count` must exceed `step`. It has no branch per
/// row, so it vectorises.
struct rising_loop {
  static constexpr std::size_t step = 8;

  template <class Vectors>
  UNJAG_INLINE static bool run(const std::size_t* rows, std::size_t count) {
    std::size_t wrapped[step] = {};  // a difference that wraps has its top bit set
    kernel::in_blocks<step>(count - 1, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
      const std::size_t* const some = rows + first;
      UNJAG_EACH_LANE
      for (std::size_t i = 0; i < step; ++i) wrapped[i] |= some[i] | (some[i + 1] - some[i] - 1);
    });
    std::size_t all = 0;
    for (const std::size_t one : wrapped) all |= one;
    return all <= largest_size;
  }
};

/// A quick check for the common case in which the source rows are increasing. All destinations then lie between the
/// first and the last, so one overlap test covers them. If it returns false, `validate_results` decides.
template <class Listing, class... Transfers>
UNJAG_INLINE bool surely_valid([[maybe_unused]] const Listing& listed, [[maybe_unused]] std::size_t places,
                               [[maybe_unused]] const Transfers&... each) {
  if constexpr (for_speed && std::derived_from<Listing, row_listing> && (Transfers::evenly_spaced && ...)) {
    std::span<const std::size_t> rows = listed.source_rows;
    while (!rows.empty() && rows.back() == error::no_row) rows = rows.first(rows.size() - 1);
    if (rows.size() <= rising_loop::step || rows.back() >= places) return false;
    if (!kernel::dispatch<kernel::path::UNJAG_KERNEL, rising_loop>(rows.data(), rows.size())) return false;
    const auto is_read = [&](address_range memory) { return (memory.overlaps(each.read()) || ...); };
    return !(is_read(enclosing(std::array{each.written(rows.front()), each.written(rows.back())})) || ...) &&
           (each.surely_fit(rows.size()) && ...);
  }
  return false;
}

struct restore_loop {
  template <class Vectors, class Listing, class... Transfers>
  UNJAG_INLINE static void run(const Listing& listed, const Transfers... each) {
    for_each_result(listed, [&](std::size_t document, std::size_t row)
                                UNJAG_INLINE_LAMBDA { (each.template copy_in_vectors<Vectors>(document, row), ...); });
  }
};

/// Validates everything, and only then copies. The copy visits each row once for all pairs of results and destination.
template <class Listing, class... Transfers>
UNJAG_INLINE status restore_each(const Listing& listed, const Transfers&... each) {
  UNJAG_TRY(listed.validate(part_set::all()));
  status outcome;
  ((outcome = outcome ? each.validate(listed.documents()) : outcome), ...);
  UNJAG_TRY(outcome);
  if (const std::size_t window = find_window(listed); window != error::no_row) {
    return bad_option(
               "a window or split holds only some of this row; pool the rows of a row_collector, or collate "
               "windows.renumbered() for a result for each")
        .at({}, window);
  }
  std::size_t places = overflowed;
  ((places = smaller(places, each.places())), ...);
  if (!surely_valid(listed, places, each...)) UNJAG_TRY(validate_results(listed, places, each...));
  if constexpr (for_speed && (Transfers::fixed_size || ...)) {
    if ((each.allows_vectors() && ...)) {
      kernel::dispatch<kernel::path::UNJAG_KERNEL, restore_loop>(listed, each...);
      return {};
    }
  }
  for_each_result(listed,
                  [&](std::size_t document, std::size_t row) UNJAG_INLINE_LAMBDA { (each.copy(document, row), ...); });
  return {};
}

/// `given` alternates between results and their destinations.
template <class Listing, class... Given, std::size_t... Pair>
status restore_pairs(const Listing& listed, std::tuple<Given&...> given, std::index_sequence<Pair...> /*pairs*/) {
  using types = std::tuple<Given...>;
  constexpr bool rows = ((result_rows<const std::tuple_element_t<2 * Pair, types>> &&
                          place_rows<std::tuple_element_t<2 * Pair + 1, types>>) &&
                         ...);
  static_assert(rows && sizeof...(Given) % 2 == 0,
                "unjag: restore_order takes pairs of results and a destination: each a tensor of a fixed rank or a "
                "container; a destination may be any random-access range");
  if constexpr (rows) {
    if constexpr ((require_transferable<std::tuple_element_t<2 * Pair, types>,
                                        std::tuple_element_t<2 * Pair + 1, types>>() &&
                   ...)) {
      return restore_each(listed, transfer(std::get<2 * Pair>(given), std::get<2 * Pair + 1>(given))...);
    }
  }
  return {};
}

}  // namespace UNJAG_DETAIL_BUILD

/// The type of a destination that is given in braces: a dense view with the results' element type and rank.
template <class Results>
using dense_like = tensor_view<typename unfolded_view<const Results>::value_type, unfolded_view<const Results>::rank>;

}  // namespace detail

/// Copies each document's result to `all[source row]`, where `all` is a tensor, a container, or a view such as that of
/// a member of each entity. Integers narrow with a check. `more` is further pairs of results and a destination; after
/// an error, none is written. Unused rows are skipped, and so are the chunks before a prompt's last.
template <detail::lists_its_documents Batch, class Results, class All = detail::dense_like<Results>, class... More,
          class = detail::this_build>
status try_restore_order(const Batch& from, const Results& results, All&& all, More&&... more) {
  return detail::restore_pairs(detail::listing_of(from), std::tie(results, all, more...),
                               std::make_index_sequence<1 + sizeof...(More) / 2>{});
}

/// Copies each document's result to `all[source row]`. Throws if a shape doesn't match, if a value doesn't fit, or for
/// a window or several results with one source row.
template <detail::lists_its_documents Batch, class Results, class All = detail::dense_like<Results>, class... More,
          class = detail::this_build>
void restore_order(const Batch& from, const Results& results, All&& all, More&&... more) {
  try_restore_order(from, results, all, more...).value();
}

}  // namespace unjag
