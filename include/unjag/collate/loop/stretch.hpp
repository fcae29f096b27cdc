// Writes one stretch of tokens, or of padding, into every output that has a value for each token.
//
// Formulas run in loops of a constant number of lanes, which compilers turn into vectors at -O2. A step may store past
// the end of its stretch, since the next one overwrites that, but a formula is only ever asked about real tokens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../../kernel/copy.hpp"
#include "../formula.hpp"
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

/// Items of several elements are copied a stretch at a time.
template <class O>
concept copies_in_bulk = copies_tokens<O> && !fits_lanes<O>;

inline namespace UNJAG_DETAIL_BUILD {

/// An output's tensor, and its formula with the values of one row. Unless `Always`, a null tensor is left out.
template <class O, bool Always, class Formula>
struct token_writer {
  using T = typename O::element_type;

  T* out;
  Formula formula;
  std::size_t width;

  /// `values` is the field's own, and `lanes` the same as a formula sees them. Lanes past `last` repeat that one.
  template <class Vectors, bool Whole, class In, class Value>
  UNJAG_INLINE void step([[maybe_unused]] const stretch_place& at, [[maybe_unused]] std::size_t first, [[maybe_unused]] const In* values,
                         [[maybe_unused]] const Value (&lanes)[Vectors::lanes], [[maybe_unused]] int last) const {
    if constexpr (fits_lanes<O>) {
      if (!Always && out == nullptr) return;
      T* const cells = out + at.cell + first;
      // Without this, stores that take turns among several tensors are slower than a pass for each.
      kernel::prefetch<divide_up(Vectors::lanes * sizeof(T), kernel::cache_line)>(cells, 8 * kernel::cache_line);
      if constexpr (copies_tokens<O>) {
        Vectors::template convert<Vectors::lanes>(cells, values);
      } else {
        UNJAG_EACH_LANE
        for (int lane = 0; lane < int{Vectors::lanes}; ++lane)
          cells[lane] = cast_to<T>(formula(at.token<typename O::index>(lanes[lane], first, Whole ? lane : smaller(lane, last))));
      }
    }
  }

  template <class Value, class In>
  UNJAG_INLINE void write([[maybe_unused]] const stretch_place& at, [[maybe_unused]] std::size_t token, [[maybe_unused]] const In& value) const {
    if (!Always && out == nullptr) return;
    [[maybe_unused]] const std::size_t cell = at.cell + token;
    if constexpr (copies_tokens<O>) {
      if constexpr (fits_lanes<O>) out[cell] = cast_to<T>(value);
    } else if constexpr (const auto made = formula(at.token<typename O::index>(cast_to<Value>(value), token, 0));
                         array_size<std::remove_const_t<decltype(made)>> == unknown_size) {
      out[cell] = cast_to<T>(made);
    } else {
      UNJAG_UNROLL
      for (std::size_t i = 0; i < O::per_cell; ++i) out[O::planar ? plane_start(at.cell) + i * width + token : cell * O::per_cell + i] = cast_to<T>(made[i]);
    }
  }

  template <class Segment>
  UNJAG_INLINE void copy_items([[maybe_unused]] std::size_t cell, [[maybe_unused]] const Segment& part) const {
    if constexpr (copies_in_bulk<O>) {
      if (!Always && out == nullptr) return;
      if (part.repeats) return kernel::fill(out + cell * O::per_cell, cast_to<T>(*part.data), part.length * O::per_cell);
      kernel::copy(out + cell * O::per_cell, part.data, part.length * O::per_cell);
    }
  }

 private:
  /// Each line has a plane for each value of the array. A flat tensor is one line.
  [[nodiscard]] UNJAG_INLINE std::size_t plane_start(std::size_t cell) const {
    return cell < width ? cell : cell + cell / width * width * (O::per_cell - 1);
  }
};

/// No step stores from `limit` on. `Kind` is the field's.
template <class Vectors, class Kind, bool MayRepeat, class Segment, class... Writers>
UNJAG_INLINE void write_stretch(const Segment& part, const stretch_place& at, [[maybe_unused]] std::size_t limit, const Writers&... writers) {
  using Value = token_value<Kind>;
  constexpr bool has_values = !std::same_as<Value, no_value>;
  using In = std::conditional_t<has_values, typename Kind::element_type, no_value>;
  constexpr std::size_t lanes = Vectors::lanes;
  const std::size_t length = part.length;

  (writers.copy_items(at.cell, part), ...);
  if constexpr (lanes > 1 && (!has_values || kernel::lane<In>)) {
    const auto step = [&]<bool Whole>(std::bool_constant<Whole> /*whole*/, std::size_t first, const In* values) UNJAG_INLINE_LAMBDA {
      alignas(kernel::cache_line) Value seen[lanes];
      if constexpr (has_values) Vectors::template convert<lanes>(seen, values);
      (writers.template step<Vectors, Whole>(at, first, values, seen, static_cast<int>(length) - 1), ...);
    };
    // The compiler knows which stretches of a pattern are special, and leaves the steps out of those.
    if (!part.special) {
      alignas(kernel::cache_line) In few[lanes];
      const bool repeats = has_values && MayRepeat && part.repeats;
      if (length >= lanes) {
        const In* values = few;
        if constexpr (has_values) {
          if (repeats) kernel::scalar::load_first(few, part.data, 1);
          values = repeats ? few : part.data;
        }
        return kernel::in_blocks<lanes>(length, [&](std::size_t first) UNJAG_INLINE_LAMBDA {
          step(std::true_type{}, first, values + (repeats || !has_values ? 0 : first));
        });
      }
      bool loaded = at.cell + lanes <= limit;
      if constexpr (has_values) loaded = loaded && Vectors::load_first(few, part.data, repeats ? 1 : length);
      if (loaded) return step(std::false_type{}, 0, few);
    }
  }
  std::size_t token = 0;
  do {
    In value{};
    if constexpr (has_values) value = part.data[MayRepeat && part.repeats ? 0 : token];
    (writers.template write<Value>(at, token, value), ...);
  } while (++token < length);
}

/// Exactly those cells, which are in one line.
template <class O>
void pad_cells(const O& one, typename O::element_type* out, consecutive cells, std::size_t width, bool past_cache) {
  using T = typename O::element_type;
  if (out == nullptr || cells.count == 0) return;
  const auto fill = [&](T* first, std::size_t count) {
    for_speed && past_cache ? kernel::fill_past_cache(first, *one.pad, count) : kernel::fill(first, *one.pad, count);
  };
  if constexpr (O::planar) {
    T* const first = out + cells.first + cells.first / width * width * (O::per_cell - 1);
    for (std::size_t plane = 0; plane < O::per_cell; ++plane) fill(first + plane * width, cells.count);
  } else {
    fill(out + cells.first * O::per_cell, cells.count * O::per_cell);
  }
}

template <class Vectors, class O>
UNJAG_INLINE void pad_step([[maybe_unused]] typename O::element_type pad, [[maybe_unused]] typename O::element_type* cells) {
  kernel::prefetch<divide_up(Vectors::lanes * sizeof pad, kernel::cache_line)>(cells, 8 * kernel::cache_line);
  UNJAG_EACH_LANE
  for (std::size_t lane = 0; lane < Vectors::lanes; ++lane) cells[lane] = pad;
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
