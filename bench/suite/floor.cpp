#include "floor.hpp"

#include <cstring>

#include <benchmark/benchmark.h>

namespace bench {
namespace {

/// One byte of each cache line brings in all of it, so this is as fast as a reader can be.
void fetch(bytes tensor) {
  unsigned sum = 0;
  for (std::size_t at = 0; at < tensor.size(); at += 64) sum += std::to_integer<unsigned>(tensor[at]);
  benchmark::DoNotOptimize(sum);
}

}  // namespace

std::unique_ptr<runner> floor_under(runner& reference, const sample& data) {
  struct filler final : runner {
    void run(std::size_t first, std::size_t count) override {
      for (std::size_t index = first; count != 0; --count) {
        last = sizes[index];
        std::memset(reuse(buffer, last), 1, last);
        benchmark::ClobberMemory();
        if (++index == sizes.size()) index = 0;
      }
    }
    outputs written() override { return {{buffer.data(), last}}; }

    std::vector<std::size_t> sizes;
    std::vector<std::byte> buffer;
    std::size_t last = 0;
  };
  auto made = std::make_unique<filler>();
  made->sizes.resize(data.batches());
  for (std::size_t index = 0; index < data.batches(); ++index) {
    reference.run(index, 1);
    for (const bytes tensor : reference.written()) made->sizes[index] += tensor.size();
  }
  return made;
}

std::unique_ptr<runner> with_reader(std::unique_ptr<runner> writer, const sample& data) {
  struct reader final : runner {
    void run(std::size_t first, std::size_t count) override {
      for (std::size_t index = first; index < first + count; ++index) {
        inner->run(index % batches, 1);
        for (const bytes tensor : inner->written()) fetch(tensor);
      }
    }
    outputs written() override { return inner->written(); }

    std::unique_ptr<runner> inner;
    std::size_t batches = 0;
  };
  auto made = std::make_unique<reader>();
  made->inner = std::move(writer);
  made->batches = data.batches();
  return made;
}

}  // namespace bench
