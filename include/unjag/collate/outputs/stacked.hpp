// One value or fixed shape for each row.
#pragma once

#include <cstddef>
#include <cstring>
#include <tuple>

#include "../measure/width.hpp"
#include "../output.hpp"
#include "../values/value_output.hpp"

namespace unjag {
namespace detail {

template <class To, class T, class From>
struct stacked_output {
  static_assert(
      about<fixed_kind<typename From::kind>, typename From::key>,
      "unjag: stacked needs a field declared scalar or dense; use padded for ragged ones and carried for text");

  using field = To;
  using element_type = T;
  using reads = field_list<From>;
  using item = typename From::kind;
  static constexpr bool splits = true;

  static constexpr auto shape(const auto& layout) {
    return std::apply([&](auto... inner) { return extended(layout.per_row(), inner...); }, item::extents);
  }

  constexpr status validate([[maybe_unused]] const auto& job) const {
    if constexpr (!widens_to<element_of<From>, T>) {
      const auto column = job.column(From{});
      for (std::size_t row = 0; row < job.rows.count; ++row) {
        const auto value = column[row];
        UNJAG_TRY(validate_elements<T>(elements(value), item::stride).at(From::name, job.source_row(row)));
      }
    }
    return {};
  }

  void write(const auto& job, T* out) const {
    const auto column = job.column(From{});
    const consecutive rows = job.rows;
    for (std::size_t i = 0; i < rows.count; ++i) {
      const auto value = column[rows[i]];
      if constexpr (scalar_kind<item>) {
        out[rows[i]] = cast_to<T>(value);
      } else if constexpr (kernel::same_bits<T, element_of<From>> &&
                           item::stride * sizeof(T) <= 4 * kernel::cache_line) {
        std::memcpy(static_cast<void*>(out + rows[i] * item::stride), value.data(), item::stride * sizeof(T));
      } else {
        job.copy(out + rows[i] * item::stride, value.data(), item::stride);
      }
    }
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
struct source_row_output {
  using field = To;
  using element_type = T;
  static constexpr bool splits = true;

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  constexpr status validate(const auto& job) const {
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      const std::size_t own = job.source_row(row);
      if (own == error::no_row) continue;
      UNJAG_TRY(validate_count<T>(own + (std::unsigned_integral<T> ? 1 : 0)).at({}, own));
    }
    return {};
  }

  void write(const auto& job, T* out) const {
    for (std::size_t i = 0; i < job.rows.count; ++i)
      out[job.rows[i]] = cast_to<T>(static_cast<std::ptrdiff_t>(job.source_row(job.rows[i])));
  }
};

template <class To, class T>
struct row_mask_output {
  using field = To;
  using element_type = T;
  static constexpr bool splits = true;

  long_rule row_rule;

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  void write(const auto& job, T* out) const {
    for (std::size_t i = 0; i < job.rows.count; ++i)
      out[job.rows[i]] = cast_to<T>(job.source_row(job.rows[i]) != error::no_row);
  }
};

}  // namespace detail

/// `[B]` or `[B, N...]`, from a scalar or dense field.
template <class T = void, detail::any_field To, detail::any_field From = To>
constexpr auto stacked(To /*to*/, From /*from*/ = {}) {
  return detail::with_any_extent(
      detail::stacked_output<To, detail::element_for<T, To, detail::element_for<void, From>>, From>{});
}

/// `[B]`: each row's index in the original source; -1 for an unused row, or the highest value of an unsigned type.
template <class T = void, detail::any_field To>
constexpr auto source_rows(To /*to*/) {
  return detail::source_row_output<To, detail::element_for<T, To>>{};
}

/// Grows the batch axis with rows whose lists are empty and whose values are 0. `[B]`: 1 on the rows that were given.
template <class T = void, detail::any_field To>
constexpr auto row_mask(To /*to*/, const row_options& options) {
  return detail::row_mask_output<To, detail::element_for<T, To>>{
      {options.multiple_of, options.size, options.sizes, detail::free_width{}, detail::size_words}};
}

}  // namespace unjag
