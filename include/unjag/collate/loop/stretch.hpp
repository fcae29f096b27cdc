// Writes one stretch of tokens, or of padding, into every output that has a value for each token.
//
// Formulas run in loops of a constant number of lanes, which compilers turn into vectors at -O2. A step may store past
// the end of its stretch, since the next one overwrites that, but a formula is only ever asked about real tokens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../../kernel/copy.hpp"
#include "../forms/formula.hpp"
#include "blueprint.hpp"

namespace unjag::detail {

/// What the tokens of a stretch share, and where they start.
struct stretch_place {
  std::size_t cell;
  std::size_t position;
  std::size_t offset;
  std::size_t document;
  int part;
  bool special;

  /// The token `lane` places after the one at `first`.
  template <class Index, class Value>
  [[nodiscard]] UNJAG_INLINE constexpr token_info<Value, Index> token(Value value, std::size_t first, int lane) const {
    using wrapping = std::make_unsigned_t<Index>;
    const auto steps = static_cast<wrapping>(lane);
    return {value,
            static_cast<Index>(static_cast<wrapping>(position + first) + steps),
            static_cast<Index>(static_cast<wrapping>(offset + first) + steps),
            static_cast<Index>(document),
            part,
            special};
  }
};

/// What a step has in the lanes after the last token.
enum class after_last : std::uint8_t {
  nothing,  ///< it has no such lanes
  copies,   ///< of that token, which later steps overwrite
  padding,
};

template <class Kind>
using leaf_list = std::conditional_t<nested_token_kind<Kind>, typename Kind::item, Kind>;

/// Items of several elements are copied a stretch at a time.
template <class O>
concept copies_in_bulk = copies_tokens<O> && !fits_lanes<O>;

inline namespace UNJAG_DETAIL_BUILD {

inline constexpr no_value no_formula;

template <class O>
UNJAG_INLINE constexpr const auto& formula_of(const O& one) {
  if constexpr (copies_tokens<O>) {
    return no_formula;
  } else {
    return one.formula;
  }
}

/// An output's tensor and formula. Unless `Always`, a null tensor is left out.
template <class O, bool Always, class Pointer,
          class Formula = local_copy<std::remove_cvref_t<decltype(formula_of(std::declval<O>()))>>>
struct token_writer {
  using T = typename O::element_type;

  Pointer out;
  Formula formula;
  T pad;
  std::size_t width;

  [[nodiscard]] UNJAG_INLINE bool wanted() const { return Always || out != nullptr; }

  /// The same writer, with the formula bound to one row of each of the other fields that it reads.
  template <class... Rows>
  [[nodiscard]] UNJAG_INLINE auto given(const Rows&... rows) const {
    // Made in place: copying it would stall on the stores that have just filled it.
    const auto bind = [&]() UNJAG_INLINE_LAMBDA {
      return [&own = formula, rows...](const auto& token) UNJAG_INLINE_LAMBDA { return own(token, viewed(rows)...); };
    };
    return token_writer<O, Always, Pointer, decltype(bind())>{out, bind(), pad, width};
  }

  template <class Vectors>
  UNJAG_INLINE void pad_step([[maybe_unused]] std::size_t cell) const {
    if constexpr (fits_lanes<O>) {
      if (!wanted()) return;
      T* const cells = ahead_of<Vectors>(cell);
      UNJAG_EACH_LANE
      for (std::size_t lane = 0; lane < Vectors::lanes; ++lane) cells[lane] = pad;
    }
  }

  UNJAG_INLINE void pad_items([[maybe_unused]] consecutive cells) const {
    if constexpr (!fits_lanes<O>) pad_cells(cells);
  }

  /// Exactly those cells, which are in one line.
  UNJAG_INLINE void pad_cells(consecutive cells) const {
    if (!wanted()) return;
    for (std::size_t plane = 0; plane < (O::planar ? O::per_cell : 1); ++plane) {
      const Pointer first = out + (O::planar ? plane_start(cells.first) + plane * width : cells.first * O::per_cell);
      const std::size_t count = cells.count * (O::planar ? 1 : O::per_cell);
      kernel::fill(first, pad, count);
    }
  }

  /// `values` is the field's own, and `lanes` the same as a formula sees them.
  template <class Vectors, after_last After, class In, class Value>
  UNJAG_INLINE void step([[maybe_unused]] const stretch_place& at, [[maybe_unused]] std::size_t first,
                         [[maybe_unused]] const In* values, [[maybe_unused]] const Value (&lanes)[Vectors::lanes],
                         [[maybe_unused]] int last) const {
    if constexpr (fits_lanes<O>) {
      if (!wanted()) return;
      T* const cells = ahead_of<Vectors>(at.cell + first);
      if constexpr (copies_tokens<O> && After != after_last::padding &&
                    (sizeof(T) <= sizeof(Value) || Vectors::bytes <= 16)) {
        Vectors::template convert<Vectors::lanes>(cells, values);
      } else {
        // Compilers are poor at loops whose elements shrink.
        constexpr bool shrinks = sizeof(T) < 4 && kernel::built_in<T> && Vectors::bytes > 16;
        using Made = std::conditional_t<shrinks, int, T>;
        alignas(kernel::cache_line) Made made[Vectors::lanes];
        Made* const next = [&]() UNJAG_INLINE_LAMBDA {
          if constexpr (shrinks)
            return +made;
          else
            return cells;
        }();
        const Made padding = pad;
        UNJAG_EACH_LANE
        for (int lane = 0; lane < int{Vectors::lanes}; ++lane) {
          const Made own = value_of(at, lanes[lane], first, After == after_last::nothing ? lane : smaller(lane, last));
          next[lane] = After != after_last::padding || lane <= last ? own : padding;
        }
        if constexpr (shrinks) Vectors::template convert<Vectors::lanes>(cells, std::as_const(made));
      }
    }
  }

  template <class Value, class In>
  UNJAG_INLINE void write([[maybe_unused]] const stretch_place& at, [[maybe_unused]] std::size_t token,
                          [[maybe_unused]] const In& value) const {
    if (!wanted()) return;
    [[maybe_unused]] const std::size_t cell = at.cell + token;
    if constexpr (copies_tokens<O>) {
      if constexpr (fits_lanes<O>) out[cell] = cast_to<T>(value);
    } else if constexpr (auto made = formula(at.token<typename O::index>(cast_to<Value>(value), token, 0));
                         array_size<decltype(made)> == unknown_size) {
      out[cell] = cast_to<T>(made);
    } else {
      UNJAG_UNROLL
      for (std::size_t i = 0; i < O::per_cell; ++i)
        out[O::planar ? plane_start(at.cell) + i * width + token : cell * O::per_cell + i] = cast_to<T>(made[i]);
    }
  }

  UNJAG_INLINE void write_constant([[maybe_unused]] std::size_t cell) const {
    if constexpr (keeps_cell_live<O>) {
      if (wanted()) out[cell] = formula();
    }
  }

  static constexpr std::size_t item_bytes = copies_in_bulk<O> ? O::per_cell * sizeof(T) : 0;

  UNJAG_INLINE void copy_item([[maybe_unused]] std::size_t cell, [[maybe_unused]] const auto& part,
                              [[maybe_unused]] std::size_t token) const {
    if constexpr (copies_in_bulk<O>) {
      if constexpr (is_strided_pointer<Pointer>) {
        kernel::copy(out + (cell + token) * O::per_cell, part.data + token * O::per_cell, O::per_cell);
      } else if (wanted()) {
        kernel::scalar::convert<O::per_cell>(out + (cell + token) * O::per_cell, part.data + token * O::per_cell);
      }
    }
  }

  UNJAG_INLINE void copy_items([[maybe_unused]] std::size_t cell, [[maybe_unused]] const auto& part) const {
    if constexpr (copies_in_bulk<O>) {
      if (!wanted()) return;
      if (part.repeats)
        return kernel::fill(out + cell * O::per_cell, cast_to<T>(*part.data), part.length * O::per_cell);
      kernel::copy(out + cell * O::per_cell, part.data, part.length * O::per_cell);
    }
  }

  [[nodiscard]] UNJAG_INLINE T value_of([[maybe_unused]] const stretch_place& at, auto value,
                                        [[maybe_unused]] std::size_t first, [[maybe_unused]] int lane) const {
    if constexpr (copies_tokens<O>) {
      return cast_to<T>(value);
    } else {
      return cast_to<T>(formula(at.token<typename O::index>(value, first, lane)));
    }
  }

 private:
  /// Without a prefetch, stores that take turns among several tensors are slower than a pass for each.
  template <class Vectors>
  [[nodiscard]] UNJAG_INLINE T* ahead_of(std::size_t cell) const {
    kernel::prefetch<divide_up(Vectors::lanes * sizeof(T), kernel::cache_line)>(out + cell, 8 * kernel::cache_line);
    return out + cell;
  }

  /// Each line has a plane for each value of the array. A flat tensor is one line.
  [[nodiscard]] UNJAG_INLINE std::size_t plane_start(std::size_t cell) const {
    return cell < width ? cell : cell + cell / width * width * (O::per_cell - 1);
  }
};

/// Writes the tokens of a field of this `Kind`.
template <class Vectors, class Kind>
class stretch_writer {
  using Value = token_value<Kind>;
  static constexpr bool has_values = !std::same_as<Value, no_value>;
  using In = std::conditional_t<has_values, typename Kind::element_type, no_value>;
  static constexpr std::size_t lanes = Vectors::lanes;
  static constexpr bool takes_steps = lanes > 1 && (!has_values || kernel::lane<In>);

 public:
  /// No step stores from `limit` on.
  template <bool MayRepeat, class Segment, class... Writers>
  UNJAG_INLINE static void write(const Segment& part, const stretch_place& at, [[maybe_unused]] std::size_t limit,
                                 const Writers&... writers) {
    const std::size_t length = part.length;
    const bool repeats = MayRepeat && part.repeats;
    std::size_t done = 0;
    // A few small items aren't worth a call, and then one loop serves all outputs.
    if constexpr (constexpr std::size_t item_bytes = (Writers::item_bytes + ...);
                  optimised && for_speed && item_bytes != 0 && item_bytes <= 32) {
      if (length <= kernel::most_lanes && !repeats) {
        do {
          (writers.copy_item(at.cell, part, done), ...);
          write_token(part, at, done, done, writers...);
        } while (++done < length);
        return;
      }
    }
    (writers.copy_items(at.cell, part), ...);
    // Special tokens come one or two at a time. The compiler knows which stretches they are, and emits no vector code
    // there.
    if constexpr (takes_steps) {
      if (!part.special && !repeats) {
        const bool overruns = at.cell + length + lanes <= limit && loads(part);
        // The last step is a partial one if that is cheap, and otherwise overlaps the one before.
        done = Vectors::template masks<In> && overruns ? (length - 1) / lanes * lanes : length >= lanes ? length : 0;
        for (std::size_t next = 0; next < done; next += lanes)
          step<after_last::nothing>(part, at, smaller(next, done - lanes), writers...);
        if (done == length) return;
        if (overruns) return step<after_last::copies>(part, at, done, writers...);
      }
    }
    do {
      write_token(part, at, done, repeats ? 0 : done, writers...);
    } while (++done < length);
  }

  template <class... Writers>
  UNJAG_INLINE static void write_token([[maybe_unused]] const auto& part, const stretch_place& at, std::size_t token,
                                       [[maybe_unused]] std::size_t index, const Writers&... writers) {
    In value{};
    if constexpr (has_values) value = part.data[index];
    (writers.template write<Value>(at, token, value), ...);
  }

  static constexpr bool writes_lines = takes_steps && has_values && Vectors::template masks<In>;

  /// A line that is one stretch, in partial steps.
  template <after_last After, class... Writers>
  UNJAG_INLINE static void write_line(const auto& part, const stretch_place& at, std::size_t width,
                                      const Writers&... writers) {
    std::size_t first = 0;
    do {
      step<After>(part, at, first, writers...);
    } while ((first += lanes) < width);
  }

  /// Whether partial steps may read a stretch.
  UNJAG_INLINE static bool loads([[maybe_unused]] const auto& part) {
    if constexpr (has_values) return Vectors::loads_up_to(part.data + part.length - 1);
    return true;
  }

 private:
  template <after_last After, class... Writers>
  UNJAG_INLINE static void step(const auto& part, const stretch_place& at, std::size_t first,
                                const Writers&... writers) {
    alignas(kernel::cache_line) In few[lanes];
    alignas(kernel::cache_line) Value seen[lanes];
    const In* values = few;
    const int last = static_cast<int>(part.length - first) - 1;
    if constexpr (has_values) {
      if constexpr (After == after_last::nothing) {
        values = part.data + first;
      } else {
        Vectors::load_first(few, part.data + (After == after_last::copies ? first : smaller(first, part.length - 1)),
                            last + 1, part.data[part.length - 1]);
      }
      Vectors::template convert<lanes>(seen, values);
    }
    (writers.template step<Vectors, After>(at, first, values, seen, last), ...);
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
