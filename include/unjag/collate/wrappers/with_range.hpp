// The range of an output's ids. It adds a check to measuring, and leaves writing as it was.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "opened.hpp"

namespace unjag {
namespace detail {

/// From `first` up to `end`, for values of type `In`.
template <class In>
class id_range {
 public:
  constexpr id_range(option<std::int64_t> first, option<std::int64_t> end) : first_(*first), end_(*end) {
    if (!first.valid() || !end.valid() || !first.stated() || !end.stated()) end_ = first_;
    const std::int64_t least = larger(first_, clamp_to_int64(lowest<In>));
    if (least < end_ && fits<In>(least)) {
      least_ = static_cast<In>(least);
      most_ = fits<In>(end_ - 1) ? static_cast<In>(end_ - 1) : highest<In>;
    }
  }

  [[nodiscard]] constexpr bool empty() const { return first_ >= end_; }

  template <class = this_build>
  UNJAG_INLINE status validate(const In* values, std::size_t count) const {
    const auto holds = [least = least_, most = most_](In value, std::size_t /*channel*/ = 0)
                           UNJAG_INLINE_LAMBDA { return (unsigned{value >= least} & unsigned{value <= most}) != 0; };
    if (count == 1 ? holds(*values) : kernel::all_pass(kernel::frames<In>{values, 1, count}, holds)) [[likely]]
      return {};
    return refusal(*std::find_if_not(values, values + count - 1, holds));
  }

 private:
  [[nodiscard]] UNJAG_COLD constexpr error refusal(In value) const {
    return clamp_to_int64(value) < first_
               ? fault(errc::out_of_range, "%a is outside the range, which starts at %e", first_, value)
               : fault(errc::out_of_range, "%a is outside the range, which ends before %e", end_, value);
  }

  std::int64_t first_;
  std::int64_t end_;
  // In the values' own type, so that a vector holds as many as it can. They start as a range that holds none.
  In least_ = highest<In>;
  In most_ = lowest<In>;
};

template <class Plain>
struct ranged_output : Plain {
  id_range<element_of<values_of<Plain>>> ids;

  constexpr status check_range() const {
    return ids.empty() ? bad_option("a range's end must be above its first id, and both must fit an int64") : status();
  }

  template <class = this_build>
  UNJAG_INLINE status validate_range(const auto& rows, std::size_t row) const {
    using from = values_of<Plain>;
    constexpr std::size_t stride = leaf_of<typename from::kind>::stride;
    if constexpr (scalar_kind<typename from::kind>) {
      const element_of<from> value = column_of(rows, from{})[row];
      return ids.validate(&value, 1).at(from::name);
    } else if constexpr (fixed_kind<typename from::kind>) {
      return ids.validate(column_of(rows, from{})[row].data(), stride).at(from::name);
    } else {
      return validate_stretches<from>(rows, row, [this](const auto& part) UNJAG_INLINE_LAMBDA {
        return ids.validate(part.data, part.repeats ? 1 : part.length * stride).at(from::name);
      });
    }
  }

  constexpr status check_options([[maybe_unused]] const auto& outputs) const {
    UNJAG_TRY(check_range());
    if constexpr (requires(const Plain& plain) { plain.check_options(outputs); }) return Plain::check_options(outputs);
    return {};
  }

  template <class = this_build>
  UNJAG_INLINE status measure_row(const auto& rows, std::size_t row, [[maybe_unused]] std::size_t& count) const {
    UNJAG_TRY(validate_range(rows, row));
    if constexpr (measures_rows<Plain>) return Plain::measure_row(rows, row, count);
    return {};
  }
};

template <class Plain>
inline constexpr bool is_plain<ranged_output<Plain>> = true;

template <class O>
constexpr bool require_bare_ids() {
  constexpr bool bare = is_plain<O> && !states_range<O>;
  static_assert(about<bare, typename O::field::key>,
                "unjag: with_range goes directly around padded, flat or stacked, inside any other wrapper, and needs "
                "a field with no run-time extent");
  if constexpr (bare) {
    using In = element_of<values_of<O>>;
    constexpr bool whole = std::integral<In> && !std::same_as<In, bool>;
    static_assert(about<whole, typename values_of<O>::key>, "unjag: with_range needs a field of integers");
    return whole;
  }
  return false;
}

}  // namespace detail

/// Refuses a row with a value below `first`, or at or above `end`, as `errc::out_of_range`. `ids` is a `padded`, `flat`
/// or `stacked` output of integers. A join's special tokens are checked too, but the pad value isn't.
template <output O>
constexpr auto with_range(const O& ids, detail::option<std::int64_t> first, detail::option<std::int64_t> end) {
  if constexpr (detail::require_bare_ids<O>()) {
    return detail::ranged_output<O>{ids, {first, end}};
  } else {
    return ids;
  }
}

}  // namespace unjag
