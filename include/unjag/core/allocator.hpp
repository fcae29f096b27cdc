#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace unjag {

/// Has the two members of `std::pmr::memory_resource`. `allocate` may throw or return null.
template <class R>
concept memory_resource = requires(R& resource, void* block, std::size_t size) {
  { resource.allocate(size, size) } -> std::convertible_to<void*>;
  resource.deallocate(block, size, size);
};

/// Refers to where memory comes from: the heap by default, or a resource that outlives all it hands out.
class allocator {
 public:
  static constexpr std::size_t alignment = 64;

  constexpr allocator() = default;

  template <memory_resource Resource>
  constexpr allocator(Resource& resource) : resource_(&resource), call_(&call<Resource>) {}

  /// Null if there is no memory.
  [[nodiscard]] void* acquire(std::size_t bytes) const {
    if (call_ != nullptr) return call_(resource_, nullptr, bytes);
    void* const block = ::operator new(bytes, std::align_val_t{alignment}, std::nothrow);
    if (block != nullptr) prefer_huge_pages(block, bytes);
    return block;
  }

  void release(void* block, std::size_t bytes) const {
    if (call_ != nullptr) {
      call_(resource_, block, bytes);
    } else {
      ::operator delete(block, std::align_val_t{alignment});
    }
  }

 private:
  /// Faulting in a large block 4 kB at a time costs more than filling it.
  static void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    if (bytes < 2 * huge_page) return;
    const std::size_t skipped = (0 - reinterpret_cast<std::uintptr_t>(block)) % huge_page;
    ::madvise(static_cast<char*>(block) + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  }

  template <class Resource>
  static void* call(void* erased, void* block, std::size_t bytes) {
    auto& resource = *static_cast<Resource*>(erased);
    if (block == nullptr) return resource.allocate(bytes, alignment);
    resource.deallocate(block, bytes, alignment);
    return nullptr;
  }

  void* resource_ = nullptr;
  void* (*call_)(void*, void*, std::size_t) = nullptr;
};

}  // namespace unjag
