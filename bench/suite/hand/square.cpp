// Ids, and an additive causal mask for each pair of tokens.
#include <limits>

#include "by_hand.hpp"

namespace bench {
namespace {

struct square_batch {
  tensor<std::int64_t> ids;
  tensor<float> mask;
  friend outputs shown(const square_batch& of) { return outputs_of(of.ids, of.mask); }
};

std::unique_ptr<runner> square(const sample& data) {
  return by_hand<square_batch>(data, [rows = lists_of(data.rows)](auto& batch, picks picked) {
    const std::size_t width = longest(rows, picked);
    std::int64_t* ids = batch.ids.resize(picked.size() * width);
    float* mask = batch.mask.resize(picked.size() * width * width);
    for (const std::size_t index : picked) {
      const std::span row(rows[index]);
      ids = std::fill_n(std::copy_n(row.data(), row.size(), ids), width - row.size(), std::int64_t{0});
      // One long fill and some cells twice is faster than two short fills for each query.
      std::fill_n(mask, width * width, std::numeric_limits<float>::lowest());
      for (std::size_t query = 0; query < row.size(); ++query) std::fill_n(mask + query * width, query + 1, 0.F);
      for (std::size_t query = row.size(); query < width; ++query) mask[query * width + query] = 0;
      mask += width * width;
    }
  });
}

const enrolment entries{BENCH_BUILD, {{job::square, BENCH_NAME, square}}};

}  // namespace
}  // namespace bench
