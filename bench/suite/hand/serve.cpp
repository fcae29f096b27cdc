// A paged step. As in an engine, the block size is known only at run time.
#include "../scheduler.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

struct paged_batch {
  tensor<std::int32_t> ids, starts, contexts, table;
  tensor<std::int64_t> positions, slots, logits;
  friend outputs shown(const paged_batch& of) {
    return outputs_of(of.ids, of.positions, of.slots, of.starts, of.contexts, of.logits, of.table);
  }
};

std::unique_ptr<runner> serve(const sample& data) {
  const volatile int configured = block_tokens;
  return by_hand<paged_batch>(
      data, [engine = std::make_shared<scheduler>(data), size = int{configured}](auto& batch, picks step) {
        const auto running = engine->next(step);
        std::size_t total = 0, width = 0;
        for (const request& one : running) {
          total += static_cast<std::size_t>(one.scheduled);
          width = std::max(width, one.blocks.size());
        }
        std::int32_t* const ids = batch.ids.resize(total);
        std::int64_t* const positions = batch.positions.resize(total);
        std::int64_t* const slots = batch.slots.resize(total);
        std::int32_t* starts = batch.starts.resize(running.size() + 1);
        std::int32_t* contexts = batch.contexts.resize(running.size());
        std::int64_t* logits = batch.logits.resize(running.size());
        std::int32_t* table = batch.table.resize(running.size() * width);
        std::int32_t at = *starts = 0;
        for (const request& one : running) {
          const int end = one.computed + one.scheduled;
          for (int position = one.computed; position < end; ++position, ++at) {
            ids[at] = one.tokens.data()[position];
            positions[at] = position;
            slots[at] = std::int64_t{one.blocks.data()[position / size]} * size + position % size;
          }
          *++starts = at;
          *contexts++ = end;
          if (end == std::ssize(one.tokens)) *logits++ = at - 1;
          table = std::fill_n(std::copy(one.blocks.begin(), one.blocks.end(), table), width - one.blocks.size(), -1);
        }
        batch.logits.count = static_cast<std::size_t>(logits - batch.logits.data());
      });
}

const enrolment entries{BENCH_BUILD, {{job::serve, BENCH_NAME, serve}}};

}  // namespace
}  // namespace bench
