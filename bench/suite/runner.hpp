// The one interface behind which every implementation is checked and timed.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "workloads.hpp"

namespace bench {

using bytes = std::span<const std::byte>;
using outputs = std::vector<bytes>;

template <class T>
bytes bytes_of(const T* first, std::size_t count) {
  return std::as_bytes(std::span(first, count));
}

template <class... Tensors>
outputs outputs_of(const Tensors&... tensors) {
  return {bytes_of(tensors.data(), tensors.size())...};
}

/// An implementation that has its input ready.
class runner {
 public:
  virtual ~runner() = default;

  /// Makes `count` batches from number `first` on, starting over after the last.
  virtual void run(std::size_t first, std::size_t count) = 0;
  /// The batch made last. Not timed.
  virtual outputs written() = 0;
};

struct implementation {
  bench::job job;
  std::string name;
  std::function<std::unique_ptr<runner>(const sample&)> prepare;
};

using implementations = std::vector<implementation>;

/// A runner that calls `step(state, picks)` for each batch, with no indirection, and shows `view(state)`.
template <class State, class Step, class View>
std::unique_ptr<runner> stepping(const sample& data, State initial, Step each, View shown) {
  struct loop final : runner {
    loop(const sample& from, State&& start, Step&& make, View&& show)
        : input(from), batches(from.batches()), state(std::move(start)), step(std::move(make)), view(std::move(show)) {}

    void run(std::size_t first, std::size_t count) override {
      for (std::size_t index = first; count != 0; --count) {
        step(state, input.batch(index));
        std::atomic_signal_fence(std::memory_order_seq_cst);  // or the compiler could skip all but the last batch
        if (++index == batches) index = 0;
      }
    }
    outputs written() override { return view(state); }

    const sample& input;
    std::size_t batches;
    State state;
    Step step;
    View view;
  };
  return std::make_unique<loop>(data, std::move(initial), std::move(each), std::move(shown));
}

}  // namespace bench
