// *Opaque* columns: borrowed rows whose items can't be reached by a pointer and a compile-time stride. These are lazy
// ranges, lists of padded structs, and rows with an extent that is known only at run time. They can be collated, but
// not cut or joined.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <ranges>
#include <type_traits>

#include "../schema/traits.hpp"
#include "column.hpp"
#include "ring.hpp"

namespace unjag::detail {

template <class V, class T>
concept contiguous_of = std::ranges::contiguous_range<const V> && std::same_as<item_of<V>, T>;

template <class V, class T>
concept dense_tensor_of =
    tensor_like<V> && std::same_as<decltype(tensor_traits<V>::elements(std::declval<const V&>())), const T*>;

/// A ring, a span or a container of structs that are larger than the elements that they hold.
template <class V, class K>
concept padded_list = token_kind<K> && list_like<V> && padded_as<item_of<V>, typename K::item> &&
                      (std::ranges::contiguous_range<const V> || !std::ranges::view<V>);

/// Whether a `V` can be a row of an opaque column of kind `K`.
template <class V, class K>
constexpr bool can_walk() {
  using T = typename K::element_type;
  if constexpr (tensor_like<V> || image_kind<K>) {
    return dense_tensor_of<V, T>;
  } else if constexpr (fixed_kind<K>) {
    return contiguous_of<V, T>;
  } else if constexpr (!std::ranges::forward_range<V> || !token_kind<K>) {
    return false;
  } else if constexpr (run_time_kind<K>) {
    return contiguous_of<std::ranges::range_value_t<V>, T>;
  } else if constexpr (scalar_kind<typename K::item>) {
    return widens_to<std::ranges::range_value_t<V>, T>;
  } else {
    return starts_as<std::ranges::range_value_t<V>, typename K::item>;
  }
}

/// Row `i` is `read(i)`, as a `tensor_view` or as a range of items.
template <class Kind, class Read>
struct opaque_rows {
  using kind = Kind;
  using reference = std::invoke_result_t<const Read&, std::size_t>;
  using value = std::remove_cvref_t<reference>;
  static constexpr column_traits traits{
      .borrows = true, .opaque = true, .calls_user = user_reader<Read> || std::ranges::view<value>};

  Read read;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const {
    using dense_row = tensor_view<const typename Kind::element_type, row_rank<Kind>>;
    if constexpr (tensor_like<value>) {
      const value& given = read(row);
      const auto& stated = tensor_traits<value>::shape(given);
      typename dense_row::shape_type shape{};
      auto next = std::begin(stated);
      for (std::size_t& extent : shape) extent = static_cast<std::size_t>(*next++);
      return dense_row(tensor_traits<value>::elements(given), shape);
    } else if constexpr (fixed_kind<Kind>) {
      const value& given = read(row);
      return dense_row(std::ranges::data(given), {static_cast<std::size_t>(std::ranges::size(given))});
    } else if constexpr (std::is_lvalue_reference_v<reference> && !std::ranges::view<value>) {
      return std::ranges::ref_view(read(row));
    } else {
      return read(row);
    }
  }

  constexpr status validate(std::size_t row) const
    requires tensor_like<value>
  {
    UNJAG_TRY(count_items<Kind>(read(row)));
    return {};
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const
    requires is_ring<value>
  {
    return read(row).validate();
  }

  /// The memory behind a lazy range is unknown, so the overlap check can't cover it.
  template <class Wanted, class Visit>
  UNJAG_INLINE void sources([[maybe_unused]] std::size_t row, Wanted /*wanted*/, [[maybe_unused]] Visit& visit) const {
    if constexpr (padded_list<value, Kind>) {
      const value& given = read(row);
      if constexpr (std::is_lvalue_reference_v<reference>) visit(memory_of(address_of(given)));
      visit_items(given, visit);
    } else if constexpr (std::is_lvalue_reference_v<reference>) {
      visit(memory_of(address_of(read(row))));
    }
    if constexpr (run_time_kind<Kind>) {
      auto own = (*this)[row];
      if constexpr (tensor_like<decltype(own)>) {
        visit(memory_of(own.data(), own.size()));
      } else {
        for (const auto& item : own) visit(memory_of(std::ranges::data(item), std::ranges::size(item)));
      }
    }
  }

 private:
  template <class Items, class Visit>
  UNJAG_INLINE static void visit_items([[maybe_unused]] const Items& items, [[maybe_unused]] Visit& visit) {
    if constexpr (is_ring<Items>) {
      visit_items(items.older(), visit);
      visit_items(items.newer(), visit);
    } else if constexpr (std::ranges::contiguous_range<const Items>) {
      visit(memory_of(std::ranges::data(items), static_cast<std::size_t>(std::ranges::size(items))));
    } else if constexpr (std::is_lvalue_reference_v<std::ranges::range_reference_t<const Items>>) {
      for (const auto& item : items) visit(memory_of(address_of(item)));
    }
  }
};

/// A row's range of items, or nothing for a blank row that was added to fill the batch.
template <class Row>
struct items_or_none : std::optional<Row> {
  [[nodiscard]] constexpr std::size_t size() const { return this->has_value() ? list_length(**this) : 0; }
};

/// The last extent of an item, or 1 if the items are scalars.
template <class Kind>
inline constexpr std::size_t channels_of = leaf_of<Kind>::extents.empty() ? 1 : leaf_of<Kind>::extents.back();

/// Stores one item of a lazy range.
template <class Kind, class Item>
UNJAG_INLINE constexpr void store_item(typename Kind::element_type* out, const Item& item) {
  if constexpr (scalar_kind<typename Kind::item>) {
    *out = cast_to<typename Kind::element_type>(item);
  } else {
    std::memcpy(static_cast<void*>(out), elements_at<typename Kind::item>(&item), sizeof *out * Kind::item::stride);
  }
}

/// Calls `visit(index of the first item, elements, number of items, last extent of an item)` until up to `most` items
/// of an opaque row are covered. The elements are valid only during the call.
template <class Kind, class Row, class Visit>
UNJAG_INLINE constexpr void for_each_item(Row row, std::size_t most, Visit visit) {
  if constexpr (requires { row.has_value(); }) {
    if (row.has_value()) for_each_item<Kind>(std::move(*row), most, visit);
  } else if constexpr (tensor_like<Row>) {
    visit(std::size_t{0}, row.data(), smaller(list_length(row), most), row.shape().back());
  } else {
    auto next = std::ranges::begin(row);
    for (std::size_t index = 0; index < most && next != std::ranges::end(row); ++index, ++next) {
      const std::ranges::range_value_t<Row>& item = *next;
      if constexpr (run_time_kind<Kind>) {
        visit(index, std::ranges::data(item), std::size_t{1}, static_cast<std::size_t>(std::ranges::size(item)));
      } else {
        std::array<typename Kind::element_type, Kind::item::stride> elements;
        store_item<Kind>(elements.data(), item);
        visit(index, std::as_const(elements).data(), std::size_t{1}, channels_of<Kind>);
      }
    }
  }
}

}  // namespace unjag::detail
