// Has Python's csv module read CSV or TSV, since no C++ reader of it is in both Debian and conda-forge.
#pragma once

#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>

#include "byte_source.hpp"
#include "printable.hpp"
#include "settings.hpp"

namespace bench {

/// The column as JSON Lines, each length on the line that it had.
inline std::ifstream csv_as_json(byte_source& source, const read_settings& given) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> scratch(std::tmpfile(), std::fclose);
  if (!scratch) throw std::runtime_error("can't make a temporary file");
  const std::string path = concat("/dev/fd/", fileno(scratch.get()));

  // As variables, they need no quoting.
  setenv("BENCH_SCRIPT", BENCH_CSV_SCRIPT, 1);
  setenv("BENCH_COLUMN", given.column().c_str(), 1);
  const std::string command =
      concat(R"(python3 -I -X utf8 "$BENCH_SCRIPT" "$BENCH_COLUMN" )", given.max_row_bytes, " >", path);
  // NOLINTNEXTLINE(bugprone-command-processor): the command holds no text of the user's
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> python(popen(command.c_str(), "w"), pclose);
  if (!python) throw std::runtime_error("can't start python3, which reads CSV");

  const auto before = std::signal(SIGPIPE, SIG_IGN);  // it stops reading at the first fault
  for (std::string_view block; !(block = source.take_block()).empty();) {
    if (std::fwrite(block.data(), 1, block.size(), python.get()) != block.size()) break;
  }
  const int status = pclose(python.release());
  std::signal(SIGPIPE, before);

  std::ifstream json(path, std::ios::binary);
  if (status == 0 && json.seekg(0)) return json;
  if (WEXITSTATUS(status) != 3) throw std::runtime_error("python3, which reads CSV, failed");
  std::string message;
  json.seekg(0);
  for (std::string line; std::getline(json, line);) message = line;
  throw bad_input(printable(message, 600));
}

}  // namespace bench
