// Tells apart the rows that were made from one source row, by `windows`, `flat_map` or a repeated index.
//
// Those rows form a tree, with the source row at its root. Each operation that makes several rows from one adds a
// level, and a *step* is the index of a child among its siblings. A row's *lineage* is its steps from the root. Random
// draws are keyed on it, and the way back uses it to find the windows that belong together.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../core/random.hpp"

namespace unjag::detail {

/// A sequence of steps, packed into 64 bits from the top: the bits of each step, then a 1 to mark the end, then zeros.
/// `depth()` is the number of bits in use, and `order()` sorts paths lexicographically by their steps.
struct path {
  static constexpr std::uint64_t root = std::uint64_t{1} << 63U;
  static constexpr unsigned most_bits = 63;

  std::uint64_t bits = root;

  [[nodiscard]] constexpr unsigned depth() const { return most_bits - static_cast<unsigned>(std::countr_zero(bits)); }
  [[nodiscard]] constexpr bool at_root() const { return bits == root; }
  [[nodiscard]] constexpr auto order() const { return std::pair(bits & (bits - 1), depth()); }
  constexpr bool operator==(const path&) const = default;

  /// Appends a step of `width` bits. A path that no longer fits becomes a hash, which still tells rows apart but
  /// doesn't keep their order.
  [[nodiscard]] constexpr path then(std::uint64_t step, unsigned width) const {
    if (depth() + width > most_bits) return {mix(bits + width, step) | 1U};
    return {(bits & (bits - 1)) | (2 * step + 1) << (most_bits - depth() - width)};
  }
  [[nodiscard]] constexpr path then(path more) const {
    if (more.at_root()) return *this;
    return then(more.bits >> (most_bits - more.depth()) >> 1U, more.depth());
  }
  /// Appends a step when the number of siblings is unknown: 6 bits for its width, and then its own bits.
  [[nodiscard]] constexpr path then_any(std::uint64_t step) const {
    const auto width = static_cast<unsigned>(std::bit_width(smaller(step, root - 1)));
    return then(width, 6).then(step, width);
  }

  /// A prefix of 16 ones, reserved to mark identities as belonging to another dataset or batch. An ordinary path can
  /// start with it only if at least 65,536 rows were made from one source row.
  static constexpr path apart() { return path().then(0xffff, 16); }

  /// The leading steps of the form `apart().then_any(dataset)`. They identify which of several concatenated datasets a
  /// packed document's source row number refers to.
  [[nodiscard]] constexpr path source() const {
    unsigned end = 0;
    while (end + 22 <= depth() && bits << end >> 48U == 0xffff) {
      end = smaller(depth(), end + 22 + static_cast<unsigned>(bits << (end + 16) >> 58U));
    }
    return path().then(bits >> (most_bits - end) >> 1U, end);
  }
};

/// How a row was made from its parent. A *copy* is a sequence of its own. A *cut*, such as a window, is a range of one
/// sequence that it shares with its siblings.
enum class descent : std::uint8_t { copy, cut };

/// The path from a source row to one row, and which of its steps are cuts. An only child adds no step, so it keeps its
/// parent's random draws.
class lineage {
 public:
  /// A depth greater than that of any step.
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

  /// Whether other rows were made from the same source row, and whether any step since that row was a cut.
  [[nodiscard]] constexpr bool has_siblings() const { return steps_.depth() > floor_; }
  [[nodiscard]] constexpr bool is_cut() const { return (cuts_ & from_depth(floor_)) != 0; }

  /// The depth at which the last step starts.
  [[nodiscard]] constexpr std::uint8_t last_step() const { return static_cast<std::uint8_t>(last_); }

  /// The lineage after `renumbered()`, which makes this row a source row. The steps are kept, because packed documents
  /// keep their old source rows and still need them.
  [[nodiscard]] constexpr lineage renumbered() const { return {steps_, cuts_, steps_.depth(), last_}; }

  /// The path that identifies a sequence in this row. Cuts at depth `since` or deeper only divided that sequence, so
  /// they are left out, and all its windows get one identity. Steps from before a renumbering count only `of_document`,
  /// that is, for a packed one.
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

  [[nodiscard]] UNJAG_NOINLINE constexpr path appended_to(path start, unsigned since, bool of_document) const {
    return start.then(identity(since, of_document));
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
  /// The depth at the last renumbering.
  unsigned floor_ = 0;
  unsigned last_ = 0;
};

}  // namespace unjag::detail
