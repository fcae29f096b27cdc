// `resume`, `after_cache` and `placeholders`: rows for one step of a decoder, each of which continues from the tokens
// that are already in its cache.
#pragma once

#include <cstddef>

#include "resumed.hpp"

namespace unjag {
namespace detail {

/// A scalar field that counts tokens.
template <class F, class C>
struct token_counts {
  static_assert(
      about<(scalar_kind<typename C::kind> && std::integral<typename C::kind::element_type>), typename F::key>,
      "unjag: a count of tokens is a scalar integer field");

  C column;

  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const { return static_cast<std::size_t>(column[row]); }

  UNJAG_INLINE constexpr status validate(std::size_t row) const {
    UNJAG_TRY(validate_length(column, row).at(F::name));
    if (fits<std::ptrdiff_t>(column[row]) && fits<std::size_t>(column[row])) return {};
    return fault(errc::out_of_range, "%a is no count of tokens", 0, column[row]).at(F::name);
  }
};

template <class F, class D>
constexpr auto counts_in(const D& rows, F field) {
  return token_counts<F, column_in<D, F>>{column_of(rows, field)};
}

/// The cuts of `resume`: `now` tokens from index `done`.
template <class Done, class Now>
struct scheduled_cuts {
  static constexpr column_traits traits = decltype(Done::column)::traits.reading(decltype(Now::column)::traits);
  static constexpr bool start_is_cached = false;

  Done done;
  Now now;

  UNJAG_INLINE constexpr consecutive operator()(std::size_t row, std::size_t /*length*/) const {
    return {done[row], now[row]};
  }
  static constexpr std::size_t start(std::size_t /*row*/) { return 0; }

  UNJAG_INLINE constexpr status validate(std::size_t row, std::size_t length) const {
    UNJAG_TRY(done.validate(row));
    UNJAG_TRY(now.validate(row));
    if (done[row] + now[row] <= length) return {};
    return fault(errc::out_of_range, "the step reads up to token %e, but the row has %a", done[row] + now[row], length);
  }

  template <class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Visit& visit) const {
    visit(done.column, row, everything{});
    visit(now.column, row, everything{});
  }
};

/// The cuts of `after_cache`: the whole row, at positions from `cached` on.
template <class Cached>
struct cached_cuts {
  static constexpr column_traits traits = decltype(Cached::column)::traits;
  static constexpr bool start_is_cached = true;

  Cached cached;

  UNJAG_INLINE constexpr consecutive operator()(std::size_t /*row*/, std::size_t length) const { return {0, length}; }
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t start(std::size_t row) const { return cached[row]; }
  UNJAG_INLINE constexpr status validate(std::size_t row, std::size_t /*length*/) const { return cached.validate(row); }

  template <class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Visit& visit) const {
    visit(cached.column, row, everything{});
  }
};

/// Rows of zeros, as long as `lengths` says.
template <class Kind, class Lengths>
struct placeholder_column {
  using kind = Kind;
  // Only a column whose number of pieces varies may repeat a value.
  static constexpr column_traits traits = decltype(Lengths::column)::traits.with_pieces(0);
  static constexpr typename Kind::element_type zero{};

  Lengths lengths;

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const { return lengths[row]; }
  UNJAG_INLINE constexpr status validate(std::size_t row) const { return lengths.validate(row); }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    segment<typename Kind::element_type> part;
    part.extent = lengths[row];
    part.narrow(within(wanted, 0, part.extent));
    part.data = &zero;
    part.repeats = true;
    visit(part);
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted /*wanted*/, Visit& visit) const {
    visit(lengths.column, row, everything{});
  }
};

}  // namespace detail

/// Adds the field `tokens` to rows that have only its `length`, for an engine whose ids stay on the device. Each token
/// reads as 0. The view takes no memory for them, and doesn't allocate.
template <class Numbering, class... Entries, detail::any_field Tokens, detail::any_field Length>
  requires detail::token_kind<typename Tokens::kind>
constexpr auto placeholders(const dataset<Numbering, Entries...>& rows, Tokens /*tokens*/, Length length) {
  using namespace detail;
  using column = placeholder_column<typename Tokens::kind, decltype(counts_in(rows, length))>;
  return with_columns(rows, static_cast<const Entries&>(access::parts(rows).columns)...,
                      make_entry<Tokens>(column{counts_in(rows, length)}));
}

/// Each row feeds `now` of its `tokens`, from index `done`; both are scalar fields. The tokens keep their positions,
/// and every output treats them as part of the whole. A stateless view that doesn't allocate: errors show when it is
/// read.
template <detail::any_dataset D, detail::any_field Tokens, detail::any_field Done, detail::any_field Now>
constexpr auto resume(const D& rows, Tokens /*tokens*/, Done done, Now now) {
  using namespace detail;
  using cuts = scheduled_cuts<decltype(counts_in(rows, done)), decltype(counts_in(rows, now))>;
  return resume_group<Tokens>(rows, cuts{counts_in(rows, done), counts_in(rows, now)});
}

/// The same for rows that hold only their new `tokens`, which follow `cached` others.
template <detail::any_dataset D, detail::any_field Tokens, detail::any_field Cached>
constexpr auto after_cache(const D& rows, Tokens /*tokens*/, Cached cached) {
  using namespace detail;
  return resume_group<Tokens>(rows, cached_cuts<decltype(counts_in(rows, cached))>{counts_in(rows, cached)});
}

}  // namespace unjag
