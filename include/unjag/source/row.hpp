#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <type_traits>

#include "../core/buffer.hpp"
#include "../schema/schema.hpp"
#include "assembly.hpp"

namespace unjag::detail {

/// A row that was in pieces, with the memory it was gathered into.
template <class View>
struct gathered : View {
  owner keeper;
};

/// Memory that one pass over a dataset gathers its joined and packed rows into, a buffer for each field.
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

/// One row of a dataset that outlives it. It has no batch axis, and is not a batch.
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
    std::optional<token_origin> found;
    if (token >= length(field)) return found;
    for_each_kept_segment(
        column_of(*rows_, field), index_, [&](const piece& at) { found = at.origin(0, source_row()); },
        consecutive{token, 1});
    return found;
  }

  /// How far into the source's tokens this window or cut of `part` starts.
  template <any_field F>
  [[nodiscard]] constexpr std::size_t start(F field, std::size_t part = 0) const {
    std::optional<std::size_t> found;
    for_each_segment(column_of(*rows_, field), index_, [&](const piece& at) {
      if (!found && !at.special && at.part == part) found = at.start;
    });
    return found.value_or(0);
  }

  /// This row alone, as a dataset that refers to the one it is in.
  [[nodiscard]] constexpr auto as_dataset() const {
    return take_view(lend_dataset(*rows_), consecutive{index_, 1}, rows_->epoch());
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
      buffer<element_of<F>> space(rows_->memory());
      space.resize(saturating_multiply(column.length(index_), stride_of<C>)).value();
      gather(column, index_, space.data());
      const auto view = list_row<typename F::kind>(space.data(), column.length(index_));
      return gathered<std::remove_const_t<decltype(view)>>{view, std::move(space).share().keeper()};
    }
  }

  const Dataset* rows_;
  std::size_t index_;
  Scratch* scratch_;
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
