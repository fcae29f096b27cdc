// Copies rows out of any datasets into one that owns them, keeping parts, documents and origins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "table_builder.hpp"

namespace unjag::detail {

/// Contiguous tokens, and the pieces that they were in. `Tokens` and `Pieces` are stored columns or views of them.
template <class Tokens, class Pieces>
struct recorded {
  using kind = typename Tokens::kind;
  static constexpr bool segmented = true;
  static constexpr bool owns_tokens = true;

  Tokens tokens;
  Pieces pieces;

  UNJAG_INLINE auto operator[](std::size_t row) const { return tokens[row]; }
  [[nodiscard]] std::size_t length(std::size_t row) const { return list_length(tokens[row]); }

  template <class Visit>
  void segments(std::size_t row, Visit& visit) const {
    const auto* next = tokens[row].data();
    for (const piece& part : pieces[row]) {
      visit(segment_of<Tokens>{part, next});
      next += part.length * stride_of<Tokens>;
    }
  }
};

template <class Kind, bool Segmented>
class column_copier : public column_builder<Kind> {
 public:
  using column_builder<Kind>::column_builder;

  template <class C>
  status copy(const C& column, std::size_t row) {
    return this->append(column[row]);
  }
};

template <class Kind>
class column_copier<Kind, true> {
 public:
  explicit column_copier(allocator memory) : tokens_(memory), pieces_(memory) {}

  template <class C>
  status copy(const C& column, std::size_t row) {
    auto& values = tokens_.items().values();
    const std::size_t before = values.size();
    UNJAG_TRY(values.grow_by(saturating_multiply(row_length(column, row), stride_of<C>)));
    gather(column, row, values.data() + before);
    status outcome;
    for_each_segment(column, row, [&](const piece& part) { succeeds(outcome, pieces_.items().append(part)); });
    UNJAG_TRY(outcome);
    UNJAG_TRY(tokens_.end_row());
    return pieces_.end_row();
  }

  void shrink_to(std::size_t rows) {
    tokens_.shrink_to(rows);
    pieces_.shrink_to(rows);
  }

  [[nodiscard]] recorded<stored_view<Kind>, stored_view<ragged<piece>>> view() const {
    return {tokens_.view(), pieces_.view()};
  }
  recorded<stored<Kind>, stored<ragged<piece>>> finish() && {
    return {std::move(tokens_).finish(), std::move(pieces_).finish()};
  }

 private:
  column_builder<Kind> tokens_;
  column_builder<ragged<piece>> pieces_;
};

/// `Segmented` lists the fields whose pieces are kept.
template <class Schema, class Segmented>
class copier;

template <class... Fields, class Segmented>
class copier<field_list<Fields...>, Segmented> {
  template <class F>
  using part = entry<F, column_copier<typename F::kind, lists<Segmented, F>>>;

 public:
  explicit copier(allocator from) : source_rows_(from), columns_(part<Fields>{typename part<Fields>::type(from)}...) {}

  [[nodiscard]] std::size_t size() const { return source_rows_.size(); }

  /// Appends all of `rows`, or none. Row `i` gets the source row `number(i)`.
  template <class D, class Number>
  status append(const D& rows, Number number) {
    UNJAG_TRY(validate_fields(rows, field_list<Fields...>{}));
    rollback undo([&, before = size()] { shrink_to(before); });
    status outcome;
    for (std::size_t row = 0; row < rows.size() && outcome; ++row) {
      (void)(succeeds(outcome, source_rows_.push_back(number(row))) &&
             (succeeds(outcome,
                       column(Fields{}).copy(column_of(rows, Fields{}), row).at(Fields::name, rows.source_row(row))) &&
              ...));
    }
    return undo.unless(outcome);
  }

  template <class D>
  status append(const D& rows) {
    return append(rows, [&](std::size_t row) { return rows.source_row(row); });
  }

  /// As rows of a new source, numbered from 0.
  template <class D>
  status append_renumbered(const D& rows) {
    return append(rows, [first = size()](std::size_t row) { return first + row; });
  }

  void shrink_to(std::size_t rows) {
    source_rows_.shrink_to(rows);
    (column(Fields{}).shrink_to(rows), ...);
  }

  /// The rows so far, until the next change.
  [[nodiscard]] auto view() const {
    return access::assemble(fixed_numbering{source_rows_.data(), 0, size()}, {source_rows_.memory()},
                            make_entry<Fields>(value_at<typename Fields::key>(columns_).view())...);
  }

  auto finish(std::uint64_t epoch) && {
    const context shared{source_rows_.memory(), epoch};
    return access::assemble(stored_numbering(std::move(source_rows_).share()), shared,
                            make_entry<Fields>(std::move(column(Fields{})).finish())...);
  }

 private:
  template <class F>
  auto& column(F /*field*/) {
    return value_at<typename F::key>(columns_);
  }

  buffer<std::size_t> source_rows_;
  by_field<part<Fields>...> columns_;
};

template <class D, class... Fields>
auto segmented_in(field_list<Fields...>)
    -> decltype((field_list<>{} + ... +
                 only_if<segmented_column<column_in<D, Fields>> && token_kind<typename Fields::kind>, Fields>{}));

template <class First, class... Rest>
using copier_for = copier<typename First::schema, decltype((segmented_in<First>(typename First::schema{}) | ... |
                                                            segmented_in<Rest>(typename First::schema{})))>;

template <class D>
using copy_of = decltype(std::declval<copier_for<D>>().finish(0));

}  // namespace unjag::detail
