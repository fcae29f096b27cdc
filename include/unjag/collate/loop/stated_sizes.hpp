// Sizes that come from outside the collator: from a model's signature, or from the shapes of a destination.
#pragma once

#include <cstddef>
#include <optional>

#include "engine.hpp"

namespace unjag::detail {

/// Two sizes for one axis. The caller words the error.
struct size_conflict {
  std::size_t given;
  std::size_t other;
  bool stated_before;  ///< `other` was stated here too, and is not the collator's
};

template <class Design>
class stated_sizes : public no_constraints {
 public:
  static constexpr bool adds_rows = true;

  [[nodiscard]] constexpr std::size_t rows(std::size_t own) const { return widths_.back().value_or(own); }

  constexpr bool impose(auto& shapes) const {
    bool all_fit = true;
    for (std::size_t axis = 0; axis != Design::no_axis; ++axis) {
      extents& own = shapes[axis];
      own.width = widths_[axis].value_or(own.width);
      own.breadth = breadths_[axis].value_or(own.breadth);
      const bool flat = Design::forms[axis] == form::flat;
      const std::uint64_t needed = flat ? own.tokens + own.gaps : own.longest;
      own.filler_unknown |= flat && own.width != needed && !knows_filler_[axis];
      all_fit &= own.width >= needed && own.breadth >= own.widest;
    }
    return all_fit;
  }

  /// States extent `index` of an output, if that is a width or follows from the size of the batch. With `Packs`, the
  /// number of documents doesn't.
  template <bool Packs = false, class O, class Sizer>
  constexpr std::optional<size_conflict> state(const O& one, std::size_t index, std::size_t size, const Sizer& sizes) {
    constexpr std::size_t axis = Design::template axis_of<O>();
    typename Sizer::layouts unsized{};
    sizes.choose_widths(unsized);
    // The shape of a layout with unlikely sizes shows which extent is which.
    constexpr std::size_t unlikely = 1'000'003;
    layout<Design::forms[axis]> probe;
    probe.rows = unlikely;
    probe.width = unlikely + 10;
    probe.breadth = unlikely + 20;
    probe.own = probe.lists = unlikely + 30;
    probe.documents = Packs || Design::nested[axis] ? probe.own : probe.rows;
    probe.counts_filler = unsized[axis].counts_filler;
    const std::size_t extent = one.shape(probe)[index];
    if (extent < unlikely && extent != size) return size_conflict{size, extent, false};
    if (const std::size_t more = extent - probe.rows; more <= 2)
      return fix(Design::no_axis, larger(size, more) - more, sizes);
    if (extent == probe.breadth) {
      breadths_[axis] = unsized[axis].widest = size;
      sizes.choose_widths(unsized);
      if (unsized[axis].breadth != size) return size_conflict{size, unsized[axis].breadth, false};
    }
    return extent == probe.width ? fix(axis, size, sizes) : std::nullopt;
  }

 private:
  template <class Sizer>
  constexpr std::optional<size_conflict> fix(std::size_t axis, std::size_t size, const Sizer& sizes) {
    if (widths_[axis].value_or(size) != size) return size_conflict{size, *widths_[axis], true};
    for (std::size_t other = 0; other < widths_.size(); ++other) {
      if (Sizer::share_width(axis, other)) widths_[other] = size;
    }
    knows_filler_[axis] = sizes.knows_filler(axis);
    typename Sizer::layouts shapes{};
    shapes[axis].tokens = shapes[axis].longest = shapes[axis].rows = size;
    sizes.choose_widths(shapes);
    const std::size_t made = axis == Design::no_axis ? sizes.batch_size(size) : shapes[axis].width;
    return made == size ? std::nullopt : std::optional(size_conflict{size, made, false});
  }

  /// The width of each axis, and then the batch's size.
  typename Design::template for_each_axis<std::optional<std::size_t>> widths_{};
  typename Design::template for_each_axis<std::optional<std::size_t>> breadths_{};
  typename Design::template for_each_axis<bool> knows_filler_{};
};

}  // namespace unjag::detail
