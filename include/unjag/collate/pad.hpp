#pragma once

#include <ranges>
#include <type_traits>

#include "../core/tensor.hpp"
#include "collator.hpp"
#include "outputs/tokens.hpp"

namespace unjag {
namespace detail {

/// A tensor's first axis is the ragged one. Unless its type says otherwise, it has only that.
template <class Row>
constexpr auto field_to_pad() {
  if constexpr (tensor_like<Row>) {
    using T = typename tensor_traits<Row>::element_type;
    using shape = std::remove_cvref_t<decltype(tensor_traits<Row>::shape(std::declval<const Row&>()))>;
    static_assert(array_size<shape> <= 2 || array_size<shape> == unknown_size,
                  "unjag: pad takes tensors of one or two axes; declare a field for others");
    return field<"rows", std::conditional_t<array_size<shape> == 2, ragged<T, std::dynamic_extent>, ragged<T>>>{};
  } else {
    return settled<field<"rows">, Row>{};
  }
}

template <class Rows>
using pad_field = decltype(field_to_pad<std::ranges::range_value_t<Rows>>());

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
                              UNJAG_TRY(collate.try_into(buffers{field = std::span(out.data(), out.size())}, borrowed));
                              return out;
                            });
  });
}

/// Pads a range of ranges into a `tensor` `[B, L]`, which owns its cells. Throws if a row is bad.
template <class T = void, std::ranges::random_access_range Rows, class = detail::this_build>
auto pad(const Rows& rows, const pad_options<detail::element_for<T, detail::pad_field<Rows>>>& options = {}) {
  return try_pad<T>(rows, options).value();
}

}  // namespace unjag
