// What a destination remembers of its padding, so that the next batch needn't write that again.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../../core/buffer.hpp"
#include "../loop/engine.hpp"

namespace unjag::detail {

/// A tensor's address, element size and pad value. If any of them differs from the last batch's, the old padding is of
/// no use, and all cells are written.
struct padding_print {
  const void* tensor = nullptr;
  std::size_t cell_bytes = 0;
  std::size_t elements = 0;  ///< of a cell, or of a block table's line
  std::size_t axis = 0;
  std::uint64_t value = 0;

  bool operator==(const padding_print&) const = default;
};

template <class O>
concept prints_padding =
    written_per<O> == per::token && kernel::lane<typename O::element_type> && !O::planar && !keeps_cell_live<O>;

template <class Design, class O>
padding_print print_of([[maybe_unused]] const O& one, [[maybe_unused]] const void* tensor,
                       [[maybe_unused]] std::size_t own = 0) {
  using T = typename O::element_type;
  if constexpr (prints_padding<O>) {
    return {tensor, sizeof(T), O::per_cell, Design::template axis_of<O>(),
            std::bit_cast<kernel::unsigned_bits<T>>(*one.pad)};
  } else if constexpr (updates_lines<O>) {
    return {tensor, sizeof(T), own, Design::no_axis, std::bit_cast<kernel::unsigned_bits<T>>(one.padding())};
  }
  return {};
}

/// Short lines are padded in less time than it takes to look them up.
template <class... Outputs>
constexpr std::size_t remembered_lines(std::size_t axis, const extents& shape) {
  using design = blueprint<Outputs...>;
  constexpr auto unprintable = design::axes_with({(written_per<Outputs> == per::token && !prints_padding<Outputs>)...});
  if (design::forms[axis] == form::flat || unprintable[axis] ||
      saturating_multiply(shape.width, design::token_bytes[axis]) <= 2048)
    return 0;
  return design::forms[axis] == form::nested ? shape.rows * shape.lists : shape.rows;
}

// A history is asked to `reserve` for a measured batch, which is its last chance to fail; for the `spacing` of the
// sections in an owned block; and to `begin` at some addresses, when it gives the loop what it knows of each axis.
// Its `lines` are what it knows of block tables.

/// Remembers nothing.
struct no_history {
  static constexpr bool remembers = false;

  static constexpr status reserve(const auto& /*shape*/) { return {}; }
  template <class Shape>
  UNJAG_INLINE static constexpr const Shape& spacing(const Shape& shape UNJAG_LIFETIME) {
    return shape;  // NOLINT(bugprone-return-const-ref-from-parameter)
  }
  static constexpr const axis_history* begin(const auto&... /*unused*/) { return nullptr; }
  static constexpr known_line* lines() { return nullptr; }
  static constexpr void forget() {}
};

/// For batches of any size. It keeps the last batch's margins while the loop notes the next one's.
class growing_history {
 public:
  static constexpr bool remembers = true;

  growing_history() = default;
  explicit growing_history(allocator memory)
      : before_(memory), after_(memory), axes_(memory), tensors_(memory), lines_(memory) {}

  template <class... Outputs>
  status reserve(const batch_shape<Outputs...>& shape) {
    const auto& shapes = batch_access::layouts(shape);
    std::size_t lines = 0;
    for (std::size_t axis = 0; axis < shapes.size(); ++axis) lines += remembered_lines<Outputs...>(axis, shapes[axis]);
    if (axes_.size() != shapes.size()) {
      UNJAG_TRY(axes_.assign(shapes.size(), {}));
    }
    if (tensors_.size() != sizeof...(Outputs)) {
      UNJAG_TRY(tensors_.assign(sizeof...(Outputs), {}));
    }
    const std::size_t known = lines_.size();
    UNJAG_TRY(lines_.resize(saturating_multiply(shape.size(), blueprint<Outputs...>::line_updaters::size)));
    for (std::size_t line = known; line < lines_.size(); ++line) lines_[line] = {};
    before_.shrink_to(0);
    return before_.resize(lines);
  }

  /// A section keeps the most room that it has needed, so that the tensors after it stay where they are.
  template <class... Outputs>
  batch_shape<Outputs...> spacing(batch_shape<Outputs...> shape) const {
    for (std::size_t section = 0; section < sizeof...(Outputs); ++section) {
      std::size_t& bytes = batch_access::sizes(shape)[section];
      const std::size_t spare = aligned_bytes(larger(bytes, tensors_[section].room)) - aligned_bytes(bytes);
      batch_access::storage(shape) = saturating_add(batch_access::storage(shape), spare);
      bytes += spare;
    }
    return shape;
  }

  template <class... Outputs>
  const axis_history* begin(const auto& outputs, const batch_shape<Outputs...>& shape, void* const* sections) {
    using design = blueprint<Outputs...>;
    const std::array<padding_print, sizeof...(Outputs)> prints{
        print_of<design>(output_in<Outputs>(outputs), sections[design::template section_of<Outputs>],
                         batch_access::own_extent<Outputs>(shape))...};
    for (std::size_t section = 0; section < prints.size(); ++section) {
      if (tensors_[section].print != prints[section]) forget();
      tensors_[section] = {prints[section], larger(tensors_[section].room, batch_access::sizes(shape)[section])};
    }
    std::swap(before_, after_);
    margins* next = after_.data();
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const extents& own = batch_access::layouts(shape)[axis];
      const std::size_t lines = remembered_lines<Outputs...>(axis, own);
      axes_[axis] = lines == 0 ? axis_history{} : axis_history{axes_[axis].next, {next, lines, own.width}};
      next += lines;
    }
    return axes_.data();
  }

  known_line* lines() { return lines_.data(); }

  void forget() {
    std::fill(lines_.begin(), lines_.end(), known_line{});
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) axes_[axis] = {};
  }

 private:
  struct tensor_history {
    padding_print print;
    std::size_t room = 0;
  };

  buffer<margins> before_;
  buffer<margins> after_;
  buffer<axis_history> axes_;
  buffer<tensor_history> tensors_;
  buffer<known_line> lines_;
};

}  // namespace unjag::detail
