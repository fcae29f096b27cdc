// Borrowed lists of structs that are larger than their elements. They are read an item at a time, as lazy ranges are.
#pragma once

#include <cstddef>
#include <ranges>

#include "opaque.hpp"
#include "scattered.hpp"

namespace unjag::detail {

/// A ring, a span or a container of them.
template <class V, class K>
concept padded_list = token_kind<K> && list_like<V> && padded_as<item_of<V>, typename K::item> &&
                      (std::ranges::contiguous_range<const V> || !std::ranges::view<V>);

/// Unlike a lazy range's, these items are in memory that the overlap check can see.
template <class Kind, class Read>
struct padded_lists : opaque_rows<Kind, Read> {
  using reference = typename padded_lists::opaque_rows::reference;
  using value = typename padded_lists::opaque_rows::value;

  template <class Wanted, class Visit>
  UNJAG_INLINE void sources(std::size_t row, Wanted /*wanted*/, Visit& visit) const {
    const auto visit_all = [&](const auto& items) UNJAG_INLINE_LAMBDA {
      visit(memory_of(std::ranges::data(items), static_cast<std::size_t>(std::ranges::size(items))));
    };
    const value& given = this->read(row);
    if constexpr (std::is_lvalue_reference_v<reference>) visit(memory_of(address_of(given)));
    if constexpr (is_ring<value>) {
      visit_all(given.older());
      visit_all(given.newer());
    } else if constexpr (std::ranges::contiguous_range<const value>) {
      visit_all(given);
    } else if constexpr (std::is_lvalue_reference_v<std::ranges::range_reference_t<const value>>) {
      for (const auto& item : given) visit(memory_of(address_of(item)));
    }
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const
    requires is_ring<value>
  {
    return this->read(row).validate();
  }
};

}  // namespace unjag::detail
