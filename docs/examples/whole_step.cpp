// All that a vision-language model with adapters and speculative decoding takes in one step.
#include <algorithm>
#include <array>
#include <cstdint>
#include <unjag/features.hpp>
#include <unjag/serving.hpp>
#include <vector>

#include "expect.hpp"

namespace uj = unjag;
using uj::named;

namespace {

struct request {
  std::vector<int> prompt, output, draft, blocks;
  int computed = 0, scheduled = 0, adapter = -1, state = 0, rope_delta = 0;
  float temperature = 1;
  std::vector<std::array<std::int64_t, 3>> rope{};  ///< the prompt's positions in time, height and width
  std::vector<std::array<int, 2>> images{};         ///< each one's first token and length
};

constexpr uj::field<"input_ids", uj::ragged<int>> ids;
constexpr uj::field<"prompt", uj::ragged<int>> prompt;
constexpr uj::field<"output", uj::ragged<int>> output;
constexpr uj::field<"draft", uj::ragged<int>> draft;
constexpr uj::field<"blocks", uj::ragged<int>> blocks;
constexpr uj::field<"rope", uj::ragged<std::int64_t, 3>> rope;
constexpr uj::field<"images", uj::ragged<int, 2>> images;
constexpr uj::field<"adapter", uj::scalar<int>> adapter;
constexpr uj::field<"state", uj::scalar<int>> state;
constexpr uj::field<"delta", uj::scalar<int>> delta;
constexpr uj::field<"verified", uj::scalar<std::size_t>> verified;
constexpr uj::field<"temperature", uj::scalar<float>> temperature;

constexpr auto rope_axes = [](auto token, auto axes, int shift) {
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

constexpr auto logits = uj::logits_indices(named<"logits">, ids, verified);
constexpr uj::collator inputs{
    uj::flat(ids, {.multiple_of = 8}),
    uj::row_mask<bool>(named<"used">, {.multiple_of = 4}),
    uj::cu_seqlens(named<"query_starts">, ids),
    uj::running_total(named<"key_starts">, ids, [](auto row) { return row.position + row.length; }),
    uj::slot_mapping(named<"slots">, ids, blocks, {.block_size = 4}),
    uj::block_table(named<"table">, blocks, {.value = 0}),
    uj::per_token<int>(
        named<"adapters">, ids, {.value = -1}, [](auto, int own) { return own; }, adapter),
    uj::channels_first(uj::per_token(named<"positions">, ids, rope_axes, rope, delta)),
    uj::per_token<bool>(named<"in_image">, ids, in_image, images),
    uj::stacked(temperature),
    uj::stacked(state, {.value = -1}),
    logits,
    uj::source_rows(named<"owners">, logits)};

auto step_of(const std::vector<request>& running) {
  const auto rows = uj::borrow(
      running, prompt = &request::prompt, output = &request::output, draft = &request::draft, blocks = &request::blocks,
      rope = &request::rope, images = &request::images, named<"done"> = &request::computed,
      named<"now"> = &request::scheduled, adapter = &request::adapter, state = &request::state,
      delta = &request::rope_delta, temperature = &request::temperature,
      verified = [](const request& one) { return one.draft.size() + 1; });
  return uj::resume(uj::join(rows, ids, uj::pattern{prompt, output, draft}), ids, named<"done">, named<"now">);
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  std::vector<request> running{
      {.prompt = {10, 11, 12}, .output = {13}, .draft = {14, 15}, .blocks = {7, 2}, .computed = 3, .scheduled = 3},
      {.prompt = {20, 21, 22, 23}, .output = {}, .draft = {}, .blocks = {5}, .scheduled = 3, .adapter = 1, .state = 6}};
  running[0].rope_delta = -1;
  running[1].rope = {{0, 0, 0}, {1, 1, 1}, {1, 1, 2}, {3, 3, 3}};
  running[1].images = {{1, 2}};

  const auto step = inputs(step_of(running));
  expect(step[ids], {13, 14, 15, 20, 21, 22, 0, 0});
  expect(step[named<"query_starts">], {0, 3, 6, 6, 6});
  expect(step[named<"key_starts">], {0, 6, 9, 9, 9});
  expect(step[named<"slots">], {31, 8, 9, 20, 21, 22, -1, -1});
  expect(step[named<"table">], {7, 2, 5, 0, 0, 0, 0, 0});
  expect(step[named<"adapters">], {-1, -1, -1, 1, 1, 1, -1, -1});
  expect(step[named<"positions">][2], {2, 3, 4, 0, 1, 2, 0, 0});
  expect(step[named<"in_image">], {false, false, false, false, true, true, false, false});
  expect(step[state], {0, 6, -1, -1});
  expect(step[named<"logits">], {0, 1, 2});  // the second prompt goes on, so it has none

  // The model samples a token for each logits index. A request keeps them for as long as they confirm its drafts.
  const std::vector sampled{14, 99, 16};
  std::vector<std::vector<int>> proposed(running.size());
  for (std::size_t i = 0; i < sampled.size(); ++i)
    proposed[static_cast<std::size_t>(step[named<"owners">][i])].push_back(sampled[i]);
  request& first = running[0];
  first.output.insert(first.output.end(), proposed[0].begin(), std::ranges::mismatch(first.draft, proposed[0]).in2 + 1);
  expect(first.output, {13, 14, 99});
}
