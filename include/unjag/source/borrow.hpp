// Datasets over the caller's own rows. Nothing is copied, and everything is checked again on each use.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>

#include "aligned.hpp"
#include "dataset.hpp"
#include "matrix.hpp"
#include "offsets.hpp"
#include "projected.hpp"

namespace unjag {

/// Rows that operations and collators accept: a dataset, one of its rows, a record, or a user's type with
///
///     using schema = unjag::schema<...>;
///     std::size_t size() const;
///     auto get(Field, std::size_t row) const;     // for each field: a scalar, a reference or a view
template <class S>
concept source = detail::any_dataset<S> || detail::record_like<S> || requires(const S& rows) {
  typename S::schema;
  { rows.size() } -> std::convertible_to<std::size_t>;
};

namespace detail {

/// Says why `S` is no `source`.
template <class S>
constexpr void refuse_source() {
  if constexpr (std::ranges::range<S>) {
    static_assert(about<false, S>,
                  "unjag: a container has no fields: name them with borrow(rows, field = &Row::member), or with "
                  "borrow(field = rows)");
  } else {
    static_assert(about<false, S>,
                  "unjag: a source needs `using schema = ...`, `size() const` and `get(field, row) const`");
  }
}

/// The numbering of borrowed rows. It asks `rows` for its size on each use, so it sees a container grow or shrink.
template <class Sized>
struct live_numbering : source_numbering {
  Sized rows;

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t size() const { return rows.size(); }
  static constexpr bool counts_from_zero() { return true; }
  UNJAG_INLINE constexpr status validate() const {
    if constexpr (requires { rows.validate(); }) {
      return rows.validate();
    } else {
      return {};
    }
  }
};

constexpr status validate_row_count(std::size_t actual, std::size_t expected) {
  if (actual == expected) return {};
  return fault(errc::wrong_row_count, "%a rows where %e are needed", expected, actual);
}

/// Separate containers, one for each field, which must have the same number of rows.
template <class First, class... Rest>
struct parallel_ranges {
  by_field<First, Rest...> ranges;

  [[nodiscard]] constexpr std::size_t size() const { return static_cast<const First&>(ranges).value.size(); }
  constexpr status validate() const {
    status outcome;
    if (!(succeeds(outcome, validate_whole<First>()) && ... && succeeds(outcome, validate_whole<Rest>())))
      return outcome;
    (void)(succeeds(outcome,
                    validate_row_count(static_cast<const Rest&>(ranges).value.size(), size()).at(Rest::field::name)) &&
           ...);
    return outcome;
  }

 private:
  template <class Entry>
  UNJAG_INLINE constexpr status validate_whole() const {
    if constexpr (requires(typename Entry::type range) { range.get(); }) {
      return validate_axes<typename Entry::field>(static_cast<const Entry&>(ranges).value.get());
    } else {
      return {};
    }
  }
};

/// The address of each row of a range without random access, such as a list or a map.
template <class Range, class Row>
struct row_addresses {
  const Range* range;
  shared_array<const Row*> rows;

  [[nodiscard]] std::size_t size() const { return rows.size(); }
  const Row& operator()(std::size_t index) const { return *rows[index]; }
  status validate() const
    requires std::ranges::sized_range<const Range>
  {
    return validate_rows_left(static_cast<std::size_t>(std::ranges::size(*range)), size());
  }
};

/// Reads one field of the caller's structs: row `i` is `projection(rows(i))`.
template <class Rows, class Projection>
struct member_reader {
  static constexpr bool calls_user = user_reader<Rows> || !std::is_member_object_pointer_v<Projection>;

  Rows rows;
  Projection projection;

  UNJAG_INLINE constexpr decltype(auto) operator()(std::size_t index) const {
    using row = decltype(rows(index));
    using value = std::invoke_result_t<const Projection&, row>;
    // A row that the range returns by value is destroyed when this returns, so a view into it would dangle. A trivially
    // copyable row owns no memory, so a view that it gives points elsewhere and is safe.
    static_assert(about<(std::is_lvalue_reference_v<row> || number<value> ||
                         (std::is_trivially_copyable_v<row> && !std::is_rvalue_reference_v<value>)),
                        Projection>,
                  "unjag: view of a temporary: the range makes its rows on the fly");
    if constexpr (std::is_member_object_pointer_v<Projection> && requires { rows(index).*projection; }) {
      return (rows(index).*projection);
    } else {
      return apply_projection(projection, rows(index));
    }
  }

  /// The memory that a `value_or` projection reads through a pointer, for the overlap check.
  [[nodiscard]] UNJAG_INLINE address_range pointee(std::size_t index) const
    requires requires { projection.pointee(rows(index)); }
  {
    return projection.pointee(rows(index));
  }

  [[nodiscard]] UNJAG_INLINE auto container() const
    requires std::is_member_object_pointer_v<Projection> && requires {
      rows.container();
      rows(0).*projection;
    }
  {
    return rows.container();
  }
};

/// Reads the field `F` of a record, or of a user's `source`.
template <class Source, class F>
struct source_reader {
  static constexpr bool calls_user = !record_like<Source>;

  const Source* rows;

