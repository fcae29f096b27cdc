#include "settings.hpp"

#include <CLI/CLI.hpp>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "comparison.hpp"

namespace bench {

settings parse_command_line(int count, char** arguments) {
  settings given;
  CLI::App app("Collate a file of token lists, and compare the ways to batch it.\n", "bench/run");
  app.get_formatter()->column_width(26);
  const auto add_count = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)
        ->type_name("N")
        ->check(CLI::Range(1, std::numeric_limits<std::int32_t>::max()).description(""));
  };

  app.add_option("FILE", given.input, "JSON Lines, or - for standard input (default: a built-in sample)")
      ->type_name("");
  auto* const field =
      app.add_option("--field", given.reading.field, "The key of each row's token ids (default: input_ids)")
          ->type_name("NAME");
  app.add_option("--lengths", given.reading.lengths,
                 "Read this column of lengths from CSV, TSV or JSON Lines, and make up the ids")
      ->type_name("NAME")
      ->excludes(field);
  app.add_flag("--ignore-mask", given.reading.ignore_mask, "Keep the ids that a row's attention_mask marks as padding");
  add_count("--batch-size", given.batch_size, "Rows in a batch (default: 32)");
  add_count("--budget", given.budget,
            "Cells in a budget, packed or flat batch (default: batch size times mean length)");
  add_count("--max-length", given.max_length, "Cut rows to N tokens, and pack to N (default: cut nothing)");
  add_count("--max-row-bytes", given.reading.max_row_bytes, "Refuse a longer line or row (default: 16 MiB)");
  app.add_option("--seconds", given.seconds, "Time each job for about this long; 0 for no timing (default: 0.1)")
      ->type_name("S")
      ->check(CLI::Range(0.0, 60.0).description(""));
  app.add_option("--code", given.code, "Show the C++ for this strategy, not for the best")
      ->type_name("STRATEGY")
      ->check(CLI::IsMember(strategy_names).description(""));
  app.add_option("--json", given.json, "Write the results as JSON; - for standard output")->type_name("FILE");
  app.add_option("--plot", given.plot, "Draw the row lengths and each strategy's padding")->type_name("FILE.svg");
  app.footer(
      "A row is {\"input_ids\": [101, 7592, 102]} or a bare [101, 7592, 102]. The file has a row on each line, or is\n"
      "one array of rows. Ids run from 0 to 2147483647, and JSON may nest " +
      std::to_string(max_nesting) + " deep.\n\nStrategies: " + CLI::detail::join(strategy_names, ", ") +
      ".\n\nOther benchmarks: bench/run --suite --help, bench/run --embed --help");

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& mistake) {
    std::exit(app.exit(mistake) == 0 ? 0 : 2);
  }
  return given;
}

}  // namespace bench
