// Every built-in output, with its options.
#include <limits>

#include "fields.hpp"

namespace {

// Most outputs need only a name.
constexpr auto a = uj::named<"a">;
constexpr auto b = uj::named<"b">;
constexpr auto c = uj::named<"c">;
constexpr auto d = uj::named<"d">;
constexpr auto e = uj::named<"e">;
constexpr auto f = uj::named<"f">;
constexpr auto g = uj::named<"g">;
constexpr auto h = uj::named<"h">;

using table = uj::table<col::ids, col::words, col::other, col::label, col::text>;

void values(const table& rows) {
  const auto padded = uj::collator{
      uj::padded(col::ids,
                 uj::pad_options<std::int32_t>{.value = -1, .side = uj::side::left, .multiple_of = 2, .width = 4}),
      uj::padded<std::int64_t>(col::other, uj::width_of(col::ids)),
      uj::stacked(col::label),
      uj::stacked<float>(a, col::label),
      uj::carried(col::text),
      uj::carried(b, col::text),
      uj::source_rows(c)}(rows);
  EXPECT(equals(padded[col::ids], {-1, 11, 12, 13, -1, -1, -1, 14}) && equals(padded.shape(col::other), {2, 4}));
  EXPECT(equals(padded[col::label], {1, 0}) && equals(padded[a], {1, 0}) && equals(padded[c], {0, 1}));
  EXPECT(padded[col::text][1] == "no" && padded[b][0] == "yes");

  const auto renamed = uj::collator{uj::padded(a, col::ids), uj::padded(b, col::ids, uj::width<4>),
                                    uj::padded(c, col::other, {.side = uj::side::right, .widths = {3, 8}})}(rows);
  EXPECT(equals(renamed.shape(a), {2, 4}) && equals(renamed.shape(b), {2, 4}) && equals(renamed.shape(c), {2, 3}));

  const auto flat = uj::collator{uj::flat(col::ids), uj::flat<std::int64_t>(a, col::ids), uj::cu_seqlens(b, col::ids),
                                 uj::max_seqlen(c, col::ids), uj::document_ids(d, col::ids)}(rows);
  EXPECT(equals(flat[col::ids], {11, 12, 13, 14}) && equals(flat[a], {11, 12, 13, 14}));
  EXPECT(equals(flat[b], {0, 3, 4}) && equals(flat[c], {3}) && equals(flat[d], {0, 0, 0, 1}));

  const auto nested = uj::collator{uj::padded(col::choices, uj::width<2>, {.value = 9})}(
      uj::record{col::choices = std::vector<list>{{1}, {2, 3}}});
  EXPECT(equals(nested.shape(col::choices), {1, 2, 2}) && equals(nested[col::choices], {1, 9, 2, 3}));
}

void tokens(const table& rows) {
  const auto batch =
      uj::collator{uj::mask<std::int8_t>(a, col::ids, uj::mask_options<std::int8_t>{.attend = 2, .ignore = 3}),
                   uj::mask<float>(b, col::ids, uj::additive),
                   uj::positions(c, col::ids, uj::count_options<std::int64_t>{.start = 2, .value = 1}),
                   uj::document_ids(d, col::ids, {.start = 1, .value = 0}),
                   uj::type_ids(e, col::ids),
                   uj::special_mask(f, col::ids),
                   uj::last_token_mask(g, col::ids),
                   uj::mask<bool>(h, col::ids)}(rows);
  EXPECT(equals(batch[a], {2, 2, 2, 2, 3, 3}) && batch[b](1, 1) == std::numeric_limits<float>::lowest());
  EXPECT(equals(batch[c], {2, 3, 4, 2, 1, 1}) && equals(batch[d], {1, 1, 1, 1, 0, 0}));
  EXPECT(equals(batch[e], {0, 0, 0, 0, 0, 0}) && equals(batch[f], {0, 0, 0, 0, 1, 1}));
  EXPECT(equals(batch[g], {0, 0, 1, 1, 0, 0}) && equals(batch[h], {1, 1, 1, 1, 0, 0}));
}

void labels(const table& rows) {
  const auto batch = uj::collator{
      uj::causal_labels(a, col::ids),
      uj::causal_labels(b, col::ids,
                        uj::label_options<std::int64_t>{.parts = uj::part_set::all(), .shift = true, .ignore = -1}),
      uj::decoder_inputs(c, col::ids, uj::decoder_options<std::int64_t>{.start = 7, .value = 8}),
      uj::word_labels(d, col::words, col::other),
      uj::word_labels(e, col::words, col::other,
                      uj::word_label_options<std::int64_t>{.every_token = true, .ignore = -1, .once = true})}(rows);
  EXPECT(equals(batch[a], {-100, 12, 13, -100, -100, -100}) && equals(batch[b], {12, 13, -1, -1, -1, -1}));
  EXPECT(equals(batch[c], {7, 11, 12, 7, 8, 8}));
  EXPECT(equals(batch[d], {5, -100, 6, -100, -100, -100}) && equals(batch[e], {5, 5, 6, -1, -1, -1}));
}

void corruption(const table& rows) {
  const uj::masking masking{.mask_id = 3,
                            .vocab_size = 20,
                            .special_ids = {14},
                            .probability = 1,
                            .mask_share = 1,
                            .random_share = 0,
                            .seed = 1,
                            .ignore = -1};
  const auto by_token =
      uj::collator{uj::corrupted(uj::padded(col::ids), masking), uj::corruption_labels(a, col::ids, masking)}(rows);
  EXPECT(equals(by_token[col::ids], {3, 3, 3, 14, 0, 0}) && equals(by_token[a], {11, 12, 13, -1, -1, -1}));
  const auto by_word = uj::collator{uj::corrupted(uj::flat(col::ids), masking, col::words),
                                    uj::corruption_labels(a, col::ids, masking, col::words)}(rows);
  EXPECT(equals(by_word[col::ids], {3, 3, 3, 14}) && equals(by_word[a], {11, 12, 13, -1}));
}

void sequences_and_pairs(const table& rows) {
  const auto batch = uj::collator{uj::lengths(a, col::other),
                                  uj::first_index(b, col::other),
                                  uj::last_index(c, col::other),
                                  uj::causal_mask<bool>(d, col::other),
                                  uj::causal_mask(e, col::other, {.attend = 0, .ignore = 1}),
                                  uj::document_mask<bool>(f, col::other),
                                  uj::document_mask<float>(g, col::other, uj::additive),
                                  uj::positions(h, col::other)}(rows);
  EXPECT(equals(batch[a], {2, 1}) && equals(batch[b], {0, 0}) && equals(batch[c], {1, 0}));
  EXPECT(equals(batch[d], {1, 0, 1, 1, 1, 0, 0, 1}) && equals(batch[e], {0, 1, 0, 0, 0, 1, 1, 0}));
  EXPECT(equals(batch[f], {1, 1, 1, 1, 1, 0, 0, 1}) && equals(batch.shape(g), {2, 1, 2, 2}));
  EXPECT(equals(batch[h], {0, 1, 0, 0}));
}

void ignored_targets() {
  const uj::table rows{col::ids = {{-1, 7, -100, 8}}};
  const uj::decoder_options<std::int32_t> options{.start = 0, .value = 1, .ignore = -1};
  const auto batch = uj::collator{uj::decoder_inputs(col::other, col::ids, options)}(rows);
  EXPECT(equals(batch[col::other], {0, 1, 7, -100}));
}

void formulas(const table& rows) {
  const auto shifted = [](uj::token_info<std::int32_t, std::int32_t> token) { return token.value + token.position; };
  const auto last = [](uj::sequence_info<std::int64_t> one, std::int64_t label) { return one.length + label; };
  const uj::formula_options<std::int32_t> options{.value = -1};
  const auto batch = uj::collator{uj::per_token<std::int32_t>(a, col::ids, options, shifted),
                                  uj::per_sequence(b, col::ids, last, col::label),
                                  uj::running_total(c, col::ids, [](auto one) { return one.length; })}(rows);
  EXPECT(equals(batch[a], {11, 13, 15, 14, -1, -1}) && equals(batch[b], {4, 1}) && equals(batch[c], {0, 3, 4}));
}

}  // namespace

int main() {
  const table rows = uj::table{col::ids = {{11, 12, 13}, {14}}, col::words = {{0, 0, 1}, {-1}},
                               col::other = {{5, 6}, {7}}, col::label = {1, 0}, col::text = {"yes", "no"}};
  values(rows);
  tokens(rows);
  labels(rows);
  corruption(rows);
  sequences_and_pairs(rows);
  ignored_targets();
  formulas(rows);
}
