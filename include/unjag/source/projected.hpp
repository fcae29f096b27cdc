// `project` chooses the column type for a borrowed field, from the C++ type of its rows. `projected` is the usual
// choice, for rows that are contiguous in the caller's memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <ranges>
#include <type_traits>

#include "../schema/record.hpp"
#include "../schema/traits.hpp"
#include "opaque.hpp"
#include "scattered.hpp"
#include "strided.hpp"

namespace unjag::detail {

/// A view or a pointer: what it refers to stays valid after it is destroyed.
template <class V>
concept non_owning = std::ranges::borrowed_range<V> || std::is_pointer_v<V>;

/// Refers to a container, so that its changes are seen, or holds a copy of a view.
template <class Range>
class range_ref {
  static constexpr bool by_value = std::ranges::view<Range> || non_owning<Range>;

 public:
  static constexpr bool calls_user = std::ranges::view<Range> && !std::ranges::contiguous_range<Range>;

  constexpr explicit range_ref(const Range& range) : held_(hold(range)) {}

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t size() const {
    return static_cast<std::size_t>(std::ranges::size(get()));
  }
  UNJAG_INLINE constexpr decltype(auto) operator()(std::size_t index) const {
    return *(std::ranges::begin(get()) + static_cast<std::ranges::range_difference_t<const Range>>(index));
  }
  /// The memory of the whole container, for the overlap check.
  [[nodiscard]] UNJAG_INLINE auto container() const
    requires std::ranges::contiguous_range<const Range>
  {
    return stored_in<Range>(memory_of(std::ranges::data(get()), size()));
  }
  [[nodiscard]] UNJAG_INLINE constexpr const Range& get() const {
    if constexpr (by_value) {
      return held_;
    } else {
      return *held_;
    }
  }

 private:
  static constexpr auto hold(const Range& range) {
    if constexpr (by_value) {
      return range;
    } else {
      return &range;
    }
  }

  std::conditional_t<by_value, Range, const Range*> held_;
};

/// Whether a `V` can be read in place as a row of `K`, with no copy or conversion.
template <class V, class K>
constexpr bool can_view() {
  using T = typename K::element_type;
  if constexpr (!can_store<V, K>()) {
    return false;
  } else if constexpr (tensor_like<V>) {
    return dense_tensor_of<V, T>;
  } else if constexpr (scalar_kind<K> || std::same_as<K, utf8>) {
    return true;
  } else if constexpr (fixed_kind<inner_of<K>>) {
    return std::ranges::contiguous_range<const V> && laid_out_as<item_of<V>, inner_of<K>>;
  } else {
    using reference = std::ranges::range_reference_t<const V>;
    return std::ranges::random_access_range<const V> &&
           (std::is_lvalue_reference_v<reference> || non_owning<reference>) && can_view<item_of<V>, inner_of<K>>();
  }
}

/// Whether a `V` has the elements of a fixed kind, but not back to back: it is a bitset, or an array of padded structs.
template <class V, class K>
constexpr bool needs_unpacking() {
  if constexpr (!fixed_kind<K> || scalar_kind<K>) {
    return false;
  } else if constexpr (array_size<V> != unknown_size) {
    return padded_as<item_of<V>, inner_of<K>> || needs_unpacking<item_of<V>, inner_of<K>>();
  } else {
    return bit_set<V>;
  }
}

/// Copies the elements of a value that `needs_unpacking` to `out`, and returns the end of what it wrote.
template <class T, class V>
UNJAG_INLINE constexpr T* unpack(T* out, const V& value) {
  if constexpr (tensor_like<V>) {
    auto next = tensor_traits<V>::elements(value);
    for (std::size_t i = 0; i < kind_of<V>::stride; ++i, ++next) *out++ = cast_to<T>(*next);
  } else {
    for (const auto& item : value) out = unpack(out, item);
  }
  return out;
}

/// Whether the type `V` leaves its shape open, so that each row must be checked at run time.
template <class V, class K>
constexpr bool shape_can_differ() {
  if constexpr (tensor_like<V>) {
    return !plain_tensor<V> && !bit_set<V>;
  } else if constexpr (scalar_kind<K> || flat_list_kind<K>) {
    return false;
  } else if constexpr (fixed_kind<K>) {
    return array_size<V> == unknown_size;
  } else {
    return shape_can_differ<item_of<V>, inner_of<K>>();
  }
}

template <flat_list_kind Kind, class Row, class Wanted>
UNJAG_INLINE address_range memory_of_row(const Row& row, Wanted wanted) {
  const consecutive kept = within(wanted, 0, list_length(row));
  return memory_of(row.data() + kept.first * Kind::item::stride, kept.count * Kind::item::stride);
}

/// A row of a fixed kind that holds its own elements, because the projection returned a temporary or they had to be
/// unpacked.
template <fixed_kind Kind>
struct computed_row : std::array<typename Kind::element_type, Kind::stride> {
  static constexpr auto shape() { return Kind::extents; }
  [[nodiscard]] UNJAG_INLINE constexpr auto viewed() const { return fixed_view<Kind>(this->data()); }
};

/// A list that a projection returned by value, such as a small inline vector.
template <flat_list_kind Kind, class List>
struct held_list {
  List list;
  bool given;  ///< false in a blank row that was added to fill the batch

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t size() const {
    return given ? static_cast<std::size_t>(std::ranges::size(list)) : 0;
  }
  [[nodiscard]] UNJAG_INLINE constexpr auto* data() const {
    auto* first = elements_at<typename Kind::item>(std::ranges::data(list));
#if defined(__GNUC__) && !defined(__clang__)
    // Hides the list's size. GCC would warn that a vector is wider, though no whole vector is loaded from such a list.
    // A pragma won't do, since precompiled headers lose it.
    if (!std::is_constant_evaluated()) asm("" : "+r"(first));
#endif
    return first;
  }
  [[nodiscard]] UNJAG_INLINE constexpr auto viewed() const { return list_row<Kind>(data(), size()); }
  [[nodiscard]] constexpr auto* begin() const { return data(); }
  [[nodiscard]] constexpr auto* end() const { return data() + size() * Kind::item::stride; }
  constexpr decltype(auto) operator[](std::size_t index) const { return viewed()[index]; }
};

/// The most items that a list's type can hold. An empty `std::vector` has a `capacity()` of 0, so that member is
/// trusted only on a trivially copyable list, which can't use the heap.
template <class List>
constexpr std::size_t capacity_of() {
  if constexpr (requires { std::integral_constant<std::size_t, List::capacity()>{}; }) {
    return List::capacity();
  } else if constexpr (requires { std::integral_constant<std::size_t, List::static_capacity>{}; }) {
    return List::static_capacity;
  } else if constexpr (array_size<List> != unknown_size) {
    return array_size<List>;
  } else if constexpr (requires {
                         requires std::is_trivially_copyable_v<List>;
                         std::integral_constant<std::size_t, List{}.capacity()>{};
                       }) {
    return List{}.capacity();
  } else if constexpr (requires { std::integral_constant<std::size_t, List::max_size()>{}; }) {
    return List::max_size();
  } else {
    return overflowed;
  }
}

}  // namespace unjag::detail

