// Numbers for people to read.
#pragma once

#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

namespace bench {

/// 215,592
inline std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

/// 1 row, 1,319 rows
inline std::string counted(std::uint64_t number, const std::string& noun) {
  return grouped(number) + ' ' + noun + (number == 1 ? "" : noun.ends_with("ch") ? "es" : "s");
}

inline std::string decimal(double number, int places) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(places) << number;
  return text.str();
}

inline std::string percent(double share) { return decimal(100 * share, 1) + '%'; }

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace bench
