// Imports Arrow arrays that are sound but sliced at every level, or spoiled. Whatever is accepted must equal a plain
// reading of the array, also after an export; whatever is sound must be accepted; and all is released once.
#include <cstring>
#include <string>

#include "fuzz.hpp"
#include "interop/arrow_builder.hpp"

namespace {

namespace uj = unjag;
using by_hand::node;

std::size_t width_of(const std::string& format) {
  if (format == "vu") return 16;
  if (format == "c" || format == "C") return 1;
  if (format == "s" || format == "S" || format == "e") return 2;
  return format == "l" || format == "L" || format == "g" || format == "U" || format == "+L" ? 8 : 4;
}
bool is_text(const node& array) { return array.format == "u" || array.format == "U"; }
bool has_offsets(const node& array) { return is_text(array) || array.format == "+l" || array.format == "+L"; }
bool bit(const std::string& bits, std::size_t index) { return (bits.at(index / 8) >> index % 8 & 1) != 0; }

/// An element or an offset, from buffer 1.
std::int64_t number(const node& array, std::size_t index) {
  const std::string& bytes = array.buffers.at(1).value();
  if (array.format == "b") return bit(bytes, index);
  const std::size_t width = width_of(array.format);
  std::uint64_t value = 0;
  for (std::size_t i = width; i-- != 0;) value = value << 8 | static_cast<unsigned char>(bytes.at(index * width + i));
  if (array.format == "C" || array.format == "S" || array.format == "I") return static_cast<std::int64_t>(value);
  return static_cast<std::int64_t>(value << (64 - 8 * width)) >> (64 - 8 * width);
}

/// `levels` has a letter for each level: `r` for ragged, a digit for an axis, `t` for a 2 by 3 tensor, then `u`, `b` or
/// `i`.
node sound(FuzzedDataProvider& input, std::string_view levels, std::int64_t length) {
  const auto before = input.ConsumeIntegralInRange<std::int64_t>(0, 9);
  const std::int64_t all = before + length + input.ConsumeIntegralInRange(0, 1);
  const char level = levels[0];
  const std::int64_t size = level == 't' ? 6 : level >= '1' && level <= '9' ? level - '0' : 0;
  node made;
  if (level == 'b' || level == 'i') {
    made = {level == 'b' ? "b" : input.PickValueInArray({"i", "c", "s", "C", "S", "b"}), all, {{}, ""}};
    const auto seed = input.ConsumeIntegral<std::uint8_t>();
    for (std::int64_t i = 0; i < all * 4; ++i) made.buffers[1]->push_back(static_cast<char>(seed + i * 37));
  } else if (level == 't' || (size != 0 && input.ConsumeBool())) {
    made = by_hand::fixed_list(size, sound(input, levels.substr(1), all * size));
    if (level == 't') made = std::move(made).as_tensor(R"({"dim_names":["a","b"],"shape":[2,3],"permutation":[0,1]})");
  } else {
    std::vector<std::int64_t> offsets{input.ConsumeIntegralInRange(0, 2)};
    for (std::int64_t i = 0; i < all; ++i)
      offsets.push_back(offsets.back() + (size != 0 ? size : input.ConsumeIntegralInRange(0, 3)));
    const bool large = input.ConsumeBool();
    made = {large ? "+L" : "+l",
            all,
            {{}, large ? by_hand::raw(offsets) : by_hand::raw<std::int32_t>({offsets.begin(), offsets.end()})}};
    if (level == 'u') {
      made.format = large ? "U" : "u";
      made.buffers.emplace_back("");
      for (std::int64_t i = 0; i < offsets.back(); ++i) made.buffers[2]->push_back(static_cast<char>(i));
    } else {
      made.children.push_back(sound(input, levels.substr(1), offsets.back()));
    }
  }
  if (input.ConsumeBool()) {  // nulls outside the slice
    std::string valid(static_cast<std::size_t>(all), '0');
    std::fill_n(valid.begin() + before, length, '1');
    made = std::move(made).with_nulls(valid, -1);
  }
  made.misalignment = input.PickValueInArray({0U, 0U, 1U, 4U});
  return std::move(made).sliced(before, length);
}

void spoil(FuzzedDataProvider& input, node& array) {
  if (!array.children.empty() && input.ConsumeBool()) return spoil(input, array.children[0]);
  const std::int64_t value =
      input.ConsumeBool() ? input.ConsumeIntegralInRange(-2, 40) : input.ConsumeIntegral<std::int64_t>();
  by_hand::bytes unused;
  auto& buffer = array.buffers.empty()
                     ? unused
                     : array.buffers[input.ConsumeIntegralInRange<std::size_t>(0, array.buffers.size() - 1)];
  switch (input.ConsumeIntegralInRange(0, 12)) {
    case 0:
      array.length = value;
      break;
    case 1:
      array.offset = value;
      break;
    case 2:
      array.null_count = value;
      break;
    case 3:
      array.format = input.PickValueInArray({"+l", "+L", "+s", "u", "U", "b", "i", "l", "I", "f", "e", "c", "n", "vu"});
      break;
    case 4:
      array.format = "+w:" + std::to_string(value);
      break;
    case 5:
      array.format = input.ConsumeRandomLengthString(6).c_str();
      break;  // NOLINT: up to any null
    case 6:
      array.buffers.resize(static_cast<std::size_t>(value & 3));
      break;
    case 7:
      array.children.resize(static_cast<std::size_t>(value & 3));
      break;
    case 8:
      array.dictionary = {input.ConsumeBool() ? by_hand::int32s({7, 8}) : by_hand::strings({0, 1, 3}, "abc")};
      break;
    case 9:
      array = std::move(array).as_tensor(input.ConsumeRandomLengthString(60));
      break;
    case 10:
      buffer.reset();
      break;
    case 11:
      buffer = input.ConsumeRandomLengthString(24);
      break;
    default:
      if (buffer && !buffer->empty())
        (*buffer)[static_cast<std::size_t>(value) % buffer->size()] = input.ConsumeIntegral<char>();
  }
}

/// The interface doesn't state the sizes of buffers, so no consumer can check them. Here each has exactly the size
/// that the array implies, or is absent.
void size_buffers(node& array) {
  for (node& child : array.children) size_buffers(child);
  const auto fit = [&](std::size_t index, double bytes) {
    if (index >= array.buffers.size() || !array.buffers[index]) return false;
    if (bytes > 20'000) array.buffers[index].reset();
    if (array.buffers[index]) array.buffers[index]->resize(static_cast<std::size_t>(std::max(bytes, 0.0)));
    return array.buffers[index].has_value();
  };
  const double end = array.offset < 0 || array.length < 0 ? 0 : double(array.offset) + double(array.length);
  fit(0, (end + 7) / 8);
  const bool has_second =
      fit(1, array.format == "b" ? (end + 7) / 8 : (end + has_offsets(array)) * double(width_of(array.format)));
  if (has_second && is_text(array)) fit(2, double(number(array, static_cast<std::size_t>(end))));
}

/// Appends an item's elements, and the lengths of its outermost `ragged` levels.
void read_plainly(const node& array, std::int64_t item, int ragged, list& out) {
  assert(item >= 0 && item < array.length);
  const std::int64_t place = array.offset + item;
  const auto at = static_cast<std::size_t>(place);
  assert(array.null_count == 0 || !array.buffers.at(0) || bit(*array.buffers[0], at));
  if (!array.dictionary.empty()) return read_plainly(array.dictionary[0], number(array, at), ragged, out);
  if (array.format == "vu") {  // with three buffers, the letters are in the views
    const std::string view = array.buffers.at(1).value().substr(at * 16, 16);
    std::int32_t length = 0;
    std::memcpy(&length, view.data(), sizeof length);
    out.push_back(length);
    for (std::size_t i = 0; std::cmp_less(i, length); ++i) out.push_back(view.at(4 + i));
    return;
  }
  if (array.format == "+s") {
    const auto column =
        std::find_if(array.children.begin(), array.children.end(), [](const node& one) { return one.name == "x"; });
    return read_plainly(*column, place, ragged, out);
  }
  if (array.format[0] != '+' && !is_text(array)) return out.push_back(number(array, at));
  const std::int64_t size = has_offsets(array) ? 0 : std::stoll(array.format.substr(3));
  const std::int64_t first = has_offsets(array) ? number(array, at) : place * size;
  const std::int64_t last = has_offsets(array) ? number(array, at + 1) : first + size;
  if (ragged > 0) out.push_back(last - first);
  for (std::int64_t i = first; i < last; ++i) {
    if (is_text(array)) {
      out.push_back(array.buffers.at(2).value().at(static_cast<std::size_t>(i)));
    } else {
      read_plainly(array.children.at(0), i, ragged - 1, out);
    }
  }
}

void flatten(const auto& value, int ragged, list& out) {
  if constexpr (requires { value.begin(); }) {
    if (ragged > 0) out.push_back(static_cast<std::int64_t>(uj::detail::list_length(value)));
    for (const auto item : value) flatten(item, ragged - 1, out);
  } else {
    out.push_back(value);
  }
}

/// Refuses what the sanitizer would take for a bug.
struct modest_memory {
  void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    return bytes > 1 << 20 ? nullptr : uj::allocator().acquire(bytes);
  }
  void deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) { uj::allocator().release(block, bytes); }
};

