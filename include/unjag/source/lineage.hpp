// Which of the rows made from one source row a row is.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../core/random.hpp"

namespace unjag::detail {

/// A way down a tree, in one word: the bits of each step, then a 1, then zeros. Paths sort as their steps do.
struct path {
  static constexpr std::uint64_t root = std::uint64_t{1} << 63U;
  static constexpr unsigned most_bits = 63;

  std::uint64_t bits = root;

  [[nodiscard]] constexpr unsigned depth() const { return most_bits - static_cast<unsigned>(std::countr_zero(bits)); }
  [[nodiscard]] constexpr bool at_root() const { return bits == root; }
  [[nodiscard]] constexpr auto order() const { return std::pair(bits & (bits - 1), depth()); }
  constexpr bool operator==(const path&) const = default;

  /// A path that outgrows the word becomes a hash: still distinct, but in no order.
  [[nodiscard]] constexpr path then(std::uint64_t step, unsigned width) const {
    if (depth() + width > most_bits) return {mix(bits + width, step) | 1U};
    return {(bits & (bits - 1)) | (2 * step + 1) << (most_bits - depth() - width)};
  }
  [[nodiscard]] constexpr path then(path more) const {
    if (more.at_root()) return *this;
    return then(more.bits >> (most_bits - more.depth()) >> 1U, more.depth());
  }
  /// A step among any number: its width, then its bits.
  [[nodiscard]] constexpr path then_any(std::uint64_t step) const {
    const auto width = static_cast<unsigned>(std::bit_width(smaller(step, root - 1)));
    return then(width, 6).then(step, width);
  }

  /// A beginning that no row's steps have, short of 65,536 rows made from one.
  static constexpr path apart() { return path().then(0xffff, 16); }

  /// Its leading steps of the form `apart().then_any(dataset)`, which say whose source rows a document counts in.
  [[nodiscard]] constexpr path source() const {
    unsigned end = 0;
    while (end + 22 <= depth() && bits << end >> 48U == 0xffff) {
      end = smaller(depth(), end + 22 + static_cast<unsigned>(bits << (end + 16) >> 58U));
    }
    return path().then(bits >> (most_bits - end) >> 1U, end);
  }
};

/// A row made from another is either a *copy*, with tokens of its own, or a *cut*, which shares the tokens of one
/// sequence with its siblings.
enum class descent : std::uint8_t { copy, cut };

/// The steps by which a row descends from its source row. The only row made from another takes no step.
class lineage {
 public:
  /// A depth beyond every step.
  static constexpr std::uint8_t all_steps = 64;

  constexpr lineage() = default;
  constexpr explicit lineage(path copies) : steps_(copies) {}

  [[nodiscard]] UNJAG_INLINE constexpr lineage child(std::size_t number, std::size_t siblings, descent how) const {
    const auto width = static_cast<unsigned>(std::bit_width(siblings - 1));
    const bool full = steps_.depth() + width > path::most_bits;
    const path before = full ? hashed(steps_, smaller(40U, path::most_bits - width)) : steps_;
    const unsigned last = before.depth();
    const std::uint64_t cut = how == descent::cut ? from_depth(last) & ~from_depth(last + width) : 0;
    return {before.then(number, width), (full ? 0 : cuts_) | cut, full ? 0 : floor_, last};
  }

  [[nodiscard]] constexpr bool at_root() const { return steps_.at_root(); }

  /// Whether other rows were made from its source row, and whether any was by a cut.
  [[nodiscard]] constexpr bool has_siblings() const { return steps_.depth() > floor_; }
  [[nodiscard]] constexpr bool is_cut() const { return (cuts_ & from_depth(floor_)) != 0; }

  /// The depth at which the last step starts.
  [[nodiscard]] constexpr std::uint8_t last_step() const { return static_cast<std::uint8_t>(last_); }

  /// The row is a source row again. The documents of a pack aren't, so the steps still count for them.
  [[nodiscard]] constexpr lineage renumbered() const {
    return {steps_, cuts_, steps_.depth(), last_};
  }

  /// Tells sequences apart. The cuts from depth `since` on were made in the sequence itself, and don't count.
  [[nodiscard]] constexpr path identity(unsigned since, bool of_document) const {
    const unsigned first = of_document ? 0 : floor_;
    const std::uint64_t skipped = (cuts_ & from_depth(since)) | ~from_depth(first);
    if (skipped == 0) return steps_;
    if ((skipped | from_depth(steps_.depth())) == from_depth(0)) return {};
    path kept;
    for (unsigned depth = first; depth < steps_.depth(); ++depth) {
      const unsigned shift = path::most_bits - depth;
      if ((skipped >> shift & 1U) == 0) kept = kept.then(steps_.bits >> shift & 1U, 1);
    }
    return kept;
  }

 private:
  constexpr lineage(path steps, std::uint64_t cuts, unsigned floor, unsigned last)
      : steps_(steps), cuts_(cuts), floor_(floor), last_(last) {}

  static constexpr std::uint64_t from_depth(unsigned depth) { return depth < 64 ? ~std::uint64_t{0} >> depth : 0; }
  UNJAG_COLD static constexpr path hashed(path steps, unsigned width) {
    return path{}.then(mix(steps.bits, 0) >> (64 - width), width);
  }

  path steps_;
  std::uint64_t cuts_ = 0;  ///< the bits of `steps_` that are cuts
  unsigned floor_ = 0;
  unsigned last_ = 0;
};

}  // namespace unjag::detail
