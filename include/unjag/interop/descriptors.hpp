// Opt-in: a batch's tensors with their types erased, which is what an engine's C interface takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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
concept tensor_output = !requires(const typename O::element_type* first) { O::view(first, 0); };

template <class... Outputs>
auto tensor_fields(const batch_tensors<Outputs...>&)
    -> decltype((field_list<>{} + ... + only_if<tensor_output<Outputs>, field_of<Outputs>>{}));

template <class Collator, std::size_t Rows>
auto tensor_fields(const static_batch<Collator, Rows>&)
    -> decltype(detail::tensor_fields(std::declval<const typename Collator::batch_type&>()));

template <class B>
concept any_batch = requires(const B& whole) { detail::tensor_fields(whole); };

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

}  // namespace unjag
