// Implements `map`, `map_into`, `map_batches`, `flat_map` and `cast`. Each builds new columns, and then `overlay`
// merges them into the dataset.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ranges>
#include <span>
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

/// Accumulates the results of many calls of a user's function, where each is a range of records.
template <class Made>
class collected {
  using schema = record_schema_of<std::ranges::range_value_t<Made>>;

 public:
  explicit collected(allocator memory) : columns_(memory) {}

  template <class Records, class Amend>
  status add(Records&& records, const Amend& /*amend*/) {
    for (const auto& one : records) {
      UNJAG_TRY(columns_.append(one));
      ++size_;
    }
    return {};
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  auto finish() && { return std::move(columns_).finish(size_); }

 private:
  table_builder<schema> columns_;
  std::size_t size_ = 0;
};

/// The same where each result is a dataset, whose pieces are kept. `amend(piece&, lineage of its row in the result)`
/// adjusts each piece's identity for the new rows.
template <any_dataset Made>
class collected<Made> {
 public:
  explicit collected(allocator memory) : rows_(memory) {}

  template <class Amend>
  status add(const Made& made, const Amend& amend) {
    status outcome = validate_size(made);
    for (std::size_t row = 0; outcome && row < made.size(); ++row) {
      outcome =
          rows_.append_row(made, row, 0, {}, [&](piece& part) { amend(part, numbering_of(made).lineage_of(row)); });
    }
    if (outcome) return {};
    error cause = outcome.error();
    cause.row = error::no_row;  // the caller knows the row that made these
    return cause;
  }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  auto finish() && { return rows_.snapshot({}); }

 private:
  copier_for<Made> rows_;
};

/// Builds new columns by calling `write(row, builder, rows_written)` for each row of a range.
template <class Schema, class D, class Write>
result<table_of<Schema>> build_columns(const D& rows, consecutive range, Write& write) {
  table_builder<Schema> builder(rows.memory());
  const auto add = [&](const auto& row) -> status {
    const std::size_t written = row.index() - range.first;
    // Growing by doubling would copy everything and touch twice the memory, so estimate the final size from the first
    // sixteenth of the rows.
    if (const std::size_t sample = range.count / 32; sample >= 32 && (written == sample || written == 2 * sample)) {
      UNJAG_TRY(builder.expect(written == sample ? 0 : 36));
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
    const std::size_t first = index * step;
    static_cast<void>(
        parts[index].emplace(build_columns<Schema>(rows, {first, smaller(step, rows.size() - first)}, write)));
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
    return fits<T>(value) ? column.values().push_back(cast_to<T>(value)) : narrowing_fault<T>(value);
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
    collected<std::remove_cvref_t<decltype(function(rows.slice(0)))>> all(rows.memory());
    using made = decltype(std::move(all).finish());
    return lay_over(rows, [&]() -> result<made> {
      if (!positive(count)) return bad_option("the number of rows in a slice must be at least 1");
      UNJAG_TRY(rows.validate());
      for (std::size_t first = 0; first < rows.size(); first = saturating_add(first, *count)) {
        const auto slice = rows.slice(first, *count);
        const status outcome = all.add(function(slice), ignore_all{});
        UNJAG_TRY(outcome.at({}, slice.source_row(smaller(all.size() - first, slice.size() - 1))));
        if (all.size() - first != slice.size()) {
          return fault(errc::wrong_row_count, "the function made %a rows from %e; flat_map changes the number of rows",
                       slice.size(), all.size() - first)
              .at(decltype(first_of(typename made::schema{}))::name, slice.source_row(0));
        }
      }
      return std::move(all).finish();
    }());
  }

  template <class Function>
  static auto flat_map(const D& rows, Function& function) {
    using made = std::remove_cvref_t<returned<Function>>;
    return fan_out<made>(rows, [&](const auto& row, auto& all) {
      const bool brings_documents = any_dataset<made> && holds_documents(rows, row.index());
      return all.add(call_with_row(function, row), [&](piece& part, const lineage& inner) {
        if (!part.sequence.packed()) {
          part.since = lineage::all_steps;
          return;
        }
        part.detach(0, inner);
        if (brings_documents) {
          part.since = 0;  // they came from the input row, so its cuts apply to them
        } else {           // the function packed them, and numbered them within this row
          part.sequence.identity = path().then_any(part.sequence.source_row).then(part.sequence.identity);
          part.sequence.source_row = sequence_id::this_row;
        }
      });
    });
  }

  template <class... Fields, class Function>
  static auto flat_map(const D& rows, field_list<Fields...> /*outputs*/, Function& function) {
    struct stated {
      using record_schema [[maybe_unused]] = field_list<Fields...>;
    };
    return fan_out<std::span<stated>>(rows, [&](const auto& row, auto& all) {
      status outcome;
      const auto add = [&](const auto& one) {
        if (outcome) outcome = all.add(std::span(address_of(one), 1), ignore_all{});
      };
      function(row, add);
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
    return and_then(std::move(added), [&](const Added& columns) { return overlay(rows, columns); });
  }

  /// The body of `flat_map`. `expand(row, all)` adds to `all` the rows that one input row makes.
  template <class Made, class Expand>
  static auto fan_out(const D& rows, Expand expand) {
    collected<Made> all(rows.memory());
    buffer<std::size_t> parents(rows.memory());
    const status outcome = for_each_row(rows, consecutive{0, rows.size()}, [&](const auto& row) -> status {
      UNJAG_TRY(expand(row, all));
      while (parents.size() < all.size()) {
        UNJAG_TRY(parents.push_back(row.index()));
      }
      return {};
    });
    auto carried = outcome ? take_copies(rows, std::move(parents).share()) : outcome.error();
    return and_then(std::move(carried), [&](const auto& copies) { return overlay(copies, std::move(all).finish()); });
  }
};

}  // namespace unjag::detail
