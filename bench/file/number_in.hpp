#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace bench {

/// NaN unless all of `text` is a decimal number.
inline double number_in(std::string_view text) {
  std::uint32_t whole = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), whole);
  if (failure == std::errc() && stop == text.data() + text.size()) return whole;

  // Before version 20, libc++ has no `from_chars` for floats.
  const std::string copy(text);
  char* end = nullptr;
  const double value = std::strtod(copy.c_str(), &end);
  return end == copy.c_str() + copy.size() && copy.find_first_of("xX") == copy.npos ? value : std::nan("");
}

}  // namespace bench
