// Opt-in: Arrow's C data and stream interfaces, in and out. It needs nothing of Arrow's.
#pragma once

#include <type_traits>

#include "../batching/stream/stream.hpp"
#include "../table/table.hpp"
#include "arrow/chunked.hpp"
#include "arrow/producer.hpp"

namespace unjag {

// In. These take over their arguments and mark them as released, whether they succeed or not.

/// The columns of a struct array that have these fields' names. For one field, the array may be the column itself.
template <auto... Fields>
result<table<Fields...>> try_from_arrow(ArrowSchema& type, ArrowArray& array, from_arrow_options options = {}) {
  detail::arrow::handle own_type(type);
  detail::arrow::handle own_array(array);
  return detail::transform(
      detail::arrow::read_table<std::remove_cvref_t<decltype(Fields)>...>(own_type.get(), &own_array, 0, options),
      [](const auto& rows) { return table<Fields...>(rows); });
}

/// A table of the array's columns. It takes the array over, and releases it when the last copy goes. Throws on a wrong
/// type or a bad value.
template <auto... Fields, class = detail::this_build>
table<Fields...> from_arrow(ArrowSchema& type, ArrowArray& array, from_arrow_options options = {}) {
  return try_from_arrow<Fields...>(type, array, options).value();
}

/// A dataset that owns the arrays of a stream.
template <auto... Fields>
using arrow_table = detail::arrow::chunked_table<std::remove_cvref_t<decltype(Fields)>...>;

/// Reads a stream to its end.
template <auto... Fields>
result<arrow_table<Fields...>> try_from_arrow(ArrowArrayStream& arrays, from_arrow_options options = {}) {
  return detail::arrow::read_all<std::remove_cvref_t<decltype(Fields)>...>(arrays, options);
}

/// A table of a whole stream, which keeps its arrays alive. Throws on a wrong type or a bad value.
template <auto... Fields, class = detail::this_build>
arrow_table<Fields...> from_arrow(ArrowArrayStream& arrays, from_arrow_options options = {}) {
  return try_from_arrow<Fields...>(arrays, options).value();
}

/// Reads a stream an array at a time, with the members of any other `stream`.
template <auto... Fields>
auto stream_from_arrow(ArrowArrayStream& arrays, from_arrow_options options = {}) {
  return detail::row_stream(detail::arrow::chunk_reader<std::remove_cvref_t<decltype(Fields)>...>(arrays, options),
                            options.memory);
}

// Out. These overwrite their destinations on success, and otherwise leave them as they were.

/// A struct array with a child for each field.
template <source Rows>
status try_to_arrow(const Rows& rows, ArrowSchema& type, ArrowArray& array) {
  const auto& data = detail::as_dataset(rows);
  auto made_type = detail::arrow::export_schema(typename std::remove_cvref_t<decltype(data)>::schema{}, data.memory());
  UNJAG_TRY(made_type);
  auto made_array = detail::arrow::export_rows(data);
  UNJAG_TRY(made_array);
  type = made_type->take();
  array = made_array->take();
  return {};
}

/// Exports the rows as a struct array. The consumer releases both structs. Throws on failure.
template <source Rows, class = detail::this_build>
void to_arrow(const Rows& rows, ArrowSchema& type, ArrowArray& array) {
  try_to_arrow(rows, type, array).value();
}

/// How `to_arrow` cuts a stream into arrays.
struct to_arrow_options {
  detail::size_option array_rows = 65536;  ///< the rows in each array but the last
};

/// A stream of such arrays, made as they are asked for. It keeps a copy of `rows`, but not of what they borrow.
template <detail::any_dataset D, class = detail::this_build>
status try_to_arrow(const D& rows, ArrowArrayStream& arrays, to_arrow_options options = {}) {
  if (!detail::positive(options.array_rows)) return detail::bad_option("array_rows must be at least 1");
  const auto made = detail::arrow::producer<D>::open(rows, *options.array_rows);
  UNJAG_TRY(made);
  arrays = *made;
  return {};
}

/// Exports the rows as a stream. What they borrow must outlive it. Throws on failure.
template <detail::any_dataset D, class = detail::this_build>
void to_arrow(const D& rows, ArrowArrayStream& arrays, to_arrow_options options = {}) {
  try_to_arrow(rows, arrays, options).value();
}

}  // namespace unjag
