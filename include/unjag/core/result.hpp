// What `try_` forms return, and the one place where plain forms fail.
#pragma once

#include <cstdlib>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "build.hpp"
#include "error.hpp"

/// Returns early with the error of a failed status or result.
#define UNJAG_TRY(...)                                                        \
  do {                                                                        \
    if (auto&& unjag_tried = (__VA_ARGS__); !unjag_tried.ok()) [[unlikely]] { \
      return unjag_tried.error();                                             \
    }                                                                         \
  } while (false)

namespace unjag {

/// What the forms without `try_` throw. The `field` of its `error()` lasts as long as the exception.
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

/// A result of these types doesn't convert to `bool`, since success would be taken for the value:
/// `while (range.try_next(batch))` would never end.
template <class T>
inline constexpr bool yes_or_no = std::is_same_v<T, bool>;
template <class T>
inline constexpr bool yes_or_no<std::optional<T>> = true;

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

  [[nodiscard]] UNJAG_INLINE constexpr bool ok() const { return !failed_; }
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

  // Not by value: nvcc moves a returned local only into a constructor that takes an rvalue reference.
  constexpr result(T&& held) : value_(std::move(held)) {}
  constexpr result(const T& held)
    requires std::is_copy_constructible_v<T>
      : value_(held) {}
  constexpr result(const unjag::error& failure) : status_(failure) {}

  [[nodiscard]] constexpr bool ok() const { return value_.has_value(); }
  constexpr explicit operator bool() const {
    static_assert(!detail::yes_or_no<T>, "unjag: this result holds a yes or no itself; test ok(), and then *result");
    return ok();
  }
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

/// Undoes a change when the scope ends, by an error or an exception, unless it was kept.
template <class Undo>
class rollback {
 public:
  UNJAG_INLINE explicit rollback(Undo undo) : undo_(std::move(undo)) {}
  rollback(const rollback&) = delete;
  rollback& operator=(const rollback&) = delete;
  UNJAG_INLINE ~rollback() {
    if (!kept_) [[unlikely]]
      undo_();
  }

  UNJAG_INLINE status unless(const status& outcome) {
    kept_ = outcome.ok();
    return outcome;
  }

 private:
  Undo undo_;
  bool kept_ = false;
};

}  // namespace detail
}  // namespace unjag
