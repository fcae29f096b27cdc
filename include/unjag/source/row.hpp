// One row of a dataset, as a user's function sees it. To *gather* a field is to copy its segments into contiguous
// memory, which a joined or packed row needs before it can be shown as a span.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <type_traits>

#include "../core/buffer.hpp"
#include "../schema/schema.hpp"
#include "assembly.hpp"
#include "gathered.hpp"

namespace unjag::detail {

/// A buffer for each field, which a loop over a dataset reuses to gather each joined or packed row.
template <class Dataset>
class gather_scratch {
 public:
  explicit gather_scratch(const Dataset& rows) : rows_(&rows) {
    for (auto& space : spaces_) space = buffer<std::byte>(rows.memory());
  }

  /// Validates a row and makes room for it, so that reading it can't fail.
  status prepare(std::size_t index) {
    UNJAG_TRY(validate_fields(*rows_, typename Dataset::schema{}, index, index + 1));
    return Dataset::schema::apply([&](auto... fields) {
      status outcome;
      (void)(succeeds(outcome, make_room(fields, index)) && ...);
      return outcome;
    });
  }

  template <class F>
  [[nodiscard]] element_of<F>* space(F /*field*/) const {
    return reinterpret_cast<element_of<F>*>(spaces_[listing<typename Dataset::schema, F>::index].data());
  }

 private:
  template <class F>
  status make_room(F field, [[maybe_unused]] std::size_t index) {
    const auto& column = column_of(*rows_, field);
    using C = std::remove_cvref_t<decltype(column)>;
    if constexpr (contiguous_column<C>) {
      return {};
    } else {
      const std::size_t bytes = saturating_multiply(column.length(index), stride_of<C> * sizeof(element_of<F>));
      return spaces_[listing<typename Dataset::schema, F>::index].resize(bytes);
    }
  }

  const Dataset* rows_;
  std::array<buffer<std::byte>, Dataset::schema::size> spaces_;
};

template <class Dataset, class... Fields>
constexpr bool any_gathered(field_list<Fields...> /*fields*/) {
  return !(contiguous_column<column_in<Dataset, Fields>> && ...);
}

/// A row from `dataset[i]` has no `gather_scratch`. It keeps its gathered fields here, so that views of them stay valid
/// as long as the row does.
template <class Dataset, bool Needed>
struct gather_cache {};

template <class Dataset>
struct gather_cache<Dataset, true> {
  mutable std::array<owner, Dataset::schema::size> blocks;
};

/// One row of a dataset, which must outlive it. Its fields have no batch axis.
template <class Dataset, class Scratch = void>
class row {
 public:
  using record_schema = typename Dataset::schema;

  constexpr row(const Dataset& rows, std::size_t position, Scratch* scratch = nullptr)
      : rows_(&rows), index_(position), scratch_(scratch) {}

  /// The field's value, or a contiguous view of it.
  template <any_field F, class = this_build_if<std::is_void_v<Scratch>>>
  constexpr auto operator[](F /*field*/) const {
    if constexpr (require_field<record_schema, F>()) return read(field_in<record_schema, F>{});
  }

  [[nodiscard]] constexpr std::size_t index() const { return index_; }
  [[nodiscard]] constexpr std::size_t source_row() const { return rows_->source_row(index_); }

  /// The number of items of a ragged field, without gathering them.
  template <any_field F>
  [[nodiscard]] constexpr std::size_t length(F field) const {
    return row_length(column_of(*rows_, field), index_);
  }

  /// Where a token came from; nothing past the row's end.
  template <any_field F>
  [[nodiscard]] constexpr std::optional<token_origin> origin(F field, std::size_t token) const {
    if (token >= length(field)) return std::nullopt;
    return segment_at(column_of(*rows_, field), index_, {token, 1}).origin(0, source_row());
  }

  /// The index, in the source row's field, of the first token that this row has of `part`: where its window or cut
  /// starts.
  template <any_field F>
  [[nodiscard]] constexpr std::size_t start(F field, std::size_t part = 0) const {
    std::optional<std::size_t> found;
    for_each_segment(column_of(*rows_, field), index_, [&](const piece& at) {
      if (!found && at.length != 0 && !at.special && at.part == part) found = at.start;
    });
    return found.value_or(0);
  }

  /// This row alone, as a dataset that refers to the one it is in.
  [[nodiscard]] constexpr auto as_dataset() const {
    return take_view(lend_dataset(*rows_), consecutive{index_, 1}, context_of(*rows_));
  }

 private:
  template <class F, class = this_build_if<std::is_void_v<Scratch>>>
  [[nodiscard]] constexpr auto read(F field) const {
    const auto& column = column_of(*rows_, field);
    using C = std::remove_cvref_t<decltype(column)>;
    if constexpr (contiguous_column<C>) {
      return column[index_];
    } else if constexpr (!std::is_void_v<Scratch>) {
      gather(column, index_, scratch_->space(field));
      return list_row<typename F::kind>(scratch_->space(field), column.length(index_));
    } else {
      // Borrowed rows may have changed since the last call, so gather again. If the result is the same, keep the old
      // block, which earlier views point into.
      const std::size_t bytes = saturating_multiply(column.length(index_), stride_of<C> * sizeof(element_of<F>));
      owner fresh = owner::of_bytes(bytes, rows_->memory()).value();
      gather(column, index_, static_cast<element_of<F>*>(fresh.data()));
      owner& kept = cache_.blocks[listing<record_schema, F>::index];
      if (kept.data() == nullptr || kept.bytes() != bytes || std::memcmp(kept.data(), fresh.data(), bytes) != 0) {
        kept = std::move(fresh);
      }
      return gathered(list_row<typename F::kind>(static_cast<const element_of<F>*>(kept.data()), column.length(index_)),
                      kept);
    }
  }

  const Dataset* rows_;
  std::size_t index_;
  Scratch* scratch_;
  [[no_unique_address]] gather_cache<Dataset, std::is_void_v<Scratch> && any_gathered<Dataset>(record_schema{})> cache_;
};

template <class T>
inline constexpr bool is_row = false;
template <class Dataset, class Scratch>
inline constexpr bool is_row<row<Dataset, Scratch>> = true;

template <class Dataset>
using scratch_row = row<Dataset, gather_scratch<Dataset>>;

/// Calls `visit(row)`, which returns a status, for each of `range`.
template <class Dataset, class Range, class Visit>
status for_each_row(const Dataset& rows, Range range, Visit&& visit) {
  UNJAG_TRY(validate_size(rows));
  gather_scratch<Dataset> scratch(rows);
  for (std::size_t i = 0; i < range.size(); ++i) {
    UNJAG_TRY(scratch.prepare(range[i]));
    if (const status outcome = visit(scratch_row<Dataset>(rows, range[i], &scratch)); !outcome) {
      return outcome.at({}, rows.source_row(range[i]));
    }
  }
  return {};
}

/// Passes the row's index too, if the function takes it.
template <class Function, class Row>
constexpr decltype(auto) call_with_row(Function& function, const Row& one) {
  if constexpr (std::invocable<Function&, const Row&, std::size_t>) {
    return function(one, one.index());
  } else {
    return function(one);
  }
}

}  // namespace unjag::detail
