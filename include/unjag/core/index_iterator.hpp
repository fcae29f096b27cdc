#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include "build.hpp"

namespace unjag::detail {

/// A random-access iterator over anything whose `operator[]` returns a `Value`.
template <class Indexed, class Value, bool CanFail>
class index_iterator {
 public:
  using iterator_concept = std::random_access_iterator_tag;
  using iterator_category = std::input_iterator_tag;
  using value_type = Value;
  using reference = Value;
  using difference_type = std::ptrdiff_t;

  constexpr index_iterator() = default;
  constexpr index_iterator(const Indexed* range, std::size_t index)
      : range_(range), index_(static_cast<difference_type>(index)) {}

  template <class = this_build_if<CanFail>>
  constexpr Value operator[](difference_type steps) const {
    return (*range_)[static_cast<std::size_t>(index_ + steps)];
  }
  template <class = this_build_if<CanFail>>
  constexpr Value operator*() const {
    return (*this)[0];
  }

  constexpr index_iterator& operator+=(difference_type steps) {
    index_ += steps;
    return *this;
  }
  constexpr index_iterator& operator-=(difference_type steps) { return *this += -steps; }
  constexpr index_iterator& operator++() { return *this += 1; }
  constexpr index_iterator& operator--() { return *this -= 1; }
  constexpr index_iterator operator++(int) { return ++*this - 1; }
  constexpr index_iterator operator--(int) { return --*this + 1; }

  friend constexpr index_iterator operator+(index_iterator at, difference_type steps) { return at += steps; }
  friend constexpr index_iterator operator+(difference_type steps, index_iterator at) { return at += steps; }
  friend constexpr index_iterator operator-(index_iterator at, difference_type steps) { return at -= steps; }
  friend constexpr difference_type operator-(index_iterator a, index_iterator b) { return a.index_ - b.index_; }
  friend constexpr bool operator==(index_iterator a, index_iterator b) { return a.index_ == b.index_; }
  friend constexpr auto operator<=>(index_iterator a, index_iterator b) { return a.index_ <=> b.index_; }

 private:
  const Indexed* range_ = nullptr;
  difference_type index_ = 0;
};

/// Gives `begin`, `end` and `empty` to a class with `size` and `operator[]`.
template <class Derived, class Value, bool CanFail = false>
class indexed_range {
 public:
  using iterator = index_iterator<Derived, Value, CanFail>;

  [[nodiscard]] constexpr iterator begin() const { return {&self(), 0}; }
  [[nodiscard]] constexpr iterator end() const { return {&self(), self().size()}; }
  [[nodiscard]] constexpr bool empty() const { return self().size() == 0; }

 private:
  [[nodiscard]] constexpr const Derived& self() const { return static_cast<const Derived&>(*this); }
};

}  // namespace unjag::detail
