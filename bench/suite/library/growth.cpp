// Jobs that take quadratic time if each step starts again from the beginning.
#include "summing.hpp"

namespace bench {
namespace {

std::unique_ptr<runner> pack_windows(const sample& data) {
  return summing(data, [tokens = data.rows.values.size(), rows = table_of(data)](picks /*all*/) {
    const auto corpus = uj::pack(rows, col::ids, {.capacity = tokens, .strategy = uj::packing::wrapped});
    const auto windows = uj::windows(corpus, col::ids, {.max_length = window_length, .overlap = window_overlap});
    return sum_of_ids(uj::batches(windows, ids_and_mask, uj::fixed_rows{8}));
  });
}

/// Each length is a bucket, so most rows wait for many chunks.
std::unique_ptr<runner> stream_buckets(const sample& data) {
  return summing(data, [&data](picks picked) {
    const auto tokens = [&data](std::size_t row) { return data.rows[row]; };
    return sum_of_ids(uj::stream(picked, col::ids = tokens).batches(ids_and_mask, uj::length_buckets{.cells = 65536}));
  });
}

/// These rows never fill a budget. Shows the sum of their numbers, counted from 1.
std::unique_ptr<runner> stream_empty(const sample& data) {
  return summing(data, [](picks picked) {
    const auto nothing = [](std::size_t /*row*/) { return std::span<const std::int32_t>(); };
    std::uint64_t sum = 0;
    for (const auto& batch :
         uj::stream(picked, col::ids = nothing).batches(ids_and_mask, uj::token_budget{.cells = 65536})) {
      for (const std::size_t row : batch.source_rows()) sum += row + 1;
    }
    return sum;
  });
}

/// Sums the ids that are where their origins say.
std::unique_ptr<runner> origins(const sample& data) {
  return summing(data, [&data, rows = table_of(data)](picks /*all*/) {
    const auto batch = uj::collator{uj::flat(col::ids)}(rows);
    std::uint64_t sum = 0;
    std::size_t cell = 0;
    for (const std::int32_t id : batch[col::ids]) {
      const auto from = batch.origin(cell++);
      if (from && data.rows[from->source_row][from->index] == id) sum += static_cast<std::uint64_t>(id);
    }
    return sum;
  });
}

const enrolment entries{BENCH_BUILD,
                        {{job::pack_windows, BENCH_NAME, pack_windows},
                         {job::stream_buckets, BENCH_NAME, stream_buckets},
                         {job::stream_empty, BENCH_NAME, stream_empty},
                         {job::origins, BENCH_NAME, origins}}};

}  // namespace
}  // namespace bench
