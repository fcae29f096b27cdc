// The embedding server of the examples. Also meant for ThreadSanitizer. Only the main thread checks.
#include <stdexcept>

#include "../../../docs/examples/embedding_server.hpp"
#include "support/sequences.hpp"

namespace {

using embeddings::embedding;
using embeddings::server;

constexpr std::chrono::hours never(24);

embeddings::request repeated(std::size_t rows, std::size_t length, std::int32_t id) {
  return embeddings::request{col::ids = std::vector(rows, std::vector(length, id))};
}

}  // namespace

TEST_CASE("a server answers each caller, whatever the others send") {
  std::vector<std::size_t> cells;
  server shared(embeddings::stand_in(cells), std::chrono::microseconds(200));
  const auto call = [&](std::int32_t id) {
    int right = 0;
    for (std::size_t length = 1; length <= 256; length += 51) {
      auto answers = shared.submit(repeated(6, length, id)).value();
      right += code_of(shared.submit(repeated(1, length, -id))) == uj::errc::out_of_range ? 1 : 0;
      for (auto& answer : answers) right += answer.get() == embedding{static_cast<float>(id), 1} ? 1 : 0;
    }
    return right;
  };
  std::vector<std::future<int>> callers;
  for (std::int32_t id = 1; id <= 4; ++id) callers.push_back(std::async(std::launch::async, call, id));
  for (auto& caller : callers) CHECK(caller.get() == 6 * 7);
}

TEST_CASE("a full queue doesn't wait for its deadline, and closing answers the rest") {
  std::vector<std::size_t> cells;
  std::vector<std::future<embedding>> answers;
  {
    server shared(embeddings::stand_in(cells), never);
    answers = shared.submit(repeated(9, 200, 5)).value();
    CHECK(answers[7].get() == embedding{5, 1});
  }
  CHECK(answers[8].get() == embedding{5, 1});
  CHECK(list_of(cells) == list{1024, 1024, 256});
}

TEST_CASE("a model's fixed batch size fills a queue, and its failure reaches only that batch") {
  std::vector<std::size_t> cells;
  embeddings::model flaky = embeddings::stand_in(cells);
  flaky.signature[0].shape = {{2, 16}};
  flaky.run = [run = flaky.run, calls = 0](std::span<const uj::descriptor> inputs) mutable {
    if (calls++ == 0) throw std::runtime_error("the device is busy");
    return run(inputs);
  };
  std::vector<std::future<embedding>> answers;
  {
    server shared(flaky, never);
    CHECK(code_of(shared.submit(repeated(1, 17, 5))) == uj::errc::too_long);
    answers = shared.submit(repeated(3, 4, 5)).value();
  }
  CHECK_THROWS_AS(answers[1].get(), std::runtime_error);
  CHECK(answers[2].get() == embedding{5, 1});
  CHECK(list_of(cells) == list{32});
}
