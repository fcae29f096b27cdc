// Ids and a mask for several lists in each row.
#include "by_hand.hpp"

namespace bench {
namespace {

std::unique_ptr<runner> choices(const sample& data) {
  return by_hand<hand_batch<>>(data, [rows = questions_of(data)](auto& batch, picks picked) {
    std::size_t width = 0;
    for (const std::size_t index : picked) {
      for (const auto& choice : rows[index]) width = std::max(width, choice.size());
    }
    batch.rows = picked.size() * choice_count;
    batch.width = width;
    std::int64_t* ids = reuse(batch.ids, batch.rows * width);
    std::int64_t* mask = reuse(batch.mask, batch.rows * width);
    for (const std::size_t index : picked) {
      for (const std::span<const std::int32_t> choice : rows[index]) {
        std::fill(std::copy_n(choice.data(), choice.size(), ids), ids + width, std::int64_t{0});
        write_mask(mask, choice.size(), width);
        ids += width;
        mask += width;
      }
    }
  });
}

const enrolment entries{BENCH_BUILD, {{job::choices, BENCH_NAME, choices}}};

}  // namespace
}  // namespace bench
