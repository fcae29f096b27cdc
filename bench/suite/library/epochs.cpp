// Streams and whole tables for a consumer, and what a second thread gains.
#include <unjag/batching/loader.hpp>

#include "summing.hpp"
#include "two_threads.hpp"

namespace bench {
namespace {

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
