// Comparisons that print well.
#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <unjag/unjag.hpp>
#include <vector>

#include "fields.hpp"

using list = std::vector<std::int64_t>;
using lists = std::vector<list>;

template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& items) {
    String text = "[";
    for (const auto& item : items) text += toString(item) + " ";
    return text + "]";
  }
};

template <class Range>
list list_of(const Range& values) {
  list all;
  for (const auto value : values) all.push_back(static_cast<std::int64_t>(value));
  return all;
}

/// The rows of a tensor, each flattened.
template <class T, std::size_t Rank>
lists lists_of(uj::tensor_view<T, Rank> view) {
  lists all;
  for (std::size_t row = 0; row < view.shape()[0]; ++row) all.push_back(list_of(view[row]));
  return all;
}

template <class Dataset, class Field>
lists lists_of(const Dataset& rows, Field field) {
  lists all;
  for (const auto row : rows) all.push_back(list_of(row[field]));
  return all;
}

template <class Dataset>
list source_rows_of(const Dataset& rows) {
  list all;
  for (std::size_t row = 0; row < rows.size(); ++row) all.push_back(static_cast<std::int64_t>(rows.source_row(row)));
  return all;
}

template <class Outcome>
std::string message_of(const Outcome& outcome) {
  return outcome.ok() ? "no error" : outcome.error().message().c_str();
}

template <class Outcome>
uj::errc code_of(const Outcome& outcome) {
  return outcome.ok() ? uj::errc{} : outcome.error().code;
}

/// Row `r` has the tokens `100 * r`, `100 * r + 1`...
inline uj::table<col::ids> rows_of_lengths(const std::vector<int>& lengths) {
  std::vector<std::vector<std::int32_t>> rows;
  for (const int length : lengths) {
    const auto first = static_cast<std::int32_t>(100 * rows.size());
    auto& row = rows.emplace_back();
    for (int i = 0; i < length; ++i) row.push_back(first + i);
  }
  return uj::table{col::ids = rows};
}
