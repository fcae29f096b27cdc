// The benchmark's reader of lengths in JSON gives those that were saved, and for any other bytes, lengths within the
// limits or a message.
#include <sstream>
#include <string>

#include "../../bench/file/json_lengths.hpp"
#include "fuzz.hpp"

namespace {

std::vector<std::size_t> read(const std::string& text) {
  std::istringstream stream(text);
  bench::byte_source source(stream, 5000, [] {});
  std::vector<std::size_t> lengths;
  bench::length_column column("n", source, lengths);
  bench::json_lengths(column, source).read_all();
  return lengths;
}

void read_saved_table(FuzzedDataProvider& input) {
  std::string text = input.ConsumeBool() ? "\xef\xbb\xbf" : "";
  std::vector<std::size_t> lengths(input.ConsumeIntegralInRange<std::size_t>(1, 20));
  for (std::size_t& length : lengths) {
    length = input.ConsumeIntegralInRange<std::size_t>(1, bench::max_stated_length);
    const char* quote = input.ConsumeBool() ? "\"" : "";
    const char* ending = input.PickValueInArray({"", ".0", "e0"});
    const nlohmann::json remark = bench::printable(input.ConsumeRandomLengthString(12));
    text += bench::concat("{\"text\": ", remark, ", \"n\": ", quote, length, ending, quote, '}');
    text += input.PickValueInArray({"\n", "\r\n", "\r", "\n\n"});
  }
  assert(read(text) == lengths);
}

void read_any_bytes(const std::string& text) try {
  const std::vector<std::size_t> lengths = read(text);
  assert(lengths.size() <= text.size() / 2);
  assert(lengths.empty() || std::ranges::max(lengths) <= bench::max_stated_length);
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
