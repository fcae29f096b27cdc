// A stream's bytes for the JSON parser, with the place that messages name and the limit on a row's size.
#pragma once

#include <cstddef>
#include <functional>
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "text.hpp"

namespace bench {

/// The input is at fault.
struct bad_input : std::runtime_error {
  using runtime_error::runtime_error;
};

class byte_source {
 public:
  /// `on_block` is called whenever more is read.
  byte_source(std::istream& stream, std::size_t max_row_bytes, std::function<void()> on_block)
      : stream_(stream), max_row_bytes_(max_row_bytes), on_block_(std::move(on_block)) {}

  /// The next bytes; none only at the end.
  std::string_view ahead() {
    if (ahead_.empty()) read_block();
    return ahead_;
  }

  /// What `ahead` shows, with no count of lines or limit on rows.
  std::string_view take_block() {
    ahead();
    return std::exchange(ahead_, {});
  }

  /// 0 at the end.
  char peek() { return ahead().empty() ? '\0' : ahead_.front(); }
  char take() { return ahead().empty() ? '\0' : advance(); }

  void skip_byte_order_mark() {
    if (ahead().starts_with("\xef\xbb\xbf")) ahead_.remove_prefix(3);
  }

  /// False if nothing else is left.
  bool skip_space() {
    while (!ahead().empty() && is_space(ahead_.front())) advance();
    return !ahead_.empty();
  }

  /// The byte just read opens a row.
  void open_row() {
    row_line_ = seen_.line;
    row_bytes_ = 1;
  }
  void close_row() { row_line_ = row_bytes_ = 0; }

  [[nodiscard]] std::size_t column() const { return seen_.column; }

  /// A row that lacks its end fails only on a later line, so the line where it opens comes first.
  [[noreturn]] void fail(const std::string& reason) const {
    if (row_line_ == 0 || row_line_ == seen_.line) throw bad_input(concat("line ", seen_.line, ": ", reason));
    throw bad_input(concat("line ", row_line_, ": ", reason, " (seen on line ", seen_.line, ')'));
  }

 private:
  struct place {
    std::size_t line = 1, column = 0;
  };

  static bool is_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

  void read_block() {
    stream_.read(block_.data(), static_cast<std::streamsize>(block_.size()));
    if (stream_.bad()) throw bad_input("it can't be read");
    ahead_ = {block_.data(), static_cast<std::size_t>(stream_.gcount())};
    on_block_();
  }

  char advance() {
    const char byte = ahead_.front();
    ahead_.remove_prefix(1);
    ++here_.column;
    if (!is_space(byte)) seen_ = here_;
    if (byte == '\r' || byte == '\n') here_ = {here_.line + (previous_ == '\r' && byte == '\n' ? 0 : 1), 0};
    previous_ = byte;
    if (++row_bytes_ > max_row_bytes_) {
      seen_ = here_;
      fail("it is longer than the limit of " + counted(max_row_bytes_, "byte") + "; --max-row-bytes raises that");
    }
    return byte;
  }

  std::istream& stream_;
  std::size_t max_row_bytes_;
  std::function<void()> on_block_;
  std::string block_ = std::string(std::size_t{1} << 16, '\0');
  std::string_view ahead_;
  char previous_ = 0;
  place here_;
  place seen_;                 ///< of the last byte that wasn't space
  std::size_t row_line_ = 0;   ///< 0 between rows
  std::size_t row_bytes_ = 0;  ///< of this row, or of the gap since the last
};

}  // namespace bench
