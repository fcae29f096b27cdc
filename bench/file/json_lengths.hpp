// Takes one length from each object of JSON Lines, or of one array.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "json_events.hpp"
#include "length_column.hpp"

namespace bench {

class json_lengths final : public json_events {
 public:
  json_lengths(length_column& column, byte_source& source) : json_events(source), column_(column) {}

 private:
  bool null() override { return other_value("null"); }
  bool boolean(bool value) override { return other_value(value ? "true" : "false"); }
  bool string(std::string_view text) override { return written_value("a string", text); }
  bool number(std::string_view written) override { return written_value("a number", written); }

  bool start_object() override {
    if (depth_ == row_depth_) {
      source_.open_row();
      found_ = false;
      other_keys_ = {};
    } else {
      other_value("an object");
    }
    return descend();
  }

  bool start_array() override {
    if (depth_ == 0) {
      row_depth_ = 1;
    } else {
      other_value(wanted_ ? "a list (for lists of ids, use --field)" : "a list");
    }
    return descend();
  }

  bool key(std::string_view name) override {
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

  bool written_value(const char* what, std::string_view text) {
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
