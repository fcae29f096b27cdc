// Formulas that would lose a value, or that don't take what they are given.
#include <unjag/unjag.hpp>

#include "support/fields.hpp"

constexpr auto own = uj::named<"own">;

auto mistakes() {
#if CASE == 1
  // error: (?=.*could lose a value)(?=.*"own")
  return uj::per_token<std::int32_t>(
      own, col::ids, [](auto /*token*/, std::int64_t label) { return label; }, col::label);
#elif CASE == 2
  // error: (?=.*a value for each of the fields)(?=.*"own")
  return uj::per_sequence(own, col::ids, [](auto row) { return row.length; }, col::label);
#elif CASE == 3
  // error: (?=.*adds single numbers)(?=.*"own")
  return uj::running_total(own, col::ids, [](auto row) { return std::array{row.length, row.length}; });
#else
  return uj::per_token(own, col::ids, [](auto /*token*/, std::int64_t label) { return label; }, col::label);
#endif
}
