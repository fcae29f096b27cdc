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

const enrolment entries{BENCH_BUILD, {{job::serve, BENCH_NAME, serve}}};

}  // namespace
}  // namespace bench
