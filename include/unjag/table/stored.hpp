// A table's columns. They live in immutable shared buffers: one of values, and one of 64-bit offsets for each level of
// lists.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../source/selected.hpp"

namespace unjag::detail {

/// Non-owning pointers to a column's values and offsets.
template <class Kind>
struct cells {
  using kind = Kind;

  const typename Kind::element_type* values = nullptr;

  UNJAG_INLINE auto operator[](std::size_t row) const { return fixed_view<Kind>(values + row * Kind::stride); }
  void skip(std::size_t rows) { values += rows * Kind::stride; }
};

template <list_kind Kind>
struct cells<Kind> {
  using kind = Kind;

  const std::int64_t* offsets = nullptr;
  cells<typename Kind::item> items;

  UNJAG_INLINE auto operator[](std::size_t row) const {
    const auto first = static_cast<std::size_t>(offsets[row]);
    const auto length = static_cast<std::size_t>(offsets[row + 1]) - first;
    if constexpr (flat_list_kind<Kind>) {
      return list_row<Kind>(items.values + first * Kind::item::stride, length);
    } else {
      return list_view(items, first, length);
    }
  }
  void skip(std::size_t rows) { offsets += rows; }
};

/// Owns the buffers that a `cells<Kind>` points into.
template <class Kind>
struct cell_owners {
  owner values;
};

template <list_kind Kind>
struct cell_owners<Kind> {
  owner offsets;
  cell_owners<typename Kind::item> items;
};

template <class Kind>
struct stored_view {
  using kind = Kind;
  static constexpr column_traits traits{};

  cells<Kind> rows;
  const std::size_t* index = nullptr;  ///< maps each row to its row in `rows`; null if they are the same

  UNJAG_INLINE auto operator[](std::size_t row) const { return rows[index != nullptr ? index[row] : row]; }
};

template <class Kind>
struct stored : stored_view<Kind> {
  cell_owners<Kind> owners;
  owner index_owner;

  [[nodiscard]] UNJAG_INLINE stored_view<Kind> lent() const { return *this; }

  result<stored> taken(selection& chosen) const {
    return transform(chosen.after(this->index), [&](const shared_array<std::size_t>& composed) {
      return stored{{this->rows, composed.data()}, owners, composed.keeper()};
    });
  }

  [[nodiscard]] stored sliced(consecutive range) const {
    stored part = *this;
    if (part.index != nullptr) {
      part.index += range.first;
    } else {
      part.rows.skip(range.first);
    }
    return part;
  }
};

template <class C>
concept stored_column = std::same_as<C, stored<typename C::kind>>;

}  // namespace unjag::detail
