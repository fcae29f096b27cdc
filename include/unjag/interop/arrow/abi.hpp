// The structs of Arrow's C data and stream interfaces, under the guards that their specification prescribes, so that
// they can meet any other copy.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "../dtype.hpp"

extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};

#endif

}  // extern "C"

namespace unjag::detail::arrow {

/// The one owner of a schema, an array or a stream.
template <class Struct>
class handle {
 public:
  handle() = default;
  /// Moves it in, which leaves `given` marked as released.
  explicit handle(Struct& given) : held_(given) { given.release = nullptr; }
  handle(handle&& other) noexcept : handle(other.held_) {}
  handle& operator=(handle other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~handle() {
    if (*this) held_.release(&held_);
  }

  explicit operator bool() const { return held_.release != nullptr; }
  Struct* get() { return &held_; }
  Struct* operator->() { return &held_; }
  /// Moves it out.
  Struct take() { return std::exchange(held_, {}); }

 private:
  Struct held_{};
};

/// In the order of `dtype`; empty where Arrow has no such type.
inline constexpr std::array<std::string_view, dtypes.size()> formats{"",  "b", "c", "s", "i", "l", "C",
                                                                     "S", "I", "L", "e", "",  "f", "g"};

template <class F>
constexpr bool require_format() {
  constexpr dtype type = checked_dtype<typename F::kind::element_type>();
  static_assert(about<!formats[static_cast<std::size_t>(type)].empty(), typename F::key>,
                "unjag: Arrow has no such element type; for a 16-bit float of your own, specialise dtype_of");
  return true;
}

}  // namespace unjag::detail::arrow
