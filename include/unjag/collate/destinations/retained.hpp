// A destination that remembers what it holds.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "buffers.hpp"
#include "static_batch.hpp"

namespace unjag {
namespace detail {

template <class... Outputs>
growing_history history_for(const batch<Outputs...>*);
template <class... Entries>
growing_history history_for(const buffers<Entries...>*);
template <class C, std::size_t Rows>
static_history<decltype(static_memory_for<Rows>(std::declval<C>()))> history_for(const static_batch<C, Rows>*);

template <class Destination>
using history_type = decltype(detail::history_for(static_cast<const Destination*>(nullptr)));

}  // namespace detail

/// A `batch`, a `static_batch` or `buffers` that is collated into again and again, and rewrites only the cells that
/// change. It always holds what a fresh collation would. Its tensors are read-only; if they are the caller's buffers,
/// nothing else may write to them without a call to `forget`.
template <class Destination>
  requires requires { typename detail::history_type<Destination>; }
class retained {
 public:
  constexpr retained() = default;
  /// A batch that takes its memory from there.
  explicit retained(allocator memory)
    requires std::constructible_from<Destination, allocator>
      : storage_(memory), history_(memory) {}
  /// Takes a batch or buffers over. What it remembers, 32 bytes for a row of each axis, comes from `memory`.
  explicit retained(Destination destination, allocator memory = {})
    requires std::constructible_from<detail::history_type<Destination>, allocator>
      : storage_(std::move(destination)), history_(memory) {}

  /// The destination, to read or to pass to the way back.
  constexpr const Destination& operator*() const& { return storage_; }
  void operator*() const&& = delete;
  constexpr const Destination* operator->() const { return &storage_; }

  /// One tensor.
  template <detail::any_field F>
  constexpr auto operator[](F field) const& {
    return storage_[field];
  }
  template <detail::any_field F>
  void operator[](F field) const&& = delete;

  /// Empties a static batch.
  constexpr void clear()
    requires requires(Destination& rows) { rows.clear(); }
  {
    storage_.clear();
  }

  /// Makes the next collation write every cell.
  constexpr void forget() { history_.forget(); }

 private:
  friend detail::batch_access;

  Destination storage_;
  detail::history_type<Destination> history_;
};

namespace detail {

template <class Destination>
UNJAG_INLINE constexpr Destination& destination_of(Destination& out) {
  return out;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
template <class Destination>
UNJAG_INLINE constexpr Destination& destination_of(retained<Destination>& out) {
  return batch_access::storage(out);
}

UNJAG_INLINE constexpr no_history history_of(const auto& /*out*/) { return {}; }
template <class Destination>
UNJAG_INLINE constexpr auto& history_of(retained<Destination>& out) {
  return batch_access::history(out);
}

template <class C, std::size_t Rows>
void is_static_batch(static_batch<C, Rows>&);

/// A static batch, retained or not.
template <class Destination>
concept static_destination = requires(Destination& out) { detail::is_static_batch(detail::destination_of(out)); };

}  // namespace detail
}  // namespace unjag
