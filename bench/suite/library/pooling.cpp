// From a model's output back to a vector for each row.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::collator pad{uj::padded(col::ids)};

/// The batches were made before the model ran, so they are not part of the time.
std::unique_ptr<runner> mean_pool(const sample& data) {
  const auto lists = lists_of(data.rows);
  std::vector<decltype(pad)::batch_type> made(data.batches());
  for (std::size_t i = 0; i < made.size(); ++i) pad.into(made[i], uj::borrow(col::ids = lists).take(data.batch(i)));
  auto step = [&data, batches = std::move(made), states = hidden_states_of(data)](std::vector<float>& means,
                                                                                  picks picked) {
    const auto& batch = batches[data.number_of(picked)];
    const auto [rows, width] = batch[col::ids].shape();
    uj::pool(batch, uj::tensor_view(states.data(), std::array{rows, width, hidden_size}), uj::pooling::mean,
             uj::tensor_view(means.data(), std::array{rows, hidden_size}));
  };
  return stepping(data, std::vector<float>(data.shape.rows * hidden_size), std::move(step),
                  [](const std::vector<float>& means) { return outputs_of(means); });
}

const enrolment entries{BENCH_BUILD, {{job::mean_pool, BENCH_NAME, mean_pool}}};

}  // namespace
}  // namespace bench
