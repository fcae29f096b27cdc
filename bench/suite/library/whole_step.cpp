// All 25 tensors of a decoder's step.
#include <unjag/features.hpp>
#include <unjag/serving.hpp>

#include "../whole_jobs.hpp"
#include "collating.hpp"

namespace bench {
namespace {

using uj::named;

constexpr uj::field<"prompt", uj::ragged<std::int32_t>> prompt;
constexpr uj::field<"output", uj::ragged<std::int32_t>> output;
constexpr uj::field<"draft", uj::ragged<std::int32_t>> draft;
constexpr uj::field<"full", uj::ragged<std::int32_t>> full;
constexpr uj::field<"sliding", uj::ragged<std::int32_t>> sliding;
constexpr uj::field<"rope", uj::ragged<std::int64_t, 3>> rope;
constexpr uj::field<"images", uj::ragged<std::int32_t, 2>> images;
constexpr uj::field<"done", uj::scalar<std::int32_t>> done;
constexpr uj::field<"now", uj::scalar<std::int32_t>> now;
constexpr uj::field<"top_k", uj::scalar<std::int32_t>> top_k;
constexpr uj::field<"adapter", uj::scalar<std::int32_t>> adapter;
constexpr uj::field<"state", uj::scalar<std::int32_t>> state;
constexpr uj::field<"delta", uj::scalar<std::int32_t>> delta;
constexpr uj::field<"temperature", uj::scalar<float>> temperature;
constexpr uj::field<"top_p", uj::scalar<float>> top_p;

constexpr auto rope_axes = [](auto token, auto axes, std::int32_t shift) {
  const auto at = static_cast<std::size_t>(token.position);
  const std::int64_t text = token.position + shift;
  return at < axes.shape()[0] ? std::array{axes(at, 0), axes(at, 1), axes(at, 2)} : std::array{text, text, text};
};

constexpr auto in_image = [](auto token, auto spans) {
  bool inside = false;
  for (std::size_t i = 0; i < spans.shape()[0]; ++i)
    inside |= token.position >= spans(i, 0) && token.position < spans(i, 0) + spans(i, 1);
  return inside;
};

constexpr uj::collator whole{
    uj::flat(col::ids, {.multiple_of = step_token_multiple}),
    uj::row_mask<bool>(named<"used">, {.multiple_of = step_row_multiple}),
    uj::positions(col::positions, col::ids),
    uj::cu_seqlens(col::starts, col::ids),
    uj::context_lengths(named<"contexts">, col::ids),
    uj::past_lengths(named<"past">, col::ids),
    uj::max_seqlen<std::int32_t>(named<"most_queries">, col::ids),
    uj::max_context_length(named<"most_keys">, col::ids),
    uj::document_ids(named<"requests">, col::ids),
    uj::slot_mapping(named<"full_slots">, col::ids, full, {.block_size = full_block}),
    uj::slot_mapping(named<"sliding_slots">, col::ids, sliding, {.block_size = sliding_block}),
    uj::block_table(named<"full_table">, full, {.value = 0}),
    uj::block_table(named<"sliding_table">, sliding, {.value = 0}),
    uj::logits_indices(named<"logits">, col::ids),
    uj::stacked(temperature),
    uj::stacked(top_p),
    uj::stacked(top_k),
    uj::stacked(state),
    uj::flat(draft),
    uj::cu_seqlens(named<"draft_starts">, draft),
    uj::source_rows(named<"rows">),
    uj::per_token<std::int32_t>(
        named<"adapters">, col::ids, {.value = -1}, [](auto /*token*/, std::int32_t own) { return own; }, adapter),
    uj::running_total(named<"key_starts">, col::ids, [](auto step) { return step.position + step.length; }),
    uj::channels_first(uj::per_token(named<"rope_positions">, col::ids, rope_axes, rope, delta)),
    uj::per_token<bool>(named<"in_image">, col::ids, in_image, images)};

std::unique_ptr<runner> whole_step(const sample& data) {
  using request = engine_request;
  const auto all = std::make_shared<const std::vector<request>>(requests_of(data));
  const auto rows = uj::borrow(
      *all, prompt = &request::prompt, output = &request::output, draft = &request::draft, full = &request::full_blocks,
      sliding = &request::sliding_blocks, rope = &request::rope, images = &request::images, done = &request::computed,
      now = &request::scheduled, top_k = &request::top_k, adapter = &request::adapter, state = &request::state,
      delta = &request::rope_delta, temperature = &request::temperature, top_p = &request::top_p);
  const auto fed = uj::resume(uj::join(rows, col::ids, uj::pattern{prompt, output, draft}), col::ids, done, now);
  return collating<whole>(data, [all, fed](picks picked) { return fed.take(picked); });
}

const enrolment entries{BENCH_BUILD, {{job::whole_step, BENCH_NAME, whole_step}}};

}  // namespace
}  // namespace bench
