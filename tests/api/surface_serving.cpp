// Retained destinations, sizes for axes, a decoder's step, and inputs chosen at run time.
#include <unjag/interop/model.hpp>
#include <unjag/serving.hpp>

#include "fields.hpp"

namespace {

constexpr uj::field<"done", uj::scalar<int>> done;
constexpr uj::field<"now", uj::scalar<int>> now;
constexpr uj::field<"blocks", uj::ragged<int>> blocks;
constexpr uj::field<"parents", uj::ragged<int>> parents;
constexpr auto a = uj::named<"a">;
constexpr auto b = uj::named<"b">;
constexpr auto c = uj::named<"c">;
constexpr auto d = uj::named<"d">;
constexpr auto e = uj::named<"e">;

using table = uj::table<col::ids, done, now, blocks, parents>;

void retained(const table& rows) {
  constexpr uj::collator collate{uj::padded(col::ids, uj::width<4>)};
  uj::retained<decltype(collate)::batch_type> owned{uj::allocator()};
  collate.into(owned, rows);
  owned.forget();
  EXPECT(equals(owned[col::ids], {11, 12, 13, 0}) && owned->size() == 1 && (*owned).tokens() == 3);
  uj::retained<uj::static_batch<decltype(collate), 1>> frame;
  frame.clear();
  collate.push(frame, rows);
  collate.finish(frame);
  EXPECT(equals(frame[col::ids], {11, 12, 13, 0}));
  std::vector<std::int32_t> memory(4);
  uj::retained lent(uj::buffers{col::ids = memory});
  EXPECT(collate.try_into(lent, rows).ok() && equals(memory, {11, 12, 13, 0}));
}

void sizes(const table& rows) {
  const auto batch =
      uj::collator{uj::flat(col::ids, uj::flat_options<std::int32_t>{.value = 9,
                                                                     .multiple_of = 2,
                                                                     .size = {},
                                                                     .sizes = {2, 6},
                                                                     .document_multiple = 4,
                                                                     .filler = uj::filler::no_sequence}),
                   uj::as_one_row(uj::flat(a, col::ids, {.value = 8})), uj::padded_offsets(b, col::ids),
                   uj::row_mask<bool>(c, uj::row_options{.multiple_of = 1, .size = 2, .sizes = {}})}(rows);
  EXPECT(equals(batch[col::ids], {11, 12, 13, 9, 9, 9}) && equals(batch.shape(a), {1, 6}));
  EXPECT(equals(batch[b], {0, 4, 4}) && equals(batch[c], {1, 0}));
  constexpr uj::field<"bags", uj::ragged<uj::ragged<int>>> bags;
  const std::vector<std::vector<std::vector<int>>> samples{{{1}, {2}}, {{3}, {4}}};
  const auto sparse = uj::collator{uj::list_by_list(uj::flat(bags), 2)}(uj::borrow(bags = samples));
  EXPECT(equals(sparse[bags], {1, 3, 2, 4}));
  EXPECT(equals(uj::collator{uj::flat(col::ids, uj::width<5>)}(rows).shape(col::ids), {5}));
}

void step(const table& rows) {
  const auto fed = uj::resume(rows, col::ids, done, now);
  const auto cache = uj::collator{uj::past_lengths(a, col::ids), uj::context_lengths(b, col::ids),
                                  uj::max_context_length(c, col::ids), uj::logits_indices(d, col::ids)}(fed);
  EXPECT(equals(cache[a], {1}) && equals(cache[b], {3}) && equals(cache[c], {3}) && equals(cache[d], {1}));
  const auto logits = uj::with_size(uj::logits_indices(a, col::ids, now, uj::logits_options{.every_row = true}), {4});
  const auto counted = uj::collator{logits, uj::source_rows(b, logits), uj::row_mask(c, {.size = 2, .or_exact = true}),
                                    uj::stacked(done, uj::stack_options<int>{.value = -1})}(
      uj::after_cache(uj::placeholders(rows.select(done, now), col::ids, now), col::ids, done));
  EXPECT(equals(counted[a], {0, 1, 0, 0}) && equals(counted[b], {0, 0, -1, -1}) && equals(counted[done], {1, -1}));
  constexpr uj::page_options pages{.block_size = 2};
  const auto paged = uj::collator{
      uj::slot_mapping(a, col::ids, blocks, pages),
      uj::block_table(b, blocks, uj::block_table_options<std::int32_t>{.value = 0, .multiple_of = 1, .width = 3}),
      uj::page_offsets(c, col::ids, pages), uj::page_indices(d, col::ids, blocks, pages),
      uj::last_page_lengths(e, col::ids, pages)}(fed);
  EXPECT(equals(paged[a], {11, 6}) && equals(paged[b], {5, 3, 0}) && equals(paged[c], {0, 2}) &&
         equals(paged[d], {5, 3}) && equals(paged[e], {1}));
  const auto masks = uj::collator{
      uj::key_mask(a, col::ids, uj::key_options{.width = 4, .multiple_of = 2, .window = {}, .side = uj::side::right}),
      uj::cached_mask(b, col::ids, {.width = 4, .multiple_of = 2, .window = 2, .side = uj::side::right},
                      {.attend = 2, .ignore = 0}),
      uj::tree_mask<bool>(c, col::ids, parents, {.width = 4, .multiple_of = 2, .side = uj::side::right}),
      uj::tree_positions(d, col::ids, parents)}(fed);
  EXPECT(equals(masks[a], {1, 1, 1, 0}) && equals(masks[b], {2, 2, 0, 0, 0, 2, 2, 0}) &&
         equals(masks[c], {1, 1, 0, 0, 1, 0, 1, 0}) && equals(masks[d], {1, 1}));
  const auto gaps =
      uj::after_cache(uj::table{col::ids = {{7}}, done = {1}, parents = {{-1}}, blocks = {{1, 0}}}, col::ids, done);
  const auto appended = uj::collator{uj::key_mask(a, col::ids, blocks, {.filled = 2}),
                                     uj::cached_mask<bool>(b, col::ids, blocks, {.filled = 2}),
                                     uj::tree_mask<bool>(c, col::ids, parents, blocks, {.filled = 2}),
                                     uj::causal_mask<bool>(d, col::ids, uj::causal_options{.window = 1})}(gaps);
  EXPECT(equals(appended[a], {1, 0, 1}) && equals(appended[b], {1, 0, 1}) && equals(appended[c], {1, 0, 1}) &&
         equals(appended[d], {1}));
  const auto later = uj::collator{uj::positions(a, col::ids)}(uj::after_cache(rows, col::ids, done));
  EXPECT(equals(later[a], {1, 2, 3}));
}

void model(const table& rows) {
  constexpr uj::collator collate{uj::padded(col::ids)};
  const std::vector<uj::model_input> signature{
      {.name = "tokens", .type = uj::dtype::int64, .shape = {{1, -1}}, .required = true}};
  const std::vector<uj::alias> aliases{{"tokens", col::ids.name}};
  EXPECT(uj::try_for_model(collate, signature, aliases).ok());
  const uj::model_collator bound = uj::for_model(collate, signature, {{"tokens", col::ids}});
  decltype(bound)::batch_type batch{uj::allocator()};
  bound.into(batch, rows);
  EXPECT(bound.try_into(batch, rows).ok() && batch->size() == 1 && equals((*batch)[col::ids], {11, 12, 13}));
  const uj::model_batch other = bound(rows);
  const int device = 0;
  EXPECT(other.inputs()[0].rebased(uj::block_of(other), &device).data() == &device);
  EXPECT(uj::block_of(*batch).size() == 12 && uj::descriptors(*batch, &device)[0].data() == &device);
}

}  // namespace

int main() {
  const table rows =
      uj::table{col::ids = {{11, 12, 13}}, done = {1}, now = {2}, blocks = {{5, 3}}, parents = {{-1, -1}}};
  retained(rows);
  sizes(rows);
  step(rows);
  model(rows);
}
