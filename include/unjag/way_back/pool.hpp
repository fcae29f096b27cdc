// `pool`: reduces a model's output for each token to one vector for each document.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "../core/tensor.hpp"
#include "../kernel/mean.hpp"
#include "../schema/traits.hpp"
#include "documents.hpp"

namespace unjag {

/// Which of a document's vectors `pool` gives.
enum class pooling : std::uint8_t { first, last, mean };

/// `pooling::mean`, or `{pooling::mean, {1}}` for only some parts of a `join`. A special token counts with the part
/// whose type id it has.
struct pool_options {
  pooling how;
  part_set parts;

  constexpr pool_options(pooling method, part_set chosen = part_set::all()) : how(method), parts(chosen) {}
};

namespace detail {

template <std::size_t Rank, std::size_t Leading>
constexpr status validate_leading(const std::array<std::size_t, Rank>& given,
                                  const std::array<std::size_t, Leading>& wanted) {
  static_assert(Rank >= Leading, "unjag: the tensor has fewer axes than the batch");
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    UNJAG_TRY(validate_extent(given[axis], wanted[axis]));
  }
  return {};
}

/// The shape of the pooled tensor: the number of documents, and then the output's axes after its token axes.
template <class Listing, class T, std::size_t Rank>
auto pooled_shape(const Listing& listed, tensor_view<T, Rank> output) {
  static_assert(
      requires { listed.shape(); }, "unjag: pool needs one ragged axis; choose it with made_from(batch, rows, field)");
  const auto inner = trailing<decltype(listed.shape()){}.size()>(output.shape());
  return std::apply([&](auto... extent) { return std::array{listed.documents(), extent...}; }, inner);
}

/// Refuses to pool a chunk where the result would be mistaken for the whole sequence's: any mean, or the first token of
/// a later chunk. The last token is allowed, since it is what a decoder needs.
constexpr status validate_poolable(const chosen_tokens& one, pool_options options) {
  if (options.how != pooling::last && (one.head.resumes || (one.head.continues && options.how == pooling::mean))) {
    return bad_option("this chunk is only a piece of its sequence; pool the rows of a row_collector instead");
  }
  if (one.too_scattered) return bad_option("the chosen parts are in more than 64 separate stretches");
  return one.parts == 0 ? status() : validate_present(options.parts, one.parts);
}

template <class From, class To>
status validate_distinct(const From& from, const To& to) {
  const address_range read(from.data(), from.size() * sizeof *from.data());
  if (!read.overlaps({to.data(), to.size() * sizeof *to.data()})) return {};
  return fault(errc::bad_destination, "the destination overlaps the model's output");
}

}  // namespace detail

/// Writes one vector for each document, in the batch's order; zeros for an empty one. Padding is never read.
template <detail::lists_its_documents Batch, class T, std::size_t Rank, std::size_t PooledRank,
          class = detail::this_build>
  requires detail::any_float<std::remove_const_t<T>>
status try_pool(const Batch& from, tensor_view<T, Rank> output, pool_options options,
                tensor_view<std::remove_const_t<T>, PooledRank> pooled) {
  using value = std::remove_const_t<T>;
  const auto listed = detail::listing_of(from);
  UNJAG_TRY(detail::validate_choice(options.parts));
  UNJAG_TRY(listed.validate(options.parts));
  const auto shape = detail::pooled_shape(listed, output);
  static_assert(decltype(shape){}.size() == PooledRank,
                "unjag: the pooled tensor is [documents] followed by the output's own axes");
  UNJAG_TRY(detail::validate_leading(output.shape(), listed.shape()));
  UNJAG_TRY(detail::validate_leading(pooled.shape(), shape));
  UNJAG_TRY(detail::validate_distinct(output, pooled));
  status outcome;
  detail::for_each_chosen(listed, options.parts, [&](const detail::chosen_tokens& one) {
    if (outcome) outcome = detail::validate_poolable(one, options).at({}, one.source_row);
  });
  UNJAG_TRY(outcome);
  const std::size_t stride = detail::element_count(detail::trailing<1>(shape));
  value* out = pooled.data();
  detail::for_each_chosen(listed, options.parts, [&](const detail::chosen_tokens& one) {
    std::span<const detail::consecutive> tokens(one.cells, one.stretches);
    detail::consecutive single;
    if (options.how != pooling::mean && !tokens.empty()) {
      single = {options.how == pooling::first ? tokens.front().first : tokens.back().end() - 1, 1};
      tokens = {&single, 1};
    }
    detail::kernel::write_mean(out, static_cast<const value*>(output.data()), tokens, stride);
    out += stride;
  });
  return {};
}

/// The same into a new tensor.
template <detail::lists_its_documents Batch, class T, std::size_t Rank, class = detail::this_build>
  requires detail::any_float<std::remove_const_t<T>>
auto try_pool(const Batch& from, tensor_view<T, Rank> output, pool_options options, allocator memory = {}) {
  const auto listed = detail::listing_of(from);
  using pooled = tensor<std::remove_const_t<T>, decltype(detail::pooled_shape(listed, output)){}.size()>;
  const status usable = listed.validate(options.parts);
  return detail::and_then(usable ? pooled::try_allocate(detail::pooled_shape(listed, output), memory) : usable.error(),
                          [&](pooled out) -> result<pooled> {
                            UNJAG_TRY(try_pool(from, output, options, out));
                            return out;
                          });
}

/// One vector for each document, in a new tensor or in the destination. Throws if a shape doesn't match the batch.
template <detail::lists_its_documents Batch, class T, std::size_t Rank, class... Destination,
          class = detail::this_build>
auto pool(const Batch& from, tensor_view<T, Rank> output, pool_options options, Destination&&... destination) {
  return try_pool(from, output, options, destination...).value();
}

}  // namespace unjag
