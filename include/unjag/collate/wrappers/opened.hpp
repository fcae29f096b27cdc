// How a wrapper takes an output of values apart, and puts it together with one choice changed.
#pragma once

#include <span>

#include "../outputs/stacked.hpp"
#include "../outputs/tokens.hpp"

namespace unjag {
namespace detail {

template <class O>
inline constexpr bool is_plain = false;
template <class To, class T, class From, class Width>
inline constexpr bool is_plain<padded_output<To, T, From, Width>> = true;
template <class To, class T, class From>
inline constexpr bool is_plain<flat_output<To, T, From>> = true;
template <class To, class T, class From, class Width>
inline constexpr bool is_plain<grown_flat_output<To, T, From, Width>> = true;
template <class To, class T, class From>
inline constexpr bool is_plain<stacked_output<To, T, From>> = true;

template <class O>
inline constexpr bool is_wrapped = false;
template <class Plain, class T, class Steps, class Order>
inline constexpr bool is_wrapped<value_output<Plain, T, Steps, Order>> = true;

/// What `padded`, `flat` or `stacked` gives, in any wrappers.
template <class O>
concept output_of_values = is_plain<O> || is_wrapped<O>;

template <output_of_values O>
constexpr auto opened(const O& values) {
  if constexpr (is_plain<O>) {
    return value_output<O>{values, {}, {}};
  } else {
    return values;
  }
}

template <class O>
using steps_of = decltype(opened(std::declval<O>()).steps);

/// What the steps so far give.
template <class O>
using value_of = std::invoke_result_t<const steps_of<O>&, element_of<values_of<O>>, element_place>;

/// With other steps, and elements of type `To`.
template <class To, class Next, class Plain, class T, class Steps, class Order>
constexpr auto with_steps(const value_output<Plain, T, Steps, Order>& values, Next steps) {
  return value_output<Plain, To, Next, Order>{values, std::move(steps), values.extent};
}

template <class Next, class Plain, class T, class Steps, class Order>
constexpr auto with_order(const value_output<Plain, T, Steps, Order>& values) {
  return value_output<Plain, T, Steps, Next>{values, values.steps, values.extent};
}

}  // namespace detail

/// States the `std::dynamic_extent` of a field's items, which every row must then have. Without it the first row that
/// has an item decides.
template <detail::output_of_values O>
  requires(detail::channels_of<typename detail::values_of<O>::kind> == std::dynamic_extent)
constexpr auto with_extent(O values, detail::size_option extent) {
  values.extent = extent;
  return values;
}

}  // namespace unjag
