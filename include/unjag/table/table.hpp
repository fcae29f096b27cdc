// `table`: a dataset that owns its columns, built from a container or a braced list for each field.
#pragma once

#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../source/borrow.hpp"
#include "copier.hpp"

namespace unjag {
namespace detail {

/// The range of rows in `field = value`: the value itself or, for a matrix, its rows.
template <class Binding>
constexpr decltype(auto) rows_given(Binding& column) {
  using value = std::remove_cvref_t<decltype(column.value)>;
  if constexpr (matrix_of<value, typename Binding::field>) {
    return matrix_rows<range_ref<value>, row_rank<typename Binding::field::kind>>(range_ref<value>(column.value));
  } else {
    return (column.value);
  }
}

template <class Binding>
using column_field =
    settled<typename Binding::field, std::ranges::range_value_t<decltype(rows_given(std::declval<Binding&>()))>>;

template <class B>
concept column_binding = any_binding<B> && std::ranges::input_range<decltype(B::value)>;

template <class Builder, class Binding>
status append_column(Builder& builder, Binding& column) {
  using F = field_in<typename Builder::schema, typename Binding::field>;
  UNJAG_TRY(validate_axes<F>(column.value));
  auto&& given = rows_given(column);
  using value = std::ranges::range_value_t<decltype(given)>;
  auto& rows = builder[F{}];
  if constexpr (token_kind<typename F::kind> && std::ranges::random_access_range<decltype(given)> &&
                std::is_lvalue_reference_v<std::ranges::range_reference_t<decltype(given)>> &&
                std::ranges::sized_range<const value> && !tensor_like<value>) {
    std::size_t count = 0;
    std::size_t items = 0;
    for (const value& one : given) {
      ++count;
      items = saturating_add(items, static_cast<std::size_t>(std::ranges::size(one)));
    }
    UNJAG_TRY(rows.reserve(count, items).at(F::name));
  }
  for (const value& one : given) {  // NOLINT(performance-implicit-conversion-in-loop): a proxy must convert
    const std::size_t row = rows.size();
    UNJAG_TRY(builder.append(F{}, one).at(F::name, row));
  }
  return {};
}

template <class Schema, class... Bindings>
result<table_of<Schema>> build_table(allocator memory, Bindings&... columns) {
  table_builder<Schema> builder(memory);
  std::size_t rows = 0;
  if constexpr (require_same_names(Schema{}, field_list<typename Bindings::field...>{})) {
    status outcome;
    if (!(succeeds(outcome, append_column(builder, columns)) && ...)) return outcome.error();
    rows = builder[decltype(first_of(Schema{})){}].size();
    (void)(succeeds(outcome,
                    validate_row_count(builder[typename Bindings::field{}].size(), rows).at(Bindings::field::name)) &&
           ...);
    UNJAG_TRY(outcome);
  }
  auto made = std::move(builder).finish(rows);
  UNJAG_TRY(validate_alignment(made, Schema{}));
  return made;
}

template <class F, class G>
concept declared_alike = std::same_as<F, G> || (std::same_as<typename F::kind, typename G::kind> &&
                                                std::derived_from<typename F::alignment, unaligned> &&
                                                std::derived_from<typename G::alignment, unaligned>);

template <class D, class... Fields>
constexpr bool owns_exactly(field_list<Fields...> /*fields*/) {
  if constexpr (D::schema::size == sizeof...(Fields) && (lists<typename D::schema, Fields> && ...)) {
    return std::same_as<std::remove_cvref_t<decltype(numbering_of(std::declval<D>()))>, stored_numbering> &&
           (declared_alike<field_in<typename D::schema, Fields>, Fields> && ...) &&
           (contiguous_column<column_in<D, field_in<typename D::schema, Fields>>> && ...);
  }
  return false;
}

template <class D, class... Fields>
constexpr bool all_stored(field_list<Fields...> /*fields*/) {
  return (stored_column<column_in<D, Fields>> && ...);
}

}  // namespace detail

/// A dataset that owns its columns: `table{col::text = {"a", "b"}, col::label = labels}`. Copies share them.
template <auto... Fields>
class table : public detail::table_of<schema<Fields...>> {
  using fields = unjag::schema<Fields...>;
  using base = detail::table_of<fields>;

 public:
  /// No rows, and all its columns.
  table() = default;

  template <detail::column_binding... Columns, class = detail::this_build>
    requires(sizeof...(Columns) > 0)
  explicit table(Columns&&... columns) : base(detail::build_table<fields>({}, columns...).value()) {}

  template <detail::column_binding... Columns, class = detail::this_build>
  table(allocator from, Columns&&... columns) : base(detail::build_table<fields>(from, columns...).value()) {}

  /// Converts the result of an operation on a table, which must have exactly these fields, in any order.
  template <detail::any_dataset D>
    requires(detail::owns_exactly<D>(fields{}) && detail::all_stored<D>(typename D::schema{}))
  table(const D& rows)
      : base(detail::with_columns(
            rows, detail::make_entry<std::remove_cvref_t<decltype(Fields)>>(detail::column_of(rows, Fields))...)) {}

  /// Rows that have parts or documents are refused, since a table can't hold those.
  template <detail::any_dataset D>
    requires(detail::owns_exactly<D>(fields{}) && detail::any_structured<D>(typename D::schema{}))
  table(const D& /*rows*/) {
    static_assert(detail::about<false, fields, D>,
                  "unjag: a table would forget these rows' parts and documents; hold them with auto");
  }
};

template <detail::column_binding... Columns>
table(Columns&&...) -> table<detail::column_field<Columns>{}...>;
template <detail::column_binding... Columns>
table(allocator, Columns&&...) -> table<detail::column_field<Columns>{}...>;

/// `table`'s constructor, with the error as a value.
template <detail::column_binding... Columns>
auto try_table(allocator memory, Columns&&... columns) {
  return detail::transform(
      detail::build_table<detail::field_list<detail::column_field<Columns>...>>(memory, columns...),
      [](const auto& rows) { return table<detail::column_field<Columns>{}...>(rows); });
}
template <detail::column_binding... Columns>
auto try_table(Columns&&... columns) {
  return try_table(allocator(), std::forward<Columns>(columns)...);
}

}  // namespace unjag
