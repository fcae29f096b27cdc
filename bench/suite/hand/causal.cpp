// A causal model's training batch, padded on the left, from uint16 rows.
#include "by_hand.hpp"

namespace bench {
namespace {

struct causal_batch {
  tensor<std::int64_t> ids, mask, labels, positions;
  friend outputs shown(const causal_batch& of) { return outputs_of(of.ids, of.mask, of.labels, of.positions); }
};

std::unique_ptr<runner> causal(const sample& data) {
  return by_hand<causal_batch>(data, [rows = lists_of<std::uint16_t>(data.rows)](auto& batch, picks picked) {
    const std::size_t width = longest(rows, picked);
    std::int64_t* ids = batch.ids.resize(picked.size() * width);
    std::int64_t* mask = batch.mask.resize(picked.size() * width);
    std::int64_t* labels = batch.labels.resize(picked.size() * width);
    std::int64_t* positions = batch.positions.resize(picked.size() * width);
    for (const std::size_t index : picked) {
      const std::span row(rows[index]);
      const std::size_t padding = width - row.size();
      ids = std::copy_n(row.data(), row.size(), std::fill_n(ids, padding, std::int64_t{0}));
      mask = std::fill_n(std::fill_n(mask, padding, std::int64_t{0}), row.size(), std::int64_t{1});
      labels = std::copy_n(row.data(), row.size(), std::fill_n(labels, padding, ignored));
      *(labels - row.size()) = ignored;
      std::iota(std::fill_n(positions, padding, std::int64_t{0}), positions + width, std::int64_t{0});
      positions += width;
    }
  });
}

const enrolment entries{BENCH_BUILD, {{job::causal, BENCH_NAME, causal}}};

}  // namespace
}  // namespace bench
