// The lengths of a file, whatever its format: which name is theirs, and which values are lengths.
#pragma once

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "byte_source.hpp"
#include "number_in.hpp"
#include "printable.hpp"
#include "settings.hpp"

namespace bench {

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

inline bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

class length_column {
 public:
  length_column(std::string name, const byte_source& source, std::vector<std::size_t>& lengths)
      : name_(std::move(name)), source_(source), lengths_(lengths) {}

  /// Letter case and the space around a name don't count.
  [[nodiscard]] bool is_named(std::string_view name) const {
    return std::ranges::equal(trimmed(name), trimmed(name_), same_letter);
  }
  [[nodiscard]] std::string quoted_name() const { return concat('\'', printable(name_), '\''); }

  void add(std::string_view written) {
    const std::string_view text = trimmed(written);
    if (text.empty()) refuse("empty, not a length");
    const auto refuse_text = [&](const std::string& why) {
      refuse(concat('\'', printable(std::string(text)), "', ", why));
    };
    const double value = number_in(text);
    if (!std::isfinite(value) || value < 0 || value != std::trunc(value) || may_have_thousands(text)) {
      refuse_text("not a length; write a whole number from 0 up, with no separator of thousands");
    }
    if (value > max_stated_length) refuse_text("over the limit of " + counted(max_stated_length, "token"));
    lengths_.push_back(static_cast<std::size_t>(value));
    total_ += lengths_.back();
    if (total_ > max_stated_tokens) {
      source_.fail("the lengths add up to over the limit of " + counted(max_stated_tokens, "token") +
                   "; give fewer rows");
    }
  }

  [[noreturn]] void refuse(const std::string& what) const { source_.fail(quoted_name() + " is " + what); }

 private:
  /// 12.000 is twelve in some countries, and twelve thousand in others.
  static bool may_have_thousands(std::string_view number) {
    const std::size_t point = number.find('.');
    return point <= 3 && point + 4 == number.size() && number.find_first_of("eE") == number.npos;
  }

  std::string name_;
  const byte_source& source_;
  std::vector<std::size_t>& lengths_;
  std::uint64_t total_ = 0;
};

}  // namespace bench
