// Takes one length from each object of JSON Lines, or of one array.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "json_events.hpp"
#include "length_column.hpp"

namespace bench {

class json_lengths final : public json_events {
 public:
  json_lengths(length_column& column, byte_source& source) : json_events(source), column_(column) {}

  bool null() override { return other_value("null"); }
  bool boolean(bool value) override { return other_value(value ? "true" : "false"); }
  bool binary(binary_t& /*bytes*/) override { return other_value("binary"); }
  bool string(string_t& text) override { return written_value("a string", text); }
  bool number_integer(number_integer_t value) override { return written_value("a number", std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return written_value("a number", std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return written_value("a number", text); }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ == row_depth_) {
      source_.open_row();
      found_ = false;
      other_keys_ = {};
    } else {
      other_value("an object");
    }
    return descend();
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 0) {
      row_depth_ = 1;
    } else {
      other_value(wanted_ ? "a list (for lists of ids, use --field)" : "a list");
    }
    return descend();
  }

  bool key(string_t& name) override {
    if (depth_ != row_depth_ + 1) return true;
    wanted_ = column_.is_named(name);
    if (wanted_ && std::exchange(found_, true)) source_.fail("field " + column_.quoted_name() + " appears twice");
    other_keys_.add(name);
    return true;
  }

  bool end_object() override {
    if (--depth_ != row_depth_) return true;
    if (!found_) source_.fail("there is no field " + column_.quoted_name() + "; " + other_keys_.offer("--lengths"));
    source_.close_row();
    return true;
  }

  bool end_array() override {
    if (--depth_ == 0) row_depth_ = 0;
    return true;
  }

 private:
  bool written_value(const char* what, const std::string& text) {
    if (!std::exchange(wanted_, false)) return other_value(what);
    column_.add(text);
    return true;
  }

  bool other_value(const char* what) const {
    if (wanted_) column_.refuse(concat(what, ", not a length"));
    if (depth_ == row_depth_) source_.fail(concat("the row is ", what, ", not an object"));
    return true;
  }

  length_column& column_;
  std::size_t row_depth_ = 0;  ///< 1 in an array of rows
  bool wanted_ = false;        ///< the next value is the length
  bool found_ = false;
  name_list other_keys_;
};

}  // namespace bench