template <class Kind>
void check(FuzzedDataProvider& input, std::string_view levels, int ragged) {
  static constexpr uj::field<"x", Kind> x;
  const int length = input.ConsumeIntegralInRange(0, 4);
  const int before = input.ConsumeIntegralInRange(0, 2);
  node array = by_hand::structs({sound(input, levels, before + length).named("x")}).sliced(before, length);
  const int faults = input.ConsumeIntegralInRange(0, 4);
  for (int i = 0; i < faults; ++i) spoil(input, array);
  size_buffers(array);

  by_hand::producer maker;
  modest_memory memory;
  {
    ArrowSchema type = maker.schema(array);
    ArrowArray data = maker.array(array);
    const auto rows = uj::try_from_arrow<x>(type, data, {.memory = memory});
    ArrowArrayStream chunks = maker.stream(array, {array, array});
    const auto twice = uj::try_from_arrow<x>(chunks, {.memory = memory});
    assert(rows || (faults != 0 && !twice && rows.error().field == "x"));
    assert(!rows || twice || twice.error().code == uj::errc::out_of_memory);
    if (rows && twice && rows->size() < 1000) {
      uj::to_arrow(*rows, type, data);
      const auto back = uj::from_arrow<x>(type, data);
      assert(rows->size() == static_cast<std::size_t>(array.length) && back.size() == rows->size() &&
             twice->size() == 2 * rows->size());
      for (std::size_t row = 0; row < back.size(); ++row) {
        lists seen(4);
        read_plainly(array, static_cast<std::int64_t>(row), ragged, seen[0]);
        flatten((*rows)[row][x], ragged, seen[1]);
        flatten((*twice)[back.size() + row][x], ragged, seen[2]);
        flatten(back[row][x], ragged, seen[3]);
        assert(seen == lists(4, seen[0]));
      }
    }
  }
  assert(maker.unreleased == 0 && maker.child_releases == 0);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  switch (input.ConsumeIntegralInRange(0, 4)) {
    case 0:
      check<uj::ragged<uj::ragged<std::int32_t>>>(input, "rri", 2);
      break;
    case 1:
      check<uj::ragged<uj::utf8>>(input, "ru", 2);
      break;
    case 2:
      check<uj::ragged<bool, 2>>(input, "r2b", 1);
      break;
    case 3:
      check<uj::dense<std::int32_t, 2, 3>>(input, "ti", 0);
      break;
    default:
      check<uj::dense<std::int32_t, 2, 3>>(input, "23i", 0);
  }
  return 0;
}
