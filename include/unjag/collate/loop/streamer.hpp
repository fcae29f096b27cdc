// Writes the tokens and padding of an axis that is too large for the cache, with streaming stores.
//
// Those must fill whole cache lines in order, which the loop's steps don't. So each stretch is written exactly, to one
// tensor after another.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../kernel/streaming.hpp"
#include "target.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

inline constexpr std::size_t least_streamed_bytes = std::size_t{24} << 20U;

/// On average, over all tensors and with padding. A shorter stretch is mostly partial cache lines.
inline constexpr std::size_t least_streamed_stretch_bytes = 1536;

template <class O>
concept streamable = kernel::built_in<typename O::element_type> && steps<O> && !O::planar && reads_of<O>::size == 0;

/// For the outputs `O` that follow field `F`. Its functions aren't inlined, so that they cost the loop only a branch.
template <write_mode Mode, class F, class D, class Design, class TokenOutputs>
struct streamer;

template <write_mode Mode, class F, class D, class Design, class... O>
struct streamer<Mode, F, D, Design, type_list<O...>> {
  using column = column_in<D, F>;
  using In = typename column::kind::element_type;
  static constexpr std::size_t axis = Design::template axis_along<F>();

  struct stretch {
    const In* data;
    std::size_t length;
    bool repeats;
    stretch_place at;
  };

  /// All outputs or none, since ordinary stores that miss the cache stall the streaming ones.
  static constexpr bool applies = kernel::has_streaming_stores && for_speed && Mode.strided == 0 &&
                                  !column::traits.opaque && kernel::built_in<In> && sizeof...(O) != 0 &&
                                  (streamable<O> && ...);

  [[nodiscard]] UNJAG_INLINE static bool pays(const extents& shape) {
    const std::uint64_t bytes = cells_of(Design::forms[axis], shape) * Design::token_bytes[axis];
    return bytes >= least_streamed_bytes &&
           bytes / least_streamed_stretch_bytes >= larger(shape.documents, shape.pieces);
  }

  template <class Target>
  UNJAG_NOINLINE static void write(const Target& to, const stretch& part) {
    const all_at_hand<Mode, Target, O...> outputs(to, 0);
    (write<O>(outputs.template get<O>(), part), ...);
  }

  template <class Target>
  UNJAG_NOINLINE static void pad(const Target& to, consecutive cells) {
    const all_at_hand<Mode, Target, O...> outputs(to, 0);
    for_each_unpadded<Mode>(to, axis, cells, [&](consecutive some) { (pad<O>(outputs.template get<O>(), some), ...); });
  }

  /// A load that misses the cache is slow among streaming stores, so this asks for more of a row than the loop does.
  UNJAG_NOINLINE static void prefetch([[maybe_unused]] const D& rows, [[maybe_unused]] std::size_t row) {
    if constexpr (applies && !column::traits.calls_user) {
      for_each_segment(column_of(rows, F{}), row, without_neighbours{}, [](const segment_of<column>& part) {
        if (!part.repeats) kernel::prefetch_for_streaming(part.data, part.length * stride_of<column> * sizeof(In));
      });
    }
  }

 private:
  template <class One>
  UNJAG_INLINE static void write(const auto& own, const stretch& part) {
    if (!own.wanted()) return;
    auto* const out = own.out + part.at.cell * One::per_cell;
    const std::size_t count = part.length * One::per_cell;
    if constexpr (copies_tokens<One>) {
      if (part.repeats) return kernel::stream_fill(out, cast_to<typename One::element_type>(*part.data), count);
      kernel::stream_copy(out, part.data, count);
    } else {
      using Value = token_value<leaf_list<typename column::kind>>;
      const auto compute = [&](const In* from, std::size_t first, int lane) UNJAG_INLINE_LAMBDA {
        if constexpr (std::same_as<Value, no_value>) {
          return own.value_of(part.at, Value{}, first, lane);
        } else {
          return own.value_of(part.at, cast_to<Value>(from[lane]), first, lane);
        }
      };
      if (part.repeats) {
        for (std::size_t token = 0; token < count; ++token)
          kernel::stream_cell(out + token, compute(part.data, token, 0));
      } else {
        kernel::stream(out, count, [&](std::size_t first, int lane) UNJAG_INLINE_LAMBDA {
          return compute(part.data + first, first, lane);
        });
      }
    }
  }

  template <class One>
  UNJAG_INLINE static void pad(const auto& own, consecutive cells) {
    if (own.wanted()) kernel::stream_fill(own.out + cells.first * One::per_cell, own.pad, cells.count * One::per_cell);
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
