// `live_windows`: sliding windows over a signal that arrives a few frames at a time.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>

#include "../source/ring.hpp"

namespace unjag {

/// How long live windows are, and how far apart they start.
struct live_window_options {
  detail::size_option hop{};     ///< frames from the start of one window to that of the next; the length by default
  detail::size_option length{};  ///< of a window; the capacity by default
};

/// Windows over frames that arrive in pieces of any size. They are the windows of the whole signal, however it was
/// divided. The frames that are still needed are kept inside the object.
template <std::semiregular Frame, std::size_t Capacity>
  requires(Capacity > 0)
class live_windows {
 public:
  /// Bad options are reported by `push`.
  constexpr explicit live_windows(live_window_options options = {})
      : length_(options.length.value_or(Capacity)), hop_(options.hop.value_or(length_)), missing_(length_) {}

  /// Takes more frames, and calls `visit(ring)` for each window that they complete. The ring lasts only for the call.
  template <std::invocable<ring<Frame>> Visit>
  constexpr status try_push(std::span<const Frame> frames, Visit&& visit) {
    if (length_ == 0 || length_ > Capacity)
      return detail::fault(errc::invalid_option, "length must be from 1 to %e", Capacity);
    if (hop_ == 0) return detail::bad_option("hop must be at least 1");
    while (!frames.empty()) {
      const std::size_t count = detail::smaller(detail::smaller(frames.size(), missing_), length_ - head_);
      std::copy_n(frames.begin(), count, frames_.data() + head_);
      frames = frames.subspan(count);
      head_ = (head_ + count) % length_;
      missing_ -= count;
      // With a hop beyond the length, the frames between two windows are in neither.
      waiting_ = detail::smaller(waiting_ + count, length_ - detail::smaller(missing_, length_));
      if (missing_ != 0) continue;
      missing_ = hop_;
      waiting_ = 0;
      visit(ring(std::span(frames_).first(length_), head_, length_));
    }
    return {};
  }

  /// Calls `visit` for each window that `frames` complete. The ring lasts only for that call. Throws on a bad option.
  template <std::invocable<ring<Frame>> Visit, class = detail::this_build>
  constexpr void push(std::span<const Frame> frames, Visit&& visit) {
    try_push(frames, visit).value();
  }

  /// The frames that belong to the next window, and that no window has held yet.
  [[nodiscard]] constexpr std::size_t waiting() const { return waiting_; }

  /// Ends the signal. If any frames wait, `visit` gets the last window, which is short. The next push starts another.
  template <std::invocable<ring<Frame>> Visit>
  constexpr void flush(Visit&& visit) {
    const std::size_t count = waiting_ == 0 ? 0 : length_ - missing_;
    clear();
    if (count != 0) visit(ring(std::span(frames_).first(length_), (head_ + length_ - count) % length_, count));
  }

  /// Forgets the frames so far, for the start of another signal.
  constexpr void clear() {
    missing_ = length_;
    waiting_ = 0;
  }

 private:
  std::array<Frame, Capacity> frames_{};
  std::size_t length_;
  std::size_t hop_;
  std::size_t missing_;  ///< the frames still needed to complete the next window
  std::size_t waiting_ = 0;
  std::size_t head_ = 0;  ///< the oldest frame, which the next one replaces
};

}  // namespace unjag
