// A paged step whose block table is far larger than its other tensors.
#include "../scheduler.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

struct long_batch {
  tensor<std::int32_t> ids, starts, contexts, table;
  tensor<std::int64_t> positions, slots, logits, owners;
  std::vector<std::pair<std::uint64_t, std::size_t>> lines;  ///< the key and the length of each
  friend outputs shown(const long_batch& of) {
    return outputs_of(of.ids, of.positions, of.slots, of.starts, of.contexts, of.logits, of.owners, of.table);
  }
};

template <bool Appends>
void write_step(long_batch& batch, std::span<const long_request> running, int block_size) {
  std::size_t total = 0;
  for (const request& one : running) total += static_cast<std::size_t>(one.scheduled);
  std::int32_t* const ids = batch.ids.resize(total);
  std::int64_t* const positions = batch.positions.resize(total);
  std::int64_t* const slots = batch.slots.resize(total);
  std::int32_t* const starts = batch.starts.resize(running.size() + 1);
  std::int32_t* const contexts = batch.contexts.resize(running.size());
  std::int64_t* const logits = batch.logits.resize(total);
  std::int64_t* const owners = batch.owners.resize(total);
  std::int32_t* const table = batch.table.resize(running.size() * most_blocks);
  batch.lines.resize(running.size(), {0, most_blocks});
  std::int32_t at = *starts = 0;
  std::size_t sampled = 0;
  for (std::size_t row = 0; row < running.size(); ++row) {
    const long_request& one = running[row];
    const int end = one.computed + one.scheduled;
    for (int position = one.computed; position < end; ++position, ++at) {
      ids[at] = one.tokens.data()[position];
      positions[at] = position;
      slots[at] = std::int64_t{one.blocks.data()[position / block_size]} * block_size + position % block_size;
    }
    starts[row + 1] = at;
    contexts[row] = end;
    for (int back = end == std::ssize(one.tokens) ? one.sampled : 0; back != 0; --back, ++sampled) {
      logits[sampled] = at - back;
      owners[sampled] = static_cast<std::int64_t>(row);
    }
    std::int32_t* const line = table + row * most_blocks;
    auto& [key, length] = batch.lines[row];
    const std::size_t kept = Appends && key == one.key ? length : 0;
    const std::size_t padded = Appends ? std::max(length, one.blocks.size()) : most_blocks;
    std::fill(std::copy(one.blocks.data() + kept, one.blocks.data() + one.blocks.size(), line + kept), line + padded,
              0);
    if (Appends) batch.lines[row] = {one.key, one.blocks.size()};
  }
  batch.logits.count = batch.owners.count = sampled;
}

template <bool Appends>
std::unique_ptr<runner> long_step(const sample& data) {
  const volatile int configured = block_tokens;
  return by_hand<long_batch>(
      data, [engine = std::make_shared<long_decodes>(data), size = int{configured}](auto& batch, picks step) {
        write_step<Appends>(batch, engine->next(step), size);
      });
}

const enrolment entries{
    BENCH_BUILD, {{job::long_step, BENCH_NAME, long_step<false>}, {job::long_step_kept, BENCH_NAME, long_step<true>}}};

}  // namespace
}  // namespace bench
