// Answers the cases on standard input, one JSON object a line; see ../cases/README.md.
#include <array>
#include <iostream>
#include <map>

#include "translate.hpp"

namespace {

const char* name_of(uj::errc code) {
  constexpr std::array names{"invalid_option",  "too_long",       "misaligned",    "wrong_shape",
                             "wrong_row_count", "wrong_type",     "missing_value", "bad_offsets",
                             "out_of_range",    "narrowing",      "overflow",      "no_room",
                             "bad_destination", "source_changed", "source_failed", "out_of_memory"};
  static_assert(names.size() == static_cast<std::size_t>(uj::errc::out_of_memory));
  return names.at(static_cast<std::size_t>(code) - 1);
}

json answer(const std::string& line) {
  static const std::map<std::string, json (*)(const json&)> operations = {
      {"pad", pad_case},           {"frames", frames_case},   {"seq2seq", seq2seq_case}, {"tags", tags_case},
      {"choices", choices_case},   {"flatten", flatten_case}, {"pair", pair_case},       {"windows", windows_case},
      {"pack", pack_case},         {"budget", budget_case},   {"step", step_case},       {"context", context_case},
      {"aligned", aligned_case},   {"limited", pack_case},    {"scored", scored_case},   {"widths", widths_case},
      {"features", features_case}, {"images", images_case},   {"graphs", graphs_case},   {"half", half_case}};
  try {
    const json given = json::parse(line);
    const auto found = operations.find(given.at("op").get<std::string>());
    if (found == operations.end()) return {{"error", "unknown op"}};
    return found->second(given);
  } catch (const uj::exception& failure) {
    return {{"error", failure.what()}, {"code", name_of(failure.error().code)}};
  } catch (const std::exception& failure) {
    return {{"error", failure.what()}};
  }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    std::cout << answer(line).dump(-1, ' ', false, json::error_handler_t::replace) << '\n' << std::flush;
  }
}
