// Values, lengths and offsets of many short lists in each row, as a recommender's sparse features.
#include "by_hand.hpp"

namespace bench {
namespace {

struct bag_batch {
  tensor<std::int64_t> values;
  tensor<std::int32_t> lengths, offsets;
  friend outputs shown(const bag_batch& of) { return outputs_of(of.values, of.lengths, of.offsets); }
};

template <bool ByList>
std::unique_ptr<runner> bags(const sample& data) {
  return by_hand<bag_batch>(data, [rows = bags_of(data)](auto& batch, picks picked) {
    std::size_t total = 0;
    for (const std::size_t row : picked) {
      for (const auto& bag : rows[row]) total += bag.size();
    }
    std::int64_t* values = batch.values.resize(total);
    std::int32_t* lengths = batch.lengths.resize(picked.size() * bag_count);
    std::int32_t* offsets = batch.offsets.resize(batch.lengths.size() + 1);
    std::int32_t end = *offsets = 0;
    for (std::size_t outer = 0; outer < (ByList ? bag_count : picked.size()); ++outer) {
      for (std::size_t inner = 0; inner < (ByList ? picked.size() : bag_count); ++inner) {
        const auto& bag = ByList ? rows[picked[inner]][outer] : rows[picked[outer]][inner];
        values = std::copy(bag.begin(), bag.end(), values);
        *++offsets = end += *lengths++ = static_cast<std::int32_t>(bag.size());
      }
    }
  });
}

const enrolment entries{BENCH_BUILD,
                        {{job::bags_by_row, BENCH_NAME, bags<false>}, {job::bags_by_list, BENCH_NAME, bags<true>}}};

}  // namespace
}  // namespace bench
