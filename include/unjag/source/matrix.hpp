// Borrows one tensor as a whole column: row `i` is `tensor[i]`.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include "../core/index_iterator.hpp"
#include "../schema/field.hpp"

namespace unjag::detail {

/// `V` is a tensor whose first axis counts rows of `F`, and whose other axes are one row's. Any other tensor is taken
/// as a plain list of rows.
template <class V, class F>
concept matrix_of =
    tensor_like<V> && (token_kind<typename F::kind> || fixed_kind<typename F::kind>) &&
    row_rank<typename F::kind> != 0 && widens_to<typename tensor_traits<V>::element_type, element_of<F>>;

/// Checks the rank of a tensor given as a column. With the wrong rank, its elements could be mistaken for rows.
template <class F, class V>
constexpr status validate_axes([[maybe_unused]] const V& column) {
  if constexpr (tensor_like<V>) {
    std::size_t wanted = 1;
    if constexpr (matrix_of<V, F>) wanted += row_rank<typename F::kind>;
    const std::size_t given = std::size(tensor_traits<V>::shape(column));
    if (given != wanted) return fault(errc::wrong_shape, "the column has %a axes, not %e", wanted, given).at(F::name);
  }
  return {};
}

template <class Tensor, std::size_t Rank>
using matrix_row = tensor_view<const typename tensor_traits<Tensor>::element_type, Rank>;

/// The rows of a tensor, as a range of views. `Holder::get()` is called on each use, so a resized tensor is seen.
template <class Holder, std::size_t Rank, class Tensor = std::remove_cvref_t<decltype(std::declval<Holder>().get())>>
class matrix_rows : public indexed_range<matrix_rows<Holder, Rank>, matrix_row<Tensor, Rank>> {
  using traits = tensor_traits<Tensor>;
  static_assert(std::is_pointer_v<decltype(traits::elements(std::declval<const Tensor&>()))>,
                "unjag: a matrix must be dense and row-major to be a column; evaluate it first");

 public:
  constexpr explicit matrix_rows(Holder held) : held_(held) {}

  [[nodiscard]] constexpr const Tensor& get() const { return held_.get(); }

  [[nodiscard]] constexpr std::size_t size() const {
    const auto& shape = traits::shape(get());
    return std::size(shape) == 0 ? 0 : static_cast<std::size_t>(*std::begin(shape));
  }

  constexpr matrix_row<Tensor, Rank> operator[](std::size_t index) const {
    const auto& stated = traits::shape(get());
    std::array<std::size_t, Rank> shape{};
    auto next = std::begin(stated);
    for (std::size_t& extent : shape) extent = static_cast<std::size_t>(*++next);
    return {traits::elements(get()) + index * element_count(shape), shape};
  }

  constexpr auto operator()(std::size_t index) const { return (*this)[index]; }

 private:
  Holder held_;
};

}  // namespace unjag::detail
