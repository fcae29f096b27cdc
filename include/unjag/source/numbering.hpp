// A numbering says how many rows a dataset has, which row of the original source each is, and whether borrowed rows
// are still there.
#pragma once

#include <cstddef>
#include <utility>

#include "selected.hpp"

namespace unjag::detail {

/// Rows that can't go away: `first + index[i]`, or `first + i` without an index.
struct fixed_numbering {
  const std::size_t* index = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] constexpr std::size_t size() const { return count; }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const {
    return first + (index != nullptr ? index[row] : row);
  }
  static constexpr status validate() { return {}; }
};

class stored_numbering : public fixed_numbering {
 public:
  stored_numbering() = default;
  explicit stored_numbering(consecutive rows) : fixed_numbering{nullptr, rows.first, rows.count} {}
  explicit stored_numbering(const shared_array<std::size_t>& rows, std::size_t offset = 0)
      : fixed_numbering{rows.data(), offset, rows.size()}, owner_(rows.keeper()) {}
  stored_numbering(const stored_numbering&) = default;
  // A moved-from table has no rows, so nothing reads its columns.
  stored_numbering(stored_numbering&& other) noexcept
      : fixed_numbering(std::exchange<fixed_numbering>(other, {})), owner_(std::move(other.owner_)) {}
  stored_numbering& operator=(stored_numbering other) noexcept {
    fixed_numbering::operator=(other);
    owner_ = std::move(other.owner_);
    return *this;
  }
  ~stored_numbering() = default;

  [[nodiscard]] fixed_numbering lent() const { return *this; }

  result<stored_numbering> taken(selection& chosen) const {
    return transform(chosen.after(index), [&](const auto& rows) { return stored_numbering(rows, first); });
  }

  [[nodiscard]] stored_numbering sliced(consecutive rows) const {
    stored_numbering part = *this;
    if (index != nullptr) {
      part.index += rows.first;
    } else {
      part.first += rows.first;
    }
    part.count = rows.count;
    return part;
  }

 private:
  owner owner_;
};

template <class Base, class Rows>
struct selected_numbering {
  Base base;
  Rows rows;
  std::size_t needed = base.size();

  [[nodiscard]] constexpr std::size_t size() const { return rows.size(); }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return base[rows[row]]; }
  UNJAG_INLINE constexpr status validate() const {
    if (base.size() >= needed) return base.validate();
    return fault(errc::source_changed, "this view was made of %e rows, but only %a are left", needed, base.size());
  }
};

/// The same rows, counted from 0.
template <class Base>
struct renumbering : Base {
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return row; }
};

template <class Numbering>
struct numbering_ref {
  const Numbering* target;

  [[nodiscard]] constexpr std::size_t size() const { return target->size(); }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return (*target)[row]; }
  constexpr status validate() const { return target->validate(); }
};

template <class N>
UNJAG_INLINE constexpr auto lend_numbering(const N& numbering) {
  if constexpr (std::is_trivially_copyable_v<N>) {
    return numbering;
  } else if constexpr (std::same_as<N, stored_numbering>) {
    return numbering.lent();
  } else {
    return numbering_ref<N>{&numbering};
  }
}

template <class N>
auto take_numbering(const N& numbering, selection& chosen, [[maybe_unused]] status& outcome) {
  if constexpr (std::same_as<N, stored_numbering>) {
    return take_rows(numbering, chosen, outcome);
  } else {
    return selected_numbering<N, shared_array<std::size_t>>{numbering, chosen.rows()};
  }
}

template <class N>
constexpr auto slice_numbering(const N& numbering, consecutive rows) {
  if constexpr (std::same_as<N, stored_numbering>) {
    return numbering.sliced(rows);
  } else {
    return selected_numbering<N, consecutive>{numbering, rows};
  }
}

}  // namespace unjag::detail
