// `map` and its relatives. Each fills builders for the new columns, then lays them over the old.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../source/borrow.hpp"
#include "overlay.hpp"
#include "splice.hpp"
#include "writer.hpp"

namespace unjag::detail {

template <class R>
constexpr auto schema_of_record() {
  static_assert(about<record_like<R>, R>, "unjag: the function must return a record: unjag::record{field = value}");
  if constexpr (record_like<R>) return typename R::record_schema{};
}

template <class R>
using record_schema_of = decltype(schema_of_record<std::remove_cvref_t<R>>());

/// Calls `visit`, which returns a status, with each record of a range or each row of a dataset.
template <class Records, class Visit>
status for_each_record(Records&& records, Visit visit) {
  if constexpr (any_dataset<std::remove_cvref_t<Records>>) {
    const status outcome = for_each_row(records, consecutive{0, records.size()}, visit);
    if (outcome) return {};
    error cause = outcome.error();
    cause.row = error::no_row;  // the caller knows the row that made these
    return cause;
  } else {
    for (const auto& one : records) {
      UNJAG_TRY(visit(one));
    }
    return {};
  }
}

/// The columns that `write(row, builder, rows_written)` makes from a range of rows.
template <class Schema, class D, class Write>
result<table_of<Schema>> build_columns(const D& rows, consecutive range, Write& write) {
  table_builder<Schema> builder(rows.memory());
  const auto add = [&](const auto& row) -> status {
    const std::size_t written = row.index() - range.first;
    // Doubling would copy everything and touch twice the memory, so a sixteenth of the rows predicts the rest.
    if (written >= 64 && written == range.count / 16) {
      UNJAG_TRY(builder.expect(18));
    }
    return write(row, builder, written);
  };
  UNJAG_TRY(for_each_row(rows, range, add));
  return std::move(builder).finish(range.count);
}

template <class Schema, class D, class Write>
result<table_of<Schema>> build_columns(const D& rows, Write write) {
  return build_columns<Schema>(rows, consecutive{0, rows.size()}, write);
}

/// The same in parallel. The first error in row order wins, as it would on one thread.
template <class Schema, class D, class Write, class Executor>
result<table_of<Schema>> build_columns(const D& rows, Write write, Executor& run) {
  const std::size_t step = larger<std::size_t>(divide_up(rows.size(), most_tasks), 1);
  const std::size_t tasks = divide_up(rows.size(), step);
  std::optional<result<table_of<Schema>>> parts[most_tasks];
  const auto work = [&](std::size_t index) {
    parts[index].emplace(build_columns<Schema>(rows, {index * step, smaller(step, rows.size() - index * step)}, write));
  };
  run(tasks, task(work));
  for (std::size_t index = 0; index < tasks; ++index) {
    if (!parts[index]) return fault(errc::missing_value, "the executor didn't run task %e", index);
    UNJAG_TRY(*parts[index]);
  }
  table_builder<Schema> all(rows.memory());
  const auto splice_field = [&]<class F>(F field) {
    spliced_parts<typename F::kind> columns;
    for (std::size_t i = 0; i < tasks; ++i) columns[i] = {column_of(**parts[i], field).rows, (*parts[i])->size()};
    return splice(all[field], columns, run).at(F::name);
  };
  status outcome;
  Schema::apply([&](auto... fields) { (void)(succeeds(outcome, splice_field(fields)) && ...); });
  return if_valid(outcome, std::move(all).finish(rows.size()));
}

/// Appends a row of any kind, converting each element after checking that it fits.
template <class Kind, class Row>
status append_cast(column_builder<Kind>& column, const Row& value) {
  using T = typename Kind::element_type;
  if constexpr (list_kind<Kind> && !flat_list_kind<Kind>) {
    for (const auto& item : value) {
      UNJAG_TRY(append_cast(column.items(), item));
    }
    return column.end_row();
  } else if constexpr (scalar_kind<Kind>) {
    return fits<T>(value) ? column.values().push_back(static_cast<T>(value)) : narrowing_fault<T>(value);
  } else {
    for (const auto item : value) {
      if (!fits<T>(item)) return narrowing_fault<T>(item);
    }
    if constexpr (fixed_kind<Kind>) {
      return append_elements(column.values(), value.data(), value.size());
    } else {
      UNJAG_TRY(append_elements(column.items().values(), value.data(), value.size()));
      return column.end_row();
    }
  }
}

template <class From, class To>
constexpr bool same_shape() {
  if constexpr (list_kind<From> && list_kind<To>) {
    return !std::same_as<From, utf8> && !std::same_as<To, utf8> && same_shape<typename From::item, typename To::item>();
  } else if constexpr (fixed_kind<From> && fixed_kind<To>) {
    return std::ranges::equal(From::extents, To::extents);
  }
  return false;
}

template <class D>
struct mapping {
  template <class Function>
  using returned = decltype(call_with_row(std::declval<Function&>(), std::declval<const scratch_row<D>&>()));

