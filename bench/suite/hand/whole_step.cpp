// All 25 tensors of a decoder's step.
#include "../whole_jobs.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

struct step_tensors {
  tensor<std::int32_t> ids, starts, contexts, past, most_queries, most_keys, full_table, sliding_table, top_k, state,
      draft, draft_starts, adapters, key_starts;
  tensor<std::int64_t> positions, requests, full_slots, sliding_slots, logits, rows, rope;
  tensor<float> temperature, top_p;
  tensor<std::uint8_t> used, in_image;

  friend outputs shown(const step_tensors& of) {
    return outputs_of(of.ids, of.used, of.positions, of.starts, of.contexts, of.past, of.most_queries, of.most_keys,
                      of.requests, of.full_slots, of.sliding_slots, of.full_table, of.sliding_table, of.logits,
                      of.temperature, of.top_p, of.top_k, of.state, of.draft, of.draft_starts, of.rows, of.adapters,
                      of.key_starts, of.rope, of.in_image);
  }
};

std::size_t rounded(std::size_t count, std::size_t multiple) { return (count + multiple - 1) / multiple * multiple; }

/// Sizes a tensor, and pads it from `used` on.
template <class T>
T* sized(tensor<T>& out, std::size_t used, std::size_t count, std::type_identity_t<T> pad = {}) {
  T* const first = out.resize(count);
  std::fill(first + used, first + count, pad);
  return first;
}

std::int32_t* add_blocks(std::int32_t* out, const std::vector<std::int32_t>& blocks, std::size_t width) {
  return std::fill_n(std::ranges::copy(blocks, out).out, width - blocks.size(), 0);
}

std::int64_t slot_of(const std::vector<std::int32_t>& blocks, std::size_t position, std::size_t size) {
  return blocks[position / size] * static_cast<std::int64_t>(size) + static_cast<std::int64_t>(position % size);
}

void write_step(step_tensors& out, const std::vector<engine_request>& all, picks picked) {
  std::size_t tokens = 0, drafts = 0, full_width = 0, sliding_width = 0;
  for (const std::size_t index : picked) {
    tokens += static_cast<std::size_t>(all[index].scheduled);
    drafts += all[index].draft.size();
    full_width = std::max(full_width, all[index].full_blocks.size());
    sliding_width = std::max(sliding_width, all[index].sliding_blocks.size());
  }
  const std::size_t given = picked.size(), size = rounded(given, step_row_multiple),
                    cells = rounded(tokens, step_token_multiple);
  auto *const ids = sized(out.ids, tokens, cells), *const adapters = sized(out.adapters, tokens, cells, -1);
  auto *const positions = sized(out.positions, tokens, cells), *const requests = sized(out.requests, tokens, cells, -1);
  auto *const full_slots = sized(out.full_slots, tokens, cells, -1), *const sliding_slots =
                                                                         sized(out.sliding_slots, tokens, cells, -1);
  auto* const in_image = sized(out.in_image, tokens, cells);
  auto* const rope = out.rope.resize(3 * cells);
  for (std::size_t axis = 0; axis < 3; ++axis) std::fill_n(rope + axis * cells + tokens, cells - tokens, 0);
  auto *const contexts = sized(out.contexts, given, size), *const past = sized(out.past, given, size);
  auto *const top_k = sized(out.top_k, given, size), *const state = sized(out.state, given, size);
  auto *const temperature = sized(out.temperature, given, size), *const top_p = sized(out.top_p, given, size);
  auto* const used = sized(out.used, given, size);
  auto *const rows = sized(out.rows, given, size, -1), *const logits = out.logits.resize(given);
  auto *full_table = sized(out.full_table, given * full_width, size * full_width), *draft = out.draft.resize(drafts);
  auto* sliding_table = sized(out.sliding_table, given * sliding_width, size * sliding_width);
  auto *const starts = out.starts.resize(size + 1), *const draft_starts = out.draft_starts.resize(size + 1);
  auto* const key_starts = out.key_starts.resize(size + 1);
  *starts = *draft_starts = *key_starts = 0;

  std::int32_t most_queries = 0, most_keys = 0;
  std::size_t cell = 0, ending = 0;
  for (std::size_t row = 0; row < given; ++row) {
    const engine_request& one = all[picked[row]];
    const std::size_t prompt_end = one.prompt.size(), output_end = prompt_end + one.output.size();
    const std::int32_t end = one.computed + one.scheduled;
    for (std::int32_t position = one.computed; position < end; ++position, ++cell) {
      const auto at = static_cast<std::size_t>(position);
      ids[cell] = at < prompt_end   ? one.prompt[at]
                  : at < output_end ? one.output[at - prompt_end]
                                    : one.draft[at - output_end];
      positions[cell] = position;
      requests[cell] = static_cast<std::int64_t>(row);
      adapters[cell] = one.adapter;
      full_slots[cell] = slot_of(one.full_blocks, at, full_block);
      sliding_slots[cell] = slot_of(one.sliding_blocks, at, sliding_block);
      for (std::size_t axis = 0; axis < 3; ++axis)
        rope[axis * cells + cell] = at < one.rope.size() ? one.rope[at][axis] : position + one.rope_delta;
      in_image[cell] = std::ranges::any_of(
          one.images, [&](auto span) { return position >= span[0] && position < span[0] + span[1]; });
    }
    if (static_cast<std::size_t>(end) == output_end + one.draft.size())
      logits[ending++] = static_cast<std::int64_t>(cell) - 1;
    contexts[row] = end;
    past[row] = one.computed;
    top_k[row] = one.top_k;
    state[row] = one.state;
    temperature[row] = one.temperature;
    top_p[row] = one.top_p;
    used[row] = 1;
    rows[row] = static_cast<std::int64_t>(picked[row]);
    most_queries = std::max(most_queries, one.scheduled);
    most_keys = std::max(most_keys, end);
    draft = std::ranges::copy(one.draft, draft).out;
    full_table = add_blocks(full_table, one.full_blocks, full_width);
    sliding_table = add_blocks(sliding_table, one.sliding_blocks, sliding_width);
    starts[row + 1] = starts[row] + one.scheduled;
    draft_starts[row + 1] = draft_starts[row] + static_cast<std::int32_t>(one.draft.size());
    key_starts[row + 1] = key_starts[row] + end;
  }
  for (auto* offsets : {starts, draft_starts, key_starts})
    std::fill_n(offsets + given + 1, size - given, offsets[given]);
  out.logits.count = ending;
  *out.most_queries.resize(1) = most_queries;
  *out.most_keys.resize(1) = most_keys;
}

std::unique_ptr<runner> whole_step(const sample& data) {
  return by_hand<step_tensors>(
      data, [all = requests_of(data)](auto& batch, picks picked) { write_step(batch, all, picked); });
}

const enrolment entries{BENCH_BUILD, {{job::whole_step, BENCH_NAME, whole_step}}};

}  // namespace
}  // namespace bench
