// Rows of other kinds: wider ids, lists of lists, and structs.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::field<"input_ids", uj::ragged<std::int64_t>> wide_ids;
constexpr uj::field<"input_ids", uj::ragged<uj::ragged<std::int32_t>>> lists;
constexpr uj::field<"kind", uj::scalar<std::int32_t>> kind;
constexpr uj::field<"health", uj::scalar<float>> health;
constexpr uj::field<"state", uj::dense<float, 12>> state;
constexpr uj::field<"nearby", uj::ragged<float, 4>> nearby;
constexpr auto mask = uj::named<"mask">;

constexpr uj::collator narrow{uj::padded<std::int32_t>(wide_ids), uj::mask<bool>(mask, wide_ids)};
constexpr uj::collator nested{uj::padded<std::int64_t>(lists), uj::mask(mask, lists)};
constexpr uj::collator observe{uj::stacked(kind), uj::stacked(health), uj::stacked(state),
                               uj::padded(nearby, uj::width<most_nearby>), uj::mask<float>(mask, nearby)};

std::unique_ptr<runner> choices(const sample& data) {
  return collating<nested>(
      data, [questions = questions_of(data)](picks picked) { return uj::borrow(lists = questions).take(picked); });
}

constexpr auto bag_collator(const auto& values) {
  return uj::collator{values, uj::lengths<std::int32_t>(uj::named<"lengths">, lists),
                      uj::cu_seqlens(col::starts, lists)};
}
constexpr auto by_row = bag_collator(uj::flat<std::int64_t>(lists));
constexpr auto by_list = bag_collator(uj::list_by_list(uj::flat<std::int64_t>(lists), bag_count));

template <const auto& Collate>
std::unique_ptr<runner> bags(const sample& data) {
  return collating<Collate>(data, [all = bags_of(data)](picks picked) { return uj::borrow(lists = all).take(picked); });
}

std::unique_ptr<runner> units(const sample& data) {
  return collating<observe>(data, [all = units_of(data)](picks picked) {
    return uj::borrow(all, kind = &unit::kind, health = &unit::health, state = &unit::state, nearby = &unit::nearby)
        .take(picked);
  });
}

const enrolment entries{BENCH_BUILD,
                        {{job::narrow, BENCH_NAME, from_lists<narrow, wide_ids, std::int64_t>},
                         {job::choices, BENCH_NAME, choices},
                         {job::bags_by_row, BENCH_NAME, bags<by_row>},
                         {job::bags_by_list, BENCH_NAME, bags<by_list>},
                         {job::units, BENCH_NAME, units}}};

}  // namespace
}  // namespace bench
