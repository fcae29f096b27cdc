#pragma once

#include <concepts>
#include <cstddef>

namespace unjag {

/// One piece of parallel work: call it with a task number.
class task {
 public:
  template <std::invocable<std::size_t> Work>
    requires(!std::same_as<Work, task>)
  explicit task(const Work& work)
      : work_(&work),
        call_([](const void* erased, std::size_t index) { (*static_cast<const Work*>(erased))(index); }) {}

  void operator()(std::size_t index) const { call_(work_, index); }

 private:
  const void* work_;
  void (*call_)(const void*, std::size_t);
};

/// A parallel for: `run(count, work)` calls `work(0)` to `work(count - 1)` on any threads and returns when all are
/// done.
template <class E>
concept executor = std::invocable<E&, std::size_t, task>;

}  // namespace unjag
