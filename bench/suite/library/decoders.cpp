// A decoder's inputs: for a serving step, for training, and with a mask for each pair of tokens.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::field<"input_ids", uj::ragged<std::uint16_t>> short_ids;

constexpr uj::collator step{uj::flat(col::ids), uj::positions<std::int32_t>(col::positions, col::ids),
                            uj::cu_seqlens(col::starts, col::ids),
                            uj::last_index<std::int32_t>(uj::named<"last">, col::ids)};
constexpr uj::collator causal{uj::padded<std::int64_t>(short_ids, {.side = uj::side::left}),
                              uj::mask(col::mask, short_ids), uj::causal_labels(col::labels, short_ids),
                              uj::positions(col::positions, short_ids)};
constexpr uj::collator square{uj::padded<std::int64_t>(col::ids), uj::causal_mask(uj::named<"mask">, col::ids)};

const enrolment entries{BENCH_BUILD,
                        {{job::step, BENCH_NAME, from_lists<step>},
                         {job::causal, BENCH_NAME, from_lists<causal, short_ids, std::uint16_t>},
                         {job::square, BENCH_NAME, from_lists<square>}}};

}  // namespace
}  // namespace bench
