#pragma once

#include <cstddef>
#include <utility>

#include "owner.hpp"
#include "tensor_view.hpp"

namespace unjag {

/// A `tensor_view` that owns its elements.
template <class T, std::size_t Rank>
class UNJAG_OWNER tensor : public tensor_view<T, Rank> {
  using view = tensor_view<T, Rank>;

 public:
  tensor() = default;
  tensor(tensor&& other) noexcept : view(std::exchange<view>(other, {})), owner_(std::move(other.owner_)) {}
  tensor& operator=(tensor&& other) noexcept {
    view::operator=(std::exchange<view>(other, {}));
    owner_ = std::move(other.owner_);
    return *this;
  }
  ~tensor() = default;

  [[nodiscard]] T* data() const UNJAG_LIFETIME { return view::data(); }

  decltype(auto) operator[](std::size_t index) const& { return view::operator[](index); }
  auto operator[](std::size_t index) const&& {
    static_assert(Rank == 1, "unjag: view of a temporary: name the tensor before taking a row");
    return view::operator[](index);
  }

  /// The elements are uninitialised.
  static result<tensor> try_allocate(const typename view::shape_type& shape, allocator memory = {}) {
    auto block = detail::owner::of_bytes(detail::saturating_multiply(detail::element_count(shape), sizeof(T)), memory);
    UNJAG_TRY(block);
    return tensor(std::move(*block), shape);
  }

 private:
  tensor(detail::owner block, const typename view::shape_type& shape)
      : view(static_cast<T*>(block.data()), shape), owner_(std::move(block)) {}

  detail::owner owner_;
};

}  // namespace unjag
