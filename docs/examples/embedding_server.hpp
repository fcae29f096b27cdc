// An embedding server. Any thread submits requests, and one worker runs the model on rows of like length.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include <unjag/interop/model.hpp>
#include <unjag/unjag.hpp>

namespace embeddings {

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int32_t>> mask;
}  // namespace col

inline constexpr int vocabulary = 30000;
inline constexpr uj::token_budget budget{.cells = 1024};  // it holds a row of any width

/// Each width has a queue, and a longer row is refused.
inline constexpr uj::collator encoder{
    uj::with_range(uj::padded(col::ids, {.widths = {8, 16, 32, 64, 128, 256}}), 0, vocabulary),
    uj::mask(col::mask, col::ids)};

using request = uj::table<col::ids>;
using embedding = std::vector<float>;

struct model {
  std::vector<uj::model_input> signature;
  std::function<uj::tensor<float, 3>(std::span<const uj::descriptor>)> run;  ///< gives [rows, width, dimensions]
};

class server {
 public:
  using clock = std::chrono::steady_clock;

  /// A row waits at most `patience` for others to join it.
  server(model served, clock::duration patience)
      : model_(std::move(served)), collate_(uj::for_model(encoder, model_.signature)), patience_(patience) {}

  /// Answers the rows that are still waiting.
  ~server() {
    std::unique_lock lock(mutex_);
    closing_ = true;
    lock.unlock();
    changed_.notify_one();
    worker_.join();
  }

  /// An answer for each row. If one row is bad, none is queued, and the error names it.
  uj::result<std::vector<std::future<embedding>>> submit(const request& rows) {
    std::vector<std::size_t> widths;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto alone = collate_.try_measure(rows.slice(row, 1));
      if (!alone) return alone.error();
      widths.push_back(alone->shape(col::ids)[1]);
    }

    std::vector<std::future<embedding>> answers;
    const std::scoped_lock lock(mutex_);
    for (std::size_t row = 0; row < rows.size(); ++row) answers.push_back(enqueue(rows.slice(row, 1), widths[row]));
    changed_.notify_one();
    return answers;
  }

 private:
  using bound_collator = decltype(uj::for_model(encoder, {}));

  /// The rows of one batch to be, and who waits for each.
  struct queue {
    std::size_t width;
    clock::time_point due;
    uj::pending_batch<bound_collator> pending;
    std::vector<std::promise<embedding>> answers{};
  };

  std::future<embedding> enqueue(const auto& row, std::size_t width) {
    auto open = std::ranges::find(queues_, width, &queue::width);  // the newest comes first
    if (open == queues_.end() || !open->pending.add(row)) {
      if (open != queues_.end()) open->due = std::min(open->due, clock::now());  // it is full
      open = queues_.insert(queues_.begin(), {width, clock::now() + patience_, {collate_, budget}});
      (void)open->pending.add(row);  // an empty batch never says false
    }
    return open->answers.emplace_back().get_future();
  }

  /// Waits for a queue to fall due. Gives nothing once the server is closing and all are answered.
  std::optional<queue> next() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return closing_ || !queues_.empty(); });
      if (queues_.empty()) return std::nullopt;
      const auto first = std::ranges::min_element(queues_, {}, &queue::due);
      const clock::time_point due = first->due;
      if (closing_ || due <= clock::now()) {
        std::optional taken(std::move(*first));
        queues_.erase(first);
        return taken;
      }
      changed_.wait_until(lock, due);
    }
  }

  void work() {
    bound_collator::batch_type batch;
    while (std::optional<queue> due = next()) {
      std::size_t row = 0;
      try {
        collate_.into(batch, due->pending.rows());
        const auto hidden = model_.run(batch.inputs());
        const auto pooled = uj::pool(*batch, hidden, uj::pooling::mean);
        for (; row < due->answers.size(); ++row) due->answers[row].set_value({pooled[row].begin(), pooled[row].end()});
      } catch (...) {  // the model failed, or memory ran out: the rows were checked when they came
        for (; row < due->answers.size(); ++row) due->answers[row].set_exception(std::current_exception());
      }
    }
  }

  const model model_;
  const bound_collator collate_;
  const clock::duration patience_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<queue> queues_;
  bool closing_ = false;
  std::thread worker_{[this] { work(); }};  // last, so that it starts once the rest is there
};

/// Stands in for a real model: a token's vector is its id and 1. It notes the cells of each batch in `cells`.
inline model stand_in(std::vector<std::size_t>& cells) {
  return {{{"input_ids", uj::dtype::int64, {{-1, -1}}}, {"attention_mask", uj::dtype::int64, {{-1, -1}}}},
          [&cells](std::span<const uj::descriptor> inputs) {
            const auto* const ids = static_cast<const std::int64_t*>(inputs[0].data());
            const auto rows = static_cast<std::size_t>(inputs[0].shape()[0]);
            const auto width = static_cast<std::size_t>(inputs[0].shape()[1]);
            auto hidden = uj::tensor<float, 3>::try_allocate({rows, width, 2}).value();
            for (std::size_t cell = 0; cell < rows * width; ++cell) {
              hidden.data()[2 * cell] = static_cast<float>(ids[cell]);
              hidden.data()[2 * cell + 1] = 1;
            }
            cells.push_back(rows * width);
            return hidden;
          }};
}

}  // namespace embeddings
