// What the hand loops share. Each is compiled at -O2 and again at -O3 -march=native.
#pragma once

#include <algorithm>
#include <numeric>

#include "../implementations.hpp"
#include "../inputs.hpp"

namespace bench {

/// An output in a buffer that never shrinks.
template <class T>
struct tensor {
  std::vector<T> buffer;
  std::size_t count = 0;

  T* resize(std::size_t cells) { return reuse(buffer, count = cells); }
  const T* data() const { return buffer.data(); }
  std::size_t size() const { return count; }
};

template <class T>
outputs shown(const hand_batch<T>& batch) {
  return {bytes_of(batch.ids.data(), batch.rows * batch.width), bytes_of(batch.mask.data(), batch.rows * batch.width)};
}

/// Flattened, because the linker would otherwise keep one build's copy of each inline function for both.
template <class State, class Step>
std::unique_ptr<runner> by_hand(const sample& data, Step step) {
  auto flattened = [inner = std::move(step)](State& state, picks picked)
                       __attribute__((flatten)) { inner(state, picked); };
  return stepping(data, State{}, std::move(flattened), [](const State& state) { return shown(state); });
}

template <class T>
void write_mask(T* mask, std::size_t length, std::size_t width) {
  std::fill(std::fill_n(mask, length, T{1}), mask + width, T{0});
}

template <class Rows>
std::size_t total_length(const Rows& rows, picks picked) {
  std::size_t total = 0;
  for (const std::size_t row : picked) total += rows[row].size();
  return total;
}

struct encoder_batch {
  tensor<std::int64_t> ids, mask, types;
  friend outputs shown(const encoder_batch& of) { return outputs_of(of.ids, of.mask, of.types); }
};

}  // namespace bench
