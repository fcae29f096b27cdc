// Concatenates the columns that the tasks of a parallel `map` built. The elements are copied in parallel too.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "../core/executor.hpp"
#include "column_builder.hpp"

namespace unjag::detail {

inline constexpr std::size_t most_tasks = 64;

/// The whole column that one task built. Its offsets start at 0.
template <class Kind>
struct spliced_part {
  cells<Kind> rows;
  std::size_t count = 0;
};

template <class Kind>
using spliced_parts = std::array<spliced_part<Kind>, most_tasks>;

template <class Kind, class Executor>
status splice(column_builder<Kind>& whole, const spliced_parts<Kind>& parts, Executor& run) {
  if constexpr (fixed_kind<Kind>) {
    std::array<std::size_t, most_tasks + 1> starts{};
    for (std::size_t i = 0; i < most_tasks; ++i) starts[i + 1] = starts[i] + parts[i].count * Kind::stride;
    UNJAG_TRY(whole.values().resize(starts.back()));
    const auto copy = [&](std::size_t i) {
      std::copy_n(parts[i].rows.values, starts[i + 1] - starts[i], whole.values().data() + starts[i]);
    };
    run(most_tasks, task(copy));
    return {};
  } else {
    spliced_parts<typename Kind::item> items;
    std::size_t before = 0;
    for (std::size_t i = 0; i < most_tasks; ++i) {
      const auto& [rows, count] = parts[i];
      for (std::size_t row = 1; row <= count; ++row) {
        UNJAG_TRY(whole.end_row_at(before + static_cast<std::size_t>(rows.offsets[row])));
      }
      if (count != 0) items[i] = {rows.items, static_cast<std::size_t>(rows.offsets[count])};
      before += items[i].count;
    }
    return splice(whole.items(), items, run);
  }
}

}  // namespace unjag::detail
