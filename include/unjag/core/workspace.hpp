#pragma once

#include <bit>
#include <cstddef>
#include <new>
#include <utility>

#include "allocator.hpp"
#include "arithmetic.hpp"

namespace unjag {

/// A memory resource that keeps what is returned to it. A loop that takes its memory from one stops allocating once
/// it has seen its largest input. For one thread at a time.
class workspace {
 public:
  workspace() = default;
  explicit workspace(allocator upstream) : upstream_(upstream) {}
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;

  ~workspace() {
    for (std::size_t order = 0; order < orders; ++order) {
      while (spare_[order] != nullptr) upstream_.release(pop(order), std::size_t{1} << order);
    }
  }

  /// Null if there is no memory, or for an alignment above 64.
  void* allocate(std::size_t bytes, std::size_t alignment) {
    if (bytes > detail::largest_size || alignment > allocator::alignment) return nullptr;
    const std::size_t order = order_of(bytes);
    return spare_[order] != nullptr ? pop(order) : upstream_.acquire(std::size_t{1} << order);
  }

  void deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) {
    link*& head = spare_[order_of(bytes)];
    head = ::new (block) link{head};
  }

 private:
  struct link {
    link* next;
  };

  static constexpr std::size_t orders = sizeof(std::size_t) * 8;

  static std::size_t order_of(std::size_t bytes) {
    return static_cast<std::size_t>(std::countr_zero(std::bit_ceil(detail::larger(bytes, allocator::alignment))));
  }

  void* pop(std::size_t order) { return std::exchange(spare_[order], spare_[order]->next); }

  allocator upstream_;
  link* spare_[orders] = {};
};

}  // namespace unjag
