// A width for an output that has no pad options, such as a user's own.
#pragma once

#include <cstdint>
#include <optional>

#include "../forms/output.hpp"
#include "../layout/sizes.hpp"

namespace unjag {

/// As in `pad_options`.
struct width_options {
  std::optional<unjag::side> side{};
  detail::size_option multiple_of{};
  detail::size_option width{};
  detail::list_option<std::uint32_t, 16> widths{};
  detail::size_option at_least{};
};

namespace detail {

template <class O>
struct widened_output : O {
  using width_spec = free_width;

  width_rule rule;
  std::optional<unjag::side> side;
};

}  // namespace detail

/// Makes an output state the width and the side of the field that it is `along`, as `padded` does.
template <output O>
  requires detail::follows_field<O> && (!detail::pads<O>)
constexpr auto with_width(const O& tensor, const width_options& options) {
  return detail::widened_output<O>{tensor, detail::rule_from(options), options.side};
}

}  // namespace unjag
