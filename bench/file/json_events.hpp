// What the readers of JSON share: the limit on nesting, and the messages for malformed text and a missing field.
#pragma once

// RapidJSON 1.1.0 adds to a null pointer to learn that its stack is empty.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <cstddef>
#include <string>
#include <string_view>

#include "byte_source.hpp"
#include "printable.hpp"
#include "settings.hpp"

namespace bench {

/// The names that a row does have, for a message.
class name_list {
 public:
  void add(std::string_view name) {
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

/// Objects behind a comment count too, so that the message is about the comment. In a cell of CSV, quotes are doubled.
inline bool has_json_objects(std::string_view start) {
  const std::size_t first = start.find_first_not_of("[ \t\r\n");
  if (first == start.npos || start[first] == '{') return true;
  return start.find("\n{\"") != start.npos && start.find("\n{\"\"") == start.npos;
}

class json_events {
 public:
  explicit json_events(byte_source& source) : source_(source) {}
  virtual ~json_events() = default;

  /// Every value of the source.
  void read_all() {
    // Python's `json.dumps` writes NaN and Infinity.
    constexpr unsigned flags =
        rapidjson::kParseNanAndInfFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseStopWhenDoneFlag;
    rapidjson::Reader parser;
    stream bytes(source_);
    handler events{{}, *this};
    while (source_.skip_space()) {
      if (source_.peek() == '\xef') {  // joined files each bring a byte-order mark
        for (const char byte : {'\xef', '\xbb', '\xbf'}) {
          if (source_.take() != byte) refuse("unexpected character");
        }
      } else if (!parser.Parse<flags>(bytes, events)) {
        refuse(parser.GetParseErrorCode());
      }
    }
  }

 protected:
  virtual bool null() = 0;
  virtual bool boolean(bool value) = 0;
  virtual bool number(std::string_view written) = 0;
  virtual bool string(std::string_view text) = 0;
  virtual bool start_object() = 0;
  virtual bool key(std::string_view name) = 0;
  virtual bool end_object() = 0;
  virtual bool start_array() = 0;
  virtual bool end_array() = 0;

  bool descend() {
    if (++depth_ > max_nesting) source_.fail(concat("it nests deeper than the limit of ", max_nesting, " levels"));
    return true;
  }

  byte_source& source_;
  std::size_t depth_ = 0;

 private:
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names
  /// The base has the members for writing, which the parser names but doesn't call.
  struct stream : rapidjson::StringStream {
    explicit stream(byte_source& from) : rapidjson::StringStream(""), source(from) {}
    [[nodiscard]] char Peek() const { return source.peek(); }
    char Take() { return source.take(); }

    byte_source& source;
  };

  struct handler : rapidjson::BaseReaderHandler<> {
    bool Null() { return to.null(); }
    bool Bool(bool value) { return to.boolean(value); }
    bool RawNumber(const char* text, unsigned size, bool /*copy*/) { return to.number({text, size}); }
    bool String(const char* text, unsigned size, bool /*copy*/) { return to.string({text, size}); }
    bool StartObject() { return to.start_object(); }
    bool Key(const char* text, unsigned size, bool /*copy*/) { return to.key({text, size}); }
    bool EndObject(unsigned /*size*/) { return to.end_object(); }
    bool StartArray() { return to.start_array(); }
    bool EndArray(unsigned /*size*/) { return to.end_array(); }

    json_events& to;
  };
  // NOLINTEND(readability-identifier-naming)

  [[noreturn]] void refuse(rapidjson::ParseErrorCode code) {
    // The parser has no option to let it pass.
    if (code == rapidjson::kParseErrorStringUnicodeSurrogateInvalid) {
      refuse("a text has half a surrogate pair, as when an emoji is cut in two; mend that text, or leave its key out");
    }
    if (source_.ahead().empty()) refuse("unexpected end of input");
    const char next = source_.take();
    const std::string unexpected = printable(concat("unexpected '", next, '\''));
    const bool no_value = code == rapidjson::kParseErrorValueInvalid || code == rapidjson::kParseErrorDocumentEmpty;
    if (next == '#' || next == '/') refuse(unexpected + "; JSON has no comments");
    if ((next == ']' && no_value && depth_ != 0) || (next == '}' && code == rapidjson::kParseErrorObjectMissName))
      refuse(unexpected + "; JSON allows no comma before it");
    refuse(no_value ? unexpected : rapidjson::GetParseError_En(code));
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    source_.fail(concat("malformed JSON at column ", source_.column(), ": ", reason));
  }
};

}  // namespace bench
