// The numbers or strings at the bottom of a column, wherever they are: in its own buffers, or in a dictionary's.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "../../core/buffer.hpp"
#include "bounds.hpp"

namespace unjag::detail::arrow {

/// Calls `visit(T{})` if `type` is a built-in `T`.
template <class Visit>
void with_number_type(dtype type, Visit visit) {
  [&]<class... T>(T... each) { ((type == dtype_of<T> ? visit(each) : void()), ...); }(
      bool{}, std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{}, std::uint16_t{},
      std::uint32_t{}, std::uint64_t{}, float16{}, float{}, double{});
}

class leaves {
 public:
  /// Checks the indices into a dictionary. Entries that none of them names are never read.
  static result<leaves> of(const slice& from, allocator memory) {
    if (!from.encoded()) return leaves(from, from.items.count);
    const auto entries = from.dictionary();
    UNJAG_TRY(entries);
    leaves made(*entries, from.items.count);
    status outcome = fault(errc::wrong_type, "the indices of the Arrow dictionary are not integers");
    with_number_type(from.format.type, [&]<class Index>(Index /*type*/) {
      if constexpr (std::integral<Index> && !std::same_as<Index, bool>) outcome = made.decode<Index>(from, memory);
    });
    return if_valid(outcome, std::move(made));
  }

  slice values;
  std::size_t count;

  /// They are `values` itself, with no null.
  [[nodiscard]] bool plain() const { return entries_.size() == 0 && values.validate_no_nulls().ok(); }
  [[nodiscard]] bool is_null(std::size_t leaf) const { return item(leaf) == null || values.is_null(item(leaf)); }
  /// In the buffers of `values`.
  [[nodiscard]] std::size_t place(std::size_t leaf) const { return values.items[item(leaf)]; }

  [[nodiscard]] result<std::string_view> text(std::size_t leaf) const {
    if (is_null(leaf)) return null_fault();
    if (values.format.form == form::string_views) return viewed_text(place(leaf));
    slice one = values;
    one.items = {place(leaf), 1};
    return and_then(bounds::of(one), [&](const bounds& ends) { return letters(2, ends.all()); });
  }

 private:
  static constexpr std::size_t null = overflowed;

  leaves(const slice& from, std::size_t size) : values(from), count(size) {}

  [[nodiscard]] std::size_t item(std::size_t leaf) const { return entries_.size() == 0 ? leaf : entries_[leaf]; }

  template <class Index>
  status decode(const slice& indices, allocator memory) {
    if (count == 0) return {};
    const auto bytes = indices.buffer(1, indices.items.end(), sizeof(Index));
    UNJAG_TRY(bytes);
    buffer<std::size_t> entries(memory);
    UNJAG_TRY(entries.assign(count, null));
    for (std::size_t i = 0; i < count; ++i) {
      if (indices.is_null(i)) continue;
      const auto index = load<Index>(*bytes, indices.items[i]);
      if (std::cmp_less(index, 0) || std::cmp_greater_equal(index, values.items.count)) {
        return fault(errc::out_of_range, "there is no entry %a in a dictionary of %e", values.items.count, index)
            .at({}, i);
      }
      entries[i] = static_cast<std::size_t>(index);
    }
    entries_ = std::move(entries).share();
    return {};
  }

  [[nodiscard]] result<std::string_view> letters(std::size_t buffer, consecutive range) const {
    if (range.count == 0) return std::string_view();
    return transform(values.buffer(buffer, range.end(), 1), [&](const std::byte* first) {
      return std::string_view(reinterpret_cast<const char*>(first) + range.first, range.count);
    });
  }

  /// A view is a length, then the letters if they fit, and else a prefix, a buffer and an offset in it. The array's
  /// last buffer has the sizes of those.
  [[nodiscard]] result<std::string_view> viewed_text(std::size_t index) const {
    struct view {
      std::int32_t length, prefix, buffer, offset;
    };
    constexpr std::size_t first_of_letters = 2;
    const auto views = values.buffer(1, index + 1, sizeof(view));
    UNJAG_TRY(views);
    const auto one = load<view>(*views, index);
    const auto length = static_cast<std::size_t>(one.length);
    if (length <= sizeof(view) - sizeof one.length)
      return letters(1, {index * sizeof(view) + sizeof one.length, length});

    const auto outside = fault(errc::bad_offsets, "a string view of %a bytes leaves its buffers", 0, one.length);
    const std::size_t buffers = values.buffer_count() - first_of_letters - 1;
    const auto buffer = static_cast<std::size_t>(one.buffer);
    if (one.length < 0 || one.offset < 0 || buffer >= buffers) return outside;
    const auto sizes = values.buffer(first_of_letters + buffers, buffers, sizeof(std::int64_t));
    UNJAG_TRY(sizes);
    if (std::int64_t{one.offset} + one.length > load<std::int64_t>(*sizes, buffer)) return outside;
    return letters(first_of_letters + buffer, {static_cast<std::size_t>(one.offset), length});
  }

  shared_array<std::size_t> entries_;  ///< of each leaf in the dictionary; none without one
};

}  // namespace unjag::detail::arrow
