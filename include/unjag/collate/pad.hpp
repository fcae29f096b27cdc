#pragma once

#include <ranges>
#include <type_traits>

#include "../core/tensor.hpp"
#include "collator.hpp"
#include "outputs/tokens.hpp"

namespace unjag {
namespace detail {

template <class Rows>
using pad_field = settled<field<"rows">, std::ranges::range_value_t<Rows>>;

}  // namespace detail

/// One column in one call: `pad(vector_of_vectors, {.value = 0})` is a `tensor` `[B, L]`.
template <class T = void, std::ranges::random_access_range Rows, class = detail::this_build>
auto try_pad(const Rows& rows, const pad_options<detail::element_for<T, detail::pad_field<Rows>>>& options = {}) {
  constexpr detail::pad_field<Rows> field;
  const collator collate{padded<T>(field, options)};
  const auto borrowed = borrow(field = rows);
  return detail::and_then(collate.try_measure(borrowed), [&](const auto& shape) {
    using padded_tensor =
        tensor<detail::element_for<T, detail::pad_field<Rows>>, decltype(shape.shape(field)){}.size()>;
    return detail::and_then(padded_tensor::try_allocate(shape.shape(field)),
                            [&](padded_tensor out) -> result<padded_tensor> {
                              UNJAG_TRY(collate.try_into(buffers{field = out}, borrowed));
                              return out;
                            });
  });
}

template <class T = void, std::ranges::random_access_range Rows, class = detail::this_build>
auto pad(const Rows& rows, const pad_options<detail::element_for<T, detail::pad_field<Rows>>>& options = {}) {
  return try_pad<T>(rows, options).value();
}

}  // namespace unjag
