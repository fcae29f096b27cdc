#include "heap.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#else
#include <malloc.h>
#endif

namespace {

// Off while timing, when an allocation costs one more load than usual.
std::atomic<bool> counting = false;
std::atomic<std::int64_t> allocations = 0, in_use = 0, peak = 0;

void* acquired(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  if (counting) {
    ++allocations;
    const std::int64_t now = in_use += static_cast<std::int64_t>(malloc_usable_size(block));
    std::int64_t seen = peak;
    while (seen < now && !peak.compare_exchange_weak(seen, now)) {
    }
  }
  return block;
}

void release(void* block) {
  if (counting) in_use -= static_cast<std::int64_t>(malloc_usable_size(block));
  std::free(block);
}

}  // namespace

// The array and nothrow forms call these.
void* operator new(std::size_t size) { return acquired(std::malloc(size == 0 ? 1 : size)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto step = static_cast<std::size_t>(alignment);
  return acquired(std::aligned_alloc(step, (size / step + 1) * step));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { release(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept { release(block); }

bench::heap_use bench::measure_heap(const std::function<void()>& work) {
  allocations = in_use = peak = 0;
  counting = true;
  work();
  counting = false;
  return {allocations, peak, in_use};
}
