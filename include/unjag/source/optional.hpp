// `value_or`: borrows a member that a row may lack, such as a `std::optional` or a pointer that may be null.
#pragma once

#include <type_traits>
#include <utility>

#include "../core/ranges.hpp"

namespace unjag {
namespace detail {

template <class Projection, class Row>
using maybe_of = std::invoke_result_t<const Projection&, const Row&>;

template <class Projection, class Row>
using held_by = std::remove_cvref_t<decltype(*std::declval<maybe_of<Projection, Row>>())>;

struct default_fill {};

template <class Projection, class Fill>
struct filled {
  Projection projection;
  [[no_unique_address]] Fill fill;

  template <class Row>
  UNJAG_INLINE constexpr decltype(auto) operator()(const Row& row) const {
    using value = held_by<Projection, Row>;
    using maybe = maybe_of<Projection, Row>;
    // An optional that is returned by value is destroyed with its contents, so those must be copied out.
    constexpr bool lasts = std::is_lvalue_reference_v<maybe> || std::is_pointer_v<maybe>;
    using given = std::conditional_t<lasts && !number<value>, const value&, value>;
    const auto& found = apply_projection(projection, row);
    if constexpr (std::same_as<Fill, default_fill>) {
      return static_cast<given>(found ? *found : nothing<value>);
    } else if constexpr (number<value>) {
      static_assert(widens_to<Fill, value>, "unjag: give the fill the type of the value that it stands for");
      return static_cast<given>(found ? *found : static_cast<value>(fill));
    } else {
      static_assert(std::same_as<Fill, value>, "unjag: give the fill the type of the value that it stands for");
      return static_cast<given>(found ? *found : fill);
    }
  }

  /// The memory of the value, for the overlap check. It is absent if the projection returns a temporary.
  template <class Row>
    requires std::is_lvalue_reference_v<maybe_of<Projection, Row>> || std::is_pointer_v<maybe_of<Projection, Row>>
  [[nodiscard]] UNJAG_INLINE address_range pointee(const Row& row) const {
    const auto& found = apply_projection(projection, row);
    return found ? memory_of(address_of(*found)) : address_range();
  }

 private:
  template <class V>
  static inline const V nothing{};
};

}  // namespace detail

/// A projection for `borrow` that gives what an optional or a pointer holds, or else `fill`: by default zeros, or an
/// empty list.
template <std::copy_constructible Projection, std::copy_constructible Fill = detail::default_fill>
constexpr auto value_or(Projection maybe, Fill fill = {}) {
  return detail::filled<Projection, Fill>{std::move(maybe), std::move(fill)};
}

}  // namespace unjag
