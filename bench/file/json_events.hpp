// What the readers of JSON share: the limit on nesting, and the messages for malformed text and a missing field.
#pragma once

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>

#include "byte_source.hpp"
#include "printable.hpp"
#include "settings.hpp"

namespace bench {

/// The names that a row does have, for a message.
class name_list {
 public:
  void add(const std::string& name) {
    if (text_.size() < max_bytes) text_.append(text_.empty() ? "'" : ", '").append(name, 0, max_bytes).push_back('\'');
  }

  [[nodiscard]] std::string offer(const char* option) const {
    return text_.empty() ? "the row has no fields"
                         : concat("choose with ", option, " among ", printable(text_, max_bytes));
  }

 private:
  static constexpr std::size_t max_bytes = 500;

  std::string text_;
};

class json_events : public nlohmann::json::json_sax_t {
 public:
  explicit json_events(byte_source& source) : source_(source) {}

  /// Every value of the source.
  void read_all() {
    using json = nlohmann::json;
    while (source_.skip_space()) {
      json::sax_parse(source_.begin(), source_.end(), this, json::input_format_t::json, /*strict=*/false);
    }
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& cause) final {
    // The parser's own place is counted from the row, and its quotation has no bound.
    std::string reason = cause.what();
    reason.erase(std::min(reason.find("; last read"), reason.size()));
    const std::size_t dash = reason.find(" - ");
    reason.erase(0, dash != std::string::npos ? dash + 3 : reason.find("] ") + 2);
    if (reason == "invalid literal") reason = concat("unexpected '", source_.last_byte(), '\'');
    source_.fail(concat("malformed JSON at column ", source_.column(), ": ", printable(reason, 120)));
  }

 protected:
  bool descend() {
    if (++depth_ > max_nesting) source_.fail(concat("it nests deeper than the limit of ", max_nesting, " levels"));
    return true;
  }

  byte_source& source_;
  std::size_t depth_ = 0;
};

}  // namespace bench
