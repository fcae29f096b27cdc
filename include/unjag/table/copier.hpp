// Copies rows out of any dataset into owned memory, keeping their parts, documents and identities. Every operation that
// copies rows uses this.
#pragma once

#include <cstddef>
#include <utility>

#include "../source/new_source.hpp"
#include "recorded.hpp"
#include "table_builder.hpp"

namespace unjag::detail {

/// A growing store of copied rows. `Structured` lists the fields whose pieces are stored beside their tokens.
template <class Schema, class Structured>
class copier;

template <class... Fields, class Structured>
class copier<field_list<Fields...>, Structured> {
  using schema = field_list<Fields...>;
  template <class F>
  using builder =
      std::conditional_t<lists<Structured, F>, recorder<typename F::kind>, column_builder<typename F::kind>>;

 public:
  explicit copier(allocator from) : source_rows_(from), lineages_(from), columns_({builder<Fields>(from)}...) {}

  [[nodiscard]] std::size_t size() const { return source_rows_.size(); }

  /// Appends all of `rows`, or on failure none. They may be a view of this copier's own rows.
  template <class D>
  status append(const D& rows) {
    return append_each(rows, [&](std::size_t row) {
      return append_row(rows, row, rows.source_row(row), numbering_of(rows).lineage_of(row), ignore_all{});
    });
  }

  /// The same, but numbers the rows from the place `as` in a combined source, and gives each the lineage `steps`.
  template <class D>
  status append(const D& rows, const new_source& as, const lineage& steps = {}) {
    return append_each(rows, [&](std::size_t row) {
      return append_row(rows, row, as.first_row + row, steps, [&](piece& part) {
        if (part.sequence.packed()) part.detach(0, numbering_of(rows).lineage_of(row));
        part.since = lineage::all_steps;
        as.claim(part.sequence);
      });
    });
  }

  /// Validates and appends one row, calling `amend(piece&)` on each piece that it stores. After a failure, call
  /// `shrink_to` to remove the partial row.
  template <class D, class Amend>
  status append_row(const D& rows, std::size_t row, std::size_t source_row, const lineage& steps, const Amend& amend) {
    UNJAG_TRY(validate_fields(rows, schema{}, row, row + 1));
    if (!steps.at_root() || lineages_.size() != 0) {
      while (lineages_.size() <= size()) {
        UNJAG_TRY(lineages_.push_back(lineages_.size() == size() ? steps : lineage()));
      }
    }
    UNJAG_TRY(source_rows_.push_back(source_row));
    status outcome;
    (void)(succeeds(outcome, copy(rows, Fields{}, row, amend).at(Fields::name, rows.source_row(row))) && ...);
    return outcome;
  }

  void shrink_to(std::size_t rows) {
    source_rows_.shrink_to(rows);
    lineages_.shrink_to(rows);
    (value_at<typename Fields::key>(columns_).shrink_to(rows), ...);
  }

  /// A view of the rows so far, valid until the copier changes.
  [[nodiscard]] auto view(context shared) const {
    const fixed_numbering numbers({0, size()}, source_rows_.data(), lineages_.size() == 0 ? nullptr : lineages_.data());
    return access::assemble(numbers, shared, make_entry<Fields>(value_at<typename Fields::key>(columns_).view())...);
  }

  /// The rows so far, which share its memory. Appending more leaves them as they are.
  [[nodiscard]] auto snapshot(context shared) const {
    shared.memory = source_rows_.memory();
    return access::assemble(stored_numbering(source_rows_.snapshot(), 0, lineages_.snapshot()), shared,
                            make_entry<Fields>(value_at<typename Fields::key>(columns_).snapshot())...);
  }

 private:
  template <class D, class Append>
  status append_each(const D& rows, Append append_one) {
    UNJAG_TRY(validate_size(rows));
    [[maybe_unused]] const auto keep_alive = snapshot({});
    rollback undo([&, before = size()] { shrink_to(before); });
    status outcome;
    for (std::size_t row = 0, count = rows.size(); row < count && outcome; ++row) outcome = append_one(row);
    return undo.unless(outcome);
  }

  template <class D, class F, class Amend>
  status copy(const D& rows, F field, std::size_t row, [[maybe_unused]] const Amend& amend) {
    auto& to = value_at<typename F::key>(columns_);
    const auto& from = column_of(rows, field);
    using leader = leader_of<schema, F>;
    using given = typename D::schema;
    if constexpr (!lists<Structured, F>) {
      return to.append(from[row]);
    } else if constexpr (same_anchor<field_in<given, F>, field_in<given, leader>>) {
      return to.copy(from, row, amend);
    } else {  // these rows don't declare the two aligned, so their pieces may differ
      const aligned<lent<column_in<D, F>>, lent<column_in<D, leader>>, true> led{{lend(from)},
                                                                                 lend(column_of(rows, leader{}))};
      UNJAG_TRY(validate_row(led, row));
      return to.copy(led, row, amend);
    }
  }

  buffer<std::size_t> source_rows_;
  buffer<lineage> lineages_;  ///< empty while all are at the root
  by_field<entry<Fields, builder<Fields>>...> columns_;
};

/// The token fields of `Schema` whose aligned group is structured in any of the datasets.
template <class Schema, class... Datasets>
struct structured_fields {
  template <class F>
  static constexpr bool has = token_kind<typename F::kind> && (any_structured<Datasets>(group_of<Schema, F>{}) || ...);

  template <class... Fields>
  static auto among(field_list<Fields...>) -> decltype((field_list<>{} + ... + only_if<has<Fields>, Fields>{}));

  using type = decltype(among(Schema{}));
};

template <class... Fields>
auto document_lists(field_list<Fields...>)
    -> decltype((field_list<>{} + ... + only_if<lists_documents<Fields>, Fields>{}));

/// The fields `all`, each with the alignment that it has in `Lists`, if it is there.
template <class Lists, class... Fields>
auto declared_as(Lists /*lists*/, field_list<Fields...> all) {
  using both = decltype(Lists{} | all);
  return field_list<with_alignment<Fields, typename field_in<both, Fields>::alignment>...>{};
}

/// The copier for rows of these datasets. A field that is a `per_document` list in any of them stays one in the copy.
template <class First, class... Rest>
using copier_for =
    copier<decltype(declared_as(
               (document_lists(typename First::schema{}) | ... | document_lists(typename Rest::schema{})),
               typename First::schema{})),
           typename structured_fields<typename First::schema, First, Rest...>::type>;

template <class First, class... Rest>
using copy_of = decltype(std::declval<copier_for<First, Rest...>>().snapshot({}));

/// The same rows, in memory of their own.
template <class D>
result<copy_of<D>> copy_rows(const D& rows) {
  copier_for<D> all(rows.memory());
  UNJAG_TRY(all.append(rows));
  return all.snapshot(context_of(rows));
}

}  // namespace unjag::detail
