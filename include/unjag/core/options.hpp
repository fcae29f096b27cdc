// Member types for option structs. Designated initialisers refuse to narrow, so `.multiple_of = an_int` wouldn't
// compile with a plain `size_t`. These accept any number and remember whether it fits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>

#include "arithmetic.hpp"

namespace unjag {

/// An end of a row: where padding goes, or where a cut is made.
enum class side : std::uint8_t { right, left };

/// How offsets count the cells that are added at the end of a flat axis.
enum class filler : std::uint8_t {
  own_sequence,  ///< as one more sequence; flash-attention leaves the gradients of other cells uninitialised
  no_sequence,   ///< not at all, as vLLM does
};

namespace detail {

template <class T>
class option {
 public:
  constexpr option() = default;
  constexpr option(T given)
    requires(!number<T>)
      : value_(given), stated_(true) {}
  template <number U>
    requires half_float<T> || (std::constructible_from<T, U> && !std::is_aggregate_v<T>)
  constexpr option(U given) : value_(fits<T>(given) ? cast_to<T>(given) : T{}), stated_(true), valid_(fits<T>(given)) {}

  [[nodiscard]] constexpr bool stated() const { return stated_; }
  [[nodiscard]] constexpr bool valid() const { return valid_; }
  UNJAG_INLINE constexpr T operator*() const { return value_; }
  [[nodiscard]] constexpr T value_or(T fallback) const { return stated_ ? value_ : fallback; }

 private:
  T value_{};
  bool stated_ = false;
  bool valid_ = true;
};

using size_option = option<std::size_t>;

/// A number that doesn't fit `size_t` reads as 0, so these two refuse negative ones as well.
constexpr bool positive(size_option size) { return *size > 0; }
constexpr bool positive_if_stated(size_option size) { return !size.stated() || positive(size); }

/// A short list held by value, so that options never dangle and never allocate.
template <class T, std::size_t Capacity>
class list_option {
 public:
  constexpr list_option() = default;
  constexpr list_option(std::initializer_list<option<T>> items) { assign(items); }
  template <std::ranges::input_range Items>
    requires number<std::ranges::range_value_t<Items>>
  constexpr list_option(const Items& items) {
    assign(items);
  }

  [[nodiscard]] constexpr bool valid() const { return valid_; }
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr const T* begin() const { return items_; }
  [[nodiscard]] constexpr const T* end() const { return items_ + size_; }
  constexpr bool operator==(const list_option&) const = default;

 private:
  template <class Items>
  constexpr void assign(const Items& items) {
    for (const option<T> item : items) {
      valid_ = valid_ && item.valid() && size_ < Capacity;
      if (valid_) items_[size_++] = *item;
    }
  }

  T items_[Capacity] = {};
  std::uint32_t size_ = 0;
  bool valid_ = true;
};

}  // namespace detail
}  // namespace unjag
