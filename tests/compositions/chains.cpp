// Composes the operations that make rows, and compares every output and the way back with a plain model.
//
// A chain is a list of steps. A step applies one operation, or two with no copy between, and ends in a copy.
#include <exception>

#include "trial.hpp"

namespace {

steps operator+(steps all, const steps& more) {
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

const steps sources = from_tables() + from_borrowed_rows() + from_joined_rows();
const steps singles = single_operations();
const steps pairs = pairs_after_cuts() + pairs_after_others();

const step& any_of(const steps& choices, dice& roll) {
  return choices[roll.size(0, static_cast<int>(choices.size()) - 1)];
}

/// Whether it came to its end, which may be a refusal.
bool check(trial& run, const steps& chain) {
  try {
    for (const step& one : chain) {
      if (run.history.empty()) run.history = one.source;
      run.refused = false;
      if (!run.ended && run.fault.empty()) one.run(run);
    }
  } catch (const std::exception& thrown) {
    run.expect(false, thrown.what());
  }
  CHECK(run.fault == "");
  return !run.ended || run.refused;
}

/// Runs the steps after random sources, until `times` chains have come to their end.
void check_after_sources(const steps& tail, int times, unsigned& seed) {
  for (int tries = 0; tries < 40 && times != 0; ++tries) {
    trial run(++seed);
    CAPTURE(seed);
    const steps chain = steps{any_of(sources, run.roll)} + tail;
    if (check(run, chain)) --times;
  }
  CHECK(times == 0);
}

}  // namespace

TEST_CASE("every view of every source") {
  unsigned seed = 0;
  for (const step& source : sources) {
    for (int i = 0; i < 10; ++i) {
      ++seed;
      CAPTURE(seed);
      trial run(seed);
      check(run, {source});
    }
  }
}

TEST_CASE("every operation after every other") {
  unsigned seed = 10'000;
  for (const step& first : singles) {
    for (const step& second : singles) check_after_sources({first, second}, 1, seed);
  }
}

TEST_CASE("every view of every other, with no copy between") {
  unsigned seed = 20'000;
  for (const step& both : pairs) check_after_sources({both}, 10, seed);
}

TEST_CASE("long chains") {
  for (unsigned seed = 30'000; seed < 30'400; ++seed) {
    CAPTURE(seed);
    trial run(seed);
    steps chain{any_of(sources, run.roll)};
    for (int i = 0; i < 3; ++i) chain.push_back(any_of(run.roll(0, 1) == 0 ? singles : pairs, run.roll));
    check(run, chain);
  }
}

TEST_CASE("batches of many rows, and packs of many documents") {
  unsigned seed = 40'000;
  std::size_t most_rows = 0;
  std::size_t most_documents = 0;
  for (const step& source : from_tables()) {
    ++seed;
    CAPTURE(seed);
    trial run(seed);
    run.rows = 1000;
    run.longest = 2;
    run.room = 3000;  // so that one pack holds nearly every row
    if (!check(run, {source})) continue;
    const std::size_t documents = run.model.at(0).documents.size();
    for (const step& next : documents > most_documents + 600 ? singles : steps{any_of(singles, run.roll)}) {
      trial longer = run;
      check(longer, {next});
    }
    most_rows = std::max(most_rows, run.model.size());
    most_documents = std::max(most_documents, documents);
  }
  CHECK(most_rows > 600);
  CHECK(most_documents > 600);
}
