// A stream reads a single-pass range a portion at a time. Portions are datasets, so every operation and collator
// applies.
#pragma once

#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "row_stream.hpp"

namespace unjag {

/// How a stream reads its source.
struct stream_options {
  detail::size_option portion_rows = 1024;  ///< how many rows are packed, bucketed or grouped together
  allocator memory{};
};

namespace detail {

template <class Schema, class Range, class Append>
auto stream_elements(Range&& input, stream_options options, Append append) {
  return row_stream(
      element_portions<Schema, Range, Append>{
          {std::forward<Range>(input), options.memory}, std::move(append), options.portion_rows, options.memory},
      options.memory);
}

}  // namespace detail

/// Streams a range of structs, with a member pointer or function for each field as for `borrow`; or, with none, a range
/// of records, of datasets, or of rows, which a dataset is. An lvalue range is referred to, and an rvalue moved in.
template <std::ranges::input_range Range, detail::any_binding... Members>
auto stream(Range&& input, stream_options options, Members&&... members) {
  using namespace detail;
  using value = std::ranges::range_value_t<Range>;
  if constexpr (sizeof...(Members) != 0) {
    using fields =
        field_list<settled<typename Members::field,
                           std::remove_cvref_t<std::invoke_result_t<decltype(members.value), const value&>>>...>;
    return stream_elements<fields>(
        std::forward<Range>(input), options, [... read = members.value](auto& builder, const value& one) {
          status outcome;
          (void)(succeeds(outcome,
                          builder.append(field_in<fields, typename Members::field>{}, std::invoke(read, one))) &&
                 ...);
          return outcome;
        });
  } else if constexpr (any_dataset<value>) {
    return row_stream(given_portions<Range>{{std::forward<Range>(input), options.memory}}, options.memory);
  } else if constexpr (is_row<value>) {
    return row_stream(
        row_portions<Range>{{std::forward<Range>(input), options.memory}, options.portion_rows, options.memory},
        options.memory);
  } else {
    return stream_elements<record_schema_of<value>>(
        std::forward<Range>(input), options, [](auto& builder, const value& one) { return builder.append(one); });
  }
}

template <std::ranges::input_range Range, detail::any_binding... Members>
auto stream(Range&& input, Members&&... members) {
  return stream(std::forward<Range>(input), stream_options{}, std::forward<Members>(members)...);
}

}  // namespace unjag
