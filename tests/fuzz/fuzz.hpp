// What the fuzz targets share. Their checks are `assert`s.
#pragma once

#undef NDEBUG
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <vector>

using list = std::vector<std::int64_t>;
using lists = std::vector<list>;

inline list list_of(const auto& values) { return {values.begin(), values.end()}; }

inline lists lists_of(const auto& rows, auto field) {
  lists all;
  for (const auto row : rows) all.push_back(list_of(row[field]));
  return all;
}

inline list end_to_end(const lists& rows) {
  list all;
  for (const list& row : rows) all.insert(all.end(), row.begin(), row.end());
  return all;
}

inline std::int64_t length_of(const list& row) { return static_cast<std::int64_t>(row.size()); }

inline std::int64_t longest_of(const lists& rows) {
  std::int64_t longest = 0;
  for (const list& row : rows) longest = std::max(longest, length_of(row));
  return longest;
}

/// The cells of `rows` at one width.
inline list pad_by_hand(lists rows, std::int64_t width, std::int64_t value = 0, bool on_left = false) {
  for (list& row : rows) {
    row.insert(on_left ? row.begin() : row.end(), static_cast<std::size_t>(width - length_of(row)), value);
  }
  return end_to_end(rows);
}
