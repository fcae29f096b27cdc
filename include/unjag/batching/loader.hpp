// `loader`: collates batches ahead on a thread. It is opt-in, and the only header that starts a thread.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "batches.hpp"

namespace unjag {
inline namespace UNJAG_DETAIL_BUILD {

/// Collates up to `depth` batches ahead on a thread of its own, recycling those that the consumer is done with.
/// The rows, their functions and their allocator are used from that thread. Destroying the loader waits only for the
/// batch in progress.
template <class Batches>
  requires detail::is_batch_range<Batches>
class loader : public detail::pulled_range<loader<Batches>, typename Batches::batch_type> {
  using batch = typename Batches::batch_type;

 public:
  explicit loader(Batches upstream, detail::size_option depth = 2)
      : loader::pulled_range(upstream.memory()), upstream_(std::move(upstream)) {
    while (ring_.size() < *depth) ring_.emplace_back(upstream_.memory());
    worker_ = std::thread([this] { work(); });
  }
  loader(const loader&) = delete;
  loader& operator=(const loader&) = delete;

  ~loader() {
    update([&] { dropped_ = true; });
    worker_.join();
  }

  /// Swaps the next batch into `out`. False at the end. An error, or an exception from a user's function, comes after
  /// the batches before it, and ends the range.
  result<bool> try_next(batch& out) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return taken_ != made_ || ended_; });
    if (taken_ == made_) {
      if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
      UNJAG_TRY(std::exchange(outcome_, {}));
      return false;
    }
    std::swap(out, ring_[taken_++ % ring_.size()]);
    lock.unlock();
    changed_.notify_all();
    return true;
  }

 private:
  template <class Change>
  void update(Change change) {
    {
      const std::scoped_lock lock(mutex_);
      change();
    }
    changed_.notify_all();
  }

  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return made_ - taken_ < ring_.size() || dropped_; });
    return !dropped_;
  }

  status produce() {
    if (ring_.empty()) return detail::bad_option("the depth must be at least 1");
    while (wait_for_room()) {
      const result<bool> more = upstream_.try_next(ring_[made_ % ring_.size()]);
      UNJAG_TRY(more);
      if (!*more) break;
      update([&] { ++made_; });
    }
    return {};
  }

  // The consumer reads the outcome only once it has seen `ended_`.
  void work() {
#if UNJAG_DETAIL_EXCEPTIONS
    try {
      outcome_ = produce();
    } catch (...) {
      thrown_ = std::current_exception();
    }
#else
    outcome_ = produce();
#endif
    update([&] { ended_ = true; });
  }

  Batches upstream_;
  std::vector<batch> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t made_ = 0;
  std::size_t taken_ = 0;
  bool ended_ = false;
  bool dropped_ = false;
  status outcome_;
  std::exception_ptr thrown_;
  std::thread worker_;
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag
