// Registers WORKLOAD/IMPLEMENTATION with Google Benchmark, whose options this program takes. suite.py runs it for one
// workload at a time, and may set:
//
//   BENCH_QUICK      fewer repetitions
//   BENCH_LIBTORCH   the shared object built from bench/peers/libtorch.cpp
//   BENCH_FBGEMM     the shared object that holds FBGEMM's operators
//   BENCH_PYTHON     a socket to bench/peers/serve.py
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <stdexcept>

#include <benchmark/benchmark.h>

#include "checks.hpp"
#include "floor.hpp"
#include "heap.hpp"
#include "implementations.hpp"

namespace bench {
namespace {

void append(implementations& all, const implementations& more) { all.insert(all.end(), more.begin(), more.end()); }

/// The first for each job is its reference.
implementations built_in() {
  implementations all;
  for (const auto* build : {"hand_o2", "hand_native", "common", "automatic"}) append(all, built_as(build));
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) append(all, built_as("avx2"));
#endif
  append(all, built_as("portable"));
  return all;
}

implementations peers() {
  implementations all;
  if (const char* path = std::getenv("BENCH_LIBTORCH")) {
    void* const library = dlopen(path, RTLD_NOW);
    void* const add = library != nullptr ? dlsym(library, "add_libtorch") : nullptr;
    if (add == nullptr) throw std::runtime_error(dlerror());
    reinterpret_cast<decltype(&add_libtorch)>(add)(all);
  }
  if (const char* socket = std::getenv("BENCH_PYTHON")) append(all, python_peers(std::stoi(socket)));
  return all;
}

/// What a workload's implementations share. It is made on first use, so that a filtered run makes nothing else.
class stage {
 public:
  stage(const workload& of, implementation first) : work(of), first_(std::move(first)) {}

  const sample& data() { return data_ ? *data_ : data_.emplace(work); }
  runner& reference() {
    if (!reference_) reference_ = first_.prepare(data());
    return *reference_;
  }

  const workload& work;

 private:
  implementation first_;
  std::optional<sample> data_;
  std::unique_ptr<runner> reference_;
};

enum class role : std::uint8_t { floor, own, peer };

/// One implementation on one workload: checked and weighed once, then timed in each repetition.
class trial {
 public:
  trial(std::shared_ptr<stage> on, implementation who, role as) : on_(std::move(on)), who_(std::move(who)), as_(as) {}

  std::string name() const { return std::string(on_->work.name) + "/" + who_.name; }

  void time(benchmark::State& state) {
    if (!runner_) prepare();
    const auto count = static_cast<std::size_t>(state.max_iterations);
    advance(count / 8);  // another implementation has had the caches since
    while (state.KeepRunningBatch(state.max_iterations)) advance(count);
    if (as_ == role::peer) return;  // they have allocators of their own
    state.counters["allocations"] = static_cast<double>(warm_.allocations);
    state.counters["peak_bytes"] = static_cast<double>(cold_.peak_bytes);
    state.counters["held_bytes"] = static_cast<double>(cold_.held_bytes);
  }

 private:
  void prepare() {
    const sample& data = on_->data();
    runner_ = who_.prepare(data);
    cold_ = measure_heap([&] { runner_->run(0, 1); });
    if (as_ != role::peer) warm_ = measure_heap([&] { runner_->run(0, 1); });
    if (as_ != role::floor) check(data);
    if (on_->work.read_back) runner_ = with_reader(std::move(runner_), data);
  }

  /// Every row of the pool, in batches that would show any cells left over from the one before.
  void check(const sample& data) {
    const std::size_t count = std::min(data.batches(), std::max<std::size_t>(data.shape.pool / data.shape.rows, 2));
    for (std::size_t index = 0; index < count; ++index) {
      if (index != 0) runner_->run(index, 1);
      const auto expected = [&] {
        on_->reference().run(index, 1);
        return on_->reference().written();
      };
      if (!is_right(who_.job, data, data.batch(index), runner_->written(), expected)) {
        throw std::runtime_error(name() + " wrote a wrong output for batch " + std::to_string(index));
      }
    }
  }

  void advance(std::size_t count) {
    runner_->run(next_, count);
    next_ = (next_ + count) % on_->data().batches();
  }

  std::shared_ptr<stage> on_;
  implementation who_;
  role as_;
  std::unique_ptr<runner> runner_;
  heap_use cold_, warm_;
  std::size_t next_ = 0;
};

void enter(const std::shared_ptr<stage>& on, const implementation& who, role as) {
  const bool quick = std::getenv("BENCH_QUICK") != nullptr;
  // Many short turns, since a shared machine changes speed within seconds. But a large batch may itself take seconds.
  const std::size_t rows = on->work.shape.rows;
  const int repetitions = quick || rows >= 100'000 ? 3 : rows >= 10'000 ? 11 : 41;
  const auto entry = std::make_shared<trial>(on, who, as);
  benchmark::RegisterBenchmark(entry->name().c_str(), [entry](benchmark::State& state) { entry->time(state); })
      ->UseRealTime()
      ->MinTime(0.01)
      ->Repetitions(repetitions);
}

void enter_all() {
  const implementations own = built_in();
  const implementations others = peers();
  for (const workload& work : workloads()) {
    const auto reference = std::ranges::find(own, work.job, &implementation::job);
    if (reference == own.end()) continue;
    const auto on = std::make_shared<stage>(work, *reference);
    if (!work.name.starts_with("scale") && work.job != job::plan_packs) {
      const auto fill = [on](const sample& data) { return floor_under(on->reference(), data); };
      enter(on, {work.job, "floor", fill}, role::floor);
    }
    for (const implementation& who : own) {
      if (who.job == work.job) enter(on, who, role::own);
    }
    for (const implementation& who : others) {
      if (who.job == work.job && work.with_peers) enter(on, who, role::peer);
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  bench::enter_all();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
