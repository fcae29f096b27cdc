// `plan`: chooses which rows go into each batch.
#pragma once

#include <concepts>
#include <utility>

#include "planner.hpp"

namespace unjag {
namespace detail {

template <class P>
concept plan_policy = std::same_as<P, fixed_rows> || std::same_as<P, token_budget> || std::same_as<P, length_buckets> ||
                      std::same_as<P, length_grouped> || std::same_as<P, least_padding>;

template <class D, class Collator, class Policy, class = this_build>
result<plan_parts> plan_batches(const D& rows, const Collator& collate, const Policy& policy, std::uint64_t salt = 0) {
  return planner(rows, measurer_for(collate, rows), salt).run(policy);
}

template <class Policy>
constexpr bool drops_last([[maybe_unused]] const Policy& policy) {
  if constexpr (requires { policy.drop_last; }) return policy.drop_last;
  return false;
}

/// Removes the batches that aren't full, and counts their rows as dropped.
inline status drop_open(plan_parts& parts) {
  buffer<planned_batch> closed(parts.memory);
  for (const planned_batch& one : parts.batches) {
    if (one.open) {
      parts.dropped += one.rows;
    } else {
      UNJAG_TRY(closed.push_back(one));
    }
  }
  parts.batches = std::move(closed).share();
  return {};
}

}  // namespace detail

/// Chooses the rows of each batch. A row that fits no batch is an error.
template <source Rows, detail::plain_or_bound_collator Collator, detail::plan_policy Policy = token_budget,
          class = detail::this_build>
result<batch_plan> try_plan(const Rows& rows, const Collator& collate, const Policy& policy) {
  auto parts = detail::plan_batches(detail::as_dataset(rows), collate, policy);
  UNJAG_TRY(parts);
  if (detail::drops_last(policy)) {
    UNJAG_TRY(detail::drop_open(*parts));
  }
  return detail::plan_access::make(std::move(*parts));
}

/// Chooses the rows of each batch. The plan holds only row numbers. Throws if a row fits no batch.
template <source Rows, detail::plain_or_bound_collator Collator, detail::plan_policy Policy = token_budget,
          class = detail::this_build>
batch_plan plan(const Rows& rows, const Collator& collate, const Policy& policy) {
  return try_plan(rows, collate, policy).value();
}

}  // namespace unjag
