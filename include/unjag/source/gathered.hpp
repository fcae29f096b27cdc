// The view that `row[field]` returns for a joined or packed row. The row is copied into one block of memory, and every
// view and iterator of it shares ownership of that block.
#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

#include "../core/owner.hpp"
#include "../core/tensor_view.hpp"

namespace unjag::detail {

/// Iterators compare by index, not address, so `row[f].begin()` and `row[f].end()` form a range even if the two calls
/// gathered the row into different blocks.
template <class View>
class gathered_iterator {
  using plain = decltype(std::declval<const View&>().begin());

 public:
  using value_type = typename View::value_type;
  using element_type = const value_type;
  using reference = const value_type&;
  using pointer = const value_type*;
  using difference_type = std::ptrdiff_t;

  gathered_iterator() = default;
  gathered_iterator(const View& whole, std::size_t index, owner keeper)
      : first_(whole.data()), index_(static_cast<difference_type>(index)), keeper_(std::move(keeper)) {}

  reference operator*() const { return first_[index_]; }
  pointer operator->() const { return first_ + index_; }
  reference operator[](difference_type steps) const { return first_[index_ + steps]; }

  /// Converts to the plain view's iterator, which is what a table's row gives.
  template <std::same_as<plain> Plain>
  operator Plain() const UNJAG_LIFETIME {
    if constexpr (std::is_pointer_v<Plain>) {
      return first_ + index_;
    } else {
      return View(first_, static_cast<std::size_t>(index_)).end();
    }
  }

  gathered_iterator& operator+=(difference_type steps) {
    index_ += steps;
    return *this;
  }
  gathered_iterator& operator-=(difference_type steps) { return *this += -steps; }
  gathered_iterator& operator++() { return *this += 1; }
  gathered_iterator& operator--() { return *this -= 1; }
  gathered_iterator operator++(int) { return ++*this - 1; }
  gathered_iterator operator--(int) { return --*this + 1; }

  friend gathered_iterator operator+(gathered_iterator at, difference_type steps) { return std::move(at += steps); }
  friend gathered_iterator operator+(difference_type steps, gathered_iterator at) { return std::move(at += steps); }
  friend gathered_iterator operator-(gathered_iterator at, difference_type steps) { return std::move(at -= steps); }
  friend difference_type operator-(const gathered_iterator& a, const gathered_iterator& b) {
    return a.index_ - b.index_;
  }
  friend bool operator==(const gathered_iterator& a, const gathered_iterator& b) { return a.index_ == b.index_; }
  friend auto operator<=>(const gathered_iterator& a, const gathered_iterator& b) { return a.index_ <=> b.index_; }

 private:
  pointer first_ = nullptr;
  difference_type index_ = 0;
  owner keeper_;
};

/// A `std::span` or a `tensor_view` that keeps its elements alive. So do the subviews and iterators taken from it.
template <class View>
class UNJAG_OWNER gathered : public View {
 public:
  using iterator = gathered_iterator<View>;

  gathered(View whole, owner keeper) : View(whole), keeper_(std::move(keeper)) {}

  [[nodiscard]] iterator begin() const { return {*this, 0, keeper_}; }
  [[nodiscard]] iterator end() const { return {*this, this->size(), keeper_}; }
  [[nodiscard]] auto rbegin() const { return std::reverse_iterator(end()); }
  [[nodiscard]] auto rend() const { return std::reverse_iterator(begin()); }
  [[nodiscard]] auto data() const UNJAG_LIFETIME { return View::data(); }

  template <std::integral... Index>
    requires std::invocable<const View&, Index...>
  const auto& operator()(Index... index) const UNJAG_LIFETIME {
    return View::operator()(index...);
  }

  decltype(auto) operator[](std::size_t index) const UNJAG_LIFETIME
    requires std::is_reference_v<decltype(std::declval<const View&>()[0])>
  {
    return View::operator[](index);
  }
  auto operator[](std::size_t index) const { return sharing(View::operator[](index)); }

  [[nodiscard]] auto first(std::size_t count) const { return sharing(View::first(count)); }
  [[nodiscard]] auto last(std::size_t count) const { return sharing(View::last(count)); }
  [[nodiscard]] auto subspan(std::size_t from, std::size_t count = std::dynamic_extent) const {
    return sharing(View::subspan(from, count));
  }
  template <std::size_t Count>
  [[nodiscard]] auto first() const {
    return sharing(View::template first<Count>());
  }
  template <std::size_t Count>
  [[nodiscard]] auto last() const {
    return sharing(View::template last<Count>());
  }
  template <std::size_t From, std::size_t Count = std::dynamic_extent>
  [[nodiscard]] auto subspan() const {
    return sharing(View::template subspan<From, Count>());
  }

 private:
  template <class Part>
  [[nodiscard]] gathered<Part> sharing(Part part) const {
    return {part, keeper_};
  }

  owner keeper_;
};

}  // namespace unjag::detail

/// If an iterator has a contiguous `iterator_concept` as a member, libc++ subtracts addresses, which is wrong for
/// iterators into two blocks. Declaring it here avoids that, and still satisfies `std::contiguous_iterator`.
template <class View>
struct std::iterator_traits<unjag::detail::gathered_iterator<View>>  // NOLINT(bugprone-std-namespace-modification)
    : std::iterator_traits<const typename View::value_type*> {};
