// A *numbering* is the part of a dataset that describes its rows: how many there are, the source row and lineage of
// each, and whether borrowed rows are still there.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "selected.hpp"

namespace unjag::detail {

template <class N>
concept numbering = requires(const N& rows, std::size_t row, address_range memory) {
  { rows.size() } -> std::same_as<std::size_t>;
  { rows[row] } -> std::same_as<std::size_t>;  // the source row
  { rows.lineage_of(row) } -> std::same_as<lineage>;
  { rows.branches() } -> std::same_as<bool>;  // whether any lineage may have a step
  { rows.reads(memory) } -> std::same_as<bool>;
  { rows.validate() } -> std::same_as<status>;
  { N::lent } -> std::convertible_to<bool>;  // it refers to a dataset or to row numbers without owning them
};

/// A base class with the defaults for an original source: row `i` is source row `i`.
struct source_numbering {
  static constexpr bool lent = false;

  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return row; }
  static constexpr lineage lineage_of(std::size_t /*row*/) { return {}; }
  static constexpr bool branches() { return false; }
  static constexpr bool reads(address_range /*memory*/) { return false; }
  static constexpr status validate() { return {}; }
};

/// A fixed number of rows, which needs no validation. The source row is `first + index[i]`, or `first + i` without an
/// index. It doesn't own its arrays.
struct fixed_numbering : source_numbering {
  static constexpr bool lent = true;

  const std::size_t* index = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;
  const lineage* lineages = nullptr;

  constexpr fixed_numbering() = default;
  constexpr explicit fixed_numbering(consecutive rows, const std::size_t* numbers = nullptr,
                                     const lineage* steps = nullptr)
      : index(numbers), first(rows.first), count(rows.count), lineages(steps) {}

  [[nodiscard]] constexpr std::size_t size() const { return count; }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const {
    return first + (index != nullptr ? index[row] : row);
  }
  [[nodiscard]] constexpr lineage lineage_of(std::size_t row) const { return branches() ? lineages[row] : lineage(); }
  [[nodiscard]] constexpr bool branches() const { return lineages != nullptr; }
  [[nodiscard]] constexpr bool counts_from_zero() const { return index == nullptr && first == 0; }
};

/// The numbering of a record's one row. It is a distinct type so that `static_batch` can recognise a record.
struct record_numbering : fixed_numbering {};

/// A table's numbering: a `fixed_numbering` that owns its arrays.
class stored_numbering : public fixed_numbering {
 public:
  static constexpr bool lent = false;

  stored_numbering() = default;
  explicit stored_numbering(consecutive rows) : fixed_numbering(rows) {}
  stored_numbering(const shared_array<std::size_t>& rows, std::size_t offset, const shared_array<lineage>& steps)
      : fixed_numbering({offset, rows.size()}, rows.data(), steps.size() == 0 ? nullptr : steps.data()),
        index_owner_(rows.keeper()),
        lineage_owner_(steps.keeper()) {}
  stored_numbering(const stored_numbering&) = default;
  // A moved-from table has no rows, so nothing reads its columns.
  stored_numbering(stored_numbering&& other) noexcept
      : fixed_numbering(std::exchange<fixed_numbering>(other, {})),
        index_owner_(std::move(other.index_owner_)),
        lineage_owner_(std::move(other.lineage_owner_)) {}
  stored_numbering& operator=(stored_numbering other) noexcept {
    fixed_numbering::operator=(other);
    index_owner_ = std::move(other.index_owner_);
    lineage_owner_ = std::move(other.lineage_owner_);
    return *this;
  }
  ~stored_numbering() = default;

  [[nodiscard]] stored_numbering sliced(consecutive rows) const {
    stored_numbering part = *this;
    if (index != nullptr) {
      part.index += rows.first;
    } else {
      part.first += rows.first;
    }
    if (branches()) part.lineages += rows.first;
    part.count = rows.count;
    return part;
  }

 private:
  owner index_owner_;
  owner lineage_owner_;
};

UNJAG_INLINE constexpr status validate_rows_left(std::size_t left, std::size_t needed) {
  if (left >= needed) return {};
  return fault(errc::source_changed, "this view was made of %e rows, but only %a are left", needed, left);
}

