#pragma once

#include <atomic>
#include <thread>

#include "collating.hpp"

namespace bench {

/// The caller's thread and one more, whose start is part of the time.
constexpr auto two_threads = [](std::size_t count, uj::task work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::thread second(drain);
  drain();
  second.join();
};

}  // namespace bench
