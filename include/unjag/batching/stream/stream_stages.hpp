// The stages of a stream that have state. Each call gives the next portion, nothing at the end, or an error.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "../../table/copier.hpp"
#include "../batches.hpp"
#include "range_reader.hpp"

namespace unjag::detail {

/// Makes portions from a range of dataset rows. The copies keep their parts, documents and identities.
template <class Range>
struct row_portions {
  using source = decltype(std::declval<const std::ranges::range_value_t<Range>&>().as_dataset());
  using portion = copy_of<source>;

  range_reader<Range> input;
  size_option portion_rows;
  allocator memory;
  std::size_t read = 0;

  next_item<portion> operator()() {
    if (!positive(portion_rows)) return bad_option("portion_rows must be at least 1");
    copier_for<source> rows(memory);
    context shared;
    for (; rows.size() < *portion_rows; ++read) {
      const auto at = input.next();
      UNJAG_TRY(at);
      if (*at == nullptr) break;
      const auto append = [&](const source& one) {
        shared = context_of(one);
        return rows.append(one, {read});
      };
      if constexpr (any_dataset<std::remove_cvref_t<Range>>) {  // its iterator would throw for a bad row
        UNJAG_TRY(append(take_view(lend_dataset(input.range()), consecutive{read, 1}, context_of(input.range()))));
      } else {
        UNJAG_TRY(append((***at).as_dataset()));
      }
    }
    return rows.size() == 0 ? std::optional<portion>() : std::optional(rows.snapshot(shared));
  }
};

/// Makes portions from a range of structs or records. `append(builder, element)` adds one row.
template <class Schema, class Range, class Append>
struct element_portions {
  range_reader<Range> input;
  Append append;
  size_option portion_rows;
  allocator memory;
  std::size_t read = 0;

  next_item<table_of<Schema>> operator()() {
    if (!positive(portion_rows)) return bad_option("portion_rows must be at least 1");
    table_builder<Schema> builder(memory);
    const std::size_t first = read;
    for (; read - first < *portion_rows; ++read) {
      const auto at = input.next();
      UNJAG_TRY(at);
      if (*at == nullptr) break;
      UNJAG_TRY(append(builder, ***at).at({}, read));
    }
    if (read == first) return std::optional<table_of<Schema>>();
    auto portion = placed(std::move(builder).finish(read - first), {first});
    UNJAG_TRY(validate_alignment(portion, Schema{}));
    return std::optional(std::move(portion));
  }
};

/// Passes on a range of datasets as portions, numbered as one source.
template <class Range>
struct given_portions {
  using portion = decltype(placed(std::declval<std::ranges::range_value_t<Range>>(), {}));

  range_reader<Range> input;
  new_source place{};

  next_item<portion> operator()() {
    const auto at = input.next();
    UNJAG_TRY(at);
    if (*at == nullptr) return std::optional<portion>();
    const auto& rows = ***at;
    UNJAG_TRY(validate_size(rows));
    return std::optional(placed(rows, std::exchange(place, place.after(rows))));
  }
};

/// What `shard` needs to know about the earlier stages of a stream.
struct stream_order {
  bool shuffled = false;
  std::size_t shards = 1;  ///< the product of the `world`s of earlier `shard` stages
};

/// Keeps one rank's share of each portion. It deals out the source rows that reach it in turn, not by their numbers, so
/// that a filter's gaps can't starve a rank. After a shuffle it must use the numbers, since a shuffle spreads a source
/// row over several portions and may differ between ranks.
struct source_row_dealer {
  size_option rank;
  size_option world;
  stream_order before;
  std::uint64_t dealt = 0;

  template <class D>
  result<taken_from<D>> operator()(const D& portion) {
    UNJAG_TRY(validate_shard(rank, world));
    buffer<std::size_t> seen(portion.memory());
    if (!before.shuffled) {
      UNJAG_TRY(validate_size(portion));
      UNJAG_TRY(seen.resize(portion.size()));
      for (std::size_t row = 0; row < portion.size(); ++row) seen[row] = portion.source_row(row);
      std::sort(seen.begin(), seen.end());
      seen.shrink_to(static_cast<std::size_t>(std::unique(seen.begin(), seen.end()) - seen.begin()));
    }
    const std::uint64_t first = std::exchange(dealt, dealt + seen.size());
    const auto turn_of = [&](std::size_t number) -> std::uint64_t {
      if (before.shuffled) return number / before.shards;
      return first + static_cast<std::size_t>(std::lower_bound(seen.begin(), seen.end(), number) - seen.begin());
    };
    return portion.try_filter([&](const auto& row) { return turn_of(row.source_row()) % *world == *rank; });
  }
};

/// A buffer of rows left over from earlier portions, topped up from upstream. The store is compacted only when at least
/// half of it is no longer needed, so each row is copied a few times on average however long it waits.
template <class Upstream>
class row_pool {
  using copies = copier_for<item_of_stage<Upstream>>;

