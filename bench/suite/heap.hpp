#pragma once

#include <cstdint>
#include <functional>

namespace bench {

struct heap_use {
  std::int64_t allocations = 0;
  std::int64_t peak_bytes = 0;  ///< above what was in use at the start
  std::int64_t held_bytes = 0;  ///< the same at the end
};

/// What `work` takes through `operator new`, on any thread.
heap_use measure_heap(const std::function<void()>& work);

}  // namespace bench
