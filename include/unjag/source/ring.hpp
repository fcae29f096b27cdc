// `ring`: a view of a ring buffer's items, which `borrow` can read as a row.
#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>

#include "../core/index_iterator.hpp"
#include "../core/options.hpp"
#include "../core/result.hpp"

namespace unjag {

/// The items of a ring buffer, oldest first: `count` of them from index `head` on, wrapping at the end of `storage`.
/// It refers to the storage. A head or a count that the storage can't have gives no items, and an error when collated.
template <class T>
class UNJAG_VIEW ring : public detail::indexed_range<ring<T>, T> {
 public:
  constexpr ring() = default;

  template <std::ranges::contiguous_range Storage>
    requires std::ranges::borrowed_range<Storage>
  UNJAG_INLINE constexpr ring(Storage&& storage, detail::size_option head, detail::size_option count) {
    const std::span<const T> all(storage);
    valid_ =
        head.valid() && count.valid() && *head < detail::larger<std::size_t>(all.size(), 1) && *count <= all.size();
    if (!valid_) return;
    older_ = all.subspan(*head, detail::smaller(*count, all.size() - *head));
    newer_ = all.first(*count - older_.size());
  }

  [[nodiscard]] constexpr std::size_t size() const { return older_.size() + newer_.size(); }

  /// The index is not checked.
  constexpr const T& operator[](std::size_t index) const {
    return index < older_.size() ? older_[index] : newer_[index - older_.size()];
  }

  /// The items before it wraps.
  [[nodiscard]] constexpr std::span<const T> older() const { return older_; }
  /// The items after it wraps.
  [[nodiscard]] constexpr std::span<const T> newer() const { return newer_; }

  /// Whether the head and the count were within the storage.
  constexpr status validate() const {
    return valid_ ? status() : detail::fault(errc::out_of_range, "the ring's head or count is outside its storage");
  }

 private:
  std::span<const T> older_;
  std::span<const T> newer_;
  bool valid_ = true;
};

template <std::ranges::contiguous_range Storage, class Head, class Count>
ring(Storage&&, Head, Count) -> ring<std::ranges::range_value_t<Storage>>;

namespace detail {

template <class V>
inline constexpr bool is_ring = false;
template <class T>
inline constexpr bool is_ring<ring<T>> = true;

}  // namespace detail
}  // namespace unjag
