#pragma once

#include <atomic>
#include <cstddef>
#include <new>
#include <utility>

#include "allocator.hpp"
#include "result.hpp"

namespace unjag::detail {

/// Shared ownership of one aligned block. Unlike `shared_ptr`, it reports a failed allocation as a value.
class owner {
 public:
  /// Readable bytes after every block, for consumers that load whole vectors.
  static constexpr std::size_t slack = 64;

  constexpr owner() = default;
  owner(const owner& other) noexcept : header_(other.header_) {
    if (header_ != nullptr) header_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  constexpr owner(owner&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  constexpr owner& operator=(owner other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  UNJAG_INLINE constexpr ~owner() {
    if (header_ != nullptr) release(header_);
  }

  static result<owner> of_bytes(std::size_t bytes, allocator memory) {
    const std::size_t total = saturating_add(bytes, sizeof(header) + slack);
    if (total > largest_size) return size_overflow();
    void* block = memory.acquire(total);
    if (block == nullptr) return fault(errc::out_of_memory, "no memory for %e bytes", total);
    owner made;
    made.header_ = ::new (block) header{{1}, memory, total, nullptr};
    return made;
  }

  /// Keeps `object` at `data()` until the last owner goes.
  template <class T>
    requires(std::is_nothrow_move_constructible_v<T> && alignof(T) <= allocator::alignment)
  static result<owner> of_object(T object, allocator memory) {
    auto made = of_bytes(sizeof(T), memory);
    UNJAG_TRY(made);
    ::new (made->data()) T(std::move(object));
    made->header_->destroy = [](void* held) { static_cast<T*>(held)->~T(); };
    return made;
  }

  [[nodiscard]] void* data() const { return header_ == nullptr ? nullptr : header_ + 1; }
  [[nodiscard]] std::size_t bytes() const { return header_ == nullptr ? 0 : header_->total - sizeof(header) - slack; }

 private:
  struct alignas(allocator::alignment) header {
    std::atomic<std::size_t> owners;
    allocator memory;
    std::size_t total;
    void (*destroy)(void*);
  };

  UNJAG_NOINLINE static void release(header* block) noexcept {
    if (block->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    if (block->destroy != nullptr) block->destroy(block + 1);
    const allocator memory = block->memory;
    memory.release(block, block->total);
  }

  header* header_ = nullptr;
};

}  // namespace unjag::detail
