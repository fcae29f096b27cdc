// What `try_` forms return, and the one place where plain forms fail.
#pragma once

#include <cstdlib>
#include <exception>
#include <optional>
#include <utility>

#include "build.hpp"
#include "error.hpp"

/// Returns early with the error of a failed status or result.
#define UNJAG_TRY(...)                                  \
  if (auto&& tried = (__VA_ARGS__); tried) [[likely]] { \
  } else /* NOLINT(readability-else-after-return) */    \
    return tried.error()

namespace unjag {

class exception : public std::exception {
 public:
  explicit exception(const unjag::error& cause) : error_(cause), text_(cause.message()) {}

  [[nodiscard]] const char* what() const noexcept override { return text_.c_str(); }
  /// Its `field` points into this exception, since a name from outside may not survive unwinding.
  [[nodiscard]] unjag::error error() const noexcept {
    unjag::error cause = error_;
    if (!cause.field.empty()) cause.field = text_.view().substr(sizeof "field '" - 1, cause.field.size());
    return cause;
  }

 private:
  unjag::error error_;
  error_text text_;
};

namespace detail {
inline namespace UNJAG_DETAIL_BUILD {

[[noreturn]] UNJAG_NOINLINE inline void raise([[maybe_unused]] const error& cause) {
#if UNJAG_DETAIL_EXCEPTIONS
  throw exception(cause);
#else
  std::abort();
#endif
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace detail

/// Success, or an error.
class [[nodiscard]] status {
 public:
  UNJAG_INLINE constexpr status() : nothing_() {}
  constexpr status(const unjag::error& failure) : error_(failure), failed_(true) {}

  UNJAG_INLINE constexpr explicit operator bool() const { return !failed_; }
  /// Only after a failure.
  [[nodiscard]] constexpr const unjag::error& error() const { return error_; }

  /// Throws the error, if any; without exceptions, aborts.
  template <class = detail::this_build>
  UNJAG_INLINE constexpr void value() const {
    if (failed_) detail::raise(error_);
  }

  /// See `error::at`.
  UNJAG_INLINE constexpr status at(std::string_view field, std::size_t row = error::no_row) const {
    return failed_ ? status(error_.at(field, row)) : status();
  }

 private:
  // Success is the hot path, and writes one byte.
  union {
    char nothing_;
    unjag::error error_;
  };
  bool failed_ = false;
};

/// A value, or an error.
template <class T>
class [[nodiscard]] result {
 public:
  using value_type = T;

  constexpr result(T held) : value_(std::move(held)) {}
  constexpr result(const unjag::error& failure) : status_(failure) {}

  constexpr explicit operator bool() const { return value_.has_value(); }
  /// Only after a failure.
  [[nodiscard]] constexpr const unjag::error& error() const { return status_.error(); }

  /// Only after success.
  constexpr T& operator*() & { return *value_; }
  constexpr const T& operator*() const& { return *value_; }
  constexpr T operator*() && { return std::move(*value_); }
  constexpr T* operator->() { return &*value_; }
  constexpr const T* operator->() const { return &*value_; }

  /// The value. Throws the error, if any; without exceptions, aborts.
  template <class = detail::this_build>
  constexpr T value() && {
    status_.value();
    return std::move(*value_);
  }
  template <class = detail::this_build>
  constexpr const T& value() const& {
    status_.value();
    return *value_;
  }

 private:
  std::optional<T> value_;
  status status_;
};

namespace detail {

/// Calls `next` with the value, or passes the error on. Lets a function with a deduced return type fail.
template <class T, class Next>
constexpr auto and_then(result<T> first, Next next) -> decltype(next(std::move(*first))) {
  UNJAG_TRY(first);
  return next(std::move(*first));
}

template <class T, class Make>
constexpr auto transform(result<T> first, Make make) -> result<decltype(make(std::move(*first)))> {
  UNJAG_TRY(first);
  return make(std::move(*first));
}

template <class T>
UNJAG_INLINE constexpr result<T> if_valid(const status& outcome, T made) {
  UNJAG_TRY(outcome);
  return made;
}

/// For folds that stop at the first failure: `(succeeds(outcome, step()) && ...)`.
UNJAG_INLINE constexpr bool succeeds(status& outcome, const status& step) {
  if (!step) outcome = step;
  return static_cast<bool>(step);
}

}  // namespace detail
}  // namespace unjag
