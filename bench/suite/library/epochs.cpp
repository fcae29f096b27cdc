// Streams and whole tables for a consumer, and what a second thread gains.
#include <numeric>

#include <unjag/batching/loader.hpp>

#include "collating.hpp"
#include "two_threads.hpp"

namespace bench {
namespace {

/// Shows the sum of all ids, which `consume(picks)` returns.
template <class Consume>
std::unique_ptr<runner> summing(const sample& data, Consume consume) {
  return stepping(
      data, std::uint64_t{}, [consume](std::uint64_t& sum, picks picked) { sum = consume(picked); },
      [](const std::uint64_t& sum) { return outputs{bytes_of(&sum, 1)}; });
}

/// The consumer reads ids and mask once, which takes about as long as writing them.
template <class Batches>
std::uint64_t sum_of_ids(Batches&& batches) {
  std::uint64_t sum = 0;
  for (const auto& batch : batches) {
    const auto ids = batch[col::ids];
    const auto mask = batch[col::mask];
    sum = std::inner_product(
        ids.begin(), ids.end(), mask.begin(), sum,
        [](std::uint64_t total, std::int64_t id) { return total + static_cast<std::uint64_t>(id); }, std::multiplies());
  }
  return sum;
}

std::unique_ptr<runner> stream(const sample& data) {
  return summing(data, [&data](picks picked) {
    return sum_of_ids(uj::stream(
                          picked, col::ids = [&data](std::size_t row) { return data.rows[row]; })
                          .shuffle(4096)
                          .pack(col::ids, {.capacity = data.shape.cap})
                          .batches(ids_and_mask, uj::fixed_rows{16}));
  });
}

auto epoch(bool ahead) {
  return [ahead](const sample& data) {
    return summing(data, [ahead, rows = table_of(data)](picks /*all*/) {
      auto batches = uj::batches(rows, ids_and_mask, uj::fixed_rows{256});
      return ahead ? sum_of_ids(uj::loader(std::move(batches))) : sum_of_ids(batches);
    });
  };
}

auto shared_pad(auto... executor) {
  return [=](const sample& data) {
    using batch_type = decltype(ids_and_mask)::batch_type;
    const auto step = [=, rows = table_of(data)](batch_type& batch, picks picked) {
      ids_and_mask.into(batch, rows.take(picked), executor...);
    };
    return stepping(data, batch_type{}, step, tensors_of<batch_type>);
  };
}

const enrolment entries{BENCH_BUILD,
                        {{job::stream, BENCH_NAME, stream},
                         {job::epoch, "one-thread" BENCH_PATH, epoch(false)},
                         {job::epoch, "two-threads" BENCH_PATH, epoch(true)},
                         {job::shared_pad, "one-thread" BENCH_PATH, shared_pad()},
                         {job::shared_pad, "two-threads" BENCH_PATH, shared_pad(two_threads)}}};

}  // namespace
}  // namespace bench
