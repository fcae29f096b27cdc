// The operations of a stream. A stream's portions are datasets, so each operation applies the dataset's own to one
// portion after another.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "../../sequence/pack.hpp"
#include "../../sequence/windows.hpp"
#include "../../table/map.hpp"
#include "stream_stages.hpp"

namespace unjag::detail {

/// Each member consumes the stream and gives the next stage. Errors show when it is read.
template <class Stage>
class row_stream {
 public:
  row_stream(Stage stage, allocator memory, stream_order order = {})
      : stage_{std::move(stage)}, memory_(memory), order_(order) {}

  /// The next portion, or nothing at the end. An error or an exception ends the stream.
  next_item<item_of_stage<Stage>> try_next() { return stage_(); }

  /// Applies any operation: `change(portion)` returns a dataset, or a `result` of one.
  template <class Change>
  auto then(Change change) && {
    using changed = decltype(copy_if_lent(as_result(change(std::declval<const item_of_stage<Stage>&>()))));
    using portion = typename changed::value_type;
    return next_stage([stage = std::move(stage_), change = std::move(change)]() mutable -> next_item<portion> {
      const auto given = stage();
      UNJAG_TRY(given);
      if (!*given) return std::optional<portion>();
      return transform(copy_if_lent(as_result(change(**given))),
                       [](portion made) { return std::optional<portion>(std::move(made)); });
    });
  }

  template <class... Arguments>
  auto map(Arguments... arguments) && {
    return std::move(*this).then(
        [... held = std::move(arguments)](const auto& portion) mutable { return portion.try_map(held...); });
  }

  template <class... Arguments>
  auto flat_map(Arguments... arguments) && {
    return std::move(*this).then(
        [... held = std::move(arguments)](const auto& portion) mutable { return portion.try_flat_map(held...); });
  }

  template <class Predicate>
  auto filter(Predicate keep) && {
    return std::move(*this).then(
        [keep = std::move(keep)](const auto& portion) mutable { return portion.try_filter(std::ref(keep)); });
  }

  template <any_field... Fields>
  auto select(Fields... /*fields*/) && {
    return std::move(*this).then([](const auto& portion) { return portion.select(Fields{}...); });
  }

  template <any_field... Fields>
  auto drop(Fields... /*fields*/) && {
    return std::move(*this).then([](const auto& portion) { return portion.drop(Fields{}...); });
  }

  // These add each portion's report to `*total`, if given.

  template <any_field F>
  auto truncate(F field, truncate_options options, fit_report* total = nullptr) && {
    return fit(total, [=](const auto& portion) { return unjag::truncate(portion, field, options); });
  }

  template <any_field F>
  auto truncate(F field, truncate_options options, keep_ends ends, fit_report* total = nullptr) && {
    return fit(total, [=](const auto& portion) { return unjag::truncate(portion, field, options, ends); });
  }

  template <any_field F>
  auto drop_longer(F field, size_option max_length, fit_report* total = nullptr) && {
    return fit(total, [=](const auto& portion) { return try_drop_longer(portion, field, max_length); });
  }

  template <any_field F, class... Items>
  auto join(F into, const pattern<Items...>& shape, join_options options = {}, fit_report* total = nullptr) && {
    return fit(total, [=](const auto& portion) { return unjag::join(portion, into, shape, options); });
  }

  template <any_field F>
  auto windows(F field, window_options options, fit_report* total = nullptr) && {
    return fit(total, [=](const auto& portion) { return try_windows(portion, field, options); });
  }

  template <any_field F, class... Items, any_field Over>
  auto windows(F into, const pattern<Items...>& shape, Over over, window_options options,
               fit_report* total = nullptr) && {
    return fit(total, [=](const auto& portion) { return try_windows(portion, into, shape, over, options); });
  }

  template <any_field F, class... Items>
  auto windows(F into, const pattern<Items...>& shape, window_options options, fit_report* total = nullptr) && {
    return std::move(*this).windows(into, shape, only_field_of(shape), options, total);
  }

  /// Packs each portion by itself.
  template <any_field F>
  auto pack(F field, pack_options options, fit_report* total = nullptr) && {
    return fit(total, [=](const auto& portion) { return try_pack(portion, field, options); });
  }

  /// Keeps every `world`th of the source rows that are left, from number `rank` on. For equal numbers of batches, shard
  /// the batches instead.
  auto shard(size_option rank, size_option world) && {
    const source_row_dealer deal{rank, world, order_};
    if (validate_shard(rank, world)) order_.shards = saturating_multiply(order_.shards, *world);
    return std::move(*this).then(deal);
  }

  /// Shuffles through a buffer of about `buffer_rows`.
  auto shuffle(size_option buffer_rows, shuffle_options options = {}) && {
    order_.shuffled = true;
    return next_stage(shuffled_portions<ending<Stage>>{{std::move(stage_), memory_}, buffer_rows, options});
  }

  /// A single-pass range of batches.
  template <plain_or_bound_collator Collator, plan_policy Policy = token_budget, class = this_build>
  auto batches(const Collator& collate, const Policy& policy) && {
    return batch_range(collate,
                       planned_portions<ending<Stage>, Collator, Policy>{{std::move(stage_), memory_}, collate, policy},
                       memory_);
  }

 private:
  template <class Next>
  row_stream<Next> next_stage(Next stage) const {
    return {std::move(stage), memory_, order_};
  }

  template <class Change>
  auto fit(fit_report* total, Change change) {
    return std::move(*this).then([=](const auto& portion) -> decltype(as_result(change(portion))) {
      auto made = as_result(change(portion));
      if (!made || total == nullptr) return made;
      const auto report = made->try_report();
      UNJAG_TRY(report);
      *total += *report;
      return made;
    });
  }

  /// Copies a result that refers to its portion without owning it, as that of `take(span)` does, since the portion is
  /// about to be destroyed.
  template <class Made>
  static auto copy_if_lent(result<Made> made) {
    if constexpr (std::remove_cvref_t<decltype(numbering_of(*made))>::lent) {
      return and_then(std::move(made), copy_rows<Made>);
    } else {
      return made;
    }
  }

  template <class Made>
  static auto as_result(Made made) {
    if constexpr (any_dataset<Made>) {
      return result<Made>(std::move(made));
    } else {
      return made;
    }
  }

  ending<Stage> stage_;
  allocator memory_;
  stream_order order_;
};

}  // namespace unjag::detail
