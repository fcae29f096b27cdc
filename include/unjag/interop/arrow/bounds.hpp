// One view of Arrow's lists, whether their offsets have 32 bits or 64 or follow from a fixed size.
#pragma once

#include <cstddef>
#include <cstdint>

#include "slice.hpp"

namespace unjag::detail::arrow {

/// Where each item of a slice of lists or strings starts, among its child's items or its letters.
class bounds {
 public:
  /// Checks that they neither fall nor leave what they refer to.
  static result<bounds> of(const slice& lists) {
    bounds made(lists);
    if (lists.items.count == 0) return made;
    if (lists.format.form == form::fixed_lists) {
      if (made[lists.items.count] > largest_size) return fault(errc::overflow, "the number of Arrow values overflows");
      return made;
    }
    const auto offsets = lists.buffer(1, lists.array_end() + 1, lists.format.large ? 8 : 4);
    UNJAG_TRY(offsets);
    made.offsets_ = *offsets;
    // Nothing states how many letters there are, except the array's last offset.
    const std::int64_t limit = smaller(
        lists.format.form == form::strings ? made.offset(lists.array_end()) : lists.child_length(), highest_offset);
    std::int64_t last = made.offset(lists.items.first);
    if (last < 0) return fault(errc::bad_offsets, "the offset %a is negative", 0, last).at({}, 0);
    for (std::size_t i = 0; i < lists.items.count; ++i) {
      const std::int64_t next = made.offset(lists.items[i] + 1);
      if (next < last) return fault(errc::bad_offsets, "the offsets fall from %e to %a", last, next).at({}, i);
      last = next;
    }
    if (last <= limit) return made;
    std::size_t row = 0;
    while (made.offset(lists.items[row] + 1) <= limit) ++row;
    return fault(errc::bad_offsets, "the offset %a is past the %e values", limit, made.offset(lists.items[row] + 1))
        .at({}, row);
  }

  /// For `index` up to and including the number of lists.
  std::size_t operator[](std::size_t index) const {
    if (offsets_ == nullptr) return saturating_multiply(lists_[index], fixed_size_);
    return static_cast<std::size_t>(offset(lists_[index]));
  }

  [[nodiscard]] consecutive all() const {
    return lists_.count == 0 ? consecutive{} : consecutive{(*this)[0], (*this)[lists_.count] - (*this)[0]};
  }

  /// An error about one of `all()`, as an error about its list.
  [[nodiscard]] error lifted(error inner) const {
    if (inner.row == error::no_row) return inner;
    const std::size_t item = (*this)[0] + inner.row;
    for (inner.row = 0; (*this)[inner.row + 1] <= item;) ++inner.row;
    return inner;
  }

  /// The offsets themselves if a column can use them as they are, else null.
  [[nodiscard]] const std::int64_t* shareable() const {
    if (!large_ || offsets_ == nullptr || (*this)[0] != 0 || !is_aligned<std::int64_t>(offsets_)) return nullptr;
    return reinterpret_cast<const std::int64_t*>(offsets_) + lists_.first;
  }

 private:
  static constexpr std::int64_t highest_offset = clamp_to_int64(largest_size);

  explicit bounds(const slice& lists)
      : lists_(lists.items), fixed_size_(lists.format.size), large_(lists.format.large) {}

  [[nodiscard]] std::int64_t offset(std::size_t index) const {
    return large_ ? load<std::int64_t>(offsets_, index) : load<std::int32_t>(offsets_, index);
  }

  consecutive lists_;
  std::size_t fixed_size_;
  bool large_;
  const std::byte* offsets_ = nullptr;
};

}  // namespace unjag::detail::arrow
