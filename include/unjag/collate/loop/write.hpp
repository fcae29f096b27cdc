// The second loop. It visits each row once more, and writes every output from it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "line.hpp"
#include "measure.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

/// Beyond this, each ragged field gets a loop of its own, since the time to optimise one loop grows faster than its
/// size.
inline constexpr std::size_t most_fused_fields = 8;

template <write_mode Mode, class D, class... Outputs>
struct write_loop {
  using design = blueprint<Outputs...>;
  using row_outputs = typename design::template written_along<void, per::row>;

  /// The rows from `first` up to `last`. False if they aren't what was measured. The tokens of the axes that weren't
  /// measured are added to `unmeasured`.
  template <class Vectors>
  UNJAG_INLINE static bool run(const D& rows, const target<Outputs...>& to, const progress<design>& first,
                               const progress<design>& last, std::uint64_t* unmeasured) {
    if constexpr (design::passes::size <= most_fused_fields) {
      return run<Vectors>(rows, to, first, last, unmeasured, typename design::passes{}, row_outputs{});
    } else {
      return design::passes::apply([&]<class... F>(F... /*fields*/) {
        return (run_apart<Vectors>(rows, to, first, last, unmeasured, field_list<F>{}, type_list<>{}) && ... &&
                run_apart<Vectors>(rows, to, first, last, unmeasured, field_list<>{}, row_outputs{}));
      });
    }
  }

  /// The rows that only grow the batch, and the ends of flat axes.
  UNJAG_NOINLINE static void finish(const D& rows, const target<Outputs...>& to, const progress<design>& last) {
    finish(rows, to, last, typename design::passes{}, row_outputs{});
  }

 private:
  /// A step of several tokens needs their cells side by side.
  template <class F, class Vectors>
  using vectors_along = std::conditional_t<((written_per<Outputs> == per::token && follows<Outputs, F> &&
                                             Mode.has_strides(design::template section_of<Outputs>)) ||
                                            ...),
                                           kernel::scalar, Vectors>;

  template <class Vectors, class... F, class... O>
  UNJAG_INLINE static bool run(const D& rows, const target<Outputs...>& to, const progress<design>& first,
                               const progress<design>& last, [[maybe_unused]] std::uint64_t* unmeasured,
                               field_list<F...> /*passes*/, type_list<O...> /*outputs*/) {
    [[maybe_unused]] const all_at_hand<Mode, target<Outputs...>, O...> values(to, 0);
    return [&](auto&&... lines) UNJAG_INLINE_LAMBDA {
      for (std::size_t row = first.row, end = last.row; row != end; ++row) {
        if constexpr (design::passes::size == 1 && row_outputs::size == 0) {
          row = (lines.write_short_rows(row, end), ...);
          if (row == end) break;
        }
        if (!(lines.write_row(row) && ...) || !(write_values<O>(values.template get<O>(), rows, to, row) && ...))
            [[unlikely]]
          return false;
      }
      ((lists<typename design::leaders, F> && may_skip_measuring<design, D, F>
            ? void(unmeasured[design::template axis_along<F>()] += lines.tokens())
            : void()),
       ...);
      return ((lines.write_by_list() && lines.complete()) && ...);
    }(line_writer<vectors_along<F, Vectors>, Mode, F, D, Outputs...>(rows, to, first, last)...);
  }

  template <class Vectors>
  UNJAG_FLATTEN UNJAG_NOINLINE static bool run_apart(const auto&... arguments) {
    return run<Vectors>(arguments...);
  }

  template <class O>
  UNJAG_INLINE static bool write_values(const hand_of<Mode, target<Outputs...>, O>& own, const D& rows,
                                        const target<Outputs...>& to, std::size_t row) {
    if constexpr (updates_lines<O> && Mode.remembers) {
      return !own.wanted() ||
             own.one.write_row(rows, row, batch_access::own_extent<O>(to.shape), own.out, to.template known<O>(row));
    } else {
      return !own.wanted() || own.one.write_row(rows, row, batch_access::own_extent<O>(to.shape), own.out);
    }
  }

  template <class O>
  UNJAG_INLINE static void write_added(const target<Outputs...>& to, consecutive added) {
    const O& one = output_in<O>(to.plan.outputs);
    const std::size_t own = batch_access::own_extent<O>(to.shape);
    if (to.template tensor<O>() == nullptr) return;
    if constexpr (updates_lines<O> && Mode.remembers) {
      for (std::size_t row = added.first; row != added.end(); ++row)
        one.empty_line(row, own, pointer_to<Mode, O>(to), to.template known<O>(row));
    } else {
      one.write_added(added, own, pointer_to<Mode, O>(to));
    }
  }

  template <class... F, class... O>
  UNJAG_INLINE static void finish([[maybe_unused]] const D& rows, const target<Outputs...>& to,
                                  const progress<design>& last, field_list<F...> /*passes*/,
                                  type_list<O...> /*outputs*/) {
    (line_writer<kernel::scalar, Mode, F, D, Outputs...>(rows, to, last, last).finish(last.row), ...);
    (write_added<O>(to, {last.row, to.shape.size() - last.row}), ...);
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
