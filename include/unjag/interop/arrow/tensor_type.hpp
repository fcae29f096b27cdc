// The extension type `arrow.fixed_shape_tensor`: a fixed-size list whose metadata gives it a shape, in JSON.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "../../core/result.hpp"

namespace unjag::detail::arrow {

inline constexpr std::string_view name_key = "ARROW:extension:name";
inline constexpr std::string_view parameters_key = "ARROW:extension:metadata";
inline constexpr std::string_view tensor_name = "arrow.fixed_shape_tensor";

/// Metadata is a count, then keys and values that each follow their length. Empty if the key is absent.
inline result<std::string_view> find_metadata(const char* next, std::string_view key) {
  if (next == nullptr) return std::string_view();
  bool valid = true;
  const auto read_count = [&] {
    std::int32_t count = 0;
    if (valid) std::memcpy(&count, std::exchange(next, next + sizeof count), sizeof count);
    valid = valid && count >= 0;
    return valid ? static_cast<std::size_t>(count) : 0;
  };
  const auto read_text = [&] {
    const std::size_t length = read_count();
    return std::string_view(std::exchange(next, next + length), length);
  };
  for (std::size_t pairs = read_count(); valid && pairs != 0; --pairs) {
    const bool found = read_text() == key;
    const std::string_view value = read_text();
    if (valid && found) return value;
  }
  if (!valid) return fault(errc::wrong_type, "the Arrow metadata has a negative length");
  return std::string_view();
}

/// Reads as much JSON as a tensor's parameters need.
class json_cursor {
 public:
  /// At the value of `key`, or at the end if it is absent.
  json_cursor(std::string_view object, std::string_view key) : rest_(object) {
    while (!rest_.empty()) {
      if (skip_string() == key && accept(":")) return;
    }
  }

  [[nodiscard]] bool ended() const { return rest_.empty(); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  /// Whether the value is the list `item(0)` to `item(count - 1)`.
  bool accept_list(std::size_t count, auto item) {
    bool same = accept("[");
    for (std::size_t i = 0; same && i < count; ++i) same = (i == 0 || accept(",")) && read_number() == item(i);
    return same && accept("]");
  }

 private:
  void skip_space() { rest_.remove_prefix(smaller(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  /// Moves past the next string, and gives what is between its quotes.
  std::string_view skip_string() {
    const std::size_t first = smaller(rest_.find('"'), rest_.size() - 1) + 1;
    std::size_t last = first;
    while (last < rest_.size() && rest_[last] != '"') last += rest_[last] == '\\' ? 2U : 1U;
    const std::string_view text(rest_.data() + first, smaller(last, rest_.size()) - first);
    rest_.remove_prefix(smaller(last + 1, rest_.size()));
    return text;
  }

  std::optional<std::size_t> read_number() {
    skip_space();
    std::size_t value = 0;
    const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return failure == std::errc() ? std::optional(value) : std::nullopt;
  }

  std::string_view rest_;
};

/// Whether `metadata` is a tensor's. It is an error if that tensor isn't row-major with these extents.
inline result<bool> match_tensor(const char* metadata, std::span<const std::size_t> extents) {
  const auto extension = find_metadata(metadata, name_key);
  UNJAG_TRY(extension);
  if (*extension != tensor_name) return false;
  const auto parameters = find_metadata(metadata, parameters_key);
  UNJAG_TRY(parameters);
  if (!json_cursor(*parameters, "shape").accept_list(extents.size(), [&](std::size_t axis) { return extents[axis]; }))
    return fault(errc::wrong_shape, "the Arrow tensor doesn't have the field's shape");
  // Some versions of Arrow's Rust library write the plural.
  for (const std::string_view key : {"permutation", "permutations"}) {
    json_cursor order(*parameters, key);
    if (!order.ended() && !order.accept("null") &&
        !order.accept_list(extents.size(), [](std::size_t axis) { return axis; }))
      return fault(errc::wrong_shape, "the Arrow tensor's axes are permuted");
  }
  return true;
}

/// The metadata of a tensor with these extents.
template <std::size_t Rank>
auto tensor_metadata(const std::array<std::size_t, Rank>& extents) {
  constexpr std::size_t digits = 20;
  constexpr std::string_view opening = R"({"shape":[)";
  std::array<char, opening.size() + Rank*(digits + 1) + 2> json{};
  char* end = std::copy(opening.begin(), opening.end(), json.data());
  for (const std::size_t extent : extents) {
    end = std::to_chars(end, end + digits, extent).ptr;
    *end++ = ',';
  }
  std::copy_n("]}", 2, end - 1);

  std::array<char, 96 + json.size()> metadata{};
  char* next = metadata.data();
  const auto write_count = [&](std::size_t count) {
    const auto word = static_cast<std::int32_t>(count);
    std::memcpy(std::exchange(next, next + sizeof word), &word, sizeof word);
  };
  write_count(2);
  for (const std::string_view text : {name_key, tensor_name, parameters_key, std::string_view(json.data())}) {
    write_count(text.size());
    next = std::copy(text.begin(), text.end(), next);
  }
  return metadata;
}

}  // namespace unjag::detail::arrow