template <class Kind>
struct unjag::tensor_traits<unjag::detail::computed_row<Kind>> {
  using element_type = typename Kind::element_type;
  using kind = Kind;
  static constexpr auto shape(const detail::computed_row<Kind>& /*row*/) { return Kind::extents; }
  static constexpr const element_type* elements(const detail::computed_row<Kind>& row) { return row.data(); }
};

namespace unjag::detail {

/// The projection returns a temporary that owns its elements, so no pointer to them may be kept.
template <class Reference>
concept short_lived = !std::is_lvalue_reference_v<Reference> && !non_owning<std::remove_cvref_t<Reference>>;

/// A column whose row `i` is `read(i)`, viewed as a `Kind`.
template <class Kind, class Read>
struct projected {
  using kind = Kind;
  using value = std::remove_cvref_t<std::invoke_result_t<const Read&, std::size_t>>;
  using element_type = typename Kind::element_type;
  static constexpr bool unpacked = needs_unpacking<value, Kind>();
  static constexpr bool computed =
      unpacked || (!scalar_kind<Kind> && short_lived<std::invoke_result_t<const Read&, std::size_t>>);
  static constexpr column_traits traits{.borrows = true,
                                        .calls_user = user_reader<Read> || computed,
                                        .most_items = computed && list_kind<Kind> ? capacity_of<value>() : overflowed};

