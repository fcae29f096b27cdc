// The baseline that matters: what a careful engineer writes without a library. It reuses its buffers, writes each cell
// once, and checks nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bench {

/// Rows stored end to end: row `i` is `values[offsets[i], offsets[i + 1])`.
struct jagged {
  std::vector<std::int32_t> values;
  std::vector<std::int64_t> offsets{0};

  std::size_t size() const { return offsets.size() - 1; }
  std::span<const std::int32_t> operator[](std::size_t row) const {
    return {values.data() + offsets[row], static_cast<std::size_t>(offsets[row + 1] - offsets[row])};
  }
};

/// The first `size` cells of a buffer that never shrinks, so that reusing it neither allocates nor clears.
template <class T>
T* reuse(std::vector<T>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

template <class Rows>
std::size_t longest(const Rows& rows, std::span<const std::size_t> picked) {
  std::size_t width = 0;
  for (const std::size_t row : picked) width = std::max(width, rows[row].size());
  return width;
}

/// Ids and their mask are the first `rows * width` cells of each buffer.
template <class T = std::int64_t>
struct hand_batch {
  std::vector<T> ids, mask;
  std::size_t rows = 0, width = 0;
};

/// Pads the picked rows on the right. `rows[i]` is any contiguous range.
template <class T, class Rows>
void hand_loop(hand_batch<T>& batch, const Rows& rows, std::span<const std::size_t> picked, T pad = 0) {
  const std::size_t width = longest(rows, picked);
  batch.rows = picked.size();
  batch.width = width;
  T* ids = reuse(batch.ids, picked.size() * width);
  T* mask = reuse(batch.mask, picked.size() * width);
  for (const std::size_t index : picked) {
    const auto& row = rows[index];
    const std::size_t length = row.size();
    std::fill(std::copy_n(row.data(), length, ids), ids + width, pad);
    std::fill(std::fill_n(mask, length, T{1}), mask + width, T{0});
    ids += width;
    mask += width;
  }
}

}  // namespace bench
