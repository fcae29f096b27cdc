// The benchmark's reader of lengths: a table gives the same lengths however it was saved, and any other bytes give
// lengths within the limits, or a message.
#include <sstream>
#include <string>

#include "../../bench/file/length_reader.hpp"
#include "fuzz.hpp"

namespace {

std::vector<std::size_t> read(const std::string& text) {
  std::istringstream stream(text);
  bench::read_settings settings;
  settings.max_row_bytes = 5000;
  settings.lengths = "n";
  return bench::read_lengths(stream, settings, [](std::size_t) {});
}

std::string in_quotes(const std::string& cell) {
  std::string text = "\"";
  for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
  return text + '"';
}

void read_saved_table(FuzzedDataProvider& input) {
  const std::string delimiter(1, input.PickValueInArray({',', ';', '\t', '|'}));
  const std::string line_end = input.PickValueInArray({"\n", "\r\n", "\r"});
  const bool as_json = input.ConsumeBool();
  std::string text = input.ConsumeBool() ? "\xef\xbb\xbf" : "";
  if (!as_json) {
    if (input.ConsumeBool()) text += "A title" + line_end;
    text += "id" + delimiter + input.PickValueInArray({"n", "N", "\"n\"", " n "}) + delimiter + "text" + line_end;
  }
  std::vector<std::size_t> lengths(input.ConsumeIntegralInRange<std::size_t>(1, 20));
  for (std::size_t& length : lengths) {
    length = input.ConsumeIntegralInRange<std::size_t>(1, bench::max_stated_length);
    const std::string number = std::to_string(length) + input.PickValueInArray({"", ".0", "e0"});
    const std::string cell = input.ConsumeBool() ? in_quotes(number) : number;
    std::string remark = input.ConsumeRandomLengthString(12);
    // Other bytes may not be text, and a line that has the name would be a second header.
    std::erase_if(
        remark, [](char letter) { return static_cast<signed char>(letter) < '\t' || letter == 'n' || letter == 'N'; });
    text += as_json ? bench::concat("{\"text\": ", nlohmann::json(remark).dump(), ", \"n\": ", cell, '}')
                    : bench::concat('7', delimiter, cell, delimiter, in_quotes(remark));
    text += input.ConsumeBool() ? line_end + line_end : line_end;
  }
  assert(read(text) == lengths);
}

void read_any_bytes(const std::string& text) try {
  const std::vector<std::size_t> lengths = read(text);
  assert(!lengths.empty() && lengths.size() <= text.size() / 2);
  assert(std::ranges::max(lengths) <= bench::max_stated_length);
} catch (const bench::bad_input& fault) {
  const std::string message = fault.what();
  assert(message.starts_with("line ") || message.starts_with("it "));
  assert(message == bench::printable(message, 2000));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  read_saved_table(input);
  read_any_bytes({data, data + size});
  return 0;
}