  Read read;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const
    requires(computed && list_kind<Kind>)
  {
    return held_list<Kind, value>{read(row), true};
  }

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const {
    const value& given = read(row);
    if constexpr (scalar_kind<Kind> && !tensor_like<value>) {
      return cast_to<element_type>(given);
    } else if constexpr (std::same_as<Kind, utf8>) {
      return std::string_view(given);
    } else if constexpr (unpacked) {
      computed_row<Kind> own;
      unpack(own.data(), given);
      return own;
    } else if constexpr (computed) {
      computed_row<Kind> own;
      std::memcpy(static_cast<void*>(own.data()), first_element(given), sizeof own);
      return own;
    } else if constexpr (fixed_kind<Kind>) {
      return fixed_view<Kind>(first_element(given));
    } else if constexpr (flat_list_kind<Kind>) {
      return list_row<Kind>(first_element(given), item_count(given));
    } else {
      return list_view(items(given), 0, item_count(given));
    }
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE void sources(std::size_t row, [[maybe_unused]] Wanted wanted, Visit& visit) const {
    // The row object, such as a vector's own pointers, is read too, so a destination must not overlap it either.
    if constexpr (requires {
                    requires Visit::rough;
                    read.container();
                  }) {
      if (!visit.knows_containers) visit(read.container());
    } else if constexpr (std::is_lvalue_reference_v<decltype(read(row))>) {
      visit(memory_of(address_of(read(row))));
    }
    if constexpr (requires { read.pointee(row); }) visit(read.pointee(row));
    if constexpr (computed) {
      return;
    } else if constexpr (flat_list_kind<Kind>) {
      visit(stored_in<value>(memory_of_row<Kind>((*this)[row], wanted)));
    } else if constexpr (list_kind<Kind>) {
      const value& given = read(row);
      if constexpr (std::ranges::contiguous_range<const value>)
        visit(memory_of(std::ranges::data(given), item_count(given)));
      for (std::size_t item = 0; item < item_count(given); ++item) visit(items(given), item, everything{});
    } else if constexpr (!scalar_kind<Kind> && !plain_tensor<value> &&
                         (non_owning<value> || array_size<value> == unknown_size)) {
      visit(memory_of((*this)[row].data(), Kind::stride));
    }
  }

  constexpr status validate(std::size_t row) const
    requires(shape_can_differ<value, Kind>())
  {
    const value& given = read(row);
    if constexpr (tensor_like<value>) {
      UNJAG_TRY(count_items<Kind>(given));
    } else if constexpr (fixed_kind<Kind>) {
      UNJAG_TRY(validate_extent(item_count(given), Kind::extents[0]));
    } else {
      for (std::size_t item = 0; item < item_count(given); ++item) {
        UNJAG_TRY(items(given).validate(item));
      }
    }
    return {};
  }

 private:
  UNJAG_INLINE static constexpr const element_type* first_element(const value& given) {
    if constexpr (tensor_like<value>) {
      return tensor_traits<value>::elements(given);
    } else {
      const void* const first = std::ranges::data(given);  // the items may be arrays of elements
      return static_cast<const element_type*>(first);
    }
  }

  UNJAG_INLINE static constexpr std::size_t item_count(const value& given) {
    if constexpr (tensor_like<value>) {
      const auto& shape = tensor_traits<value>::shape(given);
      return static_cast<std::size_t>(*std::begin(shape));
    } else {
      return static_cast<std::size_t>(std::ranges::size(given));
    }
  }

  static constexpr auto items(const value& given) {
    return projected<inner_of<Kind>, range_ref<value>>{range_ref<value>(given)};
  }
};

/// A contiguous list whose items have exactly the layout of `K`'s.
template <class V, class K>
concept plain_list = token_kind<K> && !run_time_kind<K> && !tensor_like<V> && std::ranges::contiguous_range<const V> &&
                     laid_out_as<item_of<V>, typename K::item>;

/// A list that must be read one item at a time: a lazy range, a returned array whose items need converting, or a list
/// of padded structs.
template <class Reference, class K, class V = std::remove_cvref_t<Reference>>
concept lazy_list = token_kind<K> && ((std::ranges::view<V> && !std::ranges::contiguous_range<V>) ||
                                      (short_lived<Reference> && array_size<V> != unknown_size && !plain_list<V, K>) ||
                                      padded_list<V, K>);

/// `settle` for a borrowed field. A lazy range may not be iterable while it is const, so it skips that check here and
/// `project` applies `can_walk` instead.
template <class F, class Reference>
constexpr auto settle_borrowed() {
  if constexpr (run_time_kind<typename F::kind> || lazy_list<Reference, typename F::kind>) {
    return F{};
  } else {
    return settled<F, std::remove_cvref_t<Reference>>{};
  }
}

/// Makes the column that reads the field `F` through `read`, as an entry. Rows that would have to be copied, or would
/// dangle, fail to compile.
template <class F, class Read>
constexpr auto project(Read read) {
  using reference = std::invoke_result_t<const Read&, std::size_t>;
  using value = std::remove_cvref_t<reference>;
  using known = decltype(settle_borrowed<F, reference>());
  using kind = typename known::kind;
  static_assert(
      about<(!short_lived<reference> || scalar_kind<kind> || is_ring<value> || lazy_list<reference, kind> ||
             plain_list<value, kind> || (fixed_kind<kind> && !run_time_kind<kind> && fixed_kind<kind_of<value>>)),
            typename F::key>,
      "unjag: view of a temporary: return a reference or a view; only a contiguous list may come by value");
  if constexpr (run_time_kind<kind> || lazy_list<reference, kind>) {
    static_assert(
        about<can_walk<value, kind>(), typename F::key>,
        "unjag: wrong type to borrow: give a dense tensor of the field's elements, or a forward range of its items");
    return make_entry<known>(opaque_rows<kind, Read>{std::move(read)});
  } else if constexpr (scatters<value, kind>) {
    return make_entry<known>(scattered<kind, Read>{std::move(read)});
  } else {
    static_assert(
        about<(!can_store<value, kind>() || can_view<value, kind>() || needs_unpacking<value, kind>()),
              typename F::key>,
        "unjag: wrong type to borrow: the elements must be contiguous and of the field's type; a table converts");
    return make_entry<known>(projected<kind, Read>{std::move(read)});
  }
}

/// The same for a view with strides.
template <class F, class Read>
  requires strided_as<std::remove_cvref_t<std::invoke_result_t<const Read&, std::size_t>>, typename F::kind>
constexpr auto project(Read read) {
  return make_entry<F>(strided_rows<typename F::kind, Read>{std::move(read)});
}

}  // namespace unjag::detail
