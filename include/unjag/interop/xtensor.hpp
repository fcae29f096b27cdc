// Opt-in: batches as xtensor expressions, and xtensor values in records. The only file that includes xtensor.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#if __has_include(<xtensor/containers/xadapt.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/containers/xfixed.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xfixed.hpp>
#endif

#include "../core/tensor.hpp"
#include "../schema/name.hpp"
#include "../schema/traits.hpp"
#include "../way_back/restore.hpp"
#include "../way_back/unpad.hpp"

namespace unjag {
namespace detail {

template <class E>
concept xtensor_expression = std::is_class_v<E> && xt::is_xexpression<E>::value;

template <class E>
concept xtensor_container = std::is_base_of_v<xt::xcontainer<E>, E>;

template <class E>
concept xtensor_row_major = xtensor_container<E> && E::static_layout == xt::layout_type::row_major;

template <class T, class Shape>
struct xtensor_kind {
  // Not xt::eval's choice: in 0.24 it mistakes a dynamic shape's inline capacity for its rank.
  // Nor xt::xarray, whose shape type in 0.24 doesn't compile with Clang 19.
  using container = xt::xarray_container<xt::uvector<T>, xt::layout_type::row_major, std::vector<std::size_t>>;
};

template <class T, std::size_t... N>
struct xtensor_kind<T, xt::fixed_shape<N...>> {
  using kind = dense<T, N...>;
  using container = xt::xtensor_fixed<T, xt::fixed_shape<N...>>;
};

}  // namespace detail

template <detail::xtensor_expression E>
struct tensor_traits<E> : detail::xtensor_kind<typename E::value_type, typename E::shape_type> {
  using element_type = typename E::value_type;

  static const auto& shape(const E& value) { return value.shape(); }

  static auto elements(const E& value) {
    if constexpr (detail::xtensor_row_major<E>) {
      return static_cast<const element_type*>(value.data());
    } else {
      return value.template cbegin<xt::layout_type::row_major>();
    }
  }

  /// An expression refers to its operands, which may be the function's locals.
  static auto evaluate(const E& value)
    requires(!detail::xtensor_container<E>)
  {
    return typename detail::xtensor_kind<element_type, typename E::shape_type>::container(value);
  }
};

/// The same elements as an xtensor container of static rank, with no copy.
template <class T, std::size_t Rank>
auto as_xtensor(tensor_view<T, Rank> view) {
  return xt::adapt(view.data(), view.size(), xt::no_ownership(), view.shape());
}

template <class T, std::size_t Rank>
void as_xtensor(tensor<T, Rank>&& /*temporary*/) {
  static_assert(detail::about<false, T>, "unjag: view of a temporary: name the tensor first");
}

/// The elements of a row-major xtensor container as a `tensor_view`, which must not outlive it. An `xarray` needs its
/// `Rank` stated, and throws if it has another.
template <std::size_t Rank = detail::unknown_size, class E, class = detail::this_build>
  requires detail::xtensor_row_major<std::remove_const_t<E>>
auto as_view(E& values) {
  constexpr std::size_t rank = Rank != detail::unknown_size ? Rank : std::size_t{E::rank};
  static_assert(rank != detail::unknown_size, "unjag: state the rank of an xarray, as in as_view<3>(output)");
  if (values.dimension() != rank) {
    detail::raise(detail::fault(errc::wrong_shape, "the tensor has %a axes, not %e", rank, values.dimension()));
  }
  std::array<std::size_t, rank> shape{};
  for (std::size_t axis = 0; axis < rank; ++axis) shape[axis] = values.shape()[axis];
  return tensor_view(values.data(), shape);
}

namespace detail {

template <class Argument, class = this_build>
decltype(auto) viewed(Argument& given) {
  if constexpr (xtensor_row_major<std::remove_const_t<Argument>>) {
    return as_view(given);
  } else {
    return given;
  }
}

}  // namespace detail

/// `pool`, for a model's output in an xtensor of static rank. The destination may be one too.
template <class Batch, detail::xtensor_row_major E, class... Rest, class = detail::this_build>
auto try_pool(const Batch& from, const E& output, pool_options options, Rest&&... rest) {
  return try_pool(from, as_view(output), options, detail::viewed(rest)...);
}

/// One vector for each document of the model's output. Throws if a shape doesn't match the batch.
template <class Batch, detail::xtensor_row_major E, class... Rest, class = detail::this_build>
auto pool(const Batch& from, const E& output, pool_options options, Rest&&... rest) {
  return try_pool(from, output, options, rest...).value();
}

/// `unpad`, for a model's output in an xtensor of static rank.
template <class Batch, detail::xtensor_row_major E, class = detail::this_build>
auto try_unpad(const Batch& from, const E& output, part_set parts = part_set::all(), allocator memory = {}) {
  return try_unpad(from, as_view(output), parts, memory);
}

/// A copy of the model's output, as one list for each source row. Throws if its shape doesn't match the batch.
template <class Batch, detail::xtensor_row_major E, class = detail::this_build>
auto unpad(const Batch& from, const E& output, part_set parts = part_set::all(), allocator memory = {}) {
  return try_unpad(from, output, parts, memory).value();
}

}  // namespace unjag
