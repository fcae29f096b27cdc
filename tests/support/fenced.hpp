// An array beside a page that can't be touched, where the system has those, and amid bytes that must not change.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#if defined(__linux__) || defined(__APPLE__)
#include <sys/mman.h>
#include <unistd.h>
#define HAS_GUARD_PAGES 1
#endif
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(first, bytes) static_cast<void>(0)
#define ASAN_UNPOISON_MEMORY_REGION(first, bytes) static_cast<void>(0)
#endif

template <class T>
class fenced {
 public:
  explicit fenced(std::size_t capacity) : bytes_((capacity * sizeof(T) / page() + 1) * page()) {
#ifdef HAS_GUARD_PAGES
    first_ = static_cast<char*>(mmap(nullptr, bytes_ + 2 * page(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    first_ += page();
    if (mprotect(first_, bytes_, PROT_READ | PROT_WRITE) != 0) std::abort();
#else
    first_ = static_cast<char*>(std::malloc(bytes_));
#endif
  }
  fenced(const fenced&) = delete;
  fenced& operator=(const fenced&) = delete;

  ~fenced() {
    ASAN_UNPOISON_MEMORY_REGION(first_, bytes_);
#ifdef HAS_GUARD_PAGES
    munmap(first_ - page(), bytes_ + 2 * page());
#else
    std::free(first_);
#endif
  }

  /// Places `count` elements against the fence before them, or the one after.
  void use(std::size_t count, bool at_end) {
    const std::size_t used = count * sizeof(T);
    const std::size_t margin = std::min<std::size_t>(128, bytes_ - used);
    ASAN_UNPOISON_MEMORY_REGION(first_, bytes_);
    data_ = at_end ? first_ + bytes_ - used : first_;
    margin_ = at_end ? data_ - margin : data_ + used;
    margin_bytes_ = margin;
    std::memset(data_, mark, used);
    std::memset(margin_, mark, margin);
    ASAN_POISON_MEMORY_REGION(margin_, margin);
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(data_); }

  [[nodiscard]] bool surroundings_intact() const {
    ASAN_UNPOISON_MEMORY_REGION(margin_, margin_bytes_);
    return std::all_of(margin_, margin_ + margin_bytes_, [](char byte) { return byte == mark; });
  }

 private:
  static constexpr char mark = 0x5a;

  static std::size_t page() {
#ifdef HAS_GUARD_PAGES
    return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
#else
    return 4096;
#endif
  }

  std::size_t bytes_;
  char* first_ = nullptr;
  char* data_ = nullptr;
  char* margin_ = nullptr;
  std::size_t margin_bytes_ = 0;
};
