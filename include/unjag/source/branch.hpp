// Works out the lineages of new rows that are made from old ones, where one parent may have several children.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

#include "numbering.hpp"

namespace unjag::detail {

/// A row's index among the rows with the same parent, and how many of those there are.
struct sibling_place {
  std::size_t number = 0;
  std::size_t siblings = 1;
};

/// The place of each new row among its siblings, or an empty buffer if no parent repeats. Time and memory are
/// proportional to the number of new rows, however large the dataset that they come from.
inline result<buffer<sibling_place>> count_siblings(std::span<const std::size_t> parents, allocator memory) {
  buffer<sibling_place> each(memory);
  if (std::is_sorted(parents.begin(), parents.end())) {
    if (std::adjacent_find(parents.begin(), parents.end()) == parents.end()) return each;
    UNJAG_TRY(each.resize(parents.size()));
    for (std::size_t first = 0, last = 0; first < parents.size(); first = last) {
      while (last < parents.size() && parents[last] == parents[first]) ++last;
      for (std::size_t i = first; i < last; ++i) each[i] = {i - first, last - first};
    }
    return each;
  }
  struct family {
    std::size_t parent = overflowed;
    std::size_t size = 0;
  };
  buffer<family> families(memory);
  UNJAG_TRY(families.assign(std::bit_ceil(parents.size() + parents.size() / 2 + 1), {}));
  const auto family_of = [&](std::size_t parent) -> family& {
    // Small numbers are their own hash, so that a dense selection has no collisions.
    auto at = static_cast<std::size_t>(parent < families.size() ? parent : mix(0, parent));
    for (std::size_t step = 1;; at += step++) {
      family& found = families[at & (families.size() - 1)];
      if (found.parent == parent || found.size == 0) return found.parent = parent, found;
    }
  };
  bool repeats = false;
  for (const std::size_t parent : parents) repeats |= ++family_of(parent).size > 1;
  if (!repeats) return each;
  UNJAG_TRY(each.resize(parents.size()));
  for (std::size_t i = 0; i < parents.size(); ++i) each[i].siblings = family_of(parents[i]).size;
  for (family& one : families) one.size = smaller<std::size_t>(one.size, 1);
  for (std::size_t i = 0; i < parents.size(); ++i) each[i].number = family_of(parents[i]).size++ - 1;
  return each;
}

/// The lineages of new rows, where row `i` is made from row `parents[i]`. The array is empty if all would be the root.
template <numbering N>
result<shared_array<lineage>> descend(const N& from, std::span<const std::size_t> parents,
                                      const buffer<sibling_place>& order, descent how) {
  buffer<lineage> made(order.memory());
  if (order.size() != 0 || from.branches()) {
    UNJAG_TRY(made.resize(parents.size()));
  }
  for (std::size_t i = 0; i < made.size(); ++i) {
    lineage parent = from.lineage_of(parents[i]);
    made[i] = order.size() == 0 ? parent : parent.child(order[i].number, order[i].siblings, how);
  }
  return std::move(made).share();
}

template <numbering N>
result<shared_array<lineage>> descend(const N& from, std::span<const std::size_t> parents, descent how,
                                      allocator memory) {
  const auto order = count_siblings(parents, memory);
  UNJAG_TRY(order);
  return descend(from, parents, *order, how);
}

}  // namespace unjag::detail
