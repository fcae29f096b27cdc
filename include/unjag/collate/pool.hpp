// From a model's output for each token to one for each document, and from there to the order of the source.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <tuple>
#include <type_traits>

#include "../core/tensor.hpp"
#include "../kernel/mean.hpp"
#include "../schema/traits.hpp"
#include "batch.hpp"
#include "overlap.hpp"

namespace unjag {

enum class pooling : std::uint8_t { first, last, mean };

namespace detail {

template <form Form>
const sequence_map<Form>& as_sequence(const sequence_map<Form>& sequence) {
  return sequence;  // NOLINT(bugprone-return-const-ref-from-parameter): callers copy it at once
}
template <class... Outputs>
auto as_sequence(const batch_view<Outputs...>& whole) {
  return whole.sequence();
}

/// A batch with one ragged axis, or `batch.sequence(field)`.
template <class B>
concept traced = requires(const B& whole) { detail::as_sequence(whole); };

template <std::size_t Rank, std::size_t Leading>
constexpr status validate_leading(const std::array<std::size_t, Rank>& given,
                                  const std::array<std::size_t, Leading>& wanted) {
  static_assert(Rank >= Leading, "unjag: the tensor has fewer axes than the batch");
  for (std::size_t axis = 0; axis < Leading; ++axis) {
    UNJAG_TRY(validate_extent(given[axis], wanted[axis]));
  }
  return {};
}

/// `[documents, ...]` for an output of `[tokens..., ...]`.
template <class Sequence, class T, std::size_t Rank>
auto pooled_shape(const Sequence& sequence, tensor_view<T, Rank> output) {
  const auto inner = trailing<decltype(sequence.shape()){}.size()>(output.shape());
  return std::apply([&](auto... extent) { return std::array{sequence.documents(), extent...}; }, inner);
}

/// The last token so far is what a decoder wants of a chunk. A mean or a first token would pass for the prompt's.
template <class Sequence>
status validate_whole(const Sequence& sequence, pooling how) {
  status outcome;
  sequence.visit_documents([&](const traced_document& one, consecutive /*pieces*/) {
    if (!outcome || how == pooling::last || !(one.resumes || (one.continues && how == pooling::mean))) return;
    outcome = bad_option("this chunk is only a piece of its sequence; pool the rows of a row_collector instead")
                  .at({}, one.source_row);
  });
  return outcome;
}

template <class R>
concept plain_container = std::ranges::contiguous_range<R> && !requires(R values) { values.shape(); };

template <class R>
auto flat_view(R& values) {
  return tensor_view(std::ranges::data(values), std::array{static_cast<std::size_t>(std::ranges::size(values))});
}

template <class From, class To>
status validate_distinct(const From& from, const To& to) {
  const address_range read(from.data(), from.size() * sizeof *from.data());
  if (!read.overlaps({to.data(), to.size() * sizeof *to.data()})) return {};
  return fault(errc::bad_destination, "the destination overlaps the model's output");
}

}  // namespace detail

/// Writes one vector for each document, in the batch's order; zeros for an empty one. Padding is never read.
template <detail::traced Batch, class T, std::size_t Rank, std::size_t PooledRank, class = detail::this_build>
  requires std::floating_point<T>
status try_pool(const Batch& from, tensor_view<T, Rank> output, pooling how,
                tensor_view<std::remove_const_t<T>, PooledRank> pooled) {
  using value = std::remove_const_t<T>;
  const auto sequence = detail::as_sequence(from);
  const auto shape = detail::pooled_shape(sequence, output);
  static_assert(decltype(shape){}.size() == PooledRank,
                "unjag: the pooled tensor is [documents] followed by the output's own axes");
  UNJAG_TRY(detail::validate_leading(output.shape(), sequence.shape()));
  UNJAG_TRY(detail::validate_leading(pooled.shape(), shape));
  UNJAG_TRY(detail::validate_distinct(output, pooled));
  UNJAG_TRY(detail::validate_whole(sequence, how));
  const std::size_t stride = detail::element_count(detail::trailing<1>(shape));
  value* out = pooled.data();
  sequence.for_each_document([&](std::size_t /*source_row*/, std::size_t cell, std::size_t length) {
    const std::size_t count = how == pooling::mean ? length : detail::smaller<std::size_t>(length, 1);
    const value* token = output.data() + (how == pooling::last ? cell + length - count : cell) * stride;
    detail::kernel::write_mean(out, token, count, stride);
    out += stride;
  });
  return {};
}

/// The same into a new tensor.
template <detail::traced Batch, class T, std::size_t Rank, class = detail::this_build>
  requires std::floating_point<T>
auto try_pool(const Batch& from, tensor_view<T, Rank> output, pooling how, allocator memory = {}) {
  const auto shape = detail::pooled_shape(detail::as_sequence(from), output);
  using pooled = tensor<std::remove_const_t<T>, decltype(shape){}.size()>;
  return detail::and_then(pooled::try_allocate(shape, memory), [&](pooled out) -> result<pooled> {
    UNJAG_TRY(try_pool(from, output, how, out));
    return out;
  });
}

template <detail::traced Batch, class T, std::size_t Rank, class... Destination, class = detail::this_build>
auto pool(const Batch& from, tensor_view<T, Rank> output, pooling how, Destination&&... destination) {
  return try_pool(from, output, how, destination...).value();
}

/// Copies each document's result to `all[source row]`. Of a row with several documents, the last one stays.
template <detail::traced Batch, class T, std::size_t Rank>
  requires(Rank > 0)
status try_restore_order(const Batch& from, tensor_view<T, Rank> results,
                         tensor_view<std::remove_const_t<T>, Rank> all) {
  const auto sequence = detail::as_sequence(from);
  const auto inner = detail::trailing<1>(all.shape());
  UNJAG_TRY(detail::validate_extent(results.shape()[0], sequence.documents()));
  UNJAG_TRY(detail::validate_leading(detail::trailing<1>(results.shape()), inner));
  UNJAG_TRY(detail::validate_distinct(results, all));
  status outcome;
  sequence.for_each_document([&](std::size_t row, auto... /*cells*/) {
    if (row != error::no_row) detail::succeeds(outcome, detail::validate_index(row, all.shape()[0]));
  });
  UNJAG_TRY(outcome);
  const std::size_t stride = detail::element_count(inner);
  const T* next = results.data();
  sequence.visit_documents([&](const detail::traced_document& one, detail::consecutive /*pieces*/) {
    const bool only_padding = one.cells.count == 0 && one.line % sequence.lines_per_row() != 0;
    if (!only_padding && one.source_row != error::no_row)
      std::copy_n(next, stride, all.data() + one.source_row * stride);
    next += stride;
  });
  return {};
}

template <detail::traced Batch, class T, std::size_t Rank, class = detail::this_build>
void restore_order(const Batch& from, tensor_view<T, Rank> results, tensor_view<std::remove_const_t<T>, Rank> all) {
  try_restore_order(from, results, all).value();
}

/// The same for one value for each document, in containers.
template <detail::traced Batch, std::ranges::contiguous_range Results, detail::plain_container All>
status try_restore_order(const Batch& from, const Results& results, All&& all) {
  return try_restore_order(from, detail::flat_view(results), detail::flat_view(all));
}
template <detail::traced Batch, std::ranges::contiguous_range Results, detail::plain_container All,
          class = detail::this_build>
void restore_order(const Batch& from, const Results& results, All&& all) {
  try_restore_order(from, results, all).value();
}

}  // namespace unjag
