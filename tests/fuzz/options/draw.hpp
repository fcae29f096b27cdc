// Rows and options, drawn from the fuzzer's bytes.
#pragma once

#include <limits>
#include <optional>
#include <unjag/unjag.hpp>

#include "../fuzz.hpp"
#include "support/fields.hpp"

/// An option as a user might give it: left out, small, negative or absurd.
using number = std::optional<std::int64_t>;

inline constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

/// Refuses large blocks, so that an absurd width is an error and not the end of the fuzzer.
struct small_memory {
  static constexpr std::size_t limit = std::size_t{1} << 20;

  static void* allocate(std::size_t bytes, std::size_t alignment) {
    return bytes > limit ? nullptr : ::operator new(bytes, std::align_val_t{alignment});
  }
  static void deallocate(void* block, std::size_t /*bytes*/, std::size_t alignment) {
    ::operator delete(block, std::align_val_t{alignment});
  }
};

class drawer : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  /// Every token is different.
  lists rows(std::size_t count) {
    lists all(count);
    for (list& row : all) {
      row.resize(ConsumeIntegralInRange<std::size_t>(0, 40));
      for (std::int64_t& token : row) token = ++last_token_;
    }
    return all;
  }
  lists rows() { return rows(ConsumeIntegralInRange<std::size_t>(0, 12)); }

  /// Sets an option of the library, and returns what it was set to.
  number set(auto& option) {
    const int choice = ConsumeIntegral<std::uint8_t>();
    if (choice < 64) return {};
    const std::int64_t power = std::int64_t{1} << (choice >= 240 ? ConsumeIntegralInRange(0, 62) : 0);
    const std::int64_t value = choice == 255   ? unlimited
                               : choice == 254 ? -power
                               : choice >= 240 ? power + choice % 3 - 1
                                               : choice - 66;
    option = value;
    return value;
  }

  uj::side side() { return ConsumeBool() ? uj::side::left : uj::side::right; }

 private:
  std::int64_t last_token_ = 0;
};

inline std::vector<std::vector<std::int32_t>> narrowed(const lists& rows) {
  std::vector<std::vector<std::int32_t>> all;
  for (const list& row : rows) all.emplace_back(row.begin(), row.end());
  return all;
}

inline uj::table<col::ids> table_of(const lists& rows) {
  static small_memory memory;
  return uj::table{memory, col::ids = narrowed(rows)};
}

/// `count` tokens of a row, after passing over `passed` from the end that `cut` spares.
inline list keep(const list& row, uj::side cut, std::int64_t count, std::int64_t passed = 0) {
  count = std::min(count, length_of(row) - passed);
  const auto first = cut == uj::side::left ? row.end() - passed - count : row.begin() + passed;
  return {first, first + count};
}

/// Whether the call failed. It must have, with `code`, exactly if `expected`.
inline bool refused(const auto& outcome, bool expected, uj::errc code) {
  assert(expected == (!outcome && outcome.error().code == code));
  return expected;
}
