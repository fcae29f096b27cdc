#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "csv_lengths.hpp"
#include "json_lengths.hpp"
#include "reader.hpp"

namespace bench {

/// Objects behind a comment count too, so that the message is about the comment and not about a missing column.
inline bool looks_like_json(std::string_view start, const length_column& column) {
  const std::size_t first = start.find_first_not_of("[ \t\r\n");
  if (first == start.npos || start[first] == '{') return true;
  const auto is_named = [&](const std::string& name) { return column.is_named(name); };
  return start.find("\n{\"") != start.npos && std::ranges::none_of(find_header(start, column).names, is_named);
}

/// Reads a column of CSV, TSV or JSON Lines, in memory proportional to the rows. Throws `bad_input`.
inline std::vector<std::size_t> read_lengths(std::istream& stream, const read_settings& given,
                                             const std::function<void(std::size_t rows)>& on_progress) {
  std::vector<std::size_t> lengths;
  byte_source source(stream, given.max_row_bytes, [&] { on_progress(lengths.size()); });
  refuse_other_formats(source.ahead());
  source.skip_byte_order_mark();
  length_column column(given.lengths.value(), source, lengths);
  if (looks_like_json(source.ahead(), column)) {
    json_lengths(column, source).read_all();
  } else {
    csv_lengths(column, source).read_all();
  }
  if (lengths.empty()) throw bad_input("it has no rows");
  if (std::ranges::max(lengths) == 0) throw bad_input("it has no tokens");
  return lengths;
}

}  // namespace bench
