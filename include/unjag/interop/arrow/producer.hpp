// A dataset as an Arrow stream, which exports a slice at each call.
#pragma once

#include <cerrno>
#include <cstddef>
#include <utility>

#include "export.hpp"

namespace unjag::detail::arrow {

template <class D, class = this_build>
class producer {
 public:
  static result<ArrowArrayStream> open(const D& rows, std::size_t array_rows) {
    auto block = owner::of_object(producer(rows, array_rows), rows.memory());
    UNJAG_TRY(block);
    auto* const held = static_cast<producer*>(block->data());
    held->self_ = std::move(*block);
    return ArrowArrayStream{get_schema, get_next, get_last_error, release, held};
  }

 private:
  producer(const D& rows, std::size_t array_rows) : rows_(rows), array_rows_(array_rows) {}

  static producer& of(ArrowArrayStream* stream) { return *static_cast<producer*>(stream->private_data); }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    producer& self = of(stream);
    return self.answer(out, [&] { return export_schema(typename D::schema{}, self.rows_.memory()); });
  }

  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    producer& self = of(stream);
    return self.answer(out, [&]() -> result<handle<ArrowArray>> {
      UNJAG_TRY(validate_size(self.rows_));
      if (self.next_ >= self.rows_.size()) return handle<ArrowArray>();
      const auto some = self.rows_.slice(self.next_, self.array_rows_);
      auto made = export_rows(some);
      if (made) self.next_ += some.size();
      return made;
    });
  }

  static const char* get_last_error(ArrowArrayStream* stream) { return of(stream).message_.c_str(); }

  static void release(ArrowArrayStream* stream) {
    stream->release = nullptr;
    const owner last = std::move(of(stream).self_);
  }

  /// The caller is C, so what an allocator or a borrowed source throws must stop here.
  template <class Struct, class Make>
  int answer(Struct* out, Make make) {
#if UNJAG_DETAIL_EXCEPTIONS
    try {
      return answer_with(out, make());
    } catch (...) {
      return answer_with<Struct>(out, fault(errc::source_failed, "the rows or their allocator threw an exception"));
    }
#else
    return answer_with(out, make());
#endif
  }

  template <class Struct>
  int answer_with(Struct* out, result<handle<Struct>> made) {
    if (made) {
      *out = made->take();
      return 0;
    }
    message_ = made.error().message();
    return made.error().code == errc::out_of_memory ? ENOMEM : EINVAL;
  }

  D rows_;
  std::size_t array_rows_;
  std::size_t next_ = 0;
  error_text message_;
  owner self_;
};

}  // namespace unjag::detail::arrow
