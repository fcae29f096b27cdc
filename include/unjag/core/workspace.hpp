#pragma once

#include <bit>
#include <cstddef>
#include <new>
#include <utility>

#include "allocator.hpp"
#include "arithmetic.hpp"

namespace unjag {

/// A memory resource that keeps what is returned to it. A loop that takes its memory from one stops allocating once
/// it has seen inputs of each size. For one thread at a time.
class workspace {
 public:
  workspace() = default;
  explicit workspace(allocator upstream) : upstream_(upstream) {}
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;

  ~workspace() {
    for (std::size_t order = 0; order < orders; ++order) {
      while (spare_[order] != nullptr) upstream_.release(pop(order), bytes_of(order));
    }
  }

  /// Null if there is no memory, or for an alignment above 64.
  void* allocate(std::size_t bytes, std::size_t alignment) {
    if (bytes > detail::largest_size / 2 || alignment > allocator::alignment) return nullptr;
    const auto least = static_cast<std::size_t>(std::countr_zero(std::bit_ceil(bytes)));
    // A larger block will do, or every smaller input would need blocks of its own.
    for (std::size_t order = least; order < orders; ++order) {
      if (spare_[order] != nullptr) return pop(order) + 1;
    }
    void* const block = upstream_.acquire(bytes_of(least));
    return block == nullptr ? nullptr : ::new (block) header{least} + 1;
  }

  void deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) {
    header* const returned = static_cast<header*>(block) - 1;
    returned->next = std::exchange(spare_[returned->order], returned);
  }

 private:
  /// Before each block of 2^order bytes.
  struct alignas(allocator::alignment) header {
    std::size_t order;
    header* next = nullptr;
  };
  static constexpr std::size_t orders = sizeof(std::size_t) * 8;

  static std::size_t bytes_of(std::size_t order) { return sizeof(header) + (std::size_t{1} << order); }
  header* pop(std::size_t order) { return std::exchange(spare_[order], spare_[order]->next); }

  allocator upstream_;
  header* spare_[orders] = {};
};

}  // namespace unjag
