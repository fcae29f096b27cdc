#pragma once

#include <cstddef>
#include <functional>
#include <istream>
#include <string_view>

#include "row_collector.hpp"

namespace bench {

/// The parser would call these malformed, which wouldn't say what to do.
inline void refuse_other_formats(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) throw bad_input("it is UTF-16; save it as UTF-8");
  if (start.starts_with("\x1f\x8b")) throw bad_input("it is compressed; try `gzip -dc FILE | bench/run -`");
  if (start.starts_with("PK\x03\x04"))
    throw bad_input("it is a workbook or a zip archive; save it as CSV or JSON Lines");
  if (start.starts_with("```")) throw bad_input("it is in a Markdown fence; remove the lines with ```");
  if (start.starts_with("PAR1")) throw bad_input("it is Parquet; export it as JSON Lines");
}

/// Reads JSON Lines, or one array of rows, in memory proportional to the tokens. Throws `bad_input`.
inline unmasked_rows read_rows(std::istream& stream, const read_settings& given,
                               const std::function<void(const jagged&)>& on_progress) {
  unmasked_rows rows;
  byte_source source(stream, given.max_row_bytes, [&] { on_progress(rows); });
  refuse_other_formats(source.ahead());
  source.skip_byte_order_mark();
  if (const std::string_view start = source.ahead();
      !has_json_objects(start) && start[start.find_first_not_of(" \t\r\n")] != '[') {
    throw bad_input("it is not JSON; for a column of lengths in CSV or TSV, give --lengths NAME");
  }
  row_collector(rows, source, given).read_all();
  if (rows.values.empty()) throw bad_input(rows.size() == 0 ? "it has no rows" : "it has no tokens");
  return rows;
}

}  // namespace bench
