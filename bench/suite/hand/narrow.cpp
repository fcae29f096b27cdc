// int64 rows to int32 ids, with a check of their range, and a mask of bytes.
#include <stdexcept>

#include "by_hand.hpp"

namespace bench {
namespace {

struct narrow_batch {
  tensor<std::int32_t> ids;
  tensor<std::uint8_t> mask;
  friend outputs shown(const narrow_batch& of) { return outputs_of(of.ids, of.mask); }
};

std::unique_ptr<runner> narrow(const sample& data) {
  return by_hand<narrow_batch>(data, [rows = lists_of<std::int64_t>(data.rows)](auto& batch, picks picked) {
    const std::size_t width = longest(rows, picked);
    std::int32_t* ids = batch.ids.resize(picked.size() * width);
    std::uint8_t* mask = batch.mask.resize(picked.size() * width);
    std::uint64_t bits = 0;  // gathered without a branch, so that the loop vectorises
    for (const std::size_t index : picked) {
      const std::span row(rows[index]);
      for (std::size_t i = 0; i < row.size(); ++i) {
        bits |= static_cast<std::uint64_t>(row[i]) + 0x8000'0000U;
        ids[i] = static_cast<std::int32_t>(row[i]);
      }
      std::fill(ids + row.size(), ids + width, 0);
      write_mask(mask, row.size(), width);
      ids += width;
      mask += width;
    }
    if (bits > UINT32_MAX) throw std::range_error("an id doesn't fit int32");
  });
}

const enrolment entries{BENCH_BUILD, {{job::narrow, BENCH_NAME, narrow}}};

}  // namespace
}  // namespace bench
