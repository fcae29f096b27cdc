// Instruction tuning: loss on answers only, packed, shuffled each epoch, sharded, prefetched and resumed.
#include <cstdint>
#include <unjag/batching/loader.hpp>
#include <unjag/unjag.hpp>
#include <vector>

#include "expect.hpp"

namespace uj = unjag;

namespace {

namespace col {
constexpr uj::field<"prompt", uj::ragged<std::int32_t>> prompt;
constexpr uj::field<"answer", uj::ragged<std::int32_t>> answer;
constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
constexpr uj::field<"position_ids", uj::ragged<std::int64_t>> positions;
constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
}  // namespace col

constexpr std::int32_t bos = 1;
constexpr std::int32_t eos = 2;
constexpr std::size_t capacity = 32;
constexpr int world = 2;

using list = std::vector<std::int32_t>;

constexpr uj::collator collate{uj::padded<std::int64_t>(col::ids, {.width = capacity}),
                               uj::positions(col::positions, col::ids),
                               uj::causal_labels(col::labels, col::ids, {.parts = {1}})};

auto make_packs(const std::vector<list>& prompts, const std::vector<list>& answers) {
  const uj::table examples{col::prompt = prompts, col::answer = answers};
  const auto chats = uj::join(examples, col::ids, uj::pattern{bos, col::prompt, col::answer, eos});
  return uj::pack(chats.select(col::ids), col::ids, {.capacity = capacity});
}

using packs = decltype(make_packs({}, {}));

struct checkpoint {
  int epoch = 0;
  std::size_t step = 0;
};

// For each step, the tokens that carried loss.
std::vector<list> train(const packs& rows, int rank, checkpoint from, uj::sharding sharding) {
  const auto shuffled = uj::shuffle(rows, {.seed = 7, .epoch = from.epoch});
  const auto own = uj::plan(shuffled, collate, uj::fixed_rows{.rows = 2}).shard(rank, world, sharding);

  std::vector<list> steps;
  for (const auto& batch : uj::loader(uj::batches(shuffled, collate, own.skip(from.step)))) {
    list& learned = steps.emplace_back();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      for (std::size_t i = 0; i < capacity; ++i) {
        const std::int64_t token = batch[col::ids](row, i);
        const std::int64_t label = batch[col::labels](row, i);
        EXPECT(token != bos || batch[col::positions](row, i) == 0);
        EXPECT(label == token || label == -100);
        if (label != -100) learned.push_back(static_cast<std::int32_t>(label));
      }
    }
  }
  return steps;
}

}  // namespace

int main() {
  std::vector<list> prompts(50);
  std::vector<list> answers(50);
  list targets;
  std::int32_t next = 10;
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    while (prompts[i].size() <= i % 7) prompts[i].push_back(next++);
    while (answers[i].size() <= i % 11) answers[i].push_back(next++);
    targets.insert(targets.end(), answers[i].begin(), answers[i].end());
    targets.push_back(eos);
  }
  std::ranges::sort(targets);

  const packs rows = make_packs(prompts, answers);
  EXPECT(rows.size() < prompts.size() / 2 && rows.report() == uj::fit_report{});

  // Between them, the ranks learn each answer once in an epoch, and no prompt.
  for (int epoch = 0; epoch < 2; ++epoch) {
    list learned;
    for (int rank = 0; rank < world; ++rank) {
      for (const list& step : train(rows, rank, {.epoch = epoch}, uj::sharding::disjoint)) {
        learned.insert(learned.end(), step.begin(), step.end());
      }
    }
    std::ranges::sort(learned);
    EXPECT(learned == targets);
  }

  const auto whole = train(rows, 0, {.epoch = 1}, uj::sharding::equal);
  EXPECT(whole.size() == train(rows, 1, {.epoch = 1}, uj::sharding::equal).size());
  EXPECT(whole != train(rows, 0, {.epoch = 2}, uj::sharding::equal));

  const auto resumed = train(rows, 0, {.epoch = 1, .step = 2}, uj::sharding::equal);
  EXPECT(whole.size() > 2 && resumed == std::vector(whole.begin() + 2, whole.end()));
}
