// What is measured: a job, on rows of a given shape.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "hand_loop.hpp"

namespace bench {

/// Tokens are stored as int32 and written as int64, unless the job says otherwise.
enum class job : std::uint8_t {
  pad,             ///< ids and mask, padded on the right
  pad_left,        ///< the same on the left
  pad_int32,       ///< the same with no conversion
  pad_borrowed,    ///< the same from a `vector<vector>`
  pad_fixed,       ///< the same with the cap as the width
  frames,          ///< float frames and a float mask
  flat,            ///< ids, positions and `cu_seqlens`
  masked_lm,       ///< corrupted ids, labels and mask
  windows,         ///< plan overlapping windows, then write ids and mask
  packed,          ///< plan packs, then write padded ids and positions
  pack_table,      ///< plan packs for a whole table, then write flat int32 ids and `cu_seqlens`
  add_specials,    ///< a new table with a token before and after each row
  specials,        ///< ids, mask and type ids of `CLS x SEP`
  pair,            ///< the same for a query and a passage
  step,            ///< flat int32 ids, positions, `cu_seqlens` and last indices
  narrow,          ///< int64 rows to int32 ids and a bool mask
  causal,          ///< uint16 rows to left-padded ids, mask, labels and positions
  square,          ///< ids and an additive float causal mask
  choices,         ///< ids and mask of several lists in each row
  units,           ///< scalars, arrays and short lists from structs
  mean_pool,       ///< from a model's float output to a vector for each row
  serve,           ///< the paged tensors for the steps of a scheduler
  mel,             ///< float frames, normalised and channels first
  images,          ///< uint8 pixels to normalised float `[B, C, H, W]`
  camera,          ///< a BGRA frame with a row stride to letterboxed, normalised RGB planes
  to_int8,         ///< float frames, quantised
  to_float16,      ///< float frames, rounded to 16 bits
  entities,        ///< a game's frame: computed state, neighbours gathered by index, a ring and an optional
  whole_step,      ///< all 25 tensors of a decoder's step, over joined and resumed requests
  frame,           ///< a static batch of agents: a filtered lazy list, a span, a ring and recurrent state
  frame_by_value,  ///< the same with the list returned by value
  results,         ///< actions and recurrent state back to the agents of such a frame
  fine_tune,       ///< plan packs of joined prompts and answers, then write flat ids, labels, positions and offsets
  long_step,       ///< a paged step of long requests, against a loop that rewrites the block table
  long_step_kept,  ///< the same against one that appends to it
  bags_by_row,     ///< values, lengths and offsets of many short lists in each row
  bags_by_list,    ///< the same list by list
  plan_packs,      ///< from lengths alone
  plan_batches,    ///< from lengths alone
  plan_rules,      ///< packs in order, or of few documents, from lengths alone
  plan_widths,     ///< the best eight, from lengths alone
  stream,          ///< shuffle, pack, batch and read a single-pass range
  stream_buckets,  ///< batch a single-pass range by length
  stream_empty,    ///< batch as many empty rows under a budget
  pack_windows,    ///< batch the windows of one pack that holds a whole table
  origins,         ///< trace every token of a flat batch
  epoch,           ///< collate every batch of a table for a consumer
  shared_pad,      ///< `pad` with and without an executor
  shared_map,      ///< `add_specials` with and without an executor
  shared_hash,     ///< the same for a function that works on each token
};

inline constexpr std::int32_t first_word = 1000, vocab_size = 30522, cls_id = 101, sep_id = 102, mask_id = 103;
inline constexpr std::int64_t ignored = -100;
inline constexpr std::size_t window_length = 384, window_overlap = 128, sentence_limit = 128, pair_limit = 256;
inline constexpr std::size_t most_documents = 6, width_count = 8;
inline constexpr std::size_t choice_count = 4, most_nearby = 8, hidden_size = 384, bag_count = 26;

/// Lengths are log-normal, clamped to [1, cap]. The cap is also a pack's capacity.
struct shape {
  std::size_t rows;  ///< in a batch; if that is the pool, the one batch is the whole table in order
  double median, sigma;
  std::size_t cap, pool;
  std::size_t drawn =
      std::size_t{1} << 17U;  ///< in all batches: too many for a branch predictor to learn their lengths
};

struct workload {
  std::string_view name;
  bench::job job;
  bench::shape shape;
  bool with_peers = false;
  bool read_back = false;        ///< a consumer reads each batch after it is written
  std::size_t first_length = 0;  ///< if not 0, that of the first row, whatever the cap
};

std::span<const workload> workloads();

/// The numbers of the rows in one batch.
using picks = std::span<const std::size_t>;

/// The input that every implementation of a workload gets.
struct sample {
  explicit sample(const workload& of, std::uint64_t seed = 1);

  std::size_t batches() const { return order.size() / shape.rows; }
  picks batch(std::size_t index) const { return {order.data() + index * shape.rows, shape.rows}; }
  std::size_t number_of(picks picked) const {
    return static_cast<std::size_t>(picked.data() - order.data()) / shape.rows;
  }
  std::size_t length(std::size_t row) const {
    return static_cast<std::size_t>(rows.offsets[row + 1] - rows.offsets[row]);
  }

  bench::shape shape;
  jagged rows;                     ///< with no values for the jobs that plan
  std::vector<std::size_t> order;  ///< the picks of every batch, end to end
};

}  // namespace bench
