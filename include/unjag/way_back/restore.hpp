// A result for each document, back to the place of its source row.
#pragma once

#include <algorithm>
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

/// Calls `copy(document, source row)` for each document in use, once nothing can fail.
template <class Listing, class Copy>
status restore_each(const Listing& listed, std::size_t results, std::size_t places, Copy copy) {
  UNJAG_TRY(listed.validate(part_set::all()));
  if (results != listed.documents()) {
    return fault(errc::wrong_shape, "there are %a results, but the batch needs %e: one for each document or unused row",
                 listed.documents(), results);
  }
  status outcome;
  listed.for_each_piece([&](const traced_piece& /*part*/, std::size_t row) {
    if (row != error::no_row) succeeds(outcome, validate_index(row, places));
  });
  UNJAG_TRY(outcome);
  std::size_t document = 0;
  listed.for_each_piece([&](const traced_piece& part, std::size_t row) {
    if (part.opens && row != error::no_row) copy(document, row);
    document += part.opens ? 1 : 0;
  });
  return {};
}

}  // namespace detail

/// Copies each document's result to `all[source row]`. Of a row with several documents, the last one stays.
/// The results of unused rows are skipped.
template <detail::lists_its_documents Batch, class T, std::size_t Rank>
  requires(Rank > 0)
status try_restore_order(const Batch& from, tensor_view<T, Rank> results,
                         tensor_view<std::remove_const_t<T>, Rank> all) {
  const auto inner = detail::trailing<1>(all.shape());
  UNJAG_TRY(detail::validate_leading(detail::trailing<1>(results.shape()), inner));
  UNJAG_TRY(detail::validate_distinct(results, all));
  const std::size_t stride = detail::element_count(inner);
  return detail::restore_each(detail::listing_of(from), results.shape()[0], all.shape()[0],
                              [&](std::size_t document, std::size_t row) {
                                std::copy_n(results.data() + document * stride, stride, all.data() + row * stride);
                              });
}

/// Copies each document's result to `all[source row]`. Throws if a shape doesn't match the batch.
template <detail::lists_its_documents Batch, class T, std::size_t Rank, class = detail::this_build>
void restore_order(const Batch& from, tensor_view<T, Rank> results, tensor_view<std::remove_const_t<T>, Rank> all) {
  try_restore_order(from, results, all).value();
}

/// The same for one value for each document. `all` is a container, or a view such as that of a member of each entity.
template <detail::lists_its_documents Batch, std::ranges::contiguous_range Results, detail::place_for<Results> All>
status try_restore_order(const Batch& from, const Results& results, All&& all) {
  const auto given = detail::flat_view(results);
  if constexpr (std::ranges::contiguous_range<All>) {
    return try_restore_order(from, given, detail::flat_view(all));
  } else {
    for (auto& place : all) {
      UNJAG_TRY(detail::validate_distinct(given, std::span(std::addressof(place), 1)));
    }
    const auto places = std::ranges::begin(all);
    return detail::restore_each(detail::listing_of(from), given.size(),
                                static_cast<std::size_t>(std::ranges::size(all)),
                                [&](std::size_t document, std::size_t row) {
                                  places[static_cast<std::ranges::range_difference_t<All>>(row)] = given(document);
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
