// `part_set`: a choice among the parts of a joined row, and its checks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "../core/options.hpp"
#include "../core/result.hpp"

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

  [[nodiscard]] UNJAG_INLINE constexpr bool contains(std::size_t part) const {
    return (bits_ >> part % capacity & std::uint64_t{part < capacity}) != 0;
  }
  /// Whether it contains any part below `count`.
  [[nodiscard]] constexpr bool meets(std::size_t count) const {
    return (count >= capacity ? bits_ : bits_ & ((std::uint64_t{1} << count) - 1)) != 0;
  }
  constexpr bool operator==(const part_set&) const = default;

  /// Succeeds if this is `all()`, or has only parts below `count`.
  [[nodiscard]] constexpr status validate(std::size_t count) const {
    if (valid_ && (*this == all() || count >= capacity || bits_ >> count == 0)) return {};
    return detail::fault(errc::invalid_option, "the parts are numbered from 0 to %e", count - 1);
  }

 private:
  std::uint64_t bits_ = 0;
  bool valid_ = true;
};

namespace detail {

/// Refuses an empty set, because a user who writes `{}` probably expects the default, which is all parts.
constexpr status validate_choice(part_set parts, std::size_t count = part_set::capacity) {
  return parts == part_set{} ? bad_option("at least one part must be chosen") : parts.validate(count);
}

/// Checks that a sequence with `count` parts has at least one of the chosen ones.
constexpr status validate_present(part_set chosen, std::size_t count) {
  if (chosen.meets(count)) return {};
  return fault(errc::invalid_option, "the parts are numbered from 0 to %e", count - 1);
}

}  // namespace detail
}  // namespace unjag
