// What the surface programs share.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unjag/unjag.hpp>
#include <utility>
#include <vector>

#include "expect.hpp"

namespace uj = unjag;

using list = std::vector<std::int32_t>;

namespace col {
inline constexpr uj::field<"ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"other", uj::ragged<std::int32_t>> other;
inline constexpr uj::field<"tags", uj::ragged<std::int32_t>, uj::aligned_with<ids, -100>> tags;
inline constexpr uj::field<"words", uj::ragged<std::int32_t>, uj::aligned_with<ids, -1>> words;
inline constexpr uj::field<"mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"label", uj::scalar<std::int64_t>> label;
inline constexpr uj::field<"box", uj::dense<float, 2>> box;
inline constexpr uj::field<"points", uj::ragged<float, 2>> points;
inline constexpr uj::field<"choices", uj::ragged<uj::ragged<std::int32_t>>> choices;
inline constexpr uj::field<"text", uj::utf8> text;
inline constexpr uj::field<"pieces", uj::ragged<uj::utf8>> pieces;
}  // namespace col

// A temporary dataset can't be indexed. The row from this one is valid until the end of the full expression.
auto row_of(const auto& rows, std::size_t index) { return rows[index]; }

// Runs backwards, since an executor may choose any order.
struct executor {
  template <class Task>
  void operator()(std::size_t count, Task&& task) const {
    while (count > 0) task(--count);
  }
};
