// Replaces the program's operator new with one that counts, and can fail. Include it in one file of a program.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <new>

// Clang's ThreadSanitizer has an operator new that can't be replaced.
#ifdef __clang__
#define HEAP_IS_COUNTED !__has_feature(thread_sanitizer)
#else
#define HEAP_IS_COUNTED 1
#endif

namespace heap {

/// Says so if the test must be skipped.
inline bool is_counted() {
  if (!HEAP_IS_COUNTED) std::puts("skipped: operator new can't be replaced in this build");
  return HEAP_IS_COUNTED;
}

inline constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

inline std::size_t requests = 0;
inline std::size_t live_blocks = 0;
inline std::size_t failing_request = never;

inline void* acquire(std::size_t bytes, std::align_val_t alignment = std::align_val_t{alignof(std::max_align_t)}) {
  if (requests++ == failing_request) return nullptr;
  void* block = nullptr;
  if (posix_memalign(&block, std::max(static_cast<std::size_t>(alignment), sizeof block), bytes) != 0) return nullptr;
  ++live_blocks;
  return block;
}

inline void* required(void* block) {
  if (block != nullptr) return block;
#ifdef __cpp_exceptions
  throw std::bad_alloc();
#else
  std::abort();
#endif
}

// Not inlined, or GCC warns that `free` is given what came from `new`.
[[gnu::noinline]] inline void release(void* block) {
  if (block != nullptr) --live_blocks;
  std::free(block);
}

}  // namespace heap

#if HEAP_IS_COUNTED
// NOLINTBEGIN(misc-definitions-in-headers): replacements may not be inline. The array forms call these.
void* operator new(std::size_t bytes) { return heap::required(heap::acquire(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t to) { return heap::required(heap::acquire(bytes, to)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return heap::acquire(bytes); }
void* operator new(std::size_t bytes, std::align_val_t to, const std::nothrow_t&) noexcept {
  return heap::acquire(bytes, to);
}
void operator delete(void* block) noexcept { heap::release(block); }
void operator delete(void* block, std::size_t) noexcept { heap::release(block); }
void operator delete(void* block, std::align_val_t) noexcept { heap::release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { heap::release(block); }
// NOLINTEND(misc-definitions-in-headers)
#endif
