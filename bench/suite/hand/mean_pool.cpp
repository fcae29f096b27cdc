// The mean of each row's tokens in a model's padded output.
#include "by_hand.hpp"

namespace bench {
namespace {

struct pooled_batch {
  tensor<float> means;
  friend outputs shown(const pooled_batch& of) { return outputs_of(of.means); }
};

std::unique_ptr<runner> mean_pool(const sample& data) {
  return by_hand<pooled_batch>(
      data, [rows = lists_of(data.rows), states = hidden_states_of(data)](auto& batch, picks picked) {
        const std::size_t width = longest(rows, picked);
        const float* tokens = states.data();
        float* means = batch.means.resize(picked.size() * hidden_size);
        for (const std::size_t index : picked) {
          const std::size_t length = rows[index].size();
          std::array<float, hidden_size> sums{};
          for (std::size_t token = 0; token < length; ++token) {
            for (std::size_t i = 0; i < hidden_size; ++i) sums[i] += tokens[token * hidden_size + i];
          }
          const float share = 1 / static_cast<float>(length);
          for (const float sum : sums) *means++ = sum * share;
          tokens += width * hidden_size;
        }
      });
}

const enrolment entries{BENCH_BUILD, {{job::mean_pool, BENCH_NAME, mean_pool}}};

}  // namespace
}  // namespace bench