  [[nodiscard]] constexpr std::size_t size() const { return rows->size(); }
  constexpr decltype(auto) operator()([[maybe_unused]] std::size_t index) const {
    if constexpr (record_like<Source>) {
      return (*rows)[F{}];
    } else {
      constexpr bool has_get = requires { rows->get(F{}, index); };
      static_assert(about<has_get, typename F::key>,
                    "unjag: a source needs `get(field, row) const` for each field of its schema");
      return rows->get(F{}, index);
    }
  }
};

struct every_field {
  template <class F, class Leader>
  static constexpr bool of = true;
};

template <class Numbering, class... Entries>
constexpr auto borrowed(Numbering numbering, Entries... columns) {
  if constexpr (any_aligned(field_list<typename Entries::field...>{})) {
    return tie_aligned<every_field>(access::assemble(std::move(numbering), {}, std::move(columns)...));
  } else {
    return access::assemble(std::move(numbering), {}, std::move(columns)...);
  }
}

template <class Rows, class... Bindings>
constexpr auto borrow_members(Rows rows, const Bindings&... members) {
  return borrowed(live_numbering<Rows>{{}, rows},
                  project<typename Bindings::field>(
                      member_reader<Rows, std::decay_t<decltype(members.value)>>{rows, members.value})...);
}

template <class Binding>
constexpr auto refer_to_column(Binding& column) {
  if constexpr (is_offset_rows<std::remove_cvref_t<decltype(column.value)>>) {
    return make_entry<typename Binding::field>(column.value);
  } else if constexpr (matrix_of<std::remove_cvref_t<decltype(column.value)>, typename Binding::field>) {
    const auto held = refer_to(std::forward<decltype(column.value)>(column.value));
    return make_entry<typename Binding::field>(
        matrix_rows<std::remove_const_t<decltype(held)>, row_rank<typename Binding::field::kind>>(held));
  } else {
    return make_entry<typename Binding::field>(refer_to(std::forward<decltype(column.value)>(column.value)));
  }
}

template <class... Entries>
constexpr auto borrow_columns(Entries... ranges) {
  return borrowed(live_numbering<parallel_ranges<Entries...>>{{}, {by_field<Entries...>(ranges...)}},
                  project<typename Entries::field>(ranges.value)...);
}

/// The dataset behind a source, for the length of one call.
template <source S>
UNJAG_INLINE constexpr decltype(auto) as_dataset(const S& rows) {
  if constexpr (any_dataset<S>) {
    return (rows);
  } else if constexpr (is_row<S>) {
    return rows.as_dataset();
  } else if constexpr (record_like<S>) {
    return S::record_schema::apply([&]<class... F>(F... /*fields*/) {
      return borrowed(record_numbering{fixed_numbering({0, 1})}, project<F>(source_reader<S, F>{&rows})...);
    });
  } else {
    return S::schema::apply([&]<class... F>(F... /*fields*/) {
      return borrowed(live_numbering<source_reader<S, void>>{{}, {&rows}}, project<F>(source_reader<S, F>{&rows})...);
    });
  }
}

}  // namespace detail

/// A range of the caller's structs: `borrow(requests, col::ids = &Request::ids)`. Each field takes a member pointer or
/// a function of the row.
template <std::ranges::random_access_range Range, detail::any_binding... Members>
  requires std::ranges::sized_range<Range> && (sizeof...(Members) > 0)
constexpr auto borrow(Range&& rows, Members&&... members) {
  return detail::borrow_members(detail::refer_to(std::forward<Range>(rows)), members...);
}

/// The same for a list or a map. It notes where the rows are, which allocates, and doesn't see rows added later.
template <std::ranges::forward_range Range, detail::any_binding... Members>
  requires(!std::ranges::random_access_range<Range> && sizeof...(Members) > 0 &&
           std::is_lvalue_reference_v<std::ranges::range_reference_t<Range>>)
auto try_borrow(Range& rows, Members&&... members) {
  using row = std::remove_reference_t<std::ranges::range_reference_t<Range>>;
  detail::buffer<const row*> addresses;
  status outcome;
  for (const auto& one : rows) {
    if (!detail::succeeds(outcome, addresses.push_back(&one))) break;
  }
  auto made =
      detail::borrow_members(detail::row_addresses<Range, row>{&rows, std::move(addresses).share()}, members...);
  return detail::if_valid(outcome, std::move(made));
}

/// The elements of a list or a map as rows. They must outlive the dataset. Throws if memory runs out.
template <std::ranges::forward_range Range, detail::any_binding... Members, class = detail::this_build>
  requires(!std::ranges::random_access_range<Range>)
auto borrow(Range& rows, Members&&... members) {
  return try_borrow(rows, std::forward<Members>(members)...).value();
}

/// A container for each field: `borrow(col::ids = vector_of_vectors, col::label = labels)`.
template <detail::any_binding... Columns>
  requires(sizeof...(Columns) > 0)
constexpr auto borrow(Columns&&... columns) {
  return detail::borrow_columns(detail::refer_to_column(columns)...);
}

/// A user's source, a record or a row, with the members of a dataset.
template <class S>
  requires source<std::remove_cvref_t<S>>
constexpr auto borrow(S&& rows) {
  static_assert(detail::about<std::is_lvalue_reference_v<S>, S>, "unjag: view of a temporary: name the source first");
  return detail::as_dataset(rows);
}

}  // namespace unjag
