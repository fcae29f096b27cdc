// The `out` of `map_into`: writes one row's values straight into the new columns.
#pragma once

#include <cstddef>

#include "table_builder.hpp"

namespace unjag::detail {

/// What `out[field]` returns. It keeps the first error, which is reported when the row ends.
template <class F>
class field_writer {
  using kind = typename F::kind;

 public:
  field_writer(column_builder<kind>& column, std::size_t row, status& outcome)
      : column_(&column), row_(row), outcome_(&outcome) {}

  /// Replaces what the field holds so far.
  template <class V>
  void operator=(const V& value) {  // NOLINT(*-assign*)
    column_->shrink_to(row_);
    if constexpr (list_kind<kind>) {
      append(value);
    } else if constexpr (accepts<V, kind>()) {
      keep(column_->append(value));
    }
  }

  /// Adds the items of a list.
  template <class V>
    requires list_kind<kind>
  void append([[maybe_unused]] const V& items) {
    if constexpr (accepts<V, kind>()) keep(column_->extend(items));
  }

  /// Adds one item.
  template <class V>
    requires list_kind<kind>
  void push_back([[maybe_unused]] const V& item) {
    if constexpr (accepts<V, typename kind::item>()) keep(column_->items().append(item));
  }

 private:
  template <class V, class K>
  static constexpr bool accepts() {
    return std::same_as<settled<field<F::key::letters, K>, V>, field<F::key::letters, K>> && can_store<V, K>();
  }

  UNJAG_INLINE void keep(const status& step) {
    if (!step && *outcome_) *outcome_ = step.at(F::name);
  }

  column_builder<kind>* column_;
  std::size_t row_;
  status* outcome_;
};

template <class Schema>
class row_writer {
 public:
  row_writer(table_builder<Schema>& columns, std::size_t row) : columns_(&columns), row_(row) {}
  // Not copyable, because errors recorded in a copy would be lost.
  row_writer(const row_writer&) = delete;
  row_writer& operator=(const row_writer&) = delete;
  ~row_writer() = default;

  template <any_field F>
  auto operator[](F field) {
    if constexpr (require_field<Schema, F>()) {
      return field_writer<field_in<Schema, F>>((*columns_)[field], row_, outcome_);
    }
  }

  friend status end_row(row_writer& out) {
    Schema::apply(
        [&](auto... fields) { (void)(out.outcome_ && (succeeds(out.outcome_, out.end_field(fields)) && ...)); });
    return out.outcome_;
  }

 private:
  template <class F>
  status end_field(F field) {
    if constexpr (list_kind<typename F::kind>) {
      return (*columns_)[field].end_row().at(F::name);
    } else {
      if ((*columns_)[field].size() > row_) return {};
      return fault(errc::missing_value, "no value was written").at(F::name);
    }
  }

  table_builder<Schema>* columns_;
  std::size_t row_;
  status outcome_;
};

}  // namespace unjag::detail
