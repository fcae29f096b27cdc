// Arrays of trivially copyable values: one that grows, and the immutable shared one it turns into.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "owner.hpp"

namespace unjag::detail {

template <class T>
class shared_array {
 public:
  constexpr shared_array() = default;
  shared_array(const T* first, std::size_t count, owner keeper)
      : data_(first), size_(count), owner_(std::move(keeper)) {}
  shared_array(const shared_array&) = default;
  shared_array(shared_array&& other) noexcept
      : data_(other.data_), size_(std::exchange(other.size_, 0)), owner_(std::move(other.owner_)) {}
  shared_array& operator=(shared_array other) noexcept {
    data_ = other.data_;
    size_ = other.size_;
    owner_ = std::move(other.owner_);
    return *this;
  }
  ~shared_array() = default;

  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  UNJAG_INLINE const T& operator[](std::size_t index) const { return data_[index]; }
  [[nodiscard]] const owner& keeper() const { return owner_; }
  [[nodiscard]] shared_array subarray(std::size_t first, std::size_t count) const {
    return {data_ + first, count, owner_};
  }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
  owner owner_;
};

/// New elements are uninitialised, and a failed call leaves the buffer as it was.
template <class T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= allocator::alignment);

 public:
  constexpr buffer() = default;
  constexpr explicit buffer(allocator memory) : memory_(memory) {}
  buffer(buffer&& other) noexcept : memory_(other.memory_) { swap(other); }
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    swap(taken);
    return *this;
  }
  ~buffer() = default;

  status reserve(std::size_t count) { return count <= capacity_ ? status() : reallocate(count); }

  status resize(std::size_t count) {
    if (count > capacity_) {
      UNJAG_TRY(reallocate(larger(count, capacity_ * 2)));
    }
    size_ = count;
    return {};
  }

  status assign(std::size_t count, T value) {
    UNJAG_TRY(resize(count));
    for (T& item : *this) item = value;
    return {};
  }

  status grow_by(std::size_t count) { return resize(saturating_add(size_, count)); }

  status push_back(T value) {
    UNJAG_TRY(resize(size_ + 1));
    back() = value;
    return {};
  }

  status append(const T* values, std::size_t count) {
    UNJAG_TRY(grow_by(count));
    if (count != 0) std::memcpy(end() - count, values, count * sizeof(T));
    return {};
  }

  void shrink_to(std::size_t count) { size_ = smaller(size_, count); }

  /// Gives back a block that is more than half empty, if there is memory to move to.
  void trim() {
    if (capacity_ / 2 > size_ + 1024) (void)reallocate(size_);
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  [[nodiscard]] T& back() const { return data_[size_ - 1]; }
  UNJAG_INLINE T& operator[](std::size_t index) const { return data_[index]; }
  [[nodiscard]] allocator memory() const { return memory_; }

  /// Shares the elements so far. That is safe while the buffer grows, since appending never changes them.
  [[nodiscard]] const owner& keeper() const { return owner_; }
  [[nodiscard]] shared_array<T> snapshot() const { return {data_, size_, owner_}; }

  shared_array<T> share() && {
    buffer taken(std::move(*this));
    return {taken.data_, taken.size_, std::move(taken.owner_)};
  }

 private:
  UNJAG_NOINLINE status reallocate(std::size_t capacity) {
    auto block = owner::of_bytes(saturating_multiply(capacity, sizeof(T)), memory_);
    UNJAG_TRY(block);
    if (size_ != 0) std::memcpy(block->data(), data_, size_ * sizeof(T));
    owner_ = std::move(*block);
    data_ = static_cast<T*>(owner_.data());
    capacity_ = capacity;
    return {};
  }

  void swap(buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(owner_, other.owner_);
    std::swap(memory_, other.memory_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  owner owner_;
  allocator memory_;
};

/// 0, 1, ... `count` - 1.
inline result<buffer<std::size_t>> count_to(std::size_t count, allocator memory) {
  buffer<std::size_t> numbers(memory);
  UNJAG_TRY(numbers.resize(count));
  for (std::size_t i = 0; i < count; ++i) numbers[i] = i;
  return numbers;
}

}  // namespace unjag::detail
