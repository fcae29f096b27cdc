// libcsv, a byte at a time, so that the caller knows where it is.
#pragma once

#include <csv.h>

#include <cstddef>
#include <functional>
#include <new>
#include <string_view>
#include <utility>

namespace bench {

class csv_parser {
 public:
  enum class event : unsigned char { nothing, end_of_record, misplaced_quote };

  /// `on_cell` is called from C, so it must not throw.
  csv_parser(char delimiter, std::function<void(std::string_view)> on_cell) : on_cell_(std::move(on_cell)) {
    csv_init(&state_, 0);
    csv_set_delim(&state_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&state_, std::size_t{1} << 16U);
  }
  csv_parser(const csv_parser&) = delete;
  ~csv_parser() { csv_free(&state_); }

  /// Until then any quote is accepted, as a title may need.
  void require_proper_quotes() { csv_set_opts(&state_, CSV_STRICT | CSV_STRICT_FINI); }

  event feed(char byte) { return outcome(csv_parse(&state_, &byte, 1, end_cell, end_record, this) == 1); }
  event finish() { return outcome(csv_fini(&state_, end_cell, end_record, this) == 0); }

 private:
  static void end_cell(void* text, std::size_t size, void* self) {
    static_cast<csv_parser*>(self)->on_cell_({static_cast<const char*>(text), size});
  }
  static void end_record(int /*terminator*/, void* self) { static_cast<csv_parser*>(self)->ended_ = true; }

  event outcome(bool parsed) {
    if (csv_error(&state_) > CSV_EPARSE) throw std::bad_alloc();
    return !parsed ? event::misplaced_quote : std::exchange(ended_, false) ? event::end_of_record : event::nothing;
  }

  ::csv_parser state_{};
  std::function<void(std::string_view)> on_cell_;
  bool ended_ = false;
};

}  // namespace bench
