// Masks and positions as a user would write them, to compare with the built-in ones.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::field<"input_ids", uj::ragged<std::uint16_t>> short_ids;
constexpr auto one = [](auto /*token*/) { return 1; };
constexpr auto position = [](auto token) { return token.position; };

constexpr uj::collator padded{uj::padded<std::int64_t>(col::ids), uj::per_token(col::mask, col::ids, one)};
constexpr uj::collator flat{uj::flat<std::int64_t>(col::ids), uj::per_token(col::positions, col::ids, position),
                            uj::running_total(col::starts, col::ids, [](auto row) { return row.length; })};
constexpr uj::collator causal{uj::padded<std::int64_t>(short_ids, {.side = uj::side::left}),
                              uj::per_token(col::mask, short_ids, one), uj::causal_labels(col::labels, short_ids),
                              uj::per_token(col::positions, short_ids, position)};

const enrolment entries{BENCH_BUILD,
                        {{job::pad, BENCH_NAME "-formulas", from_table<padded>},
                         {job::flat, BENCH_NAME "-formulas", from_table<flat>},
                         {job::causal, BENCH_NAME "-formulas", from_lists<causal, short_ids, std::uint16_t>}}};

}  // namespace
}  // namespace bench