 public:
  using pool = taken_from<copy_of<item_of_stage<Upstream>>>;

  row_pool(Upstream upstream, allocator memory) : upstream_(std::move(upstream)), store_(memory), waiting_(memory) {}

  /// Returns the rows left over, followed by at least one more portion, and by further ones until there are `wanted`
  /// rows or the stream ends.
  result<pool> fill(std::size_t wanted) {
    UNJAG_TRY(compact());
    while (!ended_) {
      const auto portion = upstream_();
      UNJAG_TRY(portion);
      ++portions_;
      ended_ = !*portion;
      if (ended_) break;
      shared_ = context_of(**portion);
      std::size_t next = store_.size();
      UNJAG_TRY(store_.append(**portion));
      for (; next < store_.size(); ++next) {
        UNJAG_TRY(waiting_.push_back(next));
      }
      if (waiting_.size() >= wanted) break;
    }
    given_ = std::move(waiting_).share();
    return take_owned(store_.snapshot(shared_), given_);
  }

  /// Keeps these rows of the last `fill` for the next one.
  status hold(std::span<const std::size_t> numbers) {
    for (const std::size_t row : numbers) {
      UNJAG_TRY(waiting_.push_back(given_[row]));
    }
    return {};
  }

  [[nodiscard]] std::size_t held() const { return waiting_.size(); }
  [[nodiscard]] std::uint64_t portions() const { return portions_; }
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  status compact() {
    if (2 * waiting_.size() > store_.size()) return {};
    copies kept(waiting_.memory());
    UNJAG_TRY(kept.append(take_view(store_.view({}), std::span<const std::size_t>(waiting_), {})));
    store_ = std::move(kept);
    for (std::size_t row = 0; row < waiting_.size(); ++row) waiting_[row] = row;
    return {};
  }

  Upstream upstream_;
  copies store_;
  buffer<std::size_t> waiting_;  ///< indices into `store_`, as are those in `given_`
  shared_array<std::size_t> given_;
  context shared_;
  std::uint64_t portions_ = 0;
  bool ended_ = false;
};

/// Shuffles the buffered rows, keeps half a buffer of them to mix with the rows that follow, and passes on the rest.
template <class Upstream>
struct shuffled_portions {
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
    UNJAG_TRY(waiting.hold({order->end() - kept, kept}));
    order->shrink_to(order->size() - kept);
    return transform(take_owned(rows->with_epoch(epoch), std::move(*order).share()),
                     [](auto out) { return std::optional(std::move(out)); });
  }
};

inline namespace UNJAG_DETAIL_BUILD {

/// Plans each portion. Rows of batches that aren't full wait for the next, so only the stream's end makes short ones.
template <class Upstream, class Collator, class Policy>
struct planned_portions {
  using pool = typename row_pool<Upstream>::pool;

  row_pool<Upstream> waiting;
  Collator collate;
  Policy policy;
  std::optional<each_group<pool>> current{};

  next_item<planned_rows<pool>> operator()() {
    while (!current || (current->next == current->groups->size() && !waiting.ended())) {
      UNJAG_TRY(plan_next());
    }
    return (*current)();
  }

 private:
  status plan_next() {
    current.reset();
    // The left-over rows are planned again each time. When they are many, read a quarter as many new ones first, so
    // that the total time stays linear.
    constexpr std::size_t few = 1024;
    auto rows = waiting.fill(waiting.held() > few ? waiting.held() + waiting.held() / 4 : 1);
    UNJAG_TRY(rows);
    auto parts = plan_batches(*rows, collate, policy, waiting.portions() - 1);
    UNJAG_TRY(parts);
    for (const planned_batch& one : parts->batches) {
      if (!one.open || waiting.ended()) continue;
      UNJAG_TRY(waiting.hold({parts->order.data() + one.first, one.rows}));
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
