// An encoder's inputs, from rows that are joined with special tokens and cut.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::field<"query", uj::ragged<std::int32_t>> query;
constexpr uj::field<"passage", uj::ragged<std::int32_t>> passage;

constexpr uj::collator encode{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids),
                              uj::type_ids(col::types, col::ids)};

std::unique_ptr<runner> specials(const sample& data) {
  return collating<encode>(data, [lists = lists_of(data.rows)](picks picked) {
    return uj::join(uj::borrow(passage = lists).take(picked), col::ids, uj::pattern{cls_id, passage, sep_id},
                    {.max_length = sentence_limit, .cut = uj::only_first});
  });
}

std::unique_ptr<runner> pair(const sample& data) {
  return collating<encode>(data, [candidates = candidates_of(data)](picks picked) {
    const auto rows = uj::borrow(candidates, query = &candidate::query, passage = &candidate::passage);
    return uj::join(rows.take(picked), col::ids, uj::pattern{cls_id, query, sep_id, passage, sep_id},
                    {.max_length = pair_limit, .cut = uj::only_second});
  });
}

const enrolment entries{BENCH_BUILD, {{job::specials, BENCH_NAME, specials}, {job::pair, BENCH_NAME, pair}}};

}  // namespace
}  // namespace bench
