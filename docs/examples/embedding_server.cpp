// Four callers share the server of embedding_server.hpp. Each sends good requests and bad ones.
#include "embedding_server.hpp"

#include <cstdio>
#include <numeric>

#include "expect.hpp"

using namespace embeddings;

namespace {

/// Mostly short rows, and now and then a long one. Row `i` repeats the id `first + i`, which is then its mean.
request rows_from(int first, int count) {
  std::vector<std::vector<std::int32_t>> rows;
  for (int id = first; id < first + count; ++id)
    rows.emplace_back(static_cast<std::size_t>(id % 10 == 0 ? 40 + id * 37 % 200 : 5 + id * 7 % 26), id);
  return request{col::ids = rows};
}

void ask(server& shared, int first, int count) {
  auto answers = shared.submit(rows_from(first, count)).value();
  for (std::future<embedding>& answer : answers) expect(answer.get(), {static_cast<float>(first++), 1});
}

void call(server& shared, int first) {
  for (int id = first; id < first + 20; ++id) ask(shared, id, 1);

  const auto unknown_id = shared.submit(request{col::ids = {{1, 2}, {3, vocabulary}}});
  expect(!unknown_id && unknown_id.error().code == uj::errc::out_of_range && unknown_id.error().row == 1);
  const auto too_long = shared.submit(request{col::ids = {std::vector<std::int32_t>(257)}});
  expect(!too_long && too_long.error().code == uj::errc::too_long);

  ask(shared, first + 20, 230);  // several batches' worth
}

}  // namespace

int main() {
  std::vector<std::size_t> cells;
  {
    server shared(stand_in(cells), std::chrono::milliseconds(2));
    std::vector<std::thread> callers;
    for (int first = 0; first < 1000; first += 250) callers.emplace_back(call, std::ref(shared), first);
    for (std::thread& caller : callers) caller.join();
  }
  expect(std::ranges::max(cells) <= *budget.cells);

  // The same rows in one queue, with each batch as wide as its longest row.
  const auto one_queue = uj::plan(rows_from(0, 1000), uj::collator{uj::padded(col::ids)}, budget);
  const double by_length =
      1 - static_cast<double>(one_queue.tokens()) / static_cast<double>(std::reduce(cells.begin(), cells.end()));
  std::printf("padding: %.0f%% in queues by length, %.0f%% in order of arrival\n", 100 * by_length,
              100 * one_queue.padding());
  expect(by_length < one_queue.padding() / 2);
}
