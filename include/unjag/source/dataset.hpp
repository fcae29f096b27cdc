// The one class behind tables, borrowed rows and the result of every operation: a numbering and a column per field.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <utility>

#include "../core/executor.hpp"
#include "../core/options.hpp"
#include "../schema/record.hpp"
#include "assembly.hpp"
#include "row.hpp"

namespace unjag {

namespace detail {

/// Implements `map` and its relatives. `table/map.hpp` defines it; `dataset` only forwards, so that calls can be
/// chained.
template <class Dataset>
struct mapping;

template <class R>
concept index_range = std::ranges::input_range<R> && std::integral<std::ranges::range_value_t<R>>;

template <class Indices>
result<shared_array<std::size_t>> copy_indices(const Indices& indices, std::size_t rows, allocator memory) {
  buffer<std::size_t> numbers(memory);
  if constexpr (std::ranges::sized_range<const Indices>) {
    UNJAG_TRY(numbers.reserve(static_cast<std::size_t>(std::ranges::size(indices))));
  }
  for (const auto index : indices) {
    UNJAG_TRY(validate_index(index, rows));
    UNJAG_TRY(numbers.push_back(static_cast<std::size_t>(index)));
  }
  return std::move(numbers).share();
}

template <class Key, class From, class To>
using renamed_key = std::conditional_t<std::same_as<Key, typename From::key>, typename To::key, Key>;

template <class F, class From, class To>
constexpr auto rename_field() {
  using renamed = with_anchor<F, renamed_key<typename F::anchor, From, To>, renamed_key<typename F::key, From, To>>;
  if constexpr (lists_documents<F>) {
    return with_alignment<renamed, per_document_of<renamed_key<typename F::alignment::documents, From, To>>>{};
  } else {
    return renamed{};
  }
}

}  // namespace detail

/// Rows with a schema: a table, borrowed rows, or an operation's result. No member changes it. It keeps a table's
/// buffers alive, but what it borrows must outlive it. Hold one with `auto`.
template <class Numbering, class... Entries>
class dataset
    : public detail::indexed_range<dataset<Numbering, Entries...>, detail::row<dataset<Numbering, Entries...>>, true> {
  using parts = detail::dataset_parts<Numbering, Entries...>;
  using mapping = detail::mapping<dataset>;

 public:
  using schema = detail::field_list<typename Entries::field...>;

  constexpr dataset() = default;

  // Reading

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t size() const { return parts_.numbering.size(); }

  /// The index of a row in the original source.
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t source_row(std::size_t index) const {
    return parts_.numbering[index];
  }

  /// A row, which refers to this dataset. Throws if the index is out of range or the row is bad.
  template <class = detail::this_build>
  constexpr detail::row<dataset> operator[](std::size_t index) const& UNJAG_LIFETIME {
    detail::validate_size(*this).value();
    detail::validate_index(index, size()).value();
    detail::validate_fields(*this, schema{}, index, index + 1).value();
    return {*this, index};
  }
  template <class Index>
  auto operator[](Index index) const&& {
    static_assert(detail::about<false, Index>, "unjag: view of a temporary: name the dataset before taking a row");
    return (*this)[static_cast<std::size_t>(index)];
  }

  /// Finds what collation would: rows that are misaligned, misshapen or too long for a `join`.
  constexpr status validate() const { return detail::validate_fields(*this, schema{}); }

  // Choosing rows

  /// Up to `count` rows from `first` on.
  [[nodiscard]] constexpr auto slice(std::size_t first, std::size_t count = detail::overflowed) const {
    first = detail::smaller(first, size());
    const detail::consecutive rows{first, detail::smaller(count, size() - first)};
    return detail::with_rows(*this, detail::slice_numbering(parts_.numbering, rows), parts_.shared,
                             [&](const auto& column) { return detail::slice_rows(column, rows); });
  }

  /// The rows with these numbers, which are copied. A row that is taken twice becomes two rows of their own.
  template <detail::index_range Indices = std::initializer_list<std::size_t>>
    requires(!detail::lent_indices<Indices>)
  auto try_take(const Indices& indices) const& {
    return detail::and_then(detail::copy_indices(indices, size(), memory()),
                            [&](const auto& rows) { return detail::take_copies(*this, rows); });
  }

  /// The rows with these numbers. The numbers are copied, and the columns aren't. Throws if one is out of range.
  template <detail::index_range Indices = std::initializer_list<std::size_t>, class = detail::this_build>
    requires(!detail::lent_indices<Indices>)
  [[nodiscard]] auto take(const Indices& indices) const& {
    return try_take(indices).value();
  }

  /// With a span of any integers, or a plan's group, nothing is copied or allocated: the result refers to the numbers
  /// and, unless it is a temporary, to this dataset. A row that is named twice is the same row twice.
  template <detail::lent_indices Indices>
  constexpr auto try_take(const Indices& indices) const& {
    return detail::if_valid(detail::validate_lent(indices, size()),
                            detail::take_lent(detail::lend_dataset(*this), indices));
  }
  template <detail::lent_indices Indices>
  constexpr auto try_take(const Indices& indices) const&& {
    return detail::if_valid(detail::validate_lent(indices, size()), detail::take_lent(*this, indices));
  }

  /// The rows with these numbers. The numbers and this dataset must outlive the result. Throws if one is out of range.
  template <detail::lent_indices Indices, class = detail::this_build>
  [[nodiscard]] UNJAG_INLINE constexpr auto take(const Indices& indices) const& {
    detail::validate_lent(indices, size()).value();
    return detail::take_lent(detail::lend_dataset(*this), indices);
  }

  /// The same from a temporary, which the result keeps. The numbers must still outlive it.
  template <detail::lent_indices Indices, class = detail::this_build>
  [[nodiscard]] UNJAG_INLINE constexpr auto take(const Indices& indices) const&& {
    detail::validate_lent(indices, size()).value();
    return detail::take_lent(*this, indices);
  }

  /// The rows for which `keep(row)` holds.
  template <class Predicate>
  auto try_filter(Predicate keep) const {
    detail::buffer<std::size_t> kept(memory());
    const status outcome = detail::for_each_row(*this, detail::consecutive{0, size()}, [&](const auto& row) {
      return detail::call_with_row(keep, row) ? kept.push_back(row.index()) : status();
    });
    return outcome ? detail::take_owned(*this, std::move(kept).share()) : outcome.error();
  }

  /// The rows for which `keep(row)` holds now. The columns aren't copied. Throws if a row is bad.
  template <class Predicate, class = detail::this_build>
  [[nodiscard]] auto filter(Predicate keep) const {
    return try_filter(std::move(keep)).value();
  }

  /// The same rows as a source of their own, so that `source_row(i)` is `i`.
  [[nodiscard]] constexpr auto renumbered() const {
    detail::context shared = parts_.shared;
    shared.lost_siblings = false;
    return detail::with_rows(*this, detail::renumbering<Numbering>{parts_.numbering}, shared,
                             [](const auto& column) { return column; });
  }

  // Choosing columns

  template <detail::any_field... Fields>
  [[nodiscard]] constexpr auto select(Fields... fields) const {
    if constexpr ((detail::require_field<schema, Fields>() && ...)) {
      return detail::with_columns(
          *this, detail::make_entry<detail::field_in<schema, Fields>>(detail::column_of(*this, fields))...);
    }
  }

  template <detail::any_field... Fields>
  [[nodiscard]] constexpr auto drop(Fields... /*fields*/) const {
    if constexpr ((detail::require_field<schema, Fields>() && ...)) {
      return detail::without<schema, detail::field_list<Fields...>>::apply(
          [&](auto... kept) { return select(kept...); });
    }
  }

  /// Gives a column `To`'s name. Fields aligned with it stay so.
  template <detail::any_field From, detail::any_field To>
  [[nodiscard]] constexpr auto rename(From /*from*/, To /*to*/) const {
    if constexpr (detail::require_field<schema, From>()) {
      static_assert(detail::about<(detail::same_anchor<detail::field_in<schema, From>, field<To::key::letters>> ||
                                   detail::lists<schema, To> ||
                                   decltype(detail::group_in<field<To::key::letters>>(schema{}))::size == 0),
                                  typename To::key>,
                    "unjag: other fields are aligned with this name; drop them first, or set it with map");
      auto renamed = detail::with_entries(*this, []<class F>(F /*field*/, const auto& column) {
        return detail::make_entry<decltype(detail::rename_field<F, From, To>())>(column);
      });
      detail::require_field<typename decltype(renamed)::schema, To>();
      return renamed;
    }
  }

  // Making columns

  /// Adds or replaces the fields of the record that `function(row)` or `function(row, index)` returns.
  /// A schema may go before the function, and an executor after it.
  template <class... Arguments>
  auto try_map(Arguments&&... arguments) const {
    return mapping::map(*this, arguments...);
  }

  /// Adds or replaces the fields of the record that `function(row)` returns. The new columns are owned, and the others
  /// aren't copied. Throws if a result is bad.
  template <class... Arguments, class = detail::this_build>
  [[nodiscard]] auto map(Arguments&&... arguments) const {
    return try_map(arguments...).value();
  }

  /// `map` with no allocation per row: `function(row, out)` appends to `out[field]` or assigns to it.
  template <class... Fields, class Function, executor... Executor>
  auto try_map_into(detail::field_list<Fields...> outputs, Function function, Executor&&... run) const {
    return mapping::map_into(*this, outputs, function, run...);
  }

  /// `map` for a `function(row, out)` that appends to `out[field]`, which lasts only for that call. Throws if a result
  /// is bad.
  template <class... Fields, class Function, executor... Executor, class = detail::this_build>
  [[nodiscard]] auto map_into(detail::field_list<Fields...> outputs, Function function, Executor&&... run) const {
    return try_map_into(outputs, std::move(function), run...).value();
  }

  /// `map` over slices of `count` rows: `function(slice)` returns a dataset, or records, with as many rows.
  template <class Function>
  auto try_map_batches(detail::size_option count, Function function) const {
    return mapping::map_batches(*this, count, function);
  }

  /// `map` over slices of `count` rows. Throws if `function(slice)` gives another number of rows.
  template <class Function, class = detail::this_build>
  [[nodiscard]] auto map_batches(detail::size_option count, Function function) const {
    return try_map_batches(count, std::move(function)).value();
  }

  /// Turns each row into any number of rows, which carry its other columns. Either `function(row)` returns a dataset
  /// or records, or a schema goes first and `function(row, add)` calls `add(record)`.
  template <class... Arguments>
  auto try_flat_map(Arguments&&... arguments) const {
    return mapping::flat_map(*this, arguments...);
  }

  /// Turns each row into any number of rows, which carry its other columns. Throws if a result is bad.
  template <class... Arguments, class = detail::this_build>
  [[nodiscard]] auto flat_map(Arguments&&... arguments) const {
    return try_flat_map(arguments...).value();
  }

  /// Converts the column with `To`'s name to `To`'s element type. A value that doesn't fit is an error.
  template <detail::any_field To>
  auto try_cast(To to) const {
    return mapping::cast(*this, to);
  }

  /// Copies the column with `To`'s name to `To`'s element type. Throws if a value doesn't fit.
  template <detail::any_field To, class = detail::this_build>
  [[nodiscard]] auto cast(To to) const {
    return try_cast(to).value();
  }

  // What later operations inherit

  [[nodiscard]] constexpr allocator memory() const { return parts_.shared.memory; }
  [[nodiscard]] constexpr dataset with_memory(allocator from) const {
    dataset same = *this;
    same.parts_.shared.memory = from;
    return same;
  }

  /// Random outputs differ from epoch to epoch. A shuffle or a plan's group sets it too.
  [[nodiscard]] constexpr std::uint64_t epoch() const { return parts_.shared.epoch; }
  [[nodiscard]] constexpr dataset with_epoch(std::uint64_t number) const {
    return dataset({parts_.numbering, parts_.shared.in_epoch(number), parts_.columns});
  }

 private:
  friend detail::access;

  UNJAG_INLINE constexpr explicit dataset(parts whole) : parts_(std::move(whole)) {}

  parts parts_;
};

}  // namespace unjag
