// The stages behind a range of batches. A *stage* is a function object: each call gives the next batch's rows, nothing
// at the end, or an error.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "plan/batch_plan.hpp"

namespace unjag::detail {

template <class Item>
using next_item = result<std::optional<Item>>;

template <class Stage>
using item_of_stage = typename std::invoke_result_t<Stage&>::value_type::value_type;

/// One batch of a plan. It shares the rows and the plan, so it stays valid when a stream moves on.
template <class D>
struct planned_rows {
  D rows;
  batch_plan groups;
  std::size_t index = 0;

  auto try_take() const { return rows.try_take(groups[index]); }
};

template <class D>
struct each_group {
  D rows;
  result<batch_plan> groups;
  std::size_t next = 0;

  next_item<planned_rows<D>> operator()() {
    UNJAG_TRY(groups);
    if (next == groups->size()) return std::optional<planned_rows<D>>();
    return std::optional(planned_rows<D>{rows, *groups, next++});
  }
};

/// Wraps a stage so that it ends after an error or an exception.
template <class Stage>
struct ending {
  Stage upstream;
  bool ended = false;

  next_item<item_of_stage<Stage>> operator()() {
    if (std::exchange(ended, true)) return std::optional<item_of_stage<Stage>>();
    auto item = upstream();
    ended = !item.ok();
    return item;
  }
};

template <class Stage>
struct skipping {
  Stage upstream;
  std::size_t count;

  next_item<item_of_stage<Stage>> operator()() {
    for (;; --count) {
      auto item = upstream();
      if (count == 0 || !item.ok() || !*item) return item;
    }
  }
};

/// Takes one rank's batch from each round of `world`. With `sharding::equal`, a rank that a short last round doesn't
/// reach repeats the last batch.
template <class Stage>
struct dealing {
  Stage upstream;
  size_option rank;
  size_option world;
  sharding how;

  next_item<item_of_stage<Stage>> operator()() {
    UNJAG_TRY(validate_shard(rank, world));
    std::optional<item_of_stage<Stage>> own;
    for (std::size_t turn = 0; turn < *world; ++turn) {
      auto item = upstream();
      UNJAG_TRY(item);
      if (!*item) break;
      if (turn == *rank || (turn < *rank && how == sharding::equal)) own.emplace(std::move(**item));
    }
    return own;
  }
};

}  // namespace unjag::detail
