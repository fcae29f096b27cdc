// `fit_report`: every operation that fits rows to a length counts what it cut or dropped, so nothing is lost silently.
#pragma once

#include <cstddef>
#include <utility>

#include "../source/dataset.hpp"

namespace unjag {

/// What one operation cut, dropped or split. Reports add up.
struct fit_report {
  std::size_t rows_cut = 0;
  std::size_t tokens_cut = 0;
  std::size_t rows_dropped = 0;
  std::size_t tokens_dropped = 0;
  std::size_t rows_split = 0;
  /// Rows, windows or documents that kept no token of their source row's last part, which is usually the answer.
  std::size_t rows_without_target = 0;

  constexpr fit_report& operator+=(const fit_report& more) {
    rows_cut += more.rows_cut;
    tokens_cut += more.tokens_cut;
    rows_dropped += more.rows_dropped;
    tokens_dropped += more.tokens_dropped;
    rows_split += more.rows_split;
    rows_without_target += more.rows_without_target;
    return *this;
  }
  bool operator==(const fit_report&) const = default;
};

namespace detail {

/// The range of a row's *target*: the ordinary tokens of its last part.
template <class C>
constexpr consecutive target_of(const C& column, std::size_t row) {
  if constexpr (!structured_column<C>) return {0, row_length(column, row)};
  consecutive target;
  std::size_t passed = 0;
  std::size_t last_part = 0;
  for_each_segment(column, row, [&](const piece& at) {
    if (!at.special && at.length != 0) {
      if (target.count == 0 || at.part > last_part) target.first = passed;
      if (at.part >= last_part) target.count = passed + at.length - target.first;
      last_part = larger<std::size_t>(last_part, at.part);
    }
    passed += at.length;
  });
  return target;
}

constexpr bool misses(consecutive kept, consecutive target) {
  return target.count != 0 &&
         (kept.count == 0 || kept.first >= target.first + target.count || kept.first + kept.count <= target.first);
}

constexpr void count_cut(fit_report& report, std::size_t before, std::size_t after) {
  report.rows_cut += after < before ? 1 : 0;
  report.tokens_cut += before - after;
}

/// A dataset with a `report()`. `Report` is either a stored `fit_report`, or a field whose column can count its losses
/// on demand.
template <class D, class Report>
class fitted : public D {
 public:
  constexpr fitted(D rows, Report known) : D(std::move(rows)), report_(known) {}

  constexpr result<fit_report> try_report() const {
    if constexpr (std::same_as<Report, fit_report>) {
      return report_;
    } else {
      UNJAG_TRY(validate_fields(*this, field_list<Report>{}));
      fit_report counted;
      for (std::size_t row = 0; row < this->size(); ++row) column_of(*this, report_).count(row, counted);
      return counted;
    }
  }

  /// What fitting the rows cost, in rows and tokens. Throws if a row is bad.
  template <class = this_build>
  [[nodiscard]] constexpr fit_report report() const {
    return try_report().value();
  }

  [[nodiscard]] constexpr const D& unreported() const { return *this; }

 private:
  Report report_;
};

}  // namespace detail
}  // namespace unjag
