#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace bench {

inline constexpr std::size_t max_nesting = 64;
/// A few bytes can state any length, so the size of a file of lengths doesn't bound the work.
inline constexpr std::size_t max_stated_length = std::size_t{1} << 22U;
inline constexpr std::uint64_t max_stated_tokens = std::uint64_t{1} << 32U;

struct read_settings {
  std::string field = "input_ids";
  std::size_t max_row_bytes = std::size_t{16} << 20;
  bool ignore_mask = false;
  std::optional<std::string> lengths{};  ///< the column to read instead of ids

  [[nodiscard]] std::string column() const { return lengths.value_or(field); }
};

/// What the command line asks for.
struct settings {
  std::optional<std::string> input;
  read_settings reading;
  std::size_t batch_size = 32;
  std::optional<std::size_t> budget, max_length;
  double seconds = 0.1;  ///< for each timing; 0 for none
  std::optional<std::string> code, json, plot;
};

/// Ends the program after `--help` or a mistake.
settings parse_command_line(int count, char** arguments);

}  // namespace bench
