// The only way to an incoming array's contents: a slice exists once all that it lets you reach has been checked.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "../../source/column.hpp"
#include "abi.hpp"

namespace unjag::detail::arrow {

enum class form : std::uint8_t { nulls, elements, strings, string_views, lists, fixed_lists, structs };

struct format {
  arrow::form form = form::elements;
  dtype type = dtype::opaque;  ///< of elements
  bool large = false;          ///< offsets have 64 bits
  std::size_t size = 0;        ///< of fixed lists

  [[nodiscard]] constexpr bool is_text() const { return form == form::strings || form == form::string_views; }
  [[nodiscard]] constexpr bool is_leaf() const { return form < form::lists; }

  /// How many an array must have, if it has `given`. Views have any number for their letters. Nulls need none, but
  /// Polars gives them one.
  [[nodiscard]] constexpr std::int64_t buffers(std::int64_t given) const {
    if (form == form::nulls) return given == 1 ? 1 : 0;
    if (form == form::string_views) return larger<std::int64_t>(given, 3);
    return form == form::strings ? 3 : form == form::elements || form == form::lists ? 2 : 1;
  }
};

inline result<format> parse_format(std::string_view text) {
  if (text == "u" || text == "U") return format{.form = form::strings, .large = text == "U"};
  if (text == "+l" || text == "+L") return format{.form = form::lists, .large = text == "+L"};
  if (text == "vu") return format{.form = form::string_views};
  if (text == "n") return format{.form = form::nulls};
  if (text == "+s") return format{.form = form::structs};
  if (text.starts_with("+w:")) {
    std::uint32_t size = 0;
    const auto [end, failure] = std::from_chars(text.data() + 3, text.data() + text.size(), size);
    if (failure == std::errc() && *end == 0) return format{.form = form::fixed_lists, .size = size};
  }
  if (const auto at = std::find(formats.begin(), formats.end(), text); at != formats.end() && !text.empty())
    return format{.type = static_cast<dtype>(at - formats.begin())};
  return fault(errc::wrong_type, "the Arrow type is not a number, bool, string, list or struct that can be read");
}

/// Arrow only recommends alignment.
template <class T>
UNJAG_INLINE T load(const std::byte* values, std::size_t index) {
  T value;
  std::memcpy(static_cast<void*>(&value), values + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
bool is_aligned(const std::byte* values) {
  return reinterpret_cast<std::uintptr_t>(values) % alignof(T) == 0;
}

/// Arrow packs bools.
template <>
UNJAG_INLINE bool load<bool>(const std::byte* values, std::size_t index) {
  return (std::to_integer<unsigned>(values[index / 8]) >> index % 8 & 1U) != 0;
}

constexpr error null_fault() { return fault(errc::missing_value, "a value is null"); }

/// Consecutive items of one array. Only leaves, and a `nullable` slice, may be null. An error's `row` counts from the
/// first of them. Without an array there are no items, and only the type is checked.
class slice {
 public:
  const ArrowSchema* type = nullptr;
  arrow::format format;
  consecutive items;  ///< in the buffers, so the array's own offset is included

  static result<slice> open(const ArrowSchema* schema, const ArrowArray* array, consecutive wanted,
                            bool nullable = false) {
    if (schema == nullptr || schema->release == nullptr || schema->format == nullptr)
      return fault(errc::missing_value, "the Arrow schema is absent or released");
    const auto parsed = parse_format(schema->format);
    UNJAG_TRY(parsed);
    if (schema->dictionary != nullptr && parsed->form != form::elements)
      return fault(errc::wrong_type, "the indices of the Arrow dictionary are not integers");
    slice made(schema, *parsed, array);
    UNJAG_TRY(made.validate_children(*schema));
    if (array == nullptr) return made;
    UNJAG_TRY(made.validate_array(wanted));
    made.items = {static_cast<std::size_t>(array->offset) + wanted.first, wanted.count};
    return if_valid(parsed->is_leaf() || nullable ? status() : made.validate_no_nulls(), made);
  }

  /// The items are indices into `dictionary()`.
  [[nodiscard]] bool encoded() const { return type->dictionary != nullptr; }

  [[nodiscard]] result<slice> dictionary() const {
    const ArrowArray* const entries = array_ == nullptr ? nullptr : array_->dictionary;
    const bool any = entries != nullptr && fits<std::size_t>(entries->length);
    auto all = open(type->dictionary, entries, {0, any ? static_cast<std::size_t>(entries->length) : 0});
    if (all && all->encoded()) return fault(errc::wrong_type, "the Arrow dictionary has a dictionary of its own");
    return all;
  }

  [[nodiscard]] bool is_null(std::size_t item) const {
    return format.form == form::nulls || (validity() != nullptr && !load<bool>(validity(), items[item]));
  }

  /// The array's own count is of all its items, and these may be clear of them.
  status validate_no_nulls() const {
    if (items.count != 0 && format.form == form::nulls) return null_fault().at({}, 0);
    const std::byte* const valid = items.count == 0 ? nullptr : validity();
    for (std::size_t i = 0; valid != nullptr && i < items.count; ++i) {
      if (valid[items[i] / 8] == std::byte{0xff}) {
        i += 7 - items[i] % 8;
      } else if (is_null(i)) {
        return null_fault().at({}, i);
      }
    }
    return {};
  }

  [[nodiscard]] result<slice> child(std::int64_t index, consecutive wanted, bool nullable = false) const {
    if (array_ == nullptr) return open(type->children[index], nullptr, {});
    return open(type->children[index], array_->children[index], wanted, nullable);
  }

  /// The start of a buffer that must have `count` items of `width` bytes.
  [[nodiscard]] result<const std::byte*> buffer(std::size_t index, std::size_t count, std::size_t width) const {
    if (saturating_multiply(count, width) > largest_size) return size_overflow();
    if (array_->buffers[index] == nullptr) return fault(errc::missing_value, "Arrow buffer %a is absent", 0, index);
    return static_cast<const std::byte*>(array_->buffers[index]);
  }

  [[nodiscard]] std::size_t buffer_count() const { return static_cast<std::size_t>(array_->n_buffers); }
  /// The end of the whole array in its buffers.
  [[nodiscard]] std::size_t array_end() const { return static_cast<std::size_t>(array_->offset + array_->length); }
  [[nodiscard]] std::int64_t child_length() const { return array_->children[0]->length; }

 private:
  slice(const ArrowSchema* schema, arrow::format parsed, const ArrowArray* array)
      : type(schema), format(parsed), array_(array) {}

  template <class Struct>
  status validate_children(const Struct& parent) const {
    const std::int64_t expected = format.form == form::structs ? larger<std::int64_t>(type->n_children, 0)
                                  : format.form == form::lists || format.form == form::fixed_lists ? 1
                                                                                                   : 0;
    if (parent.n_children != expected)
      return fault(errc::wrong_type, "%a Arrow children where %e are needed", expected, parent.n_children);
    for (std::int64_t i = 0; i < expected; ++i) {
      if (parent.children == nullptr || parent.children[i] == nullptr)
        return fault(errc::missing_value, "Arrow child %a is absent", 0, i);
    }
    return {};
  }

  status validate_array(consecutive wanted) const {
    const ArrowArray& array = *array_;
    if (array.release == nullptr) return fault(errc::missing_value, "the Arrow array is released");
    if ((array.dictionary != nullptr) != encoded())
      return fault(errc::wrong_type, "only one of the Arrow array and its schema has a dictionary");
    if (const std::int64_t given = array.buffers == nullptr ? 0 : array.n_buffers; given != format.buffers(given))
      return fault(errc::wrong_type, "%a Arrow buffers where %e are needed", format.buffers(given), given);
    UNJAG_TRY(validate_children(array));
    if (array.offset < 0 || array.length < 0 || array.length > clamp_to_int64(largest_size) - array.offset)
      return fault(errc::bad_offsets, "the Arrow array has the offset %e and the length %a", array.offset,
                   array.length);
    if (const std::size_t end = saturating_add(wanted.first, wanted.count);
        end > static_cast<std::size_t>(array.length))
      return fault(errc::bad_offsets, "the Arrow array has %a items, but its parent needs %e", end, array.length);
    const std::int64_t nulls = array.null_count;  // -1 if they haven't been counted
    if (format.form != form::nulls && (nulls < -1 || nulls > array.length || (nulls > 0 && validity() == nullptr)))
      return fault(errc::missing_value, "the Arrow array's count of %a nulls can't be right", 0, nulls);
    return {};
  }

  /// Null if all are valid.
  [[nodiscard]] const std::byte* validity() const {
    return array_->null_count == 0 ? nullptr : static_cast<const std::byte*>(array_->buffers[0]);
  }

  const ArrowArray* array_;
};

}  // namespace unjag::detail::arrow
