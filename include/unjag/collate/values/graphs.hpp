// How many items each graph of a batch has, and how many lie before it. A graph is a row, or a document of a pack.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>

#include "../../source/members.hpp"
#include "../forms/job.hpp"

namespace unjag::detail {

struct graph_place {
  std::int64_t before = 0;
  std::int64_t count = 0;
};

/// A counter for each end of an edge.
template <class Source, class Target>
struct both_ends {};

template <class Counter>
inline constexpr field_list<Counter> counters_in{};
template <>
inline constexpr field_list<> counters_in<void>{};
template <class Source, class Target>
inline constexpr auto counters_in<both_ends<Source, Target>> = decltype(field_list<Source>{} | field_list<Target>{}){};

UNJAG_INLINE constexpr graph_place graph_at(graph_place graph, std::size_t /*channel*/) { return graph; }
UNJAG_INLINE constexpr graph_place graph_at(const std::array<graph_place, 2>& ends, std::size_t channel) {
  return ends[channel == 0 ? 0 : 1];
}

template <class Job, class F>
inline constexpr bool has_documents =
    named_per_document<F> || decltype(std::declval<const Job&>().column(F{}))::traits.packed;

/// Goes through the graphs in order. `Counter` is the ragged field of their items, or a field of counts.
template <class Job, class Indices, class Counter>
class graph_cursor {
  static constexpr bool by_document = has_documents<Job, Indices> && has_documents<Job, Counter>;

 public:
  explicit graph_cursor(const Job& job) : job_(job), spacing_(job.batch.spacing_of(Counter{})) {}

  /// It is no earlier than the last one that was asked for.
  graph_place at(std::size_t line, std::size_t document) {
    while (line_ < line || (line_ == line && document_ <= document && more_in_line())) enter_next();
    return graph_;
  }

  /// Checks every count.
  status validate() {
    if (has_documents<Job, Counter> && !by_document && spacing_ != 1)
      return bad_option("the documents of these packs lie apart, so the indices must be packed with them");
    for (; line_ < job_.rows.count; enter_next()) {
      if (!valid_) break;
    }
    return valid_
               ? status()
               : fault(errc::out_of_range, "%a can't be a count", 0, graph_.count).at({}, job_.source_row(last_line_));
  }

 private:
  [[nodiscard]] bool more_in_line() const {
    if constexpr (by_document) return item_ < row_length(job_.column(Counter{}), line_);
    return document_ == 0;
  }

  void enter_next() {
    if (!more_in_line()) {
      ++line_;
      document_ = item_ = 0;
      return;
    }
    graph_ = {static_cast<std::int64_t>(end_), next_count()};
    end_ = saturating_add(end_, saturating_add(static_cast<std::uint64_t>(graph_.count), gap()));
    valid_ = graph_.count >= 0 && fits<std::int64_t>(end_);
    last_line_ = line_;
    ++document_;
  }

  [[nodiscard]] std::uint64_t gap() const {
    const auto count = static_cast<std::size_t>(graph_.count);
    return round_up(count, spacing_) - count;
  }

  std::int64_t next_count() {
    const auto column = job_.column(Counter{});
    if constexpr (scalar_kind<typename Counter::kind>) {
      return clamp_to_int64(column[line_]);
    } else if constexpr (named_per_document<Counter> && std::integral<element_of<Counter>>) {
      std::int64_t sum = 0;
      const std::size_t items = by_document ? 1 : row_length(column, line_);
      for_each_segment(column, line_, consecutive{item_, items}, [&](const auto& counts) {
        for (std::size_t i = 0; i < counts.length && sum >= 0; ++i)
          sum = counts[i] < 0 ? clamp_to_int64(counts[i])
                              : clamp_to_int64(static_cast<std::uint64_t>(sum) +
                                               static_cast<std::uint64_t>(clamp_to_int64(counts[i])));
      });
      item_ += items;
      return sum;
    } else if constexpr (by_document) {
      const std::size_t first = item_;
      const auto inside = [&](std::size_t item) { return item - segment_at(column, line_, {item, 1}).offset == first; };
      const auto rest = std::views::iota(first + 1, row_length(column, line_));
      item_ = first + 1 + static_cast<std::size_t>(std::ranges::partition_point(rest, inside) - rest.begin());
      return clamp_to_int64(item_ - first);
    } else {
      return clamp_to_int64(row_length(column, line_));
    }
  }

  const Job& job_;
  std::size_t spacing_;
  graph_place graph_;
  std::uint64_t end_ = 0;
  std::size_t last_line_ = 0;
  bool valid_ = true;

  // Of the next graph
  std::size_t line_ = 0;
  std::size_t document_ = 0;
  std::size_t item_ = 0;
};

template <class Job, class Indices, class Source, class Target>
class graph_cursor<Job, Indices, both_ends<Source, Target>> {
 public:
  explicit graph_cursor(const Job& job) : sources_(job), targets_(job) {}

  std::array<graph_place, 2> at(std::size_t line, std::size_t document) {
    return {sources_.at(line, document), targets_.at(line, document)};
  }

  status validate() {
    UNJAG_TRY(sources_.validate());
    return targets_.validate();
  }

 private:
  graph_cursor<Job, Indices, Source> sources_;
  graph_cursor<Job, Indices, Target> targets_;
};

/// For values that aren't indices.
template <class Job, class Indices>
class graph_cursor<Job, Indices, void> {
 public:
  explicit graph_cursor(const Job& /*job*/) {}
  static graph_place at(std::size_t /*line*/, std::size_t /*document*/) { return {}; }
  static status validate() { return {}; }
};

}  // namespace unjag::detail
