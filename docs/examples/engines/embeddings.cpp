// Usage: embeddings MODEL.onnx IDS.jsonl [BENCHMARK_OPTION...]
// Times embedder.hpp with and without a plan, and checks both against plain inference, one text at a time.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "embedder.hpp"

namespace {

using texts = std::vector<std::vector<std::int32_t>>;

texts read_ids(const char* path) {
  texts all;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) all.push_back(nlohmann::json::parse(line).at("input_ids"));
  if (all.empty()) throw std::runtime_error(std::string("there are no rows in ") + path);
  return all;
}

/// The reference, with nothing of unjag's.
std::vector<float> one_at_a_time(Ort::Session& session, const texts& all) {
  const char* const names[] = {"input_ids", "attention_mask", "token_type_ids"};
  const auto cpu = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::vector<float> means;
  for (const auto& text : all) {
    const std::size_t length = text.size();
    std::vector<std::int64_t> ids(text.begin(), text.end()), ones(length, 1), zeros(length);
    const std::int64_t shape[] = {1, static_cast<std::int64_t>(length)};
    const auto input = [&](auto& values) { return Ort::Value::CreateTensor(cpu, values.data(), length, shape, 2); };
    const Ort::Value inputs[] = {input(ids), input(ones), input(zeros)};
    const auto outputs = session.Run({}, names, inputs, 3, &output_name, 1);
    if (outputs[0].GetTensorTypeAndShapeInfo().GetElementCount() != length * dimensions)
      throw std::runtime_error("the model's embeddings have another size");
    const float* const hidden = outputs[0].GetTensorData<float>();
    float* const mean = &*means.insert(means.end(), dimensions, 0.F);
    for (std::size_t i = 0; i < length * dimensions; ++i)
      mean[i % dimensions] += hidden[i] / static_cast<float>(length);
  }
  return means;
}

/// Also keeps each benchmark's best time.
struct timekeeper : benchmark::ConsoleReporter {
  std::map<std::string, double> best;

  timekeeper() : ConsoleReporter(OO_Tabular) {}
  void ReportRuns(const std::vector<Run>& runs) override {
    ConsoleReporter::ReportRuns(runs);
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      double& time = best.try_emplace(run.run_name.function_name, INFINITY).first->second;
      time = std::min(time, run.GetAdjustedRealTime());
    }
  }
};

bool compare(const char* model, const texts& all) {
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::Session session(environment, model, Ort::SessionOptions());
  const uj::table rows{col::ids = all};
  const std::vector<float> expected = one_at_a_time(session, all);

  bool equal = true;
  const auto add = [&](const char* name, double padding, auto compute) {
    const auto body = [&, padding, compute](benchmark::State& state) {
      decltype(compute()) made;
      for ([[maybe_unused]] const auto pass : state) made = compute();
      equal &= std::ranges::equal(made, expected, [](float a, float b) { return std::abs(a - b) < 1e-4F; });
      state.counters["padding"] = padding;
    };
    benchmark::RegisterBenchmark(name, body)->UseRealTime()->Unit(benchmark::kMillisecond);
  };
  const auto add_policy = [&](const char* name, auto policy) {
    add(name, uj::plan(rows, bert_inputs, policy).padding(), [&, policy] { return embed(session, rows, policy); });
  };
  add_policy("arrival", uj::fixed_rows{32});
  add_policy("planned", uj::token_budget{.cells = 1024, .sort = true});
  add("single", 0, [&] { return one_at_a_time(session, all); });

  timekeeper times;
  benchmark::RunSpecifiedBenchmarks(&times);
  std::printf("%zu texts; the embeddings %s those of one text at a time to 1e-4\n", all.size(),
              equal ? "equal" : "DIFFER from");
  if (times.best.size() != 3) return false;
  std::printf(
      "planned batches are %.2f times as fast as 32 rows in arrival order, and %.2f times as fast as single texts\n",
      times.best["arrival"] / times.best["planned"], times.best["single"] / times.best["planned"]);
  return equal;
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 3) throw std::runtime_error("usage: embeddings MODEL.onnx IDS.jsonl [BENCHMARK_OPTION...]");
  return compare(argv[1], read_ids(argv[2])) ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
