// How the examples check their results.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <ranges>
#include <source_location>

inline void expect(bool holds, std::source_location at = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: not as expected\n", at.file_name(), static_cast<unsigned>(at.line()));
  std::exit(EXIT_FAILURE);
}

/// A tensor is compared element by element, in row-major order.
template <std::ranges::input_range Range>
void expect(const Range& values, std::initializer_list<std::ranges::range_value_t<Range>> wanted,
            std::source_location at = std::source_location::current()) {
  expect(std::ranges::equal(values, wanted), at);
}
