// Turns the JSON parser's events into rows, keeping only the token ids.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "../suite/hand_loop.hpp"
#include "byte_source.hpp"
#include "printable.hpp"
#include "settings.hpp"

namespace bench {

class row_collector final : public nlohmann::json::json_sax_t {
 public:
  row_collector(jagged& rows, byte_source& source, std::string field)
      : rows_(rows), source_(source), field_(std::move(field)) {}

  bool null() override { return other_value("null"); }
  bool boolean(bool value) override { return other_value(value ? "true" : "false"); }
  bool string(string_t& /*text*/) override { return other_value("a string"); }
  bool binary(binary_t& /*bytes*/) override { return other_value("binary"); }
  bool number_integer(number_integer_t value) override { return number(value, value); }
  bool number_unsigned(number_unsigned_t value) override { return number(value, value); }
  bool number_float(number_float_t value, const string_t& written) override { return number(value, written); }

  bool start_object(std::size_t /*size*/) override {
    if (starts_row()) {
      open_row(expect::key);
    } else {
      other_value("an object");
    }
    return descend();
  }

  bool start_array(std::size_t /*size*/) override {
    if (starts_row()) {
      open_row(expect::token);
    } else if (expected_ == expect::token_list) {
      expected_ = expect::token;
    } else {
      other_value("a list");
    }
    return descend();
  }

  bool key(string_t& name) override {
    if (depth_ != row_depth_ + 1) return true;
    if (name == field_) {
      if (std::exchange(has_field_, true)) source_.fail(quoted_field() + " appears twice");
      expected_ = expect::token_list;
    } else if (!has_field_ && other_keys_.size() < max_listed_bytes) {
      other_keys_.append(other_keys_.empty() ? "'" : ", '").append(name, 0, max_listed_bytes).push_back('\'');
    }
    return true;
  }

  bool end_object() override {
    if (--depth_ != row_depth_) return true;
    if (has_field_) return close_row();
    source_.fail("there is no " + quoted_field() + "; " +
                 (other_keys_.empty() ? "the row has no fields"
                                      : "choose with --field among " + printable(other_keys_, max_listed_bytes)));
  }

  bool end_array() override {
    --depth_;
    if (expected_ == expect::row) expected_ = expect::nothing;
    if (expected_ != expect::token) return true;
    expected_ = expect::key;
    return depth_ != row_depth_ || close_row();
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& cause) override {
    // The parser's own place is counted from the row, and its quotation has no bound.
    std::string reason = cause.what();
    reason.erase(std::min(reason.find("; last read"), reason.size()));
    const std::size_t dash = reason.find(" - ");
    reason.erase(0, dash != std::string::npos ? dash + 3 : reason.find("] ") + 2);
    if (reason == "invalid literal") reason = concat("unexpected '", source_.last_byte(), '\'');
    source_.fail(concat("malformed JSON at column ", source_.column(), ": ", printable(reason, 120)));
  }

 private:
  /// `key` lasts through the values of other keys. `nothing` follows the array of all rows.
  enum class expect : std::uint8_t { row, key, token_list, token, nothing };

  static constexpr std::size_t max_listed_bytes = 500;
  static constexpr std::int32_t highest_id = std::numeric_limits<std::int32_t>::max();

  /// At an opening bracket. The file's first `[` is taken for a row's until a row opens directly inside it.
  bool starts_row() {
    if (expected_ == expect::token && depth_ == 1 && rows_.size() == 0 && rows_.values.empty()) {
      row_depth_ = 1;
      expected_ = expect::row;
    }
    return expected_ == expect::row;
  }

  void open_row(expect next) {
    source_.open_row();
    expected_ = next;
    has_field_ = false;
    other_keys_.clear();
  }

  bool close_row() {
    rows_.offsets.push_back(std::ssize(rows_.values));
    source_.close_row();
    expected_ = expect::row;
    return true;
  }

  bool descend() {
    if (++depth_ > max_nesting) source_.fail(concat("it nests deeper than the limit of ", max_nesting, " levels"));
    return true;
  }

  template <class Number>
  bool number(Number value, const auto& written) {
    if (expected_ != expect::token) return other_value("a number");
    // Exact for every id, and monotonic beyond.
    const auto id = static_cast<double>(value);
    if (id < 0 || id > highest_id) {
      fail_token(printable(concat(written)), concat("out of range: ids run from 0 to ", highest_id));
    }
    if (id != std::trunc(id)) fail_token(printable(concat(written)), "not a whole number");
    rows_.values.push_back(static_cast<std::int32_t>(value));
    return true;
  }

  /// Anything that is neither a row, its list of ids nor an id.
  bool other_value(const char* what) {
    switch (expected_) {
      case expect::key:
        return true;
      case expect::token:
        fail_token(what, "not a token id");
      case expect::token_list:
        source_.fail(concat(quoted_field(), " is ", what, ", not a list of token ids"));
      case expect::row:
        source_.fail(concat("the row is ", what, ", not an object or a list of token ids"));
      default:
        source_.fail("more follows the array of rows, which must be the whole file");
    }
  }

  [[noreturn]] void fail_token(const std::string& what, const std::string& fault) const {
    const auto number = std::ssize(rows_.values) - rows_.offsets.back() + 1;
    source_.fail(concat("item ", number, " of ", has_field_ ? quoted_field() : "the row", " is ", what, ", ", fault));
  }

  [[nodiscard]] std::string quoted_field() const { return concat("field '", printable(field_), '\''); }

  jagged& rows_;
  byte_source& source_;
  std::string field_;
  expect expected_ = expect::row;
  std::size_t depth_ = 0;
  std::size_t row_depth_ = 0;  ///< 1 in an array of rows
  bool has_field_ = false;
  std::string other_keys_;
};

}  // namespace bench
