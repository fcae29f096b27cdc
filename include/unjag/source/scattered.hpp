// A column for borrowed rows that are not contiguous in memory: rings, deques and linked lists.
#pragma once

#include <cstddef>
#include <ranges>
#include <type_traits>

#include "../schema/traits.hpp"
#include "column.hpp"
#include "ring.hpp"

namespace unjag::detail {

/// A ring, or a non-contiguous container whose items have the layout of `K`'s.
template <class V, class K>
concept scatters = token_kind<K> && list_like<V> && !std::ranges::contiguous_range<const V> &&
                   laid_out_as<item_of<V>, typename K::item> &&
                   (is_ring<V> || std::is_lvalue_reference_v<std::ranges::range_reference_t<const V>>);

/// Row `i` is `read(i)`. It is one document, with a segment for each contiguous run of items.
template <class Kind, class Read>
struct scattered {
  using kind = Kind;
  using reference = std::invoke_result_t<const Read&, std::size_t>;
  using value = std::remove_cvref_t<reference>;
  static constexpr column_traits traits{.borrows = true,
                                        .structured = true,
                                        .pieces = is_ring<value> ? 2 : 0,
                                        .linked = !is_ring<value> && !std::ranges::random_access_range<const value>,
                                        .calls_user = user_reader<Read>};

  Read read;

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const {
    const value& given = read(row);
    return static_cast<std::size_t>(std::ranges::distance(given));
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    using T = typename Kind::element_type;
    const value& given = read(row);
    const auto total = static_cast<std::size_t>(std::ranges::distance(given));
    const auto show = [&](const item_of<value>* items, consecutive tokens, const item_of<value>* before)
                          UNJAG_INLINE_LAMBDA {
                            segment<T> part;
                            part.extent = total;
                            part.narrow(tokens);
                            part.data = elements_at<typename Kind::item>(items);
                            if constexpr (std::signed_integral<item_of<value>>)
                              part.mid_word = before != nullptr && tokens.count != 0 && *before == *items;
                            visit(part);
                          };
    const consecutive kept = within(wanted, 0, total);
    if constexpr (is_ring<value>) {
      const auto before = [&](std::size_t token)
                              UNJAG_INLINE_LAMBDA { return token == 0 ? nullptr : &given[token - 1]; };
      const consecutive older = within(wanted, 0, given.older().size());
      const consecutive newer = within(wanted, given.older().size(), given.newer().size());
      show(given.older().data() + older.first, {kept.first, older.count}, before(kept.first));
      show(given.newer().data() + newer.first, {kept.first + older.count, newer.count},
           before(kept.first + older.count));
    } else {
      if (kept.count == 0) return show(nullptr, kept, nullptr);
      auto next = std::ranges::next(std::ranges::begin(given),
                                    static_cast<std::ptrdiff_t>(larger<std::size_t>(kept.first, 1) - 1));
      const item_of<value>* before = kept.first == 0 ? nullptr : address_of(*next++);
      for (std::size_t at = kept.first; at < kept.end();) {
        const item_of<value>* const items = address_of(*next);
        std::size_t count = 1;
        while (at + count < kept.end() && address_of(*++next) == items + count) ++count;
        show(items, {at, count}, before);
        before = items + (count - 1);
        at += count;
      }
    }
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    if constexpr (std::is_lvalue_reference_v<reference>) visit(memory_of(address_of(read(row))));
    const auto list = [&](const auto& part)
                          UNJAG_INLINE_LAMBDA { visit(memory_of(part.data, part.length * Kind::item::stride)); };
    segments(row, wanted, list);
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const
    requires is_ring<value>
  {
    return read(row).validate();
  }
};

}  // namespace unjag::detail
