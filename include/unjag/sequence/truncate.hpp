// `truncate` and `drop_longer`: two ways to bring rows within a maximum length.
#pragma once

#include <cstddef>

#include "clipped.hpp"
#include "spared.hpp"

namespace unjag {

/// How much of a row `truncate` keeps, and from which end it cuts.
struct truncate_options {
  detail::size_option max_length{};  ///< required
  unjag::side side = side::right;    ///< the end that is cut
};

/// How many tokens at the start and at the end of a row survive `truncate`, for rows that already contain their special
/// tokens. No other tokens are protected.
struct keep_ends {
  detail::size_option first = 0;
  detail::size_option last = 0;
};

namespace detail {

constexpr status validate_max_length(size_option max_length) {
  return max_length.stated() && max_length.valid() ? status()
                                                   : bad_option("max_length must be given, and not negative");
}

struct end_cuts {
  truncate_options options;

  UNJAG_INLINE constexpr consecutive operator()(std::size_t /*row*/, std::size_t length) const {
    return keep_from(options.side, length, smaller(length, *options.max_length));
  }
  UNJAG_INLINE constexpr status validate(std::size_t /*row*/, std::size_t /*length*/) const {
    return validate_max_length(options.max_length);
  }
  static constexpr void mark(std::size_t /*row*/, piece& /*part*/) {}
};

/// The column of `truncate` for joined rows, which keeps their special tokens.
template <class C>
struct spared {
  using kind = typename C::kind;
  static constexpr column_traits traits = C::traits.with_gaps();

  C base;
  truncate_options options;

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const {
    return C::traits.packed ? kept(row).length : smaller(row_length(base, row), *options.max_length);
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    for_each_segment(base, row, subrange(kept(row), wanted), visit);
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    visit(base, row, read_for(subrange(kept(row), wanted)));
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const {
    UNJAG_TRY(validate_max_length(options.max_length));
    UNJAG_TRY(validate_length(base, row));
    return validate_sparing(base, row, options.side, *options.max_length, *options.max_length == 0 ? 0 : 1);
  }

  constexpr void count(std::size_t row, fit_report& report) const {
    const spared_cut cut = kept(row);
    count_cut(report, row_length(base, row), cut.length);
    if (cut.loses_tokens && misses(cut.body, target_of(base, row))) ++report.rows_without_target;
  }

 private:
  [[nodiscard]] UNJAG_INLINE constexpr spared_cut kept(std::size_t row) const {
    return cut_sparing(base, row, options.side, *options.max_length);
  }
};

/// The column of `truncate` with `keep_ends`: a head and a tail of each row, with the middle cut out.
template <class C>
struct head_and_tail {
  using kind = typename C::kind;
  static constexpr column_traits traits = C::traits.with_pieces(2 * C::traits.pieces).with_gaps();

  C base;
  truncate_options options;
  keep_ends ends;

  [[nodiscard]] constexpr std::size_t length(std::size_t row) const {
    return smaller(row_length(base, row), *options.max_length);
  }

  template <class Wanted, class Visit>
  constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    for_each_kept_segment(base, row, std::array{head(row), tail(row)}, wanted, visit);
  }

  template <class Wanted, class Visit>
  constexpr void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    visit(base, row, subrange(head(row), wanted));
    visit(base, row, subrange(tail(row), within(wanted, head(row).count, tail(row).count)));
  }

  constexpr status validate(std::size_t row) const {
    UNJAG_TRY(validate_max_length(options.max_length));
    if (!ends.first.valid() || !ends.last.valid() || saturating_add(*ends.first, *ends.last) > *options.max_length) {
      return bad_option("the ends to keep must not be negative, nor exceed max_length together");
    }
    return validate_length(base, row);
  }

  constexpr void count(std::size_t row, fit_report& report) const {
    count_cut(report, row_length(base, row), length(row));
    const consecutive target = target_of(base, row);
    if (misses(head(row), target) && misses(tail(row), target)) ++report.rows_without_target;
  }

 private:
  [[nodiscard]] constexpr consecutive head(std::size_t row) const {
    if (row_length(base, row) <= *options.max_length) return {0, length(row)};
    return {0, options.side == side::left ? *ends.first : *options.max_length - *ends.last};
  }
  [[nodiscard]] constexpr consecutive tail(std::size_t row) const {
    return keep_from(side::left, row_length(base, row), length(row) - head(row).count);
  }
};

}  // namespace detail

/// Cuts `field`, and the fields aligned with it, to `max_length`. The special tokens of a `join` stay. A stateless
/// view: errors show when it is read.
template <detail::any_dataset D, detail::any_field F>
constexpr auto truncate(const D& rows, F field, truncate_options options) {
  const auto cut = [&]<class C>(const C& column) {
    if constexpr (C::traits.joined) {
      return detail::spared<C>{column, options};
    } else {
      return detail::clipped<C, detail::end_cuts>{{column}, {options}};
    }
  };
  return detail::fitted(detail::change_group<F>(rows, cut), field);
}

/// Cuts `field` to `max_length`, keeping the first and last tokens that `ends` counts instead of a `join`'s special
/// ones.
template <detail::any_dataset D, detail::any_field F>
constexpr auto truncate(const D& rows, F field, truncate_options options, keep_ends ends) {
  const auto gapped = [&]<class C>(const C& column) { return detail::head_and_tail<C>{column, options, ends}; };
  return detail::fitted(detail::change_group<F>(rows, gapped), field);
}

/// Leaves out the rows in which `field` is longer than `max_length`.
template <detail::any_dataset D, detail::any_field F>
auto try_drop_longer(const D& rows, F field, detail::size_option max_length) {
  fit_report report;
  const auto keep = [&](const auto& row) {
    if (row.length(field) <= *max_length) return true;
    ++report.rows_dropped;
    report.tokens_dropped += row.length(field);
    return false;
  };
  const status valid = detail::validate_max_length(max_length).at(F::name);
  return detail::transform(valid ? rows.try_filter(keep) : valid.error(),
                           [&](const auto& kept) { return detail::fitted(kept, report); });
}

/// The rows in which `field` has at most `max_length` items, with the same columns. Throws if a row is bad.
template <detail::any_dataset D, detail::any_field F, class = detail::this_build>
auto drop_longer(const D& rows, F field, detail::size_option max_length) {
  return try_drop_longer(rows, field, max_length).value();
}

}  // namespace unjag
