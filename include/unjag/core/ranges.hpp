// Ranges of indices and of addresses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "arithmetic.hpp"

namespace unjag::detail {

/// `first`, `first + 1`...
struct consecutive {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] constexpr std::size_t size() const { return count; }
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t end() const { return first + count; }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t index) const { return first + index; }
};

/// The range of all indices, as a type, so that code for whole rows has no clamping in it.
struct everything {
  static constexpr std::size_t first = 0;
};

/// The overlap of `wanted` with the `length` indices that start at `at`, as a range that counts from `at`.
UNJAG_INLINE constexpr consecutive within(consecutive wanted, std::size_t at, std::size_t length) {
  const std::size_t first = smaller(larger(wanted.first, at) - at, length);
  return {first, smaller(larger(wanted.end(), at) - at, length) - first};
}
UNJAG_INLINE constexpr consecutive within(everything /*wanted*/, std::size_t /*at*/, std::size_t length) {
  return {0, length};
}

/// The indices of `range` that `wanted` picks, which counts from the start of `range`.
template <class Wanted>
UNJAG_INLINE constexpr consecutive subrange(consecutive range, Wanted wanted) {
  const consecutive own = within(wanted, 0, range.count);
  return {range.first + own.first, own.count};
}

UNJAG_INLINE constexpr consecutive common(consecutive a, consecutive b) {
  const consecutive own = within(b, a.first, a.count);
  return {a.first + own.first, own.count};
}

struct address_range {
  std::uintptr_t first = 0;
  std::size_t bytes = 0;

  address_range() = default;
  UNJAG_INLINE address_range(const void* start, std::size_t size)
      : first(reinterpret_cast<std::uintptr_t>(start)), bytes(size) {}

  [[nodiscard]] UNJAG_INLINE bool overlaps(address_range other) const {
    return first < other.first + other.bytes && other.first < first + bytes && bytes != 0 && other.bytes != 0;
  }
};

/// Memory that an object has to itself: the elements of a `std::vector`, or the tensors of a batch. Two such ranges
/// can't overlap, so they needn't be compared.
struct exclusive_range : address_range {};

/// The least range that holds them all.
template <class Ranges>
address_range enclosing(const Ranges& ranges) {
  std::uintptr_t first = highest<std::uintptr_t>;
  std::uintptr_t end = 0;
  for (const address_range one : ranges) {
    if (one.bytes == 0) continue;
    first = smaller(first, one.first);
    end = larger(end, one.first + one.bytes);
  }
  address_range all;
  all.first = smaller(first, end);
  all.bytes = end - all.first;
  return all;
}

/// `std::invoke`, without the time that <functional> takes to compile.
template <class Projection, class Row>
UNJAG_INLINE constexpr decltype(auto) apply_projection(const Projection& projection, Row&& row) {
  if constexpr (std::is_member_pointer_v<Projection>) {
    return std::apply(projection, std::forward_as_tuple(std::forward<Row>(row)));
  } else {
    return projection(std::forward<Row>(row));
  }
}

/// `std::addressof`, without the time that <memory> takes to compile.
template <class T>
UNJAG_INLINE constexpr T* address_of(T& object) {
  return __builtin_addressof(object);
}

template <class T>
UNJAG_INLINE address_range memory_of(const T* first, std::size_t count = 1) {
  return {first, count * sizeof(T)};
}

/// `memory` holds elements of a `Container`. One that can shrink its own allocation is no view.
template <class Container>
UNJAG_INLINE auto stored_in(address_range memory) {
  if constexpr (requires(Container& own) { own.get_allocator(), own.shrink_to_fit(); }) {
    return exclusive_range{memory};
  } else {
    return memory;
  }
}

}  // namespace unjag::detail
