#include "scheduler.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <stdexcept>

namespace bench {

scheduler::scheduler(const sample& data) : data_(&data), slots_(most_running) {
  if (const char* path = std::getenv("BENCH_TRACE")) {
    std::ifstream numbers(path);
    for (lengths one{}; numbers >> one.prompt >> one.generated;) trace_.push_back(one);
  } else {
    for (std::size_t row = 0; row < data.rows.size(); ++row) {
      trace_.push_back({static_cast<int>(data.length(row)), 1 + data.rows[row][0] % 400});
    }
  }
  std::size_t longest = 0;
  for (const lengths one : trace_) longest = std::max(longest, static_cast<std::size_t>(one.prompt + one.generated));
  if (longest == 0 || longest > data.rows.values.size()) throw std::runtime_error("the trace is empty, or too long");
  for (request& one : slots_) one.blocks.reserve(longest / block_tokens + 1);
  free_blocks_.resize(most_running * (longest / block_tokens + 1));
}

void scheduler::retire(std::size_t slot) {
  free_blocks_.insert(free_blocks_.end(), slots_[slot].blocks.begin(), slots_[slot].blocks.end());
  slots_[slot].blocks.clear();
  std::swap(slots_[slot], slots_[--running_]);
}

std::span<const request> scheduler::next(picks step) {
  if (data_->number_of(step) == 0) {
    while (running_ != 0) retire(0);
    std::iota(free_blocks_.begin(), free_blocks_.end(), 0);
    arrived_ = 0;
  }
  for (std::size_t slot = running_; slot-- != 0;) {
    request& one = slots_[slot];
    one.computed += one.scheduled;
    if (one.computed == std::ssize(one.tokens)) one.tokens = {one.tokens.data(), one.tokens.size() + 1};
    if (std::ssize(one.tokens) >= one.final_length) retire(slot);
  }
  // Every request gets a token, and prompts share the rest.
  int room = step_tokens - static_cast<int>(most_running);
  for (std::size_t slot = 0; slot < running_ || (slot < most_running && room > 0); ++slot) {
    request& one = slots_[slot];
    if (slot == running_) {
      const lengths arrival = trace_[arrived_++ % trace_.size()];
      one.final_length = arrival.prompt + arrival.generated;
      const auto& text = data_->rows.values;
      one.tokens =
          std::span(text).subspan(arrived_ * 4099 % (text.size() - static_cast<std::size_t>(one.final_length) + 1),
                                  static_cast<std::size_t>(arrival.prompt));
      one.computed = 0;
      ++running_;
    }
    one.scheduled = std::min(room + 1, static_cast<int>(one.tokens.size()) - one.computed);
    room -= one.scheduled - 1;
    for (; std::ssize(one.blocks) * block_tokens < one.computed + one.scheduled; free_blocks_.pop_back()) {
      one.blocks.push_back(free_blocks_.back());
    }
  }
  return {slots_.data(), running_};
}

long_decodes::long_decodes(const sample& data) : data_(&data), running_(data.rows.size()) {
  for (long_request& one : running_) one.blocks.reserve(most_blocks);
}

void long_decodes::arrive(std::size_t row) {
  long_request& one = running_[row];
  const std::span<const std::int32_t> all(data_->rows.values);
  const auto first = std::min(static_cast<std::size_t>(data_->rows.offsets[row]), all.size() - longest_context);
  one.tokens = all.subspan(first, data_->length(row));
  one.blocks.assign(one.tokens.begin(), one.tokens.begin() + (std::ssize(one.tokens) - 1) / block_tokens + 1);
  one.computed = static_cast<int>(one.tokens.size()) - 1;
  one.scheduled = 1;
  one.key = ++arrived_;
}

std::span<const long_request> long_decodes::next(picks step) {
  const bool starts_over = data_->number_of(step) == 0 || arrived_ == 0;
  for (std::size_t row = 0; row < running_.size(); ++row) {
    long_request& one = running_[row];
    if (starts_over || one.tokens.size() == longest_context) {
      arrive(row);
    } else {
      one.tokens = {one.tokens.data(), one.tokens.size() + 1};
      if (++one.computed % block_tokens == 0) one.blocks.push_back(one.computed);
    }
  }
  return running_;
}

}  // namespace bench