/// A view of the caller's row numbers, which have already been checked.
template <std::integral T>
struct lent_numbers {
  const T* first = nullptr;
  std::size_t count = 0;

  [[nodiscard]] constexpr const T* data() const { return first; }
  [[nodiscard]] constexpr std::size_t size() const { return count; }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t index) const {
    return static_cast<std::size_t>(first[index]);
  }
};

template <class Rows>
inline constexpr bool are_lent = false;
template <class T>
inline constexpr bool are_lent<lent_numbers<T>> = true;

/// Row `i` is row `rows[i]` of `base`. It remembers how many rows `base` had, and fails validation if it shrinks.
template <class Base, class Rows>
struct selected_numbering {
  static constexpr bool refers_to_numbers = are_lent<Rows>;
  static constexpr bool lent = Base::lent || refers_to_numbers;

  Base base;
  Rows rows;
  std::size_t needed = base.size();

  [[nodiscard]] constexpr std::size_t size() const { return rows.size(); }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return base[rows[row]]; }
  [[nodiscard]] constexpr lineage lineage_of(std::size_t row) const { return base.lineage_of(rows[row]); }
  [[nodiscard]] UNJAG_INLINE constexpr bool branches() const { return base.branches(); }
  [[nodiscard]] UNJAG_INLINE bool reads(address_range memory) const {
    if constexpr (refers_to_numbers) {
      if (memory.overlaps(memory_of(rows.data(), rows.size()))) return true;
    }
    return base.reads(memory);
  }
  UNJAG_INLINE constexpr status validate() const {
    return base.size() >= needed ? base.validate() : validate_rows_left(base.size(), needed);
  }
};

/// A selection that owns its row numbers. A row may repeat, so it stores a lineage for each.
template <class Base>
struct branching_numbering : selected_numbering<Base, shared_array<std::size_t>> {
  shared_array<lineage> lineages;  ///< of each row; none if all are at the root

  [[nodiscard]] lineage lineage_of(std::size_t row) const { return branches() ? lineages[row] : lineage(); }
  [[nodiscard]] bool branches() const { return lineages.size() != 0; }
};

/// The same rows as a new source, numbered from `first_row`.
template <class Base>
struct renumbering : Base {
  static constexpr bool refers_to_numbers = false;

  std::size_t first_row = 0;

  [[nodiscard]] constexpr bool counts_from_zero() const { return first_row == 0; }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return first_row + row; }
  [[nodiscard]] constexpr lineage lineage_of(std::size_t row) const { return Base::lineage_of(row).renumbered(); }
};

/// A trivially copyable reference to a numbering.
template <class Numbering>
struct numbering_ref {
  static constexpr bool lent = true;

  const Numbering* target;

  [[nodiscard]] constexpr std::size_t size() const { return target->size(); }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return (*target)[row]; }
  [[nodiscard]] constexpr lineage lineage_of(std::size_t row) const { return target->lineage_of(row); }
  [[nodiscard]] constexpr bool branches() const { return target->branches(); }
  [[nodiscard]] bool reads(address_range memory) const { return target->reads(memory); }
  constexpr status validate() const { return target->validate(); }
};

template <numbering N>
UNJAG_INLINE constexpr auto lend_numbering(const N& rows) {
  if constexpr (std::is_trivially_copyable_v<N>) {
    return rows;
  } else if constexpr (std::same_as<N, stored_numbering>) {
    return fixed_numbering(rows);
  } else {
    return numbering_ref<N>{&rows};
  }
}

template <numbering N>
auto take_numbering(const N& rows, selection& chosen, shared_array<lineage> lineages,
                    [[maybe_unused]] status& outcome) {
  if constexpr (std::same_as<N, stored_numbering>) {
    const auto composed = chosen.after(rows.index);
    if (!composed) outcome = composed.error();
    return composed ? stored_numbering(*composed, rows.first, lineages) : rows;
  } else {
    return branching_numbering<N>{{rows, chosen.rows()}, std::move(lineages)};
  }
}

template <numbering N>
constexpr auto slice_numbering(const N& rows, consecutive range) {
  if constexpr (std::same_as<N, stored_numbering>) {
    return rows.sliced(range);
  } else {
    return selected_numbering<N, consecutive>{rows, range};
  }
}

}  // namespace unjag::detail
