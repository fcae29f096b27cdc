// `CLS query SEP passage SEP`, with the passage cut to fit.
#include "by_hand.hpp"

namespace bench {
namespace {

std::unique_ptr<runner> pair(const sample& data) {
  return by_hand<encoder_batch>(data, [rows = candidates_of(data)](auto& batch, picks picked) {
    std::size_t width = 0;
    for (const std::size_t index : picked)
      width = std::max(width, rows[index].query.size() + rows[index].passage.size());
    width = std::min(width + 3, pair_limit);
    std::int64_t* ids = batch.ids.resize(picked.size() * width);
    std::int64_t* mask = batch.mask.resize(picked.size() * width);
    std::int64_t* types = batch.types.resize(picked.size() * width);
    for (const std::size_t index : picked) {
      const auto& [query, passage] = rows[index];
      const std::size_t second = query.size() + 2;
      const std::size_t kept = std::min(passage.size(), width - second - 1);
      const std::size_t length = second + kept + 1;
      ids[0] = cls_id;
      *std::copy_n(query.data(), query.size(), ids + 1) = sep_id;
      *std::copy_n(passage.data(), kept, ids + second) = sep_id;
      std::fill(ids + length, ids + width, std::int64_t{0});
      write_mask(mask, length, width);
      write_mask(std::fill_n(types, second, std::int64_t{0}), kept + 1, width - second);
      ids += width;
      mask += width;
      types += width;
    }
  });
}

const enrolment entries{BENCH_BUILD, {{job::pair, BENCH_NAME, pair}}};

}  // namespace
}  // namespace bench
