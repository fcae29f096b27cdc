// A paged step.
#include <unjag/serving.hpp>

#include "../scheduler.hpp"
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;
constexpr auto done = uj::named<"done">;
constexpr auto now = uj::named<"now">;

constexpr uj::collator paged{uj::flat(col::ids),
                             uj::positions(col::positions, col::ids),
                             uj::slot_mapping(uj::named<"slots">, col::ids, blocks, {.block_size = block_tokens}),
                             uj::cu_seqlens(col::starts, col::ids),
                             uj::context_lengths(uj::named<"contexts">, col::ids),
                             uj::logits_indices(uj::named<"logits">, col::ids),
                             uj::block_table(uj::named<"table">, blocks)};

std::unique_ptr<runner> serve(const sample& data) {
  return collating<paged>(data, [engine = std::make_shared<scheduler>(data)](picks step) {
    return uj::resume(uj::borrow(engine->next(step), col::ids = &request::tokens, blocks = &request::blocks,
                                 done = &request::computed, now = &request::scheduled),
                      col::ids, done, now);
  });
}

constexpr uj::field<"key", uj::scalar<std::uint64_t>> key;
constexpr uj::field<"sampled", uj::scalar<int>> sampled;
constexpr auto logits = uj::logits_indices(uj::named<"logits">, col::ids, sampled);

constexpr uj::collator keyed{uj::flat(col::ids),
                             uj::positions(col::positions, col::ids),
                             uj::slot_mapping(uj::named<"slots">, col::ids, blocks, {.block_size = block_tokens}),
                             uj::cu_seqlens(col::starts, col::ids),
                             uj::context_lengths(uj::named<"contexts">, col::ids),
                             logits,
                             uj::source_rows(uj::named<"owners">, logits),
                             uj::block_table(uj::named<"table">, blocks, key, {.value = 0, .width = most_blocks})};

std::unique_ptr<runner> long_step(const sample& data) {
  using kept = uj::retained<decltype(keyed)::batch_type>;
  auto step = [engine = std::make_shared<long_decodes>(data)](kept& batch, picks picked) {
    const auto rows = uj::borrow(engine->next(picked), col::ids = &request::tokens, blocks = &request::blocks,
                                 done = &request::computed, now = &request::scheduled, key = &long_request::key,
                                 sampled = &long_request::sampled);
    keyed.into(batch, uj::resume(rows, col::ids, done, now));
  };
  return stepping(data, kept{}, std::move(step), [](const kept& batch) { return tensors_of(*batch); });
}

const enrolment entries{BENCH_BUILD,
                        {{job::serve, BENCH_NAME, serve},
                         {job::long_step, BENCH_NAME, long_step},
                         {job::long_step_kept, BENCH_NAME, long_step}}};

}  // namespace
}  // namespace bench
