// Internal access to a dataset's numbering and columns, and the functions that assemble a new dataset from them. Every
// operation is built from these.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "../schema/schema.hpp"
#include "branch.hpp"
#include "row_group.hpp"
#include "selected.hpp"

namespace unjag {

template <class Numbering, class... Entries>
class dataset;

namespace detail {

/// The settings that a dataset passes on to the datasets made from it.
struct context {
  allocator memory;
  std::uint64_t epoch = 0;
  bool has_epoch = false;  ///< the epoch was set explicitly, even if to 0
  /// `concat` has numbered apart rows that came from one source row, so `split` can't keep them together.
  bool lost_siblings = false;

  [[nodiscard]] constexpr context in_epoch(std::uint64_t number) const { return {memory, number, true, lost_siblings}; }
};

template <class Numbering, class... Entries>
struct dataset_parts {
  Numbering numbering;
  context shared;
  by_field<Entries...> columns;
};

template <class Numbering, class... Entries>
void is_dataset(const dataset<Numbering, Entries...>*);

struct access {
  template <class Numbering, class... Entries>
  UNJAG_INLINE static constexpr const auto& parts(const dataset<Numbering, Entries...>& rows) {
    return rows.parts_;
  }

  template <detail::numbering Numbering, class... Entries>
  UNJAG_INLINE static constexpr dataset<Numbering, Entries...> assemble(Numbering numbering, context shared,
                                                                        Entries... columns) {
    static_assert((column<typename Entries::type> && ...));
    static_assert(
        (about<!(opaque_column<typename Entries::type> && structured_column<typename Entries::type>),
               typename Entries::field::key> &&
         ...),
        "unjag: a lazy range, or a field with a run-time extent, can't be cut or joined; cut it in the projection");
    static_assert((about<(!run_time_kind<typename Entries::type::kind> || opaque_column<typename Entries::type>),
                         typename Entries::field::key> &&
                   ...),
                  "unjag: a field with a run-time extent can only come from borrow");
    return dataset<Numbering, Entries...>({std::move(numbering), shared, by_field<Entries...>(std::move(columns)...)});
  }
};

template <class D>
concept any_dataset = requires(const D& rows) { detail::is_dataset(&rows); };

template <class D, class F>
UNJAG_INLINE constexpr const auto& column_of(const D& rows, F /*field*/) {
  if constexpr (require_field<typename D::schema, F>()) return value_at<typename F::key>(access::parts(rows).columns);
}

template <class D, class F>
using column_in = std::remove_cvref_t<decltype(column_of(std::declval<const D&>(), F{}))>;

template <class D>
UNJAG_INLINE constexpr const auto& numbering_of(const D& rows) {
  return access::parts(rows).numbering;
}

template <class D>
UNJAG_INLINE constexpr const context& context_of(const D& rows) {
  return access::parts(rows).shared;
}

/// Checks that borrowed containers still have the rows that the dataset counts. Call it before reading any row.
template <class D>
UNJAG_INLINE constexpr status validate_size(const D& rows) {
  return numbering_of(rows).validate();
}

template <class D, class F>
UNJAG_INLINE constexpr status validate_field(const D& rows, F field, std::size_t index) {
  if (const status outcome = validate_row(column_of(rows, field), index); !outcome) {
    return outcome.at(F::name, rows.source_row(index));
  }
  return {};
}

/// Validates `fields` in rows `first` to `last`.
template <class D, class... Fields>
UNJAG_INLINE constexpr status validate_fields([[maybe_unused]] const D& rows, field_list<Fields...> /*fields*/,
                                              [[maybe_unused]] std::size_t first, [[maybe_unused]] std::size_t last) {
  if constexpr ((fallible_column<column_in<D, Fields>> || ...)) {
    for (std::size_t index = first; index < last; ++index) {
      status outcome;
      if (!(succeeds(outcome, validate_field(rows, Fields{}, index)) && ...)) return outcome;
    }
  }
  return {};
}

template <class D, class Fields>
UNJAG_INLINE constexpr status validate_fields(const D& rows, Fields fields) {
  UNJAG_TRY(validate_size(rows));
  return validate_fields(rows, fields, 0, rows.size());
}

template <std::integral Index>
UNJAG_INLINE constexpr status validate_index(Index index, std::size_t rows) {
  if (fits<std::size_t>(index) && static_cast<std::size_t>(index) < rows) return {};
  return fault(errc::out_of_range, "there is no row %a among %e", rows, index);
}

/// The same rows with other columns.
template <class D, class... Entries>
constexpr auto with_columns(const D& rows, Entries... columns) {
  return access::assemble(numbering_of(rows), context_of(rows), std::move(columns)...);
}

/// A dataset with the given numbering, in which each entry is `change(field, column)`. That may change the field too.
template <class N, class... Entries, class Numbering, class Change>
UNJAG_INLINE constexpr auto with_entries(const dataset<N, Entries...>& rows, Numbering numbering, context shared,
                                         [[maybe_unused]] Change change) {
  [[maybe_unused]] const auto& columns = access::parts(rows).columns;
  return access::assemble(std::move(numbering), shared,
                          change(typename Entries::field{}, static_cast<const Entries&>(columns).value)...);
}

template <class D, class Change>
constexpr auto with_entries(const D& rows, Change change) {
  return with_entries(rows, numbering_of(rows), context_of(rows), change);
}

/// A dataset with the given numbering and the same fields, in which each column is `change(column)`.
template <class N, class... Entries, class Numbering, class Change>
UNJAG_INLINE constexpr auto with_rows(const dataset<N, Entries...>& rows, Numbering numbering, context shared,
                                      [[maybe_unused]] Change change) {
  [[maybe_unused]] const auto& columns = access::parts(rows).columns;
  return access::assemble(std::move(numbering), shared,
                          make_entry<typename Entries::field>(change(static_cast<const Entries&>(columns).value))...);
}

/// A trivially copyable view of a dataset, which must outlive it. Copying the view touches no reference count.
template <class D>
UNJAG_INLINE constexpr auto lend_dataset(const D& rows) {
  return with_rows(rows, lend_numbering(numbering_of(rows)), context_of(rows),
                   [](const auto& column) { return lend(column); });
}

/// Selects the rows `numbers`, which must be in range, and gives them `lineages`. The result owns both arrays.
template <class D>
auto take_descendants(const D& rows, shared_array<std::size_t> numbers, const result<shared_array<lineage>>& lineages) {
  selection chosen(std::move(numbers), rows.memory());
  status outcome = lineages ? status() : lineages.error();
  auto taken = with_rows(
      rows, take_numbering(numbering_of(rows), chosen, outcome ? *lineages : shared_array<lineage>(), outcome),
      context_of(rows), [&](const auto& column) { return take_rows(column, chosen, outcome); });
  return if_valid(outcome, std::move(taken));
}

/// Selects the rows `numbers`, which must be in range and distinct. Each keeps its lineage.
template <class D>
auto take_owned(const D& rows, const shared_array<std::size_t>& numbers) {
  return take_descendants(rows, numbers,
                          descend(numbering_of(rows), numbers, buffer<sibling_place>(rows.memory()), descent::copy));
}

/// The same where a row may repeat. Each repeat gets a lineage of its own, and so its own random draws.
template <class D>
auto take_copies(const D& rows, const shared_array<std::size_t>& numbers) {
  return take_descendants(rows, numbers, descend(numbering_of(rows), numbers, descent::copy, rows.memory()));
}

/// Selects the rows `numbers`, which must be in range, without allocating.
template <class D, class Numbers>
UNJAG_INLINE constexpr auto take_view(const D& rows, Numbers numbers, context shared) {
  using chosen = selected_numbering<std::remove_cvref_t<decltype(numbering_of(rows))>, Numbers>;
  return with_rows(rows, chosen{numbering_of(rows), numbers}, shared,
                   [&]<class C>(const C& column) { return selected<C, Numbers>{column, numbers}; });
}

template <class R>
inline constexpr bool is_integer_span = false;
template <std::integral T, std::size_t Extent>
inline constexpr bool is_integer_span<std::span<T, Extent>> = true;

/// Row numbers that `take` refers to instead of copying.
template <class R>
concept lent_indices = std::same_as<R, row_group> || is_integer_span<R>;

constexpr status validate_planned(std::size_t planned, std::size_t rows) {
  if (planned == rows) return {};
  return fault(errc::wrong_row_count, "the plan is for %e rows, but there are %a", planned, rows);
}

/// A quick test that all numbers are in `[0, end)`. It has no branch per number, so that -O2 vectorises it. It may
/// return false for valid numbers, so the caller then checks them one by one.
template <std::integral T>
UNJAG_INLINE constexpr bool all_below(const T* numbers, std::size_t count, std::size_t end) {
  using word = std::make_unsigned_t<std::common_type_t<T, std::size_t>>;
  // Its top bit is set if the number is negative or too high.
  const auto sign = [end](T number) UNJAG_INLINE_LAMBDA {
    return static_cast<word>(number) | (word{end} - 1 - static_cast<word>(number));
  };
  constexpr std::size_t block = 8;
  word lanes[2] = {};
  for (std::size_t blocks = count / block; blocks != 0; --blocks, numbers += block) {
    UNJAG_UNROLL
    for (std::size_t i = 0; i < block; ++i) lanes[i % 2] |= sign(numbers[i]);
  }
  word signs = lanes[0] | lanes[1];
  // Counted from 0, or GCC 12 warns of overflow when a constant count leaves no remainder.
  for (std::size_t i = 0; i < count % block; ++i) signs |= sign(numbers[i]);
  return signs <= highest<word> / 2;
}

template <lent_indices Indices>
UNJAG_INLINE constexpr status validate_lent(const Indices& indices, std::size_t rows) {
  if constexpr (std::same_as<Indices, row_group>) {
    // Borrowed rows may have grown since.
    if (facts_of(indices).rows > rows) return validate_planned(facts_of(indices).rows, rows);
  } else if (!for_speed || !all_below(indices.data(), indices.size(), rows)) {
    for (const auto index : indices) {
      UNJAG_TRY(validate_index(index, rows));
    }
  }
  return {};
}

/// Selects the rows `indices`, which have passed `validate_lent`. The result refers to them.
template <class D, lent_indices Indices>
UNJAG_INLINE constexpr auto take_lent(const D& rows, const Indices& indices) {
  context shared = context_of(rows);
  if constexpr (std::same_as<Indices, row_group>) {
    // The result takes a shuffled plan's epoch, unless the dataset was given a new epoch after it was planned.
    const plan_facts plan = facts_of(indices);
    const bool moved_on = shared.has_epoch && shared.epoch != plan.epoch_of_rows;
    if (plan.epoch && !moved_on) shared = shared.in_epoch(*plan.epoch);
  }
  return take_view(rows, lent_numbers<typename Indices::value_type>{indices.data(), indices.size()}, shared);
}

}  // namespace detail
}  // namespace unjag
