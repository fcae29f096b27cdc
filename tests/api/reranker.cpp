// A server that scores (query, passage) pairs, and returns bad requests as errors.
#include <cstdint>
#include <span>
#include <unjag/unjag.hpp>
#include <vector>

#include "expect.hpp"

namespace uj = unjag;

namespace {

namespace col {
constexpr uj::field<"query", uj::ragged<std::int32_t>> query;
constexpr uj::field<"passage", uj::ragged<std::int32_t>> passage;
constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
constexpr uj::field<"token_type_ids", uj::ragged<std::int64_t>> types;
}  // namespace col

constexpr std::int32_t cls = 101;
constexpr std::int32_t sep = 102;
constexpr std::size_t max_length = 24;
constexpr std::size_t budget = 64;

struct request {
  std::vector<std::int32_t> query;
  std::vector<std::int32_t> passage;
};

constexpr uj::collator collate{uj::padded<std::int64_t>(col::ids, {.multiple_of = 8}), uj::mask(col::mask, col::ids),
                               uj::type_ids(col::types, col::ids)};
using inputs = decltype(collate)::batch_type;

// Stands for a model. Passage tokens count twice, so that wrong type ids show.
void run_model(const inputs& batch, std::vector<std::int64_t>& scores) {
  const auto [rows, width] = batch.shape(col::ids);
  for (std::size_t row = 0; row < rows; ++row) {
    std::int64_t score = 0;
    for (std::size_t i = 0; i < width; ++i) {
      score += batch[col::ids](row, i) * batch[col::mask](row, i) * (1 + batch[col::types](row, i));
    }
    scores.push_back(score);
  }
}

class reranker {
 public:
  uj::result<std::vector<std::int64_t>> score(std::span<const request> requests) {
    const auto rows = uj::borrow(requests, col::query = &request::query, col::passage = &request::passage);
    const auto pairs =
        uj::join(rows.with_memory(scratch_), col::ids, uj::pattern{cls, col::query, sep, col::passage, sep},
                 {.max_length = max_length, .cut = uj::only_second});
    const auto plan = uj::try_plan(pairs, collate, uj::token_budget{.cells = budget, .sort = true});
    if (!plan) return plan.error();

    planned_.clear();
    for (const uj::row_group group : *plan) {
      UNJAG_TRY(collate.try_into(batch_, pairs.take(group)));
      EXPECT(batch_.cells() <= budget);
      run_model(batch_, planned_);
    }
    std::vector<std::int64_t> scores(requests.size());
    UNJAG_TRY(plan->try_restore_order(planned_, scores));
    return scores;
  }

 private:
  uj::workspace scratch_;
  inputs batch_;
  std::vector<std::int64_t> planned_;
};

std::int64_t plain_score(const request& pair) {
  std::int64_t score = cls + sep + 2 * sep;
  for (const std::int32_t token : pair.query) score += token;
  const std::size_t kept = std::min(pair.passage.size(), max_length - 3 - pair.query.size());
  for (std::size_t i = 0; i < kept; ++i) score += 2 * std::int64_t{pair.passage[i]};
  return score;
}

std::vector<std::int32_t> tokens(int count, int first) {
  std::vector<std::int32_t> list;
  for (int i = 0; i < count; ++i) list.push_back(first + i);
  return list;
}

}  // namespace

int main() {
  std::vector<request> requests;
  for (int i = 0; i < 20; ++i) requests.push_back({tokens(1 + i % 4, 200 + i), tokens(i * 7 % 31, 1000 + i)});

  reranker server;
  const auto expect_right_scores = [&] {
    const auto scores = server.score(requests);
    EXPECT(scores && scores->size() == requests.size());
    for (std::size_t i = 0; i < requests.size(); ++i) EXPECT((*scores)[i] == plain_score(requests[i]));
  };
  expect_right_scores();

  // Only passages may be cut, so a query that fills the model is refused.
  requests[5].query = tokens(30, 200);
  const auto refused = server.score(requests);
  EXPECT(fails(refused, uj::errc::too_long) && refused.error().row == 5);

  requests.resize(5);
  expect_right_scores();
  requests.clear();
  expect_right_scores();
}
