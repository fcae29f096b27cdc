// `row_group`: the row numbers of one batch in a plan. It is here because `dataset::take` accepts it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace unjag {

class batch_plan;

namespace detail {

struct plan_facts {
  std::size_t rows = 0;                        ///< the size of the dataset that was planned; every number is below it
  std::optional<std::uint64_t> epoch;          ///< the plan's epoch, if it was shuffled
  std::optional<std::uint64_t> epoch_of_rows;  ///< the dataset's epoch when it was planned, if one was set
};

}  // namespace detail

/// The row numbers of one planned batch, for `take`, which needn't check them. It refers to its plan.
class row_group : public std::span<const std::size_t> {
 public:
  constexpr row_group() = default;

 private:
  friend batch_plan;
  friend constexpr detail::plan_facts facts_of(const row_group& group) { return group.plan_; }

  constexpr row_group(std::span<const std::size_t> numbers, detail::plan_facts plan)
      : std::span<const std::size_t>(numbers), plan_(plan) {}

  detail::plan_facts plan_;
};

}  // namespace unjag
