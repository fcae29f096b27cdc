// Turns the JSON parser's events into rows, keeping only the token ids.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "json_events.hpp"
#include "number_in.hpp"
#include "row_mask.hpp"

namespace bench {

class row_collector final : public json_events {
 public:
  row_collector(unmasked_rows& rows, byte_source& source, const read_settings& given)
      : json_events(source), rows_(rows), field_(given.field), mask_(given) {}

 private:
  bool null() override {
    if (expected_ == expect::mask_list) expected_ = expect::key;
    return other_value("null");
  }
  bool boolean(bool value) override {
    if (expected_ == expect::mask_item) return mask_.add(value ? 1 : 0);
    return other_value(value ? "true" : "false");
  }
  bool string(std::string_view /*text*/) override { return other_value("a string"); }

  bool number(std::string_view written) override {
    if (expected_ == expect::token_list) {
      source_.fail(quoted_field() + " is a number, not a list of token ids; if it is a length, give --lengths " +
                   printable(field_));
    }
    if (expected_ != expect::token && expected_ != expect::mask_item) return other_value("a number");
    const double value = number_in(written);
    if (expected_ == expect::mask_item) return mask_.add(value);
    if (value < 0 || value > highest_id) {
      fail_token(printable(std::string(written)), concat("out of range: ids run from 0 to ", highest_id));
    }
    if (value != std::trunc(value)) fail_token(printable(std::string(written)), "not a whole number");
    rows_.values.push_back(static_cast<std::int32_t>(value));
    return true;
  }

  bool start_object() override {
    if (starts_row()) {
      open_row(expect::key);
    } else {
      other_value("an object");
    }
    return descend();
  }

  bool start_array() override {
    if (starts_row()) {
      open_row(expect::token);
    } else if (expected_ == expect::token_list) {
      expected_ = expect::token;
    } else if (expected_ == expect::mask_list) {
      expected_ = expect::mask_item;
      mask_.open();
    } else {
      other_value("a list");
    }
    return descend();
  }

  bool key(std::string_view name) override {
    if (depth_ != row_depth_ + 1) return true;
    if (name == field_) {
      if (std::exchange(has_field_, true)) source_.fail(quoted_field() + " appears twice");
      expected_ = expect::token_list;
    } else {
      if (mask_.claims(name)) expected_ = expect::mask_list;
      if (!has_field_) other_keys_.add(name);
    }
    return true;
  }

  bool end_object() override {
    if (--depth_ != row_depth_) return true;
    if (has_field_) return close_row();
    source_.fail("there is no " + quoted_field() + "; " + other_keys_.offer("--field"));
  }

  bool end_array() override {
    --depth_;
    if (expected_ == expect::row) expected_ = expect::nothing;
    if (expected_ == expect::mask_item) expected_ = expect::key;
    if (expected_ != expect::token) return true;
    expected_ = expect::key;
    return depth_ != row_depth_ || close_row();
  }

  /// `key` lasts through the values of other keys. `nothing` follows the array of all rows.
  enum class expect : std::uint8_t { row, key, token_list, token, mask_list, mask_item, nothing };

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
    other_keys_ = {};
    mask_.reset();
  }

  bool close_row() {
    mask_.apply(rows_, source_);
    rows_.offsets.push_back(std::ssize(rows_.values));
    source_.close_row();
    expected_ = expect::row;
    return true;
  }

  /// Anything that is neither a row, its list of ids nor an id.
  bool other_value(const char* what) {
    switch (expected_) {
      case expect::key:
        return true;
      case expect::mask_list:
      case expect::mask_item:
        expected_ = expect::key;
        return mask_.spoil();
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

  unmasked_rows& rows_;
  std::string field_;
  row_mask mask_;
  expect expected_ = expect::row;
  std::size_t row_depth_ = 0;  ///< 1 in an array of rows
  bool has_field_ = false;
  name_list other_keys_;
};

}  // namespace bench
