// One value or fixed shape for each row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "../../kernel/copy.hpp"
#include "../forms/checks.hpp"
#include "../layout/sizes.hpp"
#include "../values/value_output.hpp"

namespace unjag {

/// What `stacked` has where there is no row.
template <element T>
struct stack_options {
  detail::option<T> value{};  ///< on added rows; 0 by default
};

namespace detail {

/// The base of an output with one item for each row, which is `pad` on added rows.
template <class To, class T, std::size_t Stride = 1>
struct row_output {
  using field = To;
  using element_type = T;
  static constexpr per written = per::row;
  static constexpr bool splits = true;

  option<T> pad{};

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }
  constexpr status check_options(const auto& /*outputs*/) const { return validate_values(pad); }
  void write_added(consecutive rows, std::size_t /*own*/, auto out) const {
    kernel::fill_few(out + rows.first * Stride, *pad, rows.count * Stride);
  }
};

template <class To, class T, class From>
struct stacked_output : row_output<To, T, leaf_of<typename From::kind>::stride> {
  static_assert(
      about<fixed_kind<typename From::kind>, typename From::key>,
      "unjag: stacked needs a field declared scalar or dense; use padded for ragged ones and carried for text");

  using reads = field_list<From>;
  using item = typename From::kind;

  static constexpr auto shape(const auto& layout) {
    return std::apply([&](auto... inner) { return extended(layout.per_row(), inner...); }, item::extents);
  }

  template <class = this_build>
  UNJAG_INLINE static status measure_row(const auto& rows, std::size_t row, std::size_t& /*count*/)
    requires(!widens_to<element_of<From>, T>)
  {
    return validate_elements<T>(elements(column_of(rows, From{})[row]), item::stride).at(From::name);
  }

  template <class = this_build>
  UNJAG_INLINE static bool write_row(const auto& rows, std::size_t row, std::size_t /*own*/, auto out) {
    auto value = column_of(rows, From{})[row];
    if constexpr (scalar_kind<item>) {
      out[row] = cast_to<T>(value);
    } else {
      kernel::copy(out + row * item::stride, value.data(), item::stride);
    }
    return true;
  }

 private:
  UNJAG_INLINE static constexpr const element_of<From>* elements(const auto& value) {
    if constexpr (scalar_kind<item>) {
      return &value;
    } else {
      return value.data();
    }
  }
};

template <class To, class T>
struct source_row_output : row_output<To, T> {
  /// The highest value of an unsigned type marks added rows.
  UNJAG_INLINE static status measure_row(const auto& rows, std::size_t row, std::size_t& /*count*/) {
    return validate_count<T>(rows.source_row(row) + (std::unsigned_integral<T> ? 1 : 0));
  }

  UNJAG_INLINE static bool write_row(const auto& rows, std::size_t row, std::size_t /*own*/, auto out) {
    out[row] = cast_to<T>(rows.source_row(row));
    return true;
  }
};

template <class To, class T>
struct row_mask_output : row_output<To, T> {
  long_rule row_rule;

  UNJAG_INLINE static bool write_row(const auto& /*rows*/, std::size_t row, std::size_t /*own*/, auto out) {
    out[row] = cast_to<T>(1);
    return true;
  }
};

}  // namespace detail

/// `[B]` or `[B, N...]`, from a scalar or dense field.
template <class T = void, detail::any_field To, detail::any_field From = To>
constexpr auto stacked(To /*to*/, From /*from*/ = {},
                       const stack_options<detail::copied_element<T, To, From>>& options = {}) {
  return detail::with_any_extent(
      detail::stacked_output<To, detail::copied_element<T, To, From>, From>{{options.value}});
}

/// The same under the field's own name.
template <class T = void, detail::any_field F>
constexpr auto stacked(F field, const stack_options<detail::copied_element<T, F, F>>& options) {
  return stacked<T>(field, field, options);
}

/// `[B]`: each row's index in the original source; -1 for an unused row, or the highest value of an unsigned type.
template <class T = void, detail::any_field To>
constexpr auto source_rows(To /*to*/) {
  using U = detail::element_for<T, To>;
  return detail::source_row_output<To, U>{{detail::cast_to<U>(-1)}};
}

/// Grows the batch axis with rows whose lists are empty and whose values are 0. `[B]`: 1 on the rows that were given.
template <class T = void, detail::any_field To>
constexpr auto row_mask(To /*to*/, const row_options& options) {
  return detail::row_mask_output<To, detail::element_for<T, To>>{{}, detail::rule_from(options)};
}

}  // namespace unjag
