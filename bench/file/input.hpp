// The rows that a run works on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "../suite/hand_loop.hpp"

namespace bench {

using token_lists = std::vector<std::span<const std::int32_t>>;

/// A file's rows, less what their masks mark as padding.
struct unmasked_rows : jagged {
  std::size_t rows_with_mask = 0;
  std::uint64_t padding_removed = 0;
};

class input_rows {
 public:
  explicit input_rows(unmasked_rows file) : rows_with_mask(file.rows_with_mask), padding_removed(file.padding_removed) {
    for (std::size_t row = 0; row < file.size(); ++row) rows.push_back(file[row]);
    ids_ = std::move(file.values);
  }

  /// Makes up ids. Rows share them in rotation, so memory doesn't grow with the tokens.
  explicit input_rows(std::span<const std::size_t> lengths) : ids_(rotation + std::ranges::max(lengths)) {
    std::iota(ids_.begin(), ids_.end(), 1);
    std::size_t first = 0;
    for (const std::size_t length : lengths) {
      rows.emplace_back(ids_.data() + first, length);
      first = (first + length) % rotation;
    }
  }
  input_rows(const input_rows&) = delete;

  token_lists rows;
  std::size_t rows_with_mask = 0;
  std::uint64_t padding_removed = 0;

 private:
  static constexpr std::size_t rotation = std::size_t{1} << 22U;

  std::vector<std::int32_t> ids_;
};

}  // namespace bench
