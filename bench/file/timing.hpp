#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench {

/// Keeps the median of each benchmark, and prints nothing.
struct median_keeper : benchmark::BenchmarkReporter {
  std::vector<std::optional<double>> seconds;

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median") seconds[std::stoul(run.run_name.function_name)] = run.GetAdjustedCPUTime();
    }
  }
};

/// The processor time of one call of each job: medians of interleaved repetitions that last about `duration` in all.
inline std::vector<std::optional<double>> time_jobs(const std::vector<std::function<void()>>& jobs, double duration) {
  constexpr int repetitions = 5;
  median_keeper medians;
  medians.seconds.resize(jobs.size());
  if (!(duration > 0)) return medians.seconds;

  // Interleaving can only be asked for as on a command line.
  static char program[] = "bench/run";
  static char interleave[] = "--benchmark_enable_random_interleaving=true";
  char* arguments[] = {program, interleave};
  int count = 2;
  benchmark::Initialize(&count, arguments);

  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const auto repeat = [&job = jobs[i]](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) job();
    };
    benchmark::RegisterBenchmark(std::to_string(i).c_str(), repeat)
        ->Unit(benchmark::kSecond)
        ->MinTime(duration / repetitions)
        ->Repetitions(repetitions);
  }
  benchmark::RunSpecifiedBenchmarks(&medians, "all");
  benchmark::ClearRegisteredBenchmarks();
  return medians.seconds;
}

}  // namespace bench
