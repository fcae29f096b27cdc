#pragma once

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>

namespace bench {

/// Someone else's text, fit for a terminal or a document: valid UTF-8 of bounded length, with no control character.
inline std::string printable(const std::string& text, std::size_t max_bytes = 60) {
  using json = nlohmann::json;
  const json shortened = text.size() > max_bytes ? text.substr(0, max_bytes) + "..." : text;
  auto valid = json::parse(shortened.dump(-1, ' ', false, json::error_handler_t::replace)).get<std::string>();
  std::ranges::replace_if(valid, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return valid;
}

}  // namespace bench
