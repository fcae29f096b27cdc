// One step of a paged decoder, with unjag and by hand: a prompt's second chunk, and a request that is generating.
#include <algorithm>
#include <cstdint>
#include <unjag/serving.hpp>
#include <vector>

#include "expect.hpp"

namespace uj = unjag;

namespace {

struct request {
  std::vector<int> tokens, blocks;
  int computed, scheduled;
};

auto with_unjag(const std::vector<request>& running, int block_size) {
  using uj::named;
  constexpr uj::field<"input_ids", uj::ragged<int>> ids;
  constexpr uj::field<"blocks", uj::ragged<int>> blocks;
  const auto rows = uj::borrow(running, ids = &request::tokens, blocks = &request::blocks,
                               named<"done"> = &request::computed, named<"now"> = &request::scheduled);
  const uj::collator inputs{uj::flat(ids),
                            uj::positions(named<"positions">, ids),
                            uj::slot_mapping(named<"slots">, ids, blocks, {block_size}),
                            uj::cu_seqlens(named<"starts">, ids),
                            uj::context_lengths(named<"contexts">, ids),
                            uj::logits_indices(named<"logits">, ids),
                            uj::block_table(named<"table">, blocks)};
  return inputs(uj::resume(rows, ids, named<"done">, named<"now">));
}

/// It checks nothing, and gives seven blocks of memory with no shapes.
auto by_hand(const std::vector<request>& running, int block_size) {
  std::vector<std::int64_t> ids, positions, slots, starts{0}, contexts, logits, table;
  std::size_t width = 0;
  for (const request& one : running) width = std::max(width, one.blocks.size());
  for (const request& one : running) {
    for (int at = one.computed; at < one.computed + one.scheduled; ++at) {
      ids.push_back(one.tokens.data()[at]);
      positions.push_back(at);
      slots.push_back(std::int64_t{one.blocks.data()[at / block_size]} * block_size + at % block_size);
    }
    starts.push_back(std::ssize(ids));
    contexts.push_back(one.computed + one.scheduled);
    if (contexts.back() == std::ssize(one.tokens)) logits.push_back(starts.back() - 1);
    table.insert(table.end(), one.blocks.begin(), one.blocks.end());
    table.insert(table.end(), width - one.blocks.size(), -1);
  }
  return std::vector{ids, positions, slots, starts, contexts, logits, table};
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  const std::vector<request> running{{{10, 11, 12, 13, 14, 15}, {7, 2}, 3, 2}, {{20, 21}, {5}, 1, 1}};
  const auto step = with_unjag(running, 4);
  expect(step[uj::named<"slots">], {31, 8, 21});
  expect(step[uj::named<"logits">], {2});  // the prompt goes on, so only the second request is sampled

  const auto wanted = by_hand(running, 4);
  std::size_t next = 0;
  step.for_each([&](auto /*field*/, const auto& tensor) { expect(std::ranges::equal(tensor, wanted[next++])); });
}
