// The benchmark's file reader agrees with another parser that builds the whole document.
#include "../../bench/file/reader.hpp"

#include <optional>
#include <regex>
#include <sstream>
#include <string>
#include <tuple>

#include "fuzz.hpp"

namespace {

using json = nlohmann::json;

struct refused {};

list ids_of(const json& row) {
  const json& ids = row.is_object() && row.contains("a") ? row["a"] : row;
  if (!ids.is_array()) throw refused{};
  list all;
  for (const json& id : ids) {
    if (!id.is_number() || id.get<double>() < 0 || id.get<double>() > 2147483647) throw refused{};
    all.push_back(id.get<std::int64_t>());
    if (id.get<double>() != static_cast<double>(all.back())) throw refused{};
  }
  return all;
}

/// A document would keep only the last. The keys of a row are at `key_depth`.
void refuse_repeated_field(const std::string& value, int key_depth) {
  int seen = 0;
  std::ignore = json::parse(value, [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth < key_depth) seen = 0;
    if (depth == key_depth && event == json::parse_event_t::key && parsed == "a" && ++seen > 1) throw refused{};
    return true;
  });
}

std::optional<lists> read_whole(std::string text) try {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::istringstream stream(text);
  std::vector<json> values;
  for (std::size_t end = 0, first; (first = text.find_first_not_of(" \t\r\n", end)) != std::string::npos;) {
    stream.seekg(static_cast<std::streamoff>(first));
    stream >> values.emplace_back();
    if (!values.back().is_structured()) throw refused{};
    end = static_cast<std::size_t>(stream.tellg());
    refuse_repeated_field(text.substr(first, end - first), values.back().is_array() ? 2 : 1);
  }
  if (values.size() == 1 && values[0].is_array() && !values[0].empty() && values[0][0].is_structured()) {
    values = json(values[0]).get<std::vector<json>>();
  }
  lists rows;
  for (const json& row : values) rows.push_back(ids_of(row));
  return end_to_end(rows).empty() ? std::nullopt : std::optional(rows);
} catch (const json::exception&) {
  return {};
} catch (const refused&) {
  return {};
}

/// Only the benchmark's reader takes NaN, Infinity, and an ignored value that isn't Unicode or overflows a double.
bool may_be_lenient(const std::string& text) {
  static const std::regex signs(R"(N|Inf|\\u[dD]|[^\x01-\x7f]|[0-9][eE]\+?[0-9]{3}|[0-9]{200})");
  return !read_whole(text) && std::regex_search(text, signs);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  std::istringstream stream(text);
  try {
    const bench::jagged found =
        bench::read_rows(stream, {.field = "a", .max_row_bytes = 500, .ignore_mask = true}, [](const auto&) {});
    lists rows;
    for (std::size_t row = 0; row < found.size(); ++row) rows.push_back(list_of(found[row]));
    assert(rows == read_whole(text) || may_be_lenient(text));
  } catch (const bench::bad_input& fault) {
    const std::string message = fault.what();
    assert(message.starts_with("line ") || message.starts_with("it "));
    assert(message == bench::printable(message, 2000));
    assert(message.find("than the limit") != std::string::npos || message.find("too big") != std::string::npos ||
           !read_whole(text));
  }
  return 0;
}
