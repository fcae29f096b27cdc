// Collates rows, and compares the batches with the model.
#pragma once

#include "trial.hpp"

namespace out {

/// Every token becomes a random id, which shows what its draws depend on.
inline constexpr uj::masking fingerprints{
    .mask_id = 0, .vocab_size = 1LL << 60, .special_ids = {}, .probability = 1, .mask_share = 0, .random_share = 1};
inline constexpr int pad = -7;
inline constexpr int start = -8;

constexpr auto all_along(auto ids, auto tags, auto noise) {
  using uj::named;
  return uj::collator{ids,
                      tags,
                      uj::corrupted(noise, fingerprints),
                      uj::corruption_labels(named<"originals">, col::ids, fingerprints),
                      uj::mask(named<"mask">, col::ids),
                      uj::positions(named<"positions">, col::ids),
                      uj::document_ids(named<"documents">, col::tags),
                      uj::type_ids(named<"parts">, col::ids),
                      uj::special_mask(named<"special">, col::tags),
                      uj::last_token_mask(named<"ends">, col::ids),
                      uj::causal_labels(named<"labels">, col::ids, {.ignore_first = false, .once = false}),
                      uj::causal_labels(named<"next">, col::ids, {.shift = true, .once = false}),
                      uj::decoder_inputs(named<"previous">, col::ids, {.start = start, .value = pad}),
                      uj::lengths(named<"lengths">, col::tags),
                      uj::first_index(named<"first">, col::ids),
                      uj::last_index(named<"last">, col::ids),
                      uj::cu_seqlens<std::int64_t>(named<"offsets">, col::tags),
                      uj::max_seqlen(named<"longest">, col::ids),
                      uj::causal_mask<bool>(named<"causal">, col::ids),
                      uj::document_mask<bool>(named<"blocks">, col::ids),
                      uj::source_rows(named<"sources">)};
}

constexpr auto padded(uj::side side) {
  const uj::pad_options<std::int64_t> options{.value = pad, .side = side, .multiple_of = 2};
  return all_along(uj::padded<std::int64_t>(col::ids, options), uj::padded<std::int64_t>(col::tags, options),
                   uj::padded<std::int64_t>(uj::named<"noise">, col::ids, options));
}
inline constexpr auto flat = all_along(uj::flat<std::int64_t>(col::ids), uj::flat<std::int64_t>(col::tags),
                                       uj::flat<std::int64_t>(uj::named<"noise">, col::ids));
inline constexpr uj::collator tokens{uj::flat<std::int64_t>(col::ids)};

}  // namespace out

void compare(trial& run, const uj::result<decltype(out::padded({}))::batch_type>& batch, uj::side side);
void compare(trial& run, const uj::result<decltype(out::flat)::batch_type>& batch);
void compare(trial& run, const uj::result<decltype(out::tokens)::batch_type>& batch);

/// A decoder's steps, in any order, come back as the whole rows.
void compare_steps(trial& run, const plain::rows& whole, const std::vector<decltype(out::tokens)::batch_type>& fed);

void check_all_outputs(trial& run, const auto& rows) {
  for (const uj::side side : {uj::side::left, uj::side::right}) compare(run, out::padded(side).try_collate(rows), side);
  compare(run, out::flat.try_collate(rows));
}

/// Checks all outputs of a copy, and keeps it for the next step.
void keep(trial& run, const copied_rows& copy);

/// Ends a step. Every type of dataset shows its tokens and its way back; the other outputs cost too much to compile for
/// each, and are read from its copy.
struct finish {
  void operator()(trial& run, const auto& rows) const {
    run.expect(rows.epoch() == run.epoch, "epoch");
    compare(run, out::tokens.try_collate(rows));
    keep(run, uj::concat(rows, copied_rows()));
  }
};

struct finish_with_all_outputs {
  void operator()(trial& run, const auto& rows) const {
    check_all_outputs(run, rows);
    keep(run, uj::concat(rows, copied_rows()));
  }
};
