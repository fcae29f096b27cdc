// Checks that stay on under NDEBUG and need neither the heap nor exceptions.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

inline void expect(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
  std::exit(1);
}

template <class Range>
bool equals(const Range& range, std::initializer_list<long long> values) {
  return std::equal(range.begin(), range.end(), values.begin(), values.end(),
                    [](auto actual, long long wanted) { return static_cast<long long>(actual) == wanted; });
}

template <class Outcome, class Code>
bool fails(const Outcome& outcome, Code code) {
  return !outcome && outcome.error().code == code;
}
