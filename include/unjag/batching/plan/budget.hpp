// The limits on a batch, and the cost in cells of a set of rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../collate/collator.hpp"
#include "batch_plan.hpp"
#include "policies.hpp"

namespace unjag::detail {

/// The cost given to rows that together exceed the collator's fixed sizes. It is over any budget.
inline constexpr std::uint64_t beyond_sizes = highest<std::uint64_t>;

struct batch_limits {
  std::size_t rows = overflowed;
  std::uint64_t cells = beyond_sizes - 1;
  bool exact = false;  ///< the policy fixed the number of rows, so a smaller batch is an error
};

constexpr result<batch_limits> limits_from(size_option rows, size_option cells, bool exact = false) {
  if (!positive_if_stated(rows) || !positive_if_stated(cells) || !(rows.stated() || cells.stated())) {
    return bad_option("a limit on rows or cells must be given, and each at least 1");
  }
  return batch_limits{rows.value_or(overflowed),
                      smaller<std::uint64_t>(cells.stated() ? *cells : beyond_sizes, beyond_sizes - 1), exact};
}

/// The cost, as one batch, of the rows that were counted into `shapes`.
template <class Measurer>
UNJAG_INLINE result<planned_batch> price(const Measurer& work, typename Measurer::layouts shapes) {
  planned_batch cost{.rows = shapes.back().rows};
  if (!work.choose_widths(shapes)) {
    // Rows that each fit their width but outgrow a size together are over any budget.
    bool too_many = cost.rows > 1;
    for (std::size_t axis = 0; axis + 1 < shapes.size(); ++axis)
      too_many &= shapes[axis].width >= shapes[axis].longest && shapes[axis].breadth >= shapes[axis].widest;
    cost.cells = beyond_sizes;
    if (too_many) return cost;
    // `too_long` searches all rows of the dataset for the culprit. Lift the widths that these rows fit, or it could
    // blame another row for exceeding one that was merely chosen for them.
    for (std::size_t axis = 0; axis < shapes.size(); ++axis) {
      const bool wide_enough =
          Measurer::design::forms[axis] != form::flat && shapes[axis].width >= shapes[axis].longest;
      if (wide_enough) shapes[axis].width = overflowed;
      if (shapes[axis].breadth >= shapes[axis].widest) shapes[axis].breadth = overflowed;
    }
    return work.too_long(shapes);
  }
  for (std::size_t axis = 0; axis + 1 < shapes.size(); ++axis) {
    if (!work.writes(axis)) continue;
    cost.tokens += shapes[axis].tokens;
    cost.cells = saturating_add(cost.cells, cells_of(Measurer::design::forms[axis], shapes[axis]));
  }
  return cost;
}

template <class Measurer>
constexpr error over_budget(const Measurer& work, std::uint64_t cells, std::uint64_t budget, std::size_t source_row) {
  std::size_t axis = 0;
  while (axis != Measurer::design::no_axis && !work.writes(axis)) ++axis;
  return fault(errc::too_long, "alone it takes %a cells, over the budget of %e", budget, cells)
      .at(Measurer::design::axis_names[axis], source_row);
}

}  // namespace unjag::detail
