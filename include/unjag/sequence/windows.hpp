// `windows`: splits each long row into several overlapping ones, without copying tokens.
#pragma once

#include <cstddef>
#include <utility>

#include "../source/aligned.hpp"
#include "join.hpp"

namespace unjag {

/// How `windows` cuts a row.
struct window_options {
  detail::size_option max_length{};  ///< required; special tokens and other parts included
  detail::size_option overlap = 0;   ///< tokens that a window shares with the one before
  unjag::side side = side::right;    ///< the end where the short window is; `left` works from the tail
  bool drop_short = false;           ///< leave out a window that isn't full; the report counts what is lost
};

namespace detail {

constexpr status validate_room(window_options options, std::size_t taken) {
  const std::size_t room = *options.max_length - smaller(taken, *options.max_length);
  if (room > *options.overlap) return {};
  return fault(errc::invalid_option, "a window has room for %a items, which must exceed the overlap of %e",
               *options.overlap, room);
}

/// Plans the windows of each row. `taken(row)` is the room that special tokens and other parts take in each of its
/// windows, and is never below `always_taken`.
template <class F, class D, class Fields, class Taken>
result<cut_plan> plan_windows(const D& rows, Fields read, window_options options, std::size_t always_taken,
                              Taken taken) {
  UNJAG_TRY(validate_max_length(options.max_length).at(F::name));
  if (!options.overlap.valid()) return bad_option("overlap must not be negative").at(F::name);
  UNJAG_TRY(validate_room(options, always_taken).at(F::name));
  UNJAG_TRY(validate_fields(rows, read));
  const auto& column = column_of(rows, F{});
  cut_plan plan(rows.memory());
  plan.windows = window_rule{*options.overlap, options.drop_short};
  UNJAG_TRY(plan.reserve(rows.size()));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t others = taken(row);
    UNJAG_TRY(validate_room(options, others).at(F::name, rows.source_row(row)));
    const std::size_t room = *options.max_length - others;
    const std::size_t length = row_length(column, row);
    consecutive target = target_of(column, row);
    if (length > room) ++plan.report.rows_split;
    for (std::size_t passed = 0;; passed += room - *options.overlap) {
      const std::size_t count = smaller(room, length - passed);
      if (options.drop_short && count < room) {
        plan.report.rows_dropped += passed == 0 ? 1 : 0;
        plan.report.tokens_dropped += passed == 0 ? count : count - *options.overlap;
        break;
      }
      UNJAG_TRY(plan.add(row, {options.side == side::left ? length - passed - count : passed, count}, target));
      if (passed + count == length) break;
    }
  }
  return plan;
}

template <class Pattern>
constexpr auto only_field_of(const Pattern& shape) {
  using parts = decltype(fields_among(shape));
  static_assert(about<(parts::size == 1), Pattern>, "unjag: this pattern has several fields; name the one to window");
  return decltype(first_of(parts{})){};
}

/// Applies a plan, then `finish` to the dataset.
template <class F, class D, class Finish>
auto cut_and_report(const D& rows, result<cut_plan> planned, Finish finish) {
  return and_then(std::move(planned), [&](cut_plan plan) {
    const fit_report report = plan.report;
    return transform(apply_cuts<F>(rows, std::move(plan)),
                     [&](const auto& cut) { return fitted(finish(cut), report); });
  });
}

}  // namespace detail

/// Splits each row into windows over `field` and those aligned with it. Every other column is carried, not copied.
template <detail::any_dataset D, detail::any_field F>
auto try_windows(const D& rows, F /*field*/, window_options options) {
  const auto nothing = [](std::size_t /*row*/) { return std::size_t{0}; };
  auto plan = detail::plan_windows<F>(rows, detail::group_of<typename D::schema, F>{}, options, 0, nothing);
  return detail::cut_and_report<F>(rows, std::move(plan), [](const auto& cut) { return cut; });
}

/// `join`s each window over the part `over` with the rest of the pattern, such as a question and special tokens.
template <detail::any_dataset D, detail::any_field F, class... Items, detail::any_field Over>
auto try_windows(const D& rows, F into, const pattern<Items...>& shape, Over over, window_options options) {
  using namespace detail;
  using parts = decltype(fields_among(shape));
  static_assert(about<lists<parts, Over>, typename Over::key>,
                "unjag: the field to window must be in the pattern, once");
  const auto layout = make_join_layout<F>(rows, shape, {});
  const auto others = [&](std::size_t row) { return layout.length(row) - row_length(column_of(rows, over), row); };
  using read = decltype(parts{} | group_of<typename D::schema, Over>{});
  auto plan = layout.problem() ? plan_windows<Over>(rows, read{}, options, layout.specials(), others)
                               : layout.problem().error().at(F::name);
  return cut_and_report<Over>(rows, std::move(plan), [&](const auto& cut) {
    return join(cut, into, shape, {.max_length = options.max_length}).unreported();
  });
}

/// The same for a pattern with one field.
template <detail::any_dataset D, detail::any_field F, class... Items>
auto try_windows(const D& rows, F into, const pattern<Items...>& shape, window_options options) {
  return try_windows(rows, into, shape, detail::only_field_of(shape), options);
}

/// A row for each window of `field`. The tokens stay where they are. Throws on a bad option.
template <detail::any_dataset D, detail::any_field F, class = detail::this_build>
auto windows(const D& rows, F field, window_options options) {
  return try_windows(rows, field, options).value();
}

/// A row for each window of `over`, joined by the pattern as `into`. The tokens stay where they are. Throws if the
/// pattern leaves no room.
template <detail::any_dataset D, detail::any_field F, class... Items, detail::any_field Over,
          class = detail::this_build>
auto windows(const D& rows, F into, const pattern<Items...>& shape, Over over, window_options options) {
  return try_windows(rows, into, shape, over, options).value();
}

/// A row for each window of the pattern's one field, joined as `into`. Throws if the pattern leaves no room.
template <detail::any_dataset D, detail::any_field F, class... Items, class = detail::this_build>
auto windows(const D& rows, F into, const pattern<Items...>& shape, window_options options) {
  return try_windows(rows, into, shape, options).value();
}

}  // namespace unjag
