// Seeded input for the property tests, and what they compare.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "check.hpp"

/// The standard fixes this engine's output, but not that of its distributions.
class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}

  int operator()(int low, int high) {
    return low + static_cast<int>(engine_() % static_cast<unsigned>(high - low + 1));
  }
  std::size_t size(int low, int high) { return static_cast<std::size_t>((*this)(low, high)); }
  uj::side side() { return (*this)(0, 1) == 0 ? uj::side::left : uj::side::right; }

  std::vector<int> lengths(int rows, int low, int high) {
    std::vector<int> all(static_cast<std::size_t>(rows));
    for (int& length : all) length = (*this)(low, high);
    return all;
  }

 private:
  std::mt19937 engine_;
};

inline list joined_up(const lists& rows) {
  list all;
  for (const list& row : rows) all.insert(all.end(), row.begin(), row.end());
  return all;
}

inline list sorted(list values) {
  std::ranges::sort(values);
  return values;
}

inline list numbers_below(std::size_t count) {
  list all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

inline lists groups_of(const uj::batch_plan& plan) {
  lists all;
  for (const uj::row_group group : plan) all.push_back(list_of(group));
  return all;
}

template <class T, std::size_t Rank>
lists lists_of(const uj::ragged_rows<T, Rank>& rows) {
  lists all;
  for (const auto row : rows) all.push_back(list_of(row));
  return all;
}

/// One output of each batch of a range, flattened.
template <class Batches, class Field>
lists outputs_of(Batches&& batches, Field field) {
  lists all;
  for (const auto& batch : batches) all.push_back(list_of(batch[field]));
  return all;
}

template <class Batches>
lists source_rows_in(Batches&& batches) {
  lists all;
  for (const auto& batch : batches) all.push_back(list_of(batch.source_rows()));
  return all;
}

template <>
struct doctest::StringMaker<uj::fit_report> {
  static String convert(const uj::fit_report& report) {
    return toString(std::vector{report.rows_cut, report.tokens_cut, report.rows_dropped, report.tokens_dropped,
                                report.rows_split, report.rows_without_target});
  }
};
