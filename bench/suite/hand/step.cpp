// A decoder's step: a few tokens of each request, end to end.
#include "by_hand.hpp"

namespace bench {
namespace {

struct step_batch {
  tensor<std::int32_t> ids, positions, starts, last;
  friend outputs shown(const step_batch& of) { return outputs_of(of.ids, of.positions, of.starts, of.last); }
};

std::unique_ptr<runner> step(const sample& data) {
  return by_hand<step_batch>(data, [rows = lists_of(data.rows)](auto& batch, picks picked) {
    const std::size_t total = total_length(rows, picked);
    std::int32_t* const ids = batch.ids.resize(total);
    std::int32_t* const positions = batch.positions.resize(total);
    std::int32_t* starts = batch.starts.resize(picked.size() + 1);
    std::int32_t* last = batch.last.resize(picked.size());
    std::int32_t at = *starts = 0;
    for (const std::size_t index : picked) {
      std::int32_t position = 0;
      for (const std::int32_t id : rows[index]) {  // rows this short don't repay a call to memmove
        ids[at] = id;
        positions[at++] = position++;
      }
      *++starts = at;
      *last++ = at - 1;
    }
  });
}

const enrolment entries{BENCH_BUILD, {{job::step, BENCH_NAME, step}}};

}  // namespace
}  // namespace bench
