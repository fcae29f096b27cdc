// A stream reads a single-pass range a chunk at a time. Chunks are datasets, so every operation and collator applies.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../sequence/pack.hpp"
#include "../sequence/windows.hpp"
#include "../table/map.hpp"
#include "stream_stages.hpp"

namespace unjag {

struct stream_options {
  detail::size_option chunk_rows = 1024;  ///< how many rows are packed, bucketed or grouped together
  allocator memory{};
};

namespace detail {

/// Each member consumes the stream and gives the next stage. Errors show when it is read.
template <class Stage>
class row_stream {
 public:
  row_stream(Stage stage, allocator memory) : stage_(std::move(stage)), memory_(memory) {}

  /// The next chunk, or nothing at the end.
  auto try_next() { return stage_(); }

  /// Applies any operation: `change(chunk)` returns a dataset, or a `result` of one.
  template <class Change>
  auto then(Change change) && {
    using changed = decltype(as_result(change(std::declval<const chunk_of<Stage>&>())));
    using chunk = typename changed::value_type;
    return next_stage([stage = std::move(stage_), change = std::move(change)]() mutable -> next_chunk<chunk> {
      const auto given = stage();
      UNJAG_TRY(given);
      if (!*given) return std::optional<chunk>();
      return transform(as_result(change(**given)), [](chunk made) { return std::optional<chunk>(std::move(made)); });
    });
  }

  template <class... Arguments>
  auto map(Arguments... arguments) && {
    return std::move(*this).then([=](const auto& chunk) mutable { return chunk.try_map(arguments...); });
  }

  template <class... Arguments>
  auto flat_map(Arguments... arguments) && {
    return std::move(*this).then([=](const auto& chunk) mutable { return chunk.try_flat_map(arguments...); });
  }

  template <class Predicate>
  auto filter(Predicate keep) && {
    return std::move(*this).then([=](const auto& chunk) mutable { return chunk.try_filter(std::ref(keep)); });
  }

  template <any_field F>
  auto windows(F field, window_options options) && {
    return std::move(*this).then([=](const auto& chunk) { return try_windows(chunk, field, options); });
  }

  /// Packs each chunk by itself. What was cut or dropped is added to `*total`, if given.
  template <any_field F>
  auto pack(F field, pack_options options, fit_report* total = nullptr) && {
    return std::move(*this).then([=](const auto& chunk) {
      auto packs = try_pack(chunk, field, options);
      if (packs && total != nullptr) *total += *packs->try_report();
      return packs;
    });
  }

  /// Keeps the source rows `rank`, `rank + world`...
  auto shard(size_option rank, size_option world) && {
    return std::move(*this).then([=](const auto& chunk) {
      const status valid = validate_shard(rank, world);
      return valid ? chunk.try_filter([&](const auto& row) { return row.source_row() % *world == *rank; })
                   : valid.error();
    });
  }

  /// Shuffles through a buffer of about `buffer_rows`.
  auto shuffle(size_option buffer_rows, shuffle_options options = {}) && {
    return next_stage(shuffled_chunks<Stage>{{std::move(stage_), memory_}, buffer_rows, options});
  }

  /// A single-pass range of batches.
  template <any_collator Collator, plan_policy Policy>
  auto batches(const Collator& collate, const Policy& policy) && {
    return batch_range(collate, planned_chunks<Stage, Collator, Policy>{{std::move(stage_), memory_}, collate, policy},
                       memory_);
  }

 private:
  template <class Next>
  row_stream<Next> next_stage(Next stage) const {
    return {std::move(stage), memory_};
  }

  template <class Made>
  static auto as_result(Made made) {
    if constexpr (any_dataset<Made>) {
      return result<Made>(std::move(made));
    } else {
      return made;
    }
  }

  Stage stage_;
  allocator memory_;
};

template <class Schema, class Range, class Append>
auto stream_elements(Range&& input, stream_options options, Append append) {
  return row_stream(
      element_chunks<Schema, Range, Append>{std::make_unique<range_reader<Range>>(std::forward<Range>(input)),
                                            std::move(append), options.chunk_rows, options.memory},
      options.memory);
}

}  // namespace detail

/// Streams a range of structs, with a member pointer or function for each field as for `borrow`; or, with none, a range
/// of records or of datasets. An lvalue range is referred to, and an rvalue moved in.
template <std::ranges::input_range Range, detail::any_binding... Members>
auto stream(Range&& input, stream_options options, Members&&... members) {
  using namespace detail;
  using value = std::ranges::range_value_t<Range>;
  if constexpr (sizeof...(Members) != 0) {
    using fields =
        field_list<settled<typename Members::field,
                           std::remove_cvref_t<std::invoke_result_t<decltype(members.value), const value&>>>...>;
    return stream_elements<fields>(
        std::forward<Range>(input), options, [... read = members.value](auto& builder, const value& one) {
          status outcome;
          (void)(succeeds(outcome,
                          builder.append(field_in<fields, typename Members::field>{}, std::invoke(read, one))) &&
                 ...);
          return outcome;
        });
  } else if constexpr (any_dataset<value>) {
    return row_stream(given_chunks<Range>{std::make_unique<range_reader<Range>>(std::forward<Range>(input))},
                      options.memory);
  } else {
    return stream_elements<record_schema_of<value>>(
        std::forward<Range>(input), options, [](auto& builder, const value& one) { return builder.append(one); });
  }
}

template <std::ranges::input_range Range, detail::any_binding... Members>
auto stream(Range&& input, Members&&... members) {
  return stream(std::forward<Range>(input), stream_options{}, std::forward<Members>(members)...);
}

}  // namespace unjag
