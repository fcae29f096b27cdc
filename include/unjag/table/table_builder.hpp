// Builds the columns of a table a row at a time.
#pragma once

#include <cstddef>
#include <utility>

#include "../source/aligned.hpp"
#include "../source/dataset.hpp"
#include "column_builder.hpp"

namespace unjag::detail {

/// Whether `Given` has exactly the fields of `Wanted`. If not, compilation fails here with the field's name.
template <class... Wanted, class... Given>
constexpr bool require_same_names(field_list<Wanted...> /*wanted*/, field_list<Given...> /*given*/) {
  constexpr auto present = []<class F>(F /*field*/) {
    static_assert(about<lists<field_list<Given...>, F>, typename F::key>,
                  "unjag: no value for this field of the stated schema");
    return lists<field_list<Given...>, F>;
  };
  if constexpr ((require_field<field_list<Wanted...>, field<Given::key::letters>>() && ...)) {
    return (present(Wanted{}) && ...);
  }
  return false;
}

/// Checks in every row that each of `Fields` is as long as its leader.
template <class D, class... Fields>
status validate_alignment(const D& rows, field_list<Fields...> /*fields*/) {
  [[maybe_unused]] const auto compare = [&]<class F>(F field) -> status {
    using leader = leader_of<typename D::schema, F>;
    if constexpr (!same_name<F, leader>) {
      static_assert(about<list_kind<typename leader::kind>, typename F::key>,
                    "unjag: aligned with a field that isn't ragged");
      for (std::size_t row = 0; row < rows.size(); ++row) {
        UNJAG_TRY(validate_alignment(column_of(rows, field), column_of(rows, leader{}), row)
                      .at(F::name, rows.source_row(row)));
      }
    }
    return {};
  };
  status outcome;
  (void)(succeeds(outcome, compare(Fields{})) && ...);
  return outcome;
}

template <class Schema>
class table_builder;

/// A column builder for each field.
template <class... Fields>
class table_builder<field_list<Fields...>> {
 public:
  using schema = field_list<Fields...>;
  using table = dataset<stored_numbering, entry<Fields, stored<typename Fields::kind>>...>;

  explicit table_builder(allocator from) : memory_(from), columns_({column_builder<typename Fields::kind>(from)}...) {}

  template <class F>
  auto& operator[](F /*field*/) {
    return value_at<typename F::key>(columns_);
  }

  template <record_like Record>
  status append([[maybe_unused]] const Record& values) {
    status outcome;
    if constexpr (require_same_names(schema{}, typename Record::record_schema{})) {
      (void)(succeeds(outcome, append(Fields{}, values[field<Fields::key::letters>{}])) && ...);
    }
    return outcome;
  }

  template <class F, class V>
  status append(F field, [[maybe_unused]] const V& value) {
    if constexpr (std::same_as<settled<F, V>, F> && can_store<V, typename F::kind>()) {
      return (*this)[field].append(value).at(F::name);
    }
    return {};
  }

  status expect(std::size_t samples) {
    status outcome;
    (void)(succeeds(outcome, (*this)[Fields{}].expect(samples).at(Fields::name)) && ...);
    return outcome;
  }

  table finish(std::size_t rows) && {
    ((*this)[Fields{}].trim(), ...);
    return access::assemble(stored_numbering({0, rows}), {memory_},
                            make_entry<Fields>((*this)[Fields{}].snapshot())...);
  }

 private:
  allocator memory_;
  by_field<entry<Fields, column_builder<typename Fields::kind>>...> columns_;
};

template <class Schema>
using table_of = typename table_builder<Schema>::table;

}  // namespace unjag::detail
