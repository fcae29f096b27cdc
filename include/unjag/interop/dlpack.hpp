// Opt-in: hands a batch over as DLPack tensors. Needs the header of DLPack 1.x.
#pragma once

#include <dlpack/dlpack.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../core/tensor.hpp"
#include "descriptors.hpp"

static_assert(DLPACK_MAJOR_VERSION == 1, "unjag: this adapter is for DLPack 1.x");

namespace unjag {

/// Owns an exported tensor until `release` passes it to its consumer.
class dlpack_tensor {
 public:
  dlpack_tensor() = default;
  dlpack_tensor(const char* text, DLManagedTensorVersioned* managed) : name_(text), managed_(managed) {}
  dlpack_tensor(dlpack_tensor&& other) noexcept : name_(other.name_), managed_(other.release()) {}
  dlpack_tensor& operator=(dlpack_tensor other) noexcept {
    name_ = other.name_;
    std::swap(managed_, other.managed_);
    return *this;
  }
  ~dlpack_tensor() {
    if (managed_ != nullptr && managed_->deleter != nullptr) managed_->deleter(managed_);
  }

  /// Null-terminated, and static.
  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] DLManagedTensorVersioned* get() const { return managed_; }
  /// Whoever gets the result must call its deleter, once.
  [[nodiscard]] DLManagedTensorVersioned* release() { return std::exchange(managed_, nullptr); }

  /// As `release`, but in the struct from before DLPack 1.0, which JAX needs: a capsule of it is named `dltensor`.
  /// After an error the tensor is still here.
  result<DLManagedTensor*> try_release_unversioned(allocator memory = {}) {
    if (managed_ == nullptr) return detail::fault(errc::missing_value, "the DLPack tensor has been released");
    if ((managed_->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
      return detail::fault(errc::wrong_type, "an unversioned DLPack tensor can't be read-only");
    }
    struct wrapper {
      DLManagedTensor unversioned;
      dlpack_tensor inner;
      detail::owner self;
    };
    auto block = detail::owner::of_object(wrapper{}, memory);
    UNJAG_TRY(block);
    auto* const held = static_cast<wrapper*>(block->data());
    const auto deleter = [](DLManagedTensor* self) {
      const detail::owner last = std::move(static_cast<wrapper*>(self->manager_ctx)->self);
    };
    *held = {{managed_->dl_tensor, held, deleter}, std::move(*this), std::move(*block)};
    return &held->unversioned;
  }
  /// As `release`, but in the struct from before DLPack 1.0, which JAX needs: a capsule of it is named `dltensor`.
  template <class = detail::this_build>
  [[nodiscard]] DLManagedTensor* release_unversioned(allocator memory = {}) {
    return try_release_unversioned(memory).value();
  }

 private:
  const char* name_ = "";
  DLManagedTensorVersioned* managed_ = nullptr;
};

namespace detail {

constexpr DLDataType dlpack_type(dtype type) {
  constexpr std::array codes{kDLOpaqueHandle, kDLBool, kDLInt, kDLUInt, kDLFloat, kDLBfloat};  // by `encoding`
  const dtype_facts& facts = facts_of(type);
  return {static_cast<std::uint8_t>(codes[static_cast<std::size_t>(facts.encoding)]),
          static_cast<std::uint8_t>(8 * facts.bytes), 1};
}

template <class T, class Subject>
constexpr bool require_dtype() {
  static_assert(about<(dtype_of<T> != dtype::opaque), Subject>, "unjag: specialise dtype_of for this element type");
  return true;
}

/// One tensor's share of the block that holds it.
class dlpack_share {
 public:
  DLManagedTensorVersioned* open(const descriptor& from, owner block, DLDevice device) {
    block_ = std::move(block);
    const auto extents = from.shape();
    std::int64_t stride = 1;
    for (std::size_t axis = extents.size(); axis-- != 0; stride *= larger<std::int64_t>(extents[axis], 1)) {
      shape_[axis] = extents[axis];
      strides_[axis] = stride;
    }
    managed_.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed_.manager_ctx = this;
    managed_.deleter = [](DLManagedTensorVersioned* self) {
      const owner last = std::move(static_cast<dlpack_share*>(self->manager_ctx)->block_);
    };
    managed_.dl_tensor = {.data = from.bytes() == 0 ? nullptr : const_cast<void*>(from.data()),
                          .device = device,
                          .ndim = static_cast<std::int32_t>(extents.size()),
                          .dtype = dlpack_type(from.type()),
                          .shape = shape_.data(),
                          .strides = strides_.data(),
                          .byte_offset = 0};
    return &managed_;
  }

 private:
  DLManagedTensorVersioned managed_{};
  std::array<std::int64_t, descriptor::max_rank> shape_{};
  std::array<std::int64_t, descriptor::max_rank> strides_{};
  owner block_;
};

/// Moves `memory`, which `tensors` refer to, into a block that they share. After a failure it is still there.
template <class Memory, std::size_t Count>
result<std::array<dlpack_tensor, Count>> share_as_dlpack(Memory& memory, const std::array<descriptor, Count>& tensors,
                                                         allocator from, DLDevice device = {kDLCPU, 0}) {
  struct shared {
    Memory memory;
    std::array<dlpack_share, Count> shares;
  };
  const auto block = owner::of_object(shared{}, from);
  UNJAG_TRY(block);
  auto& held = *static_cast<shared*>(block->data());
  held.memory = std::move(memory);
  std::array<dlpack_tensor, Count> made;
  for (std::size_t i = 0; i < Count; ++i)
    made[i] = {tensors[i].name(), held.shares[i].open(tensors[i], *block, device)};
  return made;
}

}  // namespace detail

/// An array with a `dlpack_tensor` for each of `descriptors(whole)`. The batch lives until the last one is deleted.
template <class... Outputs>
auto try_to_dlpack(batch<Outputs...>&& whole) {
  static_assert(
      (detail::require_dtype<std::conditional_t<detail::tensor_output<Outputs>, typename Outputs::element_type, char>,
                             typename Outputs::field::key>() &&
       ...));
  return detail::share_as_dlpack(whole, descriptors(whole), detail::batch_access::storage(whole).memory);
}

/// One tensor, such as `pad` or `pool` returns. Its name is empty.
template <class T, std::size_t Rank>
result<dlpack_tensor> try_to_dlpack(tensor<T, Rank>&& single, allocator memory = {}) {
  static_assert(detail::require_dtype<T, T>());
  return detail::transform(detail::share_as_dlpack(single, std::array{descriptor("", single)}, memory),
                           [](auto made) { return std::move(made[0]); });
}

/// Tensors in memory that stays the caller's, such as `descriptors(batch, copy)` on a device. It must outlive them.
template <std::size_t Count>
result<std::array<dlpack_tensor, Count>> try_to_dlpack(const std::array<descriptor, Count>& tensors, DLDevice device,
                                                       allocator memory = {}) {
  for (const descriptor& one : tensors) {
    if (one.type() == dtype::opaque)
      return detail::fault(errc::wrong_type, "specialise dtype_of for this element type").at(one.name());
  }
  std::nullptr_t nothing{};
  return detail::share_as_dlpack(nothing, tensors, memory, device);
}

/// DLPack tensors of a batch, which they keep alive, or of descriptors, whose memory must outlive them. Throws on
/// failure.
template <class... Arguments, class = detail::this_build>
auto to_dlpack(Arguments&&... arguments) ->
    typename decltype(try_to_dlpack(std::forward<Arguments>(arguments)...))::value_type {
  return try_to_dlpack(std::forward<Arguments>(arguments)...).value();
}

}  // namespace unjag