  template <class Function, executor... Executor>
  static auto map(const D& rows, Function& function, Executor&... run) {
    return map(rows, record_schema_of<returned<Function>>{}, function, run...);
  }

  template <class... Fields, class Function, executor... Executor>
  static auto map(const D& rows, field_list<Fields...> /*outputs*/, Function& function, Executor&... run) {
    const auto write = [&](const auto& row, auto& builder, std::size_t /*written*/) {
      return builder.append(call_with_row(function, row));
    };
    return lay_over(rows, build_columns<field_list<Fields...>>(rows, write, run...));
  }

  template <class Schema, class Function, class... Executor>
  static auto map_into(const D& rows, Schema /*outputs*/, Function& function, Executor&... run) {
    const auto write = [&](const auto& row, auto& builder, std::size_t written) {
      row_writer<Schema> out(builder, written);
      function(row, out);
      return end_row(out);
    };
    return lay_over(rows, build_columns<Schema>(rows, write, run...));
  }

  template <class Function>
  static auto map_batches(const D& rows, size_option count, Function& function) {
    using schema = record_schema_of<std::ranges::range_value_t<decltype(function(rows.slice(0)))>>;
    return lay_over(rows, [&]() -> result<table_of<schema>> {
      if (!positive(count)) return bad_option("the number of rows in a slice must be at least 1");
      UNJAG_TRY(rows.validate());
      table_builder<schema> builder(rows.memory());
      for (std::size_t first = 0; first < rows.size(); first = saturating_add(first, *count)) {
        const auto slice = rows.slice(first, *count);
        std::size_t made = 0;
        const status outcome =
            for_each_record(function(slice), [&](const auto& one) { return ++made, builder.append(one); });
        UNJAG_TRY(outcome.at({}, slice.source_row(smaller(larger<std::size_t>(made, 1), slice.size()) - 1)));
        if (made != slice.size()) {
          return fault(errc::wrong_row_count, "the function made %a rows from %e; flat_map changes the number of rows",
                       slice.size(), made)
              .at(decltype(first_of(schema{}))::name, slice.source_row(0));
        }
      }
      return std::move(builder).finish(rows.size());
    }());
  }

  template <class Function>
  static auto flat_map(const D& rows, Function& function) {
    using schema = record_schema_of<std::ranges::range_value_t<returned<Function>>>;
    return fan_out<schema>(
        rows, [&](const auto& row, auto& emit) { return for_each_record(call_with_row(function, row), emit); });
  }

  template <class... Fields, class Function>
  static auto flat_map(const D& rows, field_list<Fields...> /*outputs*/, Function& function) {
    return fan_out<field_list<Fields...>>(rows, [&](const auto& row, auto& emit) {
      status outcome;
      const auto emit_until_failure = [&](const auto& one) { (void)(outcome && succeeds(outcome, emit(one))); };
      function(row, emit_until_failure);
      return outcome;
    });
  }

  template <class To>
  static auto cast(const D& rows, To to) {
    constexpr field<To::key::letters> from;
    if constexpr (require_field<typename D::schema, std::remove_const_t<decltype(from)>>()) {
      static_assert(
          about<same_shape<typename field_in<typename D::schema, To>::kind, typename To::kind>(), typename To::key>,
          "unjag: cast takes a field that differs from the column only in its element type");
      const auto write = [&](const auto& row, auto& builder, std::size_t /*written*/) {
        return append_cast(builder[to], row[from]).at(To::name);
      };
      return lay_over(rows, build_columns<field_list<To>>(rows, write));
    }
  }

 private:
  template <class Added>
  static auto lay_over(const D& rows, result<Added> added) {
    return and_then(std::move(added), [&](const Added& columns) {
      if constexpr (replaces_any_segments<D>(typename Added::schema{})) {
        return and_then(keep_segments(rows, columns), [&](const auto& kept) { return overlay(rows, kept); });
      } else {
        return overlay(rows, columns);
      }
    });
  }

  template <class Schema, class Expand>
  static auto fan_out(const D& rows, Expand expand) {
    table_builder<Schema> builder(rows.memory());
    buffer<std::size_t> parents(rows.memory());
    const status outcome = for_each_row(rows, consecutive{0, rows.size()}, [&](const auto& row) {
      const auto emit = [&](const auto& one) -> status {
        UNJAG_TRY(parents.push_back(row.index()));
        return builder.append(one);
      };
      return expand(row, emit);
    });
    const auto added = std::move(builder).finish(parents.size());
    auto carried = outcome ? take_owned(rows, std::move(parents).share()) : outcome.error();
    return and_then(std::move(carried), [&](const auto& repeated) { return overlay(repeated, added); });
  }
};

}  // namespace unjag::detail
