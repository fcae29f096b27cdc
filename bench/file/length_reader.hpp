#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <functional>
#include <istream>
#include <limits>
#include <vector>

#include "csv_lengths.hpp"
#include "json_lengths.hpp"
#include "reader.hpp"

namespace bench {

/// Reads a column of CSV, TSV or JSON Lines, in memory proportional to the rows. Throws `bad_input`.
inline std::vector<std::size_t> read_lengths(std::istream& stream, const read_settings& given,
                                             const std::function<void(std::size_t rows)>& on_progress) {
  std::vector<std::size_t> lengths;
  const auto tell = [&] {
    if (!lengths.empty()) on_progress(lengths.size());
  };
  const auto read_json = [&](byte_source& json) {
    length_column column(given.column(), json, lengths);
    json_lengths(column, json).read_all();
  };
  byte_source source(stream, given.max_row_bytes, tell);
  refuse_other_formats(source.ahead());
  source.skip_byte_order_mark();
  if (has_json_objects(source.ahead())) {
    read_json(source);
  } else {
    std::ifstream converted = csv_as_json(source, given);
    byte_source json(converted, std::numeric_limits<std::size_t>::max(), tell);
    read_json(json);
  }
  if (lengths.empty()) throw bad_input("it has no rows");
  if (std::ranges::max(lengths) == 0) throw bad_input("it has no tokens");
  return lengths;
}

}  // namespace bench
