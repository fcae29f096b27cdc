// Writes a batch that is too large for the cache with streaming stores.
//
// Those must fill whole cache lines in order, which the loop's steps don't. So the loop writes each row to a stage that
// stays in the cache, and it is streamed from there. The stage is the place of the last row, which is written last.
#pragma once

#include <array>
#include <cstddef>

#include "../../kernel/streaming.hpp"
#include "target.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

inline constexpr std::size_t least_streamed_bytes = std::size_t{24} << 20U;

// Over all of a row's tensors. A narrower row gains less than staging costs, and a wider one would leave the cache.
inline constexpr std::size_t narrowest_staged_row = std::size_t{4} << 10U;
inline constexpr std::size_t widest_staged_row = std::size_t{256} << 10U;

template <class D, class... Outputs>
class staging {
  using design = blueprint<Outputs...>;

  /// Whether every row takes as many cells and records as any other, so that writing can start at any of them.
  static constexpr bool even_rows =
      design::counters::size == 0 && design::passes::apply([]<class... F>(F... /*fields*/) {
        return ((design::forms[design::template axis_along<F>()] != form::flat && !column_in<D, F>::traits.packed &&
                 column_in<D, F>::traits.pieces != 0) &&
                ...);
      });

 public:
  template <write_mode Mode>
  static constexpr bool applies = kernel::stream_loop::bypasses_cache && for_speed && even_rows && !Mode.remembers &&
                                  Mode.strided == 0 && ((written_per<Outputs> == per::token) || ...);

  /// Calls `loop(target, first, last)` until it has written those rows, or has failed.
  template <class Loop>
  UNJAG_NOINLINE static bool write(const D& rows, const target<Outputs...>& to, progress<design> first,
                                   const progress<design>& last, Loop loop) {
    // The last row holds the stage, and the one before it what a stream keeps before the stage.
    const auto has_room = [&] { return first.row + 2 < last.row; };
    const std::size_t row_bytes = (bytes_in_row<Outputs>(to) + ...);
    if (row_bytes < narrowest_staged_row || row_bytes > widest_staged_row || !has_room()) return loop(to, first, last);

    std::array streams{stream_of<Outputs>(to, first.row, last.row - 1)...};
    std::array<void*, sizeof...(Outputs) + design::no_axis> sections{};
    for (std::size_t i = 0; i < sections.size(); ++i) sections[i] = to.sections[i];
    target<Outputs...> staged = to;
    staged.sections = sections.data();
    std::array<std::size_t, design::no_axis> pieces{};
    for (std::size_t axis = 0; axis != pieces.size(); ++axis)
      pieces[axis] = (last.axes[axis].piece - first.axes[axis].piece) / (last.row - first.row);

    bool sound = true;
    for (progress<design> next = first; sound && has_room(); first = next) {
      ++next.row;
      prefetch(rows, first.row + 2, typename design::passes{});
      for (std::size_t axis = 0; axis != pieces.size(); ++axis) next.axes[axis].piece += pieces[axis];
      // The loop finds a row by its number, so these pointers send `first.row` to the stage.
      for (std::size_t i = 0; i < streams.size(); ++i) {
        if (streams[i].stage != nullptr) sections[i] = streams[i].stage - first.row * streams[i].stage_size;
      }
      sound = loop(staged, first, next);
      for (kernel::output_stream& one : streams) {
        if (one.stage != nullptr) one.append();
      }
    }
    for (const kernel::output_stream& one : streams) one.finish();
    return sound && loop(to, first, last);
  }

 private:
  /// The loop is given one row at a time, so it can't look ahead itself. GCC would drop a call that only prefetches.
  template <class... F>
  UNJAG_INLINE static void prefetch(const D& rows, std::size_t row, field_list<F...> /*passes*/) {
    [[maybe_unused]] const auto fetch = [&]<class C>([[maybe_unused]] const C& column) UNJAG_INLINE_LAMBDA {
      if constexpr (!nested_token_kind<typename C::kind>) prefetch_row<16>(column, row);
    };
    (fetch(column_of(rows, F{})), ...);
  }

  /// Zero for a tensor that has no value for each token, or is left out.
  template <class O>
  static std::size_t bytes_in_row([[maybe_unused]] const target<Outputs...>& to) {
    if constexpr (written_per<O> == per::token) {
      constexpr std::size_t axis = design::template axis_of<O>();
      const std::size_t cells = (design::nested[axis] ? to.axis(axis).lists : 1) * to.axis(axis).width;
      return to.template tensor<O>() == nullptr ? 0 : cells * O::per_cell * sizeof(typename O::element_type);
    }
    return 0;
  }

  /// A tensor that is written in place has no stage.
  template <class O>
  static kernel::output_stream stream_of(const target<Outputs...>& to, std::size_t first_row, std::size_t stage_row) {
    const std::size_t bytes = bytes_in_row<O>(to);
    if (bytes < kernel::cache_line) return {};
    auto* const tensor = static_cast<std::byte*>(to.sections[design::template section_of<O>]);
    return {tensor + first_row * bytes, tensor + stage_row * bytes, bytes};
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
