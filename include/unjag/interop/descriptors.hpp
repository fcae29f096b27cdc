// Opt-in: a batch's tensors with their types erased, which is what an engine's C interface takes.
#pragma once

#include <array>
#include <cstddef>
#include <ranges>
#include <span>
#include <utility>

#include "../collate/collator.hpp"
#include "descriptor.hpp"

namespace unjag {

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
