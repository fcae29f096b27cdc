#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace bench {
namespace {

constexpr shape single{1, 28, 0.6, 128, 4096};
constexpr shape query{64, 10, 0.5, 32, 4096};
constexpr shape sentence{32, 28, 0.6, 128, 4096};
constexpr shape passage{256, 140, 0.6, 512, 4096};
constexpr shape llm{16, 1200, 0.8, 8192, 512};
constexpr shape bulk{16384, 140, 0.6, 512, 65536};

constexpr shape agents{.rows = 249, .median = 10, .sigma = 0.7, .cap = 24, .pool = 384, .drawn = 16384};
constexpr shape long_requests{.rows = 1, .median = 14000, .sigma = 0.7, .cap = 31000, .pool = 256, .drawn = 4096};
constexpr shape bags{.rows = 256, .median = 3, .sigma = 1, .cap = 64, .pool = 1024, .drawn = 16384};

constexpr shape tenfold(shape of) { return {of.rows * 10, of.median, of.sigma, of.cap, of.pool}; }
constexpr shape documents(std::size_t rows, std::size_t pool) { return {rows, 300, 0.9, 2048, pool}; }
constexpr shape table(std::size_t rows) { return documents(rows, rows); }
constexpr shape sentences(std::size_t rows) { return {rows, 28, 0.6, 128, rows}; }
constexpr shape passages(std::size_t rows) { return {rows, 140, 0.6, 512, 4096}; }
constexpr shape streamed(std::size_t tokens) { return documents(tokens / 432, 4096); }  // the mean length

constexpr workload all[] = {
    {.name = "single", .job = job::pad, .shape = single, .with_peers = true},
    {.name = "query", .job = job::pad, .shape = query, .with_peers = true},
    {.name = "sentence", .job = job::pad, .shape = sentence, .with_peers = true},
    {.name = "passage", .job = job::pad, .shape = passage, .with_peers = true},
    {.name = "llm", .job = job::pad, .shape = llm, .with_peers = true},
    {.name = "bulk", .job = job::pad, .shape = bulk, .with_peers = true},
    {.name = "bulk_read", .job = job::pad, .shape = bulk, .read_back = true},
    {"query_x10", job::pad, tenfold(query)},
    {"sentence_x10", job::pad, tenfold(sentence)},
    {"passage_x10", job::pad, tenfold(passage)},
    {"query_fixed", job::pad_fixed, query},
    {"sentence_fixed", job::pad_fixed, sentence},
    {"passage_fixed", job::pad_fixed, passage},
    {"llm_fixed", job::pad_fixed, llm},
    {"bulk_fixed", job::pad_fixed, bulk},
    {"sentence_left", job::pad_left, sentence},
    {"passage_left", job::pad_left, passage},
    {"sentence_int32", job::pad_int32, sentence},
    {"passage_int32", job::pad_int32, passage},
    {"sentence_borrowed", job::pad_borrowed, sentence},
    {"passage_borrowed", job::pad_borrowed, passage},
    {"sentence_frames", job::frames, sentence},
    {"passage_frames", job::frames, passage},
    {"sentence_flat", job::flat, sentence},
    {"passage_flat", job::flat, passage},
    {"sentence_mlm", job::masked_lm, sentence},
    {"passage_mlm", job::masked_lm, passage},
    {"llm_windows", job::windows, llm},
    {"packed", job::packed, documents(256, 4096)},
    {.name = "packing", .job = job::pack_table, .shape = table(200'000), .with_peers = true},
    {.name = "pack_plan", .job = job::plan_packs, .shape = table(200'000), .with_peers = true},
    {.name = "map", .job = job::add_specials, .shape = table(20'000), .with_peers = true},

    {"specials", job::specials, {32, 28, 0.6, 512, 4096}},
    {"pair", job::pair, {32, 80, 0.6, 512, 4096}},
    {"decode", job::step, {256, 1, 0.6, 1, 4096}},
    {"mixed", job::step, {96, 3, 1.2, 512, 4096}},
    {"narrow", job::narrow, sentence},
    {"causal", job::causal, {16, 256, 0.6, 2048, 4096}},
    {"square", job::square, {8, 28, 0.6, 128, 4096}},
    {"choices", job::choices, {8, 28, 0.6, 128, 4096 / choice_count}},
    {"units", job::units, {256, 3, 0.6, most_nearby, 4096}},
    {"mean_pool", job::mean_pool, {.rows = 8, .median = 28, .sigma = 0.6, .cap = 128, .pool = 4096, .drawn = 4096}},
    {"serve", job::serve, {.rows = 1, .median = 1000, .sigma = 0.7, .cap = 8192, .pool = 4096, .drawn = 65536}},

    {"mel", job::mel, {.rows = 8, .median = 100, .sigma = 0.4, .cap = 256, .pool = 32, .drawn = 1024}},
    {"images", job::images, {.rows = 4, .median = 96, .sigma = 0.2, .cap = 128, .pool = 32, .drawn = 512}},
    {"camera", job::camera, {.rows = 1, .median = 96, .sigma = 0.2, .cap = 128, .pool = 4, .drawn = 64}},
    {"to_int8", job::to_int8, {.rows = 8, .median = 100, .sigma = 0.4, .cap = 256, .pool = 32, .drawn = 1024}},
    {"to_float16", job::to_float16, {.rows = 8, .median = 100, .sigma = 0.4, .cap = 256, .pool = 32, .drawn = 1024}},
    {"entities", job::entities, {256, 3, 0.6, most_nearby, 4096}},
    {"whole_step",
     job::whole_step,
     {.rows = 64, .median = 400, .sigma = 0.7, .cap = 1000, .pool = 256, .drawn = 16384}},
    {"frame", job::frame, agents},
    {"frame_by_value", job::frame_by_value, agents},
    {"results", job::results, agents},
    {"fine_tune", job::fine_tune, {.rows = 64, .median = 140, .sigma = 0.6, .cap = 2048, .pool = 4096, .drawn = 16384}},
    {"long_step", job::long_step, long_requests},
    {"long_step_kept", job::long_step_kept, long_requests},
    {"bags_by_row", job::bags_by_row, bags},
    {"bags_by_list", job::bags_by_list, bags},
    {"scale_packs_1M", job::plan_packs, table(1'000'000)},
    {"scale_packs_1M_short", job::plan_packs, {1'000'000, 30, 0.9, 2048, 1'000'000}},
    {"scale_packs_1M_long", job::plan_packs, {1'000'000, 300 * 16, 0.9, 2048 * 16, 1'000'000}},
    {"scale_packs_10M", job::plan_packs, table(10'000'000)},
    {"scale_packs_100k_128k", job::plan_packs, {100'000, 300, 0.9, 131'072, 100'000}},
    {"scale_rules_1M", job::plan_rules, table(1'000'000)},
    {"scale_rules_10M", job::plan_rules, table(10'000'000)},
    {"scale_widths_1M", job::plan_widths, {1'000'000, 20'000, 1.5, 1'000'000, 1'000'000}},
    {"scale_widths_10M", job::plan_widths, {10'000'000, 20'000, 1.5, 1'000'000, 10'000'000}},
    {"scale_batches_1M", job::plan_batches, table(1'000'000)},
    {"scale_batches_10M", job::plan_batches, table(10'000'000)},
    {"scale_stream_10M", job::stream, streamed(10'000'000)},
    {"scale_stream_100M", job::stream, streamed(100'000'000)},
    {"scale_buckets_10k", job::stream_buckets, passages(10'000)},
    {"scale_buckets_100k", job::stream_buckets, passages(100'000)},
    {"scale_empty_30k", job::stream_empty, passages(30'000)},
    {"scale_empty_300k", job::stream_empty, passages(300'000)},
    {"scale_windows_5k", job::pack_windows, sentences(5'000)},
    {"scale_windows_50k", job::pack_windows, sentences(50'000)},
    {"scale_origins_300", job::origins, sentences(300)},
    {"scale_origins_3k", job::origins, sentences(3'000)},
    {.name = "scale_map_long_row",
     .job = job::add_specials,
     .shape = {2000, 10, 0.5, 32, 2000},
     .first_length = 1'000'000},
    {"scale_loader", job::epoch, {65536, 140, 0.6, 512, 65536}},
    {"scale_executor_pad", job::shared_pad, bulk},
    {"scale_executor_map", job::shared_map, table(20'000)},
    {"scale_executor_hash", job::shared_hash, table(20'000)},
};

std::vector<std::size_t> draw_order(const shape& of, std::mt19937_64& random) {
  std::vector<std::size_t> pool(of.pool);
  std::iota(pool.begin(), pool.end(), 0);
  if (of.rows == of.pool) return pool;
  const std::size_t count = std::max<std::size_t>(of.drawn / of.rows, 1) * of.rows;
  std::vector<std::size_t> order;
  while (order.size() < count) {
    std::shuffle(pool.begin(), pool.end(), random);
    order.insert(order.end(), pool.begin(), pool.end());
  }
  order.resize(count);
  return order;
}

}  // namespace

std::span<const workload> workloads() { return all; }

sample::sample(const workload& of, std::uint64_t seed) : shape(of.shape) {
  std::mt19937_64 random(seed);
  std::lognormal_distribution<> lengths(std::log(shape.median), shape.sigma);
  if (of.first_length != 0) rows.offsets.push_back(static_cast<std::int64_t>(of.first_length));
  while (rows.size() < shape.pool) {
    const double length = std::clamp(lengths(random), 1.0, static_cast<double>(shape.cap));
    rows.offsets.push_back(rows.offsets.back() + std::llround(length));
  }
  order = draw_order(shape, random);
  if (of.job >= job::plan_packs && of.job <= job::plan_widths) return;
  rows.values.resize(static_cast<std::size_t>(rows.offsets.back()));
  for (std::int32_t& id : rows.values)
    id = first_word + static_cast<std::int32_t>(random() % (vocab_size - first_word));
}

}  // namespace bench
