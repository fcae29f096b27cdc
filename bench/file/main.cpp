// The program behind `bench/run [FILE.jsonl]`.
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>

#include "chart.hpp"
#include "length_reader.hpp"
#include "output_file.hpp"
#include "report.hpp"
#include "sample.hpp"

namespace bench {
namespace {

/// Data that is already waiting counts as `-`. Waiting for it would hang wherever a caller leaves an idle pipe open.
std::optional<std::string> choose_input(const settings& given) {
  if (!given.input && isatty(STDIN_FILENO) == 0 && std::cin.rdbuf()->in_avail() > 0) return "-";
  return given.input;
}

std::string title_of(const std::optional<std::string>& input) {
  if (!input) return "Built-in random sample";
  return *input == "-" ? "Standard input" : printable(std::filesystem::path(*input).filename(), 80);
}

input_rows load(const std::string& input, const read_settings& given, progress& tell) try {
  std::ifstream file;
  if (input != "-") {
    if (std::filesystem::is_directory(input)) throw bad_input("it is a folder, not a file");
    file.open(input, std::ios::binary);
    if (!file) throw bad_input(std::strerror(errno));
  }
  std::istream& stream = input == "-" ? std::cin : file;
  if (given.lengths) {
    return input_rows(read_lengths(stream, given, [&](std::size_t rows) { tell("Read " + counted(rows, "row")); }));
  }
  return input_rows(read_rows(stream, given, [&](const jagged& rows) {
    tell("Read " + counted(rows.size(), "row") + " and " + counted(rows.values.size(), "token"));
  }));
} catch (const bad_input& fault) {
  throw bad_input((input == "-" ? "standard input" : printable(input, 4096)) + ": " + fault.what());
}

/// Nothing for standard output. `taken` are the other files of this run.
std::optional<output_file> prepare(const std::optional<std::string>& name,
                                   std::initializer_list<std::optional<std::string>> taken) {
  if (!name || name == "-") return {};
  output_file file(*name);
  for (const auto& other : taken) {
    if (other && file.replaces(*other))
      throw std::runtime_error("'" + *name + "' is named twice, and would be overwritten");
  }
  return file;
}

void run(const settings& given) {
  const auto input = choose_input(given);
  if (given.json == "-" && given.plot == "-") throw std::runtime_error("only one output can be standard output");
  if (!input && given.reading.lengths) throw std::runtime_error("--lengths needs a FILE, or - for standard input");
  const auto input_path = input == "-" ? "/dev/stdin" : input;
  const auto json_file = prepare(given.json, {input_path});
  const auto plot_file = prepare(given.plot, {input_path, given.json});

  progress tell;
  if (!input) std::cerr << "No FILE is given, so this is the built-in sample. For standard input, give -.\n";
  const comparison found = compare_strategies(
      input ? load(*input, given.reading, tell) : input_rows(unmasked_rows{sample_rows()}), given, tell);

  const std::string title = title_of(input);
  if (json_file) json_file->write(json_report(title, given, found));
  if (plot_file) plot_file->write(svg_report(title, given, found));
  const auto report = given.json == "-" ? json_report : given.plot == "-" ? svg_report : text_report;
  if (!(std::cout << report(title, given, found) << std::flush))
    throw std::runtime_error("can't write to standard output");
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) try {
  std::ios::sync_with_stdio(false);
  bench::run(bench::parse_command_line(count, arguments));
} catch (const std::exception& failure) {
  std::cerr << "bench/run: " << failure.what() << '\n';
  return 1;
}
