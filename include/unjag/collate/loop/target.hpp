// Where the second loop writes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "measurer.hpp"
#include "stretch.hpp"
#include "trace.hpp"

namespace unjag::detail {

/// All the outputs of a batch, for one of them that works with others.
template <class... Outputs>
struct siblings {
  using design = blueprint<Outputs...>;

  const prepared<Outputs...>& plan;
  void* const* sections = nullptr;

  /// Null if the destination leaves it out.
  template <class O>
  [[nodiscard]] UNJAG_INLINE typename O::element_type* tensor() const {
    return static_cast<typename O::element_type*>(sections[design::template section_of<O>]);
  }

  /// Calls `visit(output, its tensor)`.
  template <class Visit>
  UNJAG_INLINE void for_each_output(Visit visit) const {
    (visit(output_in<Outputs>(plan.outputs), tensor<Outputs>()), ...);
  }

  /// The multiple at which each document of a field starts.
  template <class F>
  [[nodiscard]] std::size_t spacing_of(F /*field*/) const {
    if constexpr (lists<typename design::axes, axis<F>>) return plan.sizes.spacing(design::template axis_along<F>());
    return 1;
  }
};

/// Where a batch goes.
template <class... Outputs>
struct target : siblings<Outputs...> {
  const batch_layouts<Outputs...>& shape;
  const axis_history* history;  ///< of each axis, for a retained destination
  known_line* lines;            ///< and for each row, one of each output that `updates_lines`

  template <class O>
  [[nodiscard]] UNJAG_INLINE known_line& known(std::size_t row) const {
    using updaters = typename blueprint<Outputs...>::line_updaters;
    return lines[row * updaters::size + listing<updaters, field_of<O>>::index];
  }

  [[nodiscard]] UNJAG_INLINE const extents& axis(std::size_t number) const {
    return batch_access::layouts(shape)[number];
  }
};

/// What a destination asks of the loop.
struct write_mode {
  tracing traces;
  bool remembers;         ///< it has a history
  bool always;            ///< no tensor is left out
  std::uint64_t strided;  ///< a bit for each output whose section is a `strided_pointer` to its tensor

  [[nodiscard]] constexpr bool has_strides(std::size_t section) const {
    return section < 64 && (strided >> section & 1U) != 0;
  }
};

/// What an output's tensor is written through.
template <write_mode Mode, class O, class... Outputs>
UNJAG_INLINE auto pointer_to(const siblings<Outputs...>& to) {
  constexpr std::size_t section = blueprint<Outputs...>::template section_of<O>;
  if constexpr (Mode.has_strides(section)) {
    return *static_cast<const strided_pointer<typename O::element_type>*>(to.sections[section]);
  } else {
    return to.template tensor<O>();
  }
}

/// How much of a batch the rows before `row` fill. An executor's task starts and ends at one of these.
template <class Design>
struct progress {
  std::size_t row = 0;
  std::array<axis_cursor, Design::no_axis> axes{};
  typename Design::counts counts{};

  bool operator==(const progress&) const = default;
};

inline namespace UNJAG_DETAIL_BUILD {

/// An output and the pointer to its tensor, copied into the loop's locals.
template <class O, bool Always, class Pointer, per = written_per<O>>
struct at_hand {
  const O& one;
  Pointer out;

  UNJAG_INLINE at_hand(const O& output, Pointer tensor, std::size_t /*width*/) : one(output), out(tensor) {}
  [[nodiscard]] UNJAG_INLINE bool wanted() const { return Always || out != nullptr; }
};

template <class O, bool Always, class Pointer>
struct at_hand<O, Always, Pointer, per::token> : token_writer<O, Always, Pointer> {
  UNJAG_INLINE at_hand(const O& one, Pointer tensor, std::size_t columns)
      : token_writer<O, Always, Pointer>{tensor, formula_of(one), *one.pad, columns} {}
};

template <write_mode Mode, class Target, class O>
using hand_of = at_hand<O, Mode.always, decltype(pointer_to<Mode, O>(std::declval<const Target&>()))>;

template <write_mode Mode, class Target, class... O>
struct all_at_hand : hand_of<Mode, Target, O>... {
  UNJAG_INLINE all_at_hand([[maybe_unused]] const Target& to, [[maybe_unused]] std::size_t columns)
      : hand_of<Mode, Target, O>(output_in<O>(to.plan.outputs), pointer_to<Mode, O>(to), columns)... {}

  template <class Wanted>
  [[nodiscard]] UNJAG_INLINE const hand_of<Mode, Target, Wanted>& get() const {
    return *this;
  }
};

template <write_mode Mode, class Target, class... O>
all_at_hand<Mode, Target, O...> hand_for(type_list<O...>);

/// Calls `pad(some)` for the cells, but not for those that a retained destination knows to hold padding.
template <write_mode Mode, class Pad>
UNJAG_INLINE void for_each_unpadded([[maybe_unused]] const auto& to, [[maybe_unused]] std::size_t axis,
                                    consecutive cells, Pad pad) {
  const auto pad_any = [&](consecutive some) UNJAG_INLINE_LAMBDA {
    if (some.count != 0) pad(some);
  };
  if constexpr (Mode.remembers) return to.history[axis].for_each_unknown(cells, pad_any);
  pad_any(cells);
}

/// Pads cells of one line, and stores nowhere else.
template <write_mode Mode, class Target, class... O>
UNJAG_NOINLINE void pad_exactly([[maybe_unused]] const Target& to, [[maybe_unused]] std::size_t axis,
                                [[maybe_unused]] consecutive cells, type_list<O...> /*outputs*/) {
  if constexpr (sizeof...(O) != 0) {
    const all_at_hand<Mode, Target, O...> outputs(to, to.axis(axis).width);
    for_each_unpadded<Mode>(to, axis, cells, [&](consecutive some) UNJAG_INLINE_LAMBDA {
      (outputs.template get<O>().pad_cells(some), ...);
    });
  }
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
