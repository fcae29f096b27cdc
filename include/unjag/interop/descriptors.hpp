// Opt-in: a batch's tensors with their types erased, which is what an engine's C interface takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>

#include "../collate/collator.hpp"
#include "dtype.hpp"

namespace unjag {

/// Refers to a name and to dense row-major elements, and holds their shape.
class descriptor {
 public:
  static constexpr std::size_t max_rank = 8;

  constexpr descriptor() = default;

  template <class T, std::size_t Rank>
    requires(Rank <= max_rank)
  constexpr descriptor(const char* text, const tensor_view<T, Rank>& view)
      : name_(text),
        data_(view.data()),
        bytes_(view.size() * sizeof(T)),
        rank_(Rank),
        type_(detail::checked_dtype<std::remove_const_t<T>>()) {
    std::size_t axis = 0;
    for (const std::size_t extent : view.shape()) shape_[axis++] = static_cast<std::int64_t>(extent);
  }

  /// Null-terminated.
  [[nodiscard]] constexpr const char* name() const { return name_; }
  [[nodiscard]] constexpr dtype type() const { return type_; }
  [[nodiscard]] constexpr std::span<const std::int64_t> shape() const& { return {shape_.data(), rank_}; }
  void shape() const&& = delete;
  [[nodiscard]] constexpr const void* data() const { return data_; }
  [[nodiscard]] constexpr std::size_t bytes() const { return bytes_; }

  /// This tensor in a copy of `block` at another address, which is never read and may be a device's. Null if it is
  /// empty.
  [[nodiscard]] descriptor rebased(std::span<const std::byte> block, const void* copy) const {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(data_) - reinterpret_cast<std::uintptr_t>(block.data());
    descriptor moved = *this;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(copy) + offset;
    moved.data_ = bytes_ == 0 ? nullptr : reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
    return moved;
  }

 private:
  const char* name_ = "";
  const void* data_ = nullptr;
  std::size_t bytes_ = 0;
  std::array<std::int64_t, max_rank> shape_{};
  std::size_t rank_ = 0;
  dtype type_ = dtype::opaque;
};

namespace detail {

/// Not carried strings.
template <class O>
concept tensor_output = !holds_text<O>;

template <class... Outputs>
auto tensor_fields(const batch_tensors<Outputs...>&)
    -> decltype((field_list<>{} + ... + only_if<tensor_output<Outputs>, field_of<Outputs>>{}));

template <class Collator, std::size_t Rows>
auto tensor_fields(const static_batch<Collator, Rows>&)
    -> decltype(detail::tensor_fields(std::declval<const typename Collator::batch_type&>()));

template <class B>
concept any_batch = requires(const B& whole) { detail::tensor_fields(whole); };

template <class... Outputs>
void is_one_block(const batch_view<Outputs...>&);
template <class Collator, std::size_t Rows>
void is_one_block(const static_batch<Collator, Rows>&);

/// Not the caller's own buffers, which may be anywhere.
template <class B>
concept one_block = requires(const B& whole) { detail::is_one_block(whole); };

inline std::span<const std::byte> bytes_around(std::span<const descriptor> tensors) {
  const address_range all = enclosing(
      tensors | std::views::transform([](const descriptor& one) { return address_range(one.data(), one.bytes()); }));
  return {reinterpret_cast<const std::byte*>(all.first), all.bytes};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace detail

/// An array with a descriptor for each tensor, in the collator's order. Carried strings are left out.
template <detail::any_batch Batch>
constexpr auto descriptors(const Batch& whole) {
  return decltype(detail::tensor_fields(whole))::apply([&]<class... F>(F... fields) {
    return std::array<descriptor, sizeof...(F)>{descriptor(F::name.data(), whole[fields])...};
  });
}

template <class... Outputs>
void descriptors(const batch<Outputs...>&& /*temporary*/) {
  static_assert(detail::about<false, Outputs...>, "unjag: view of a temporary: name the batch first");
}

/// The memory from a batch's first tensor to its last, for one copy to a device. Valid until the batch changes.
template <detail::one_block Batch>
std::span<const std::byte> block_of(const Batch& whole UNJAG_LIFETIME) {
  return detail::bytes_around(descriptors(whole));
}

/// The descriptors of a `copy` of `block_of(whole)`.
template <detail::one_block Batch>
auto descriptors(const Batch& whole, const void* copy) {
  auto tensors = descriptors(whole);
  const auto block = detail::bytes_around(tensors);
  for (descriptor& one : tensors) one = one.rebased(block, copy);
  return tensors;
}

}  // namespace unjag
