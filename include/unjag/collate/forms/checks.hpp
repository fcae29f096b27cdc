// The checks that several outputs make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "../../kernel/narrowing.hpp"
#include "output.hpp"

namespace unjag::detail {

template <class F>
constexpr bool require_single_values() {
  static_assert(about<(leaf_of<typename F::kind>::stride == 1), typename F::key>,
                "unjag: this output needs items that are single values");
  return true;
}

/// `join` gives special tokens the field's fill as their word id, so the fill must not look like a real word's.
template <class F, bool Needed>
constexpr bool require_negative_fill() {
  static_assert(about<(!Needed || F::alignment::fill < 0), typename F::key>,
                "unjag: word ids need a negative fill: aligned_with<tokens, -1>");
  return true;
}

template <class... T>
constexpr status validate_values(const option<T>&... values) {
  return (values.valid() && ...) ? status() : bad_option("a value in the options doesn't fit the element type");
}

/// A `T` holds every whole number up to this one exactly.
template <class T>
inline constexpr std::int64_t most_count = [] {
  if constexpr (half_float<T>) {
    return std::int64_t{dtype_of<T> == dtype::float16 ? 2048 : 256};
  } else if constexpr (std::floating_point<T>) {
    return std::int64_t{1} << smaller(std::numeric_limits<T>::digits, 62);
  } else if constexpr (std::integral<T>) {
    return clamp_to_int64(highest<T>);
  } else {
    return highest<std::int64_t>;
  }
}();

/// Checks that a `T` holds every whole number from 0 to `most`, for outputs such as positions and lengths.
template <class T, std::integral Count>
UNJAG_INLINE constexpr status validate_count(Count most) {
  if constexpr (any_float<T>) {
    if (std::cmp_greater(most, most_count<T>) || std::cmp_less(most, -most_count<T>))
      return fault(errc::narrowing, "the element type can't count to %a; it ends at %e", most_count<T>, most);
    return {};
  } else {
    return fits<T>(most) && fits<std::int64_t>(most) ? status() : narrowing_fault<T>(most);
  }
}

/// The first document whose positions go beyond `most`: an error with its row, and its end as `actual`.
template <class Along, class Job>
UNJAG_COLD error first_beyond(Job job, std::size_t most) {
  error found = rows_changed();
  bool any = false;
  job.for_each_document(Along{}, [&](const piece& head, const place& at, std::size_t length) {
    const std::size_t end = saturating_add(at.position, length);
    if (end > most && !std::exchange(any, true)) {
      found.actual = clamp_to_int64(end);
      found.row = head.origin(0, job.source_row(at.line)).source_row;
    }
  });
  return found;
}

/// For an output that counts up to the end of each sequence, plus `offset`.
template <class T, class Along>
UNJAG_INLINE status validate_ends(const auto& job, std::int64_t offset = 0) {
  const auto most = static_cast<std::size_t>(smaller<std::uint64_t>(
      static_cast<std::uint64_t>(most_count<T>) - static_cast<std::uint64_t>(offset), largest_size - 1));
  if (job.layout.position_end <= most) [[likely]]
    return {};
  const error found = first_beyond<Along>(job, most);
  if (found.actual == 0) return {};  // only the capacity of the rows' type is that long
  const status exact = validate_count<T>(static_cast<std::uint64_t>(found.actual) + static_cast<std::uint64_t>(offset));
  return (exact ? narrowing_fault<T>(highest<std::uint64_t>) : exact.error()).at({}, found.row);
}

template <class T, class In>
constexpr status validate_each(const In* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (!fits<T>(values[i])) return narrowing_fault<T>(values[i]);
  }
  return {};
}

/// Checks that each of the values fits a `T`.
template <class T, class In, class = this_build>
UNJAG_INLINE status validate_elements([[maybe_unused]] const In* values, [[maybe_unused]] std::size_t count) {
  if constexpr (!widens_to<In, T> && numeric<T>) {
    if (count < 4 || !kernel::surely_fit<T>(values, count)) return validate_each<T>(values, count);
  }
  return {};
}

/// The first error of `test(stretch)` in a row, or in its lists. It names the stretch's source row.
template <class F, class Wanted = without_neighbours, class D, class Test>
UNJAG_INLINE status validate_stretches(const D& rows, std::size_t row, Test test) {
  status outcome;
  const auto check = [&](const auto& part) UNJAG_INLINE_LAMBDA {
    if (!outcome || part.length == 0) return;
    if (const status own = test(part); !own) [[unlikely]]
      outcome = own.at({}, part.origin(0, rows.source_row(row)).source_row);
  };
  if constexpr (nested_token_kind<typename F::kind>) {
    const auto inner = lists_in(column_of(rows, F{}), row);
    for (std::size_t list = 0; list < inner.size(); ++list) for_each_stretch(inner, list, check);
  } else {
    for_each_stretch<Wanted>(column_of(rows, F{}), row, check);
  }
  return outcome;
}

/// Whether the values of a stretch of `F` fit a `T`.
template <class T, class F, class = this_build>
UNJAG_INLINE status validate_tokens(const segment<element_of<F>>& part) {
  return validate_elements<T>(part.data, part.repeats ? 1 : part.length * leaf_of<typename F::kind>::stride)
      .at(F::name);
}

}  // namespace unjag::detail
