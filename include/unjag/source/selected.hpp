// Columns that select or reorder the rows of another column, and the base class of columns that wrap another.
#pragma once

#include <cstddef>
#include <type_traits>

#include "../core/buffer.hpp"
#include "column.hpp"

namespace unjag::detail {

struct same_rows {
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t index) const { return index; }
};

/// Row `i` is row `rows[i]` of `base`, which is a column or a pointer to one. It forwards every member that a column
/// can have, so a wrapper derives from it and redefines only what it changes.
template <class Base, class Rows = same_rows>
struct selected {
  using inner = std::remove_cv_t<std::remove_pointer_t<Base>>;
  using kind = typename inner::kind;
  static constexpr column_traits traits = inner::traits;

  Base base;
  [[no_unique_address]] Rows rows{};

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const
    requires contiguous_column<inner>
  {
    return target()[rows[row]];
  }
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const {
    return row_length(target(), rows[row]);
  }
  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    for_each_segment(target(), rows[row], wanted, visit);
  }
  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    visit(target(), rows[row], wanted);
  }
  UNJAG_INLINE constexpr status validate(std::size_t row) const
    requires validated_column<inner>
  {
    return target().validate(rows[row]);
  }
  /// Only a `per_document` list has these two; see `members.hpp`.
  [[nodiscard]] constexpr auto uncut(std::size_t row) const
    requires requires(const inner& list) { list.uncut(row); }
  {
    return target().uncut(rows[row]);
  }
  [[nodiscard]] constexpr std::size_t item_of(std::size_t row, std::size_t member) const
    requires requires(const inner& list) { list.item_of(row, member); }
  {
    return target().item_of(rows[row], member);
  }

 private:
  [[nodiscard]] UNJAG_INLINE constexpr const inner& target() const {
    if constexpr (std::is_pointer_v<Base>) {
      return *base;
    } else {
      return base;
    }
  }
};

template <class Base>
using wrapper = selected<Base>;

/// A trivially copyable view of a column, which must outlive it. Copying the view touches no reference count.
template <class C>
UNJAG_INLINE constexpr auto lend(const C& column) {
  if constexpr (std::is_trivially_copyable_v<C>) {
    return column;
  } else if constexpr (requires { column.lent(); }) {
    return column.lent();
  } else {
    return selected<const C*>{&column};
  }
}

template <class C>
using lent = decltype(lend(std::declval<const C&>()));

/// The row numbers that one `take` chooses. A stored column that already has an index composes it with these, so that
/// reading stays one look-up. The last result is cached, so columns that shared the old index share the new one.
class selection {
 public:
  selection(shared_array<std::size_t> chosen, allocator memory) : rows_(std::move(chosen)), memory_(memory) {}

  [[nodiscard]] const shared_array<std::size_t>& rows() const { return rows_; }

  /// `earlier[rows[i]]` for each `i`.
  result<shared_array<std::size_t>> after(const std::size_t* earlier) {
    if (earlier == nullptr) return rows_;
    if (earlier != last_earlier_) {
      buffer<std::size_t> both(memory_);
      UNJAG_TRY(both.resize(rows_.size()));
      for (std::size_t i = 0; i < rows_.size(); ++i) both[i] = earlier[rows_[i]];
      last_composed_ = std::move(both).share();
      last_earlier_ = earlier;
    }
    return last_composed_;
  }

 private:
  shared_array<std::size_t> rows_;
  allocator memory_;
  const std::size_t* last_earlier_ = nullptr;
  shared_array<std::size_t> last_composed_;
};

/// Selects rows of a column. A stored column composes its index and keeps its type; if that fails to allocate, the
/// error goes to `outcome`. Any other column is wrapped.
template <class C>
auto take_rows(const C& column, selection& chosen, [[maybe_unused]] status& outcome) {
  if constexpr (requires { column.taken(chosen); }) {
    auto taken = column.taken(chosen);
    if (!taken) outcome = taken.error();
    return taken ? std::move(*taken) : column;
  } else {
    return selected<C, shared_array<std::size_t>>{column, chosen.rows()};
  }
}

template <class C>
constexpr auto slice_rows(const C& column, consecutive rows) {
  if constexpr (requires { column.sliced(rows); }) {
    return column.sliced(rows);
  } else {
    return selected<C, consecutive>{column, rows};
  }
}

}  // namespace unjag::detail
