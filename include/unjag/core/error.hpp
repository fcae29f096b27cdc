// Errors are plain values: making one and printing one never allocates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "arithmetic.hpp"

namespace unjag {

/// The kind of an `error`.
enum class errc : std::uint8_t {
  invalid_option = 1,  ///< an option is out of range or contradicts another
  too_long,            ///< a row exceeds a width, length or budget, and no policy says what to do
  misaligned,          ///< aligned fields differ in length
  wrong_shape,         ///< a value doesn't have its declared shape
  wrong_row_count,     ///< columns that belong together differ in their number of rows
  wrong_type,          ///< outside data doesn't have the declared type
  missing_value,       ///< a null, or a value that was never written
  bad_offsets,         ///< offsets decrease or leave their values
  out_of_range,        ///< an index names nothing
  narrowing,           ///< a value doesn't fit the element type
  overflow,            ///< a size doesn't fit `size_t`
  no_room,             ///< the destination is too small
  bad_destination,     ///< the destination is misaligned or overlaps the source
  source_changed,      ///< borrowed rows changed after a view of them was made, or while they were read
  source_failed,       ///< an outside producer reported an error
  out_of_memory,
};

/// An error's text, held by value.
class error_text {
 public:
  [[nodiscard]] constexpr const char* c_str() const UNJAG_LIFETIME { return text_; }
  [[nodiscard]] constexpr std::string_view view() const UNJAG_LIFETIME { return {text_, size_}; }

 private:
  friend struct error;

  constexpr void append(char letter) {
    if (size_ + 1 < sizeof text_) text_[size_++] = letter;
  }
  constexpr void append(std::string_view words) {
    for (const char letter : words) append(letter);
  }
  constexpr void append_number(std::int64_t value) {
    if (value < 0) append('-');
    const auto bits = static_cast<std::uint64_t>(value);
    append_digits(value < 0 ? 0 - bits : bits);
  }
  UNJAG_COLD constexpr void append_digits(std::uint64_t value) {
    if (value >= 10) append_digits(value / 10);
    append(static_cast<char>('0' + value % 10));
  }

  char text_[256] = {};
  std::size_t size_ = 0;
};

/// What was wrong, and in which field and row. It never allocates.
struct error {
  static constexpr std::size_t no_row = detail::overflowed;

  errc code{};
  const char* reason = "";  ///< static text, in which `%e` stands for `expected` and `%a` for `actual`
  std::int64_t expected = 0;
  std::int64_t actual = 0;
  std::string_view field{};  ///< empty if no field is at fault
  std::size_t row = no_row;  ///< the index in the original source

  /// For example: `field 'input_ids', row 3: 9 tokens don't fit a width of 8`.
  [[nodiscard]] UNJAG_COLD constexpr error_text message() const {
    error_text text;
    if (!field.empty()) {
      text.append("field '");
      text.append(field);
      text.append(row == no_row ? "': " : "', ");
    }
    if (row != no_row) {
      text.append("row ");
      text.append_digits(row);
      text.append(": ");
    }
    for (const char* at = reason; *at != 0; ++at) {
      if (at[0] == '%' && (at[1] == 'e' || at[1] == 'a')) {
        text.append_number(*++at == 'e' ? expected : actual);
      } else {
        text.append(*at);
      }
    }
    return text;
  }

  /// This error with its place filled in, where deeper code didn't know better.
  [[nodiscard]] UNJAG_COLD constexpr error at(std::string_view in_field, std::size_t in_row = no_row) const {
    return {code, reason, expected, actual, field.empty() ? in_field : field, row == no_row ? in_row : row};
  }
};

namespace detail {

template <number Expected = int, number Actual = int>
constexpr error fault(errc code, const char* reason, Expected expected = 0, Actual actual = 0) {
  return {code, reason, clamp_to_int64(expected), clamp_to_int64(actual)};
}

constexpr error bad_option(const char* reason) { return {errc::invalid_option, reason}; }

constexpr error size_overflow() { return {errc::overflow, "the size in bytes overflows"}; }

constexpr error rows_changed() { return {errc::source_changed, "a row changed while it was being collated"}; }

template <class To, class From>
constexpr error narrowing_fault(From value) {
  if constexpr (std::integral<From> && std::integral<To>) {
    const To limit = clamp_to_int64(value) < 0 ? lowest<To> : highest<To>;
    return fault(errc::narrowing, "%a doesn't fit the element type, which ends at %e", limit, value);
  } else if constexpr (half_float<From>) {
    return narrowing_fault<To>(cast_to<float>(value));
  } else if constexpr (std::integral<From>) {
    return fault(errc::narrowing, "%a has no equal in the element type", 0, value);
  } else if constexpr (number<From>) {
    if (is_nan(value)) return fault(errc::narrowing, "NaN has no equal in the element type", 0, value);
    if (magnitude_bits(value) == infinite_bits<decltype(magnitude_bits(value))>)
      return fault(errc::narrowing, "infinity has no equal in the element type", 0, value);
    // Whole numbers place it. `std::to_chars` would bring 120 kB and the heap to a microcontroller.
    const std::int64_t whole = clamp_to_int64(value);
    if (whole == lowest<std::int64_t> || whole == highest<std::int64_t>)
      return fault(errc::narrowing, "a value at or beyond %a has no equal in the element type", 0, whole);
    if (static_cast<From>(whole) == value)
      return fault(errc::narrowing, "a value near %a has no equal in the element type", 0, whole);
    return fault(errc::narrowing, "a value between %a and %e has no equal in the element type",
                 whole + (value < 0 ? -1 : 1), whole);
  } else {
    return fault(errc::narrowing, "a value has no equal in the element type");
  }
}

}  // namespace detail
}  // namespace unjag
