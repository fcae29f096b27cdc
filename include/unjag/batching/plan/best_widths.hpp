// `best_widths`: chooses the few fixed widths that pad a set of rows least.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>

#include "../../core/options.hpp"
#include "../../core/tensor.hpp"
#include "../../sequence/clipped.hpp"
#include "../../source/borrow.hpp"
#include "optimal.hpp"

namespace unjag {

/// How many widths `best_widths` may choose, and from which.
struct best_width_options {
  detail::size_option count{};          ///< required; fewer come back if they already leave the least padding
  detail::size_option multiple_of = 1;  ///< of every width
};

namespace detail {

/// The distinct lengths of the rows, rounded up to a multiple, in ascending order and with their counts.
class width_histogram {
 public:
  explicit width_histogram(allocator memory) : widths(memory), rows_before(memory) {}

  buffer<std::uint64_t> widths;
  buffer<std::size_t> rows_before;  ///< the number of rows below each width, and then the total

  /// Uses a counting sort if there are fewer possible widths than rows, and otherwise a comparison sort.
  template <class LengthOf>
  status fill(std::size_t rows, LengthOf length_of, std::size_t multiple) {
    const auto steps_of = [&](std::size_t row) {
      return multiple == 1 ? length_of(row) : divide_up(length_of(row), multiple);
    };
    std::size_t most = 0;
    for (std::size_t row = 0; row < rows; ++row) most = larger(most, steps_of(row));
    if (saturating_multiply(most, multiple) > largest_size) return fault(errc::overflow, "a width overflows");
    UNJAG_TRY(rows_before.push_back(0));
    buffer<std::size_t> numbers(widths.memory());
    if (most < rows) {
      UNJAG_TRY(numbers.assign(most + 1, 0));
      for (std::size_t row = 0; row < rows; ++row) ++numbers[steps_of(row)];
      for (std::size_t steps = 0; steps <= most; ++steps) {
        UNJAG_TRY(add(steps * multiple, numbers[steps]));
      }
    } else {
      UNJAG_TRY(numbers.resize(rows));
      for (std::size_t row = 0; row < rows; ++row) numbers[row] = steps_of(row);
      std::ranges::sort(numbers);
      for (const std::size_t steps : numbers) {
        UNJAG_TRY(add(steps * multiple, 1));
      }
    }
    return {};
  }

 private:
  status add(std::size_t width, std::size_t rows) {
    if (rows == 0) return {};
    if (widths.size() == 0 || widths.back() != width) {
      UNJAG_TRY(widths.push_back(width));
      UNJAG_TRY(rows_before.push_back(rows_before.back()));
    }
    rows_before.back() += rows;
    return {};
  }
};

/// The rows padded to one width act like one batch of unlimited size. So the best widths are those of the batches in
/// the best split into `count` batches.
template <class LengthOf>
result<tensor<std::size_t, 1>> find_best_widths(std::size_t rows, LengthOf length_of, best_width_options options,
                                                allocator memory) {
  if (!positive(options.count) || !positive(options.multiple_of)) {
    return bad_option("count must be given, and it and multiple_of at least 1");
  }
  if (rows == 0) return tensor<std::size_t, 1>();
  width_histogram found(memory);
  UNJAG_TRY(found.fill(rows, length_of, *options.multiple_of));
  const auto ends = optimal_splitter({found.widths.data(), found.widths.size()}, found.rows_before.data(), memory)
                        .for_count(*options.count);
  UNJAG_TRY(ends);
  auto best = tensor<std::size_t, 1>::try_allocate({ends->size() - 1}, memory);
  for (std::size_t i = 1; best && i < ends->size(); ++i) {
    (*best)[i - 1] = static_cast<std::size_t>(found.widths[(*ends)[i] - 1]);
  }
  return best;
}

template <class R>
concept length_list = std::ranges::random_access_range<const R> && std::ranges::sized_range<const R> &&
                      std::integral<std::ranges::range_value_t<const R>>;

}  // namespace detail

/// Up to `count` ascending widths that leave the least padding when each row gets the least one that fits. Exact.
template <source Rows, detail::any_field F, class = detail::this_build>
result<tensor<std::size_t, 1>> try_best_widths(const Rows& rows, F field, best_width_options options) {
  using namespace detail;
  static_assert(require_tokens<F>());
  const auto& data = as_dataset(rows);
  UNJAG_TRY(validate_fields(data, field_list<F>{}));
  const auto length_of = [&](std::size_t row) { return row_length(column_of(data, field), row); };
  return find_best_widths(data.size(), length_of, options, data.memory());
}

/// The same for plain lengths, such as the tokens in each step of a trace. A negative one is `errc::out_of_range`.
template <detail::length_list Lengths, class = detail::this_build>
result<tensor<std::size_t, 1>> try_best_widths(const Lengths& lengths, best_width_options options,
                                               allocator memory = {}) {
  const auto given = [&](std::size_t row) -> std::ranges::range_value_t<const Lengths> {
    return std::ranges::begin(lengths)[static_cast<std::ranges::range_difference_t<const Lengths>>(row)];
  };
  const auto rows = static_cast<std::size_t>(std::ranges::size(lengths));
  for (std::size_t row = 0; row < rows; ++row) {
    if (detail::fits<std::size_t>(given(row))) continue;
    return detail::fault(errc::out_of_range, "%a is not a length", 0, given(row)).at({}, row);
  }
  const auto length_of = [&](std::size_t row) { return static_cast<std::size_t>(given(row)); };
  return detail::find_best_widths(rows, length_of, options, memory);
}

/// Up to `count` ascending widths that pad the rows least, ready for the option `widths`. Exact.
template <source Rows, detail::any_field F, class = detail::this_build>
tensor<std::size_t, 1> best_widths(const Rows& rows, F field, best_width_options options) {
  return try_best_widths(rows, field, options).value();
}

/// The same for plain lengths, such as the tokens in each step of a trace.
template <detail::length_list Lengths, class = detail::this_build>
tensor<std::size_t, 1> best_widths(const Lengths& lengths, best_width_options options, allocator memory = {}) {
  return try_best_widths(lengths, options, memory).value();
}

}  // namespace unjag
