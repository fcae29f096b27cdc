// A result for each document, back to the place of its source row.
#pragma once

#include <algorithm>
#include <climits>
#include <concepts>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>

#include "pool.hpp"

namespace unjag {
namespace detail {

template <class All, class Results>
concept place_for = std::ranges::random_access_range<All> && std::ranges::sized_range<All> &&
                    std::same_as<std::ranges::range_reference_t<All>, std::ranges::range_value_t<Results>&> &&
                    !requires(All values) { values.shape(); };

template <class R>
auto flat_view(R& values) {
  return tensor_view(std::ranges::data(values), std::array{static_cast<std::size_t>(std::ranges::size(values))});
}

/// Calls `visit(document, source row)` for each result that is kept. A prompt's is that of the step that feeds its end.
template <class Listing, class Visit>
UNJAG_INLINE void for_each_result(const Listing& listed, Visit visit) {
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

/// A source row of which only a window or a split is listed, or `no_row`.
template <class Listing>
std::size_t find_window(const Listing& listed) {
  std::size_t row = error::no_row;
  if constexpr (std::derived_from<Listing, row_listing>) {
    row = listed.source_row(listed.first_window);
  } else {
    listed.for_each_piece([&](const traced_piece& /*part*/, const sequence_id& id) {
      if (id.fragment != 0) row = smaller(row, id.source_row);
    });
  }
  return row;
}

inline namespace UNJAG_DETAIL_BUILD {

/// A source row that has several of the `count` results, or `no_row`. They are all within `rows`. With no heap, the
/// rows are ticked off on the stack, a stretch of them in each pass; a few that are far apart are sorted instead.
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

/// Copies each result that is kept to the `stride` values at `place(source row)`, once nothing can fail.
template <class Listing, class T, std::size_t Rank, class Place>
status restore_each(const Listing& listed, tensor_view<T, Rank> results, std::size_t places, Place place) {
  UNJAG_TRY(listed.validate(part_set::all()));
  if (const std::size_t given = results.shape()[0]; given != listed.documents()) {
    return fault(errc::wrong_shape, "there are %a results, but the batch needs %e: one for each document or unused row",
                 listed.documents(), given);
  }
  if (const std::size_t window = find_window(listed); window != error::no_row) {
    return bad_option(
               "a window or split holds only some of this row; pool the rows of a row_collector, or collate "
               "windows.renumbered() for a result for each")
        .at({}, window);
  }

  const std::size_t stride = element_count(trailing<1>(results.shape()));
  const address_range given = memory_of(results.data(), results.size());
  std::size_t count = 0;
  std::size_t least = error::no_row;
  std::size_t end = 0;
  bool monotonic = true;  // each lies outside the range of those before it
  std::size_t clash = error::no_row;
  for_each_result(listed, [&](std::size_t /*document*/, std::size_t row) {
    ++count;
    if (row >= end) [[likely]] {
      end = row + 1;
    } else {
      monotonic = monotonic && row < least;
    }
    least = smaller(least, row);
    if (row >= places) return;
    const address_range written = memory_of(place(row), stride);
    if (written.overlaps(given) || listed.reads(written)) clash = row;
  });
  if (count == 0) return {};
  UNJAG_TRY(validate_index(end - 1, places).at({}, end - 1));
  if (clash != error::no_row) {
    return fault(errc::bad_destination, "the destination overlaps the model's output or the row numbers").at({}, clash);
  }
  if (const std::size_t shared = monotonic ? error::no_row : find_shared_row(listed, count, {least, end - least});
      shared != error::no_row) {
    return bad_option(
               "several results have this source row; number the rows apart with renumbered() or concat, or "
               "read the results in the batch's order")
        .at({}, shared);
  }
  for_each_result(listed, [&](std::size_t document, std::size_t row) {
    if constexpr (Rank == 1) {
      *place(row) = results.data()[document];
    } else {
      std::copy_n(results.data() + document * stride, stride, place(row));
    }
  });
  return {};
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace detail

/// Copies each document's result to `all[source row]`. Unused rows are skipped, and so are the chunks before a prompt's
/// last. A window, or several results for one source row, is an error.
template <detail::lists_its_documents Batch, class T, std::size_t Rank, class = detail::this_build>
  requires(Rank > 0)
status try_restore_order(const Batch& from, tensor_view<T, Rank> results,
                         tensor_view<std::remove_const_t<T>, Rank> all) {
  const auto inner = detail::trailing<1>(all.shape());
  UNJAG_TRY(detail::validate_leading(detail::trailing<1>(results.shape()), inner));
  UNJAG_TRY(detail::validate_distinct(results, all));
  const std::size_t stride = detail::element_count(inner);
  return detail::restore_each(detail::listing_of(from), results, all.shape()[0],
                              [&](std::size_t row) { return all.data() + row * stride; });
}

/// Copies each document's result to `all[source row]`. Throws if a shape doesn't match the batch.
template <detail::lists_its_documents Batch, class T, std::size_t Rank, class = detail::this_build>
void restore_order(const Batch& from, tensor_view<T, Rank> results, tensor_view<std::remove_const_t<T>, Rank> all) {
  try_restore_order(from, results, all).value();
}

/// The same for one value for each document. `all` is a container, or a view such as that of a member of each entity.
template <detail::lists_its_documents Batch, std::ranges::contiguous_range Results, detail::place_for<Results> All,
          class = detail::this_build>
status try_restore_order(const Batch& from, const Results& results, All&& all) {
  const auto given = detail::flat_view(results);
  if constexpr (std::ranges::contiguous_range<All>) {
    return try_restore_order(from, given, detail::flat_view(all));
  } else {
    const auto places = std::ranges::begin(all);
    return detail::restore_each(detail::listing_of(from), given, static_cast<std::size_t>(std::ranges::size(all)),
                                [&](std::size_t row) {
                                  return std::addressof(places[static_cast<std::ranges::range_difference_t<All>>(row)]);
                                });
  }
}

/// Copies each document's one value to `all[source row]`. Throws if a size doesn't match the batch.
template <detail::lists_its_documents Batch, std::ranges::contiguous_range Results, detail::place_for<Results> All,
          class = detail::this_build>
void restore_order(const Batch& from, const Results& results, All&& all) {
  try_restore_order(from, results, all).value();
}

}  // namespace unjag
