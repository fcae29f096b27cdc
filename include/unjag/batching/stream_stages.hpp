// The stages of a stream that have state. Each call gives the next chunk, nothing at the end, or an error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <utility>

#include "../table/copier.hpp"
#include "batches.hpp"
#include "range_reader.hpp"

namespace unjag::detail {

/// Gives a chunk's rows their numbers in the whole stream.
template <class D>
auto numbered_from(const D& chunk, std::size_t first) {
  return with_rows(chunk, stored_numbering({first, chunk.size()}), access::parts(chunk).shared,
                   [](const auto& column) { return column; });
}

/// Copies elements into tables. `append(builder, element)` adds one.
template <class Schema, class Range, class Append>
struct element_chunks {
  range_reader<Range> input;
  Append append;
  size_option chunk_rows;
  allocator memory;
  std::size_t read = 0;

  next_item<table_of<Schema>> operator()() {
    if (!positive(chunk_rows)) return bad_option("chunk_rows must be at least 1");
    table_builder<Schema> builder(memory);
    const std::size_t first = read;
    for (; read - first < *chunk_rows; ++read) {
      const auto at = input.next();
      UNJAG_TRY(at);
      if (*at == nullptr) break;
      UNJAG_TRY(append(builder, ***at).at({}, read));
    }
    if (read == first) return std::optional<table_of<Schema>>();
    auto chunk = numbered_from(std::move(builder).finish(read - first), first);
    UNJAG_TRY(validate_alignment(chunk, Schema{}));
    return std::optional(std::move(chunk));
  }
};

/// A range whose elements are datasets already.
template <class Range>
struct given_chunks {
  using chunk = decltype(numbered_from(std::declval<std::ranges::range_value_t<Range>>(), 0));

  range_reader<Range> input;
  std::size_t read = 0;

  next_item<chunk> operator()() {
    const auto at = input.next();
    UNJAG_TRY(at);
    if (*at == nullptr) return std::optional<chunk>();
    const auto& rows = ***at;
    UNJAG_TRY(validate_size(rows));
    return std::optional(numbered_from(rows, std::exchange(read, read + rows.size())));
  }
};

/// Rows held over from earlier chunks, topped up from upstream.
template <class Upstream>
class row_pool {
 public:
  using pool = copy_of<item_of_stage<Upstream>>;

  row_pool(Upstream upstream, allocator memory) : upstream_(std::move(upstream)), held_(memory), memory_(memory) {}

  /// Reads at least one chunk, and on until there are `wanted` rows or no more.
  result<pool> fill(std::size_t wanted) {
    while (!ended_) {
      const auto chunk = upstream_();
      UNJAG_TRY(chunk);
      ended_ = !*chunk;
      if (ended_) break;
      epoch_ = (*chunk)->epoch();
      UNJAG_TRY(held_.append(**chunk));
      if (held_.size() >= wanted) break;
    }
    return std::exchange(held_, copier_for<item_of_stage<Upstream>>(memory_)).finish(epoch_);
  }

  status hold(const pool& rows, std::span<const std::size_t> numbers) {
    return held_.append(take_view(lend_dataset(rows), numbers, 0));
  }

  [[nodiscard]] bool ended() const { return ended_; }

 private:
  Upstream upstream_;
  copier_for<item_of_stage<Upstream>> held_;
  allocator memory_;
  std::uint64_t epoch_ = 0;
  bool ended_ = false;
};

/// Shuffles a buffer, lets out what exceeds half of it, and mixes the rest with the rows that follow.
template <class Upstream>
struct shuffled_chunks {
  using pool = typename row_pool<Upstream>::pool;

  row_pool<Upstream> waiting;
  size_option buffer_rows;
  shuffle_options options;
  std::uint64_t round = 0;

  next_item<taken_from<pool>> operator()() {
    if (!positive(buffer_rows)) return bad_option("the shuffle buffer must hold at least 1 row");
    UNJAG_TRY(validate_seed(options.seed, options.epoch));
    const auto rows = waiting.fill(*buffer_rows);
    UNJAG_TRY(rows);
    if (rows->empty()) return std::optional<taken_from<pool>>();
    const std::uint64_t epoch = options.epoch.value_or(rows->epoch());
    const random_key key = random_key(*options.seed, epoch, random_use::stream_shuffle).with(round++);
    auto order = permutation(rows->size(), key, rows->memory());
    UNJAG_TRY(order);
    const std::size_t kept = waiting.ended() ? 0 : *buffer_rows / 2;
    UNJAG_TRY(waiting.hold(*rows, {order->end() - kept, kept}));
    order->shrink_to(order->size() - kept);
    return transform(take_owned(rows->with_epoch(epoch), std::move(*order).share()),
                     [](auto out) { return std::optional(std::move(out)); });
  }
};

inline namespace UNJAG_DETAIL_BUILD {

/// Plans each chunk. Rows of batches that aren't full wait for the next, so only the stream's end makes short ones.
template <class Upstream, class Collator, class Policy>
struct planned_chunks {
  using pool = typename row_pool<Upstream>::pool;

  row_pool<Upstream> waiting;
  Collator collate;
  Policy policy;
  std::optional<each_group<pool>> current{};
  std::uint64_t round = 0;

  next_item<planned_rows<pool>> operator()() {
    while (!current || (current->next == current->groups->size() && !waiting.ended())) {
      UNJAG_TRY(plan_next());
    }
    return (*current)();
  }

 private:
  status plan_next() {
    current.reset();
    auto rows = waiting.fill(1);
    UNJAG_TRY(rows);
    auto parts = plan_batches(*rows, collate, policy, round++);
    UNJAG_TRY(parts);
    for (const planned_batch& one : parts->batches) {
      if (!one.open || waiting.ended()) continue;
      UNJAG_TRY(waiting.hold(*rows, {parts->order.data() + one.first, one.rows}));
    }
    if (!waiting.ended() || drops_last(policy)) {
      UNJAG_TRY(drop_open(*parts));
    }
    current.emplace(each_group<pool>{std::move(*rows), plan_access::make(std::move(*parts))});
    return {};
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
