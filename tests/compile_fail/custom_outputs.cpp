// A custom output whose `validate` would never be called.
#include <unjag/unjag.hpp>

#include "support/fields.hpp"

struct ones {
  using field = uj::field<"ones">;
  using element_type = int;

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }
  void write(const auto& job, int* out) const { std::fill_n(out, job.rows.count, 1); }

#if CASE == 1
  // error: (?=.*validate must be)(?=.*"ones")
  uj::status validate(const auto& /*job*/) { return {}; }
#elif CASE == 2
  // error: (?=.*validate must be)(?=.*"ones")
  uj::status validate() const { return {}; }
#elif CASE == 3
  // error: (?=.*validate must be)(?=.*"ones")
  bool validate(const auto& /*job*/) const { return false; }
#elif CASE == 4
  // error: (?=.*validate must be)(?=.*"ones")
  void validate(const auto& /*job*/) const {}
#elif CASE == 5
  // error: (?=.*validate must be)(?=.*"ones")
  uj::status validate(const auto& /*job*/, int* /*out*/) const { return {}; }
#else
  uj::status validate(const auto& /*job*/) const { return {}; }
#endif
};

void mistakes(const uj::table<col::ids>& rows) { (void)uj::collator{ones{}}(rows); }
