#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "../core/options.hpp"

namespace unjag {

/// Some of the parts of a `join`, by number: `{1}`, `{0, 2}`.
class part_set {
 public:
  static constexpr std::size_t capacity = 64;

  constexpr part_set() = default;
  constexpr part_set(std::initializer_list<detail::size_option> parts) {
    for (const detail::size_option part : parts) {
      valid_ = valid_ && part.valid() && *part < capacity;
      if (valid_) bits_ |= std::uint64_t{1} << *part;
    }
  }

  static constexpr part_set all() {
    part_set every;
    every.bits_ = ~every.bits_;
    return every;
  }

  [[nodiscard]] constexpr bool contains(std::size_t part) const { return part < capacity && (bits_ >> part & 1U) != 0; }
  [[nodiscard]] constexpr bool valid() const { return valid_; }
  constexpr bool operator==(const part_set&) const = default;

 private:
  std::uint64_t bits_ = 0;
  bool valid_ = true;
};

}  // namespace unjag
