// `CLS x SEP`, cut to fit.
#include "by_hand.hpp"

namespace bench {
namespace {

std::unique_ptr<runner> specials(const sample& data) {
  return by_hand<encoder_batch>(data, [rows = lists_of(data.rows)](auto& batch, picks picked) {
    const std::size_t width = std::min(longest(rows, picked) + 2, sentence_limit);
    const std::size_t cells = picked.size() * width;
    std::int64_t* ids = batch.ids.resize(cells);
    std::int64_t* mask = batch.mask.resize(cells);
    std::fill_n(batch.types.resize(cells), cells, std::int64_t{0});
    for (const std::size_t index : picked) {
      const std::size_t length = std::min(rows[index].size(), width - 2);
      ids[0] = cls_id;
      *std::copy_n(rows[index].data(), length, ids + 1) = sep_id;
      std::fill(ids + length + 2, ids + width, std::int64_t{0});
      write_mask(mask, length + 2, width);
      ids += width;
      mask += width;
    }
  });
}

const enrolment entries{BENCH_BUILD, {{job::specials, BENCH_NAME, specials}}};

}  // namespace
}  // namespace bench
