// What rows would cost, from their lengths alone. Planners price batches with it, so a budget counts real widths.
#pragma once

#include <array>
#include <cstddef>

#include "blank_rows.hpp"
#include "sizer.hpp"

namespace unjag::detail {

template <class D, class... Outputs>
using sizer_for = sizer<blueprint<Outputs...>::template width_groups<typename D::schema>, Outputs...>;

template <class D, class... Outputs>
class measurer : public sizer_for<D, Outputs...> {
  using base = sizer_for<D, Outputs...>;

 public:
  using design = blueprint<Outputs...>;
  using layouts = typename base::layouts;

  UNJAG_INLINE constexpr measurer(const typename design::stored_outputs& outputs, const D& rows)
      : base(outputs), rows_(rows) {}

  /// Checks the options and the rows. It comes before the other members.
  UNJAG_INLINE constexpr status prepare() {
    UNJAG_TRY(this->agree_on_widths());
    return validate_fields(rows_, typename design::inputs{});
  }

  /// Counts one more row into `shapes`, as far as its cost goes.
  UNJAG_INLINE constexpr void add_row(layouts& shapes, std::size_t row) const {
    add_row(shapes, rows_, row, typename design::axes{});
    add_gaps(shapes, {row, 1}, typename design::axes{});
  }

  /// The error for what `choose_widths` couldn't fit.
  [[nodiscard]] UNJAG_INLINE constexpr error too_long(const layouts& shapes) const {
    if constexpr (design::grows_batch) {
      UNJAG_TRY(validate_batch_size(shapes.back().rows, this->batch_size(shapes.back().rows)));
    }
    for (std::size_t axis = 0; axis != design::no_axis; ++axis) {
      const std::uint64_t needed = saturating_add(shapes[axis].tokens, shapes[axis].gaps);
      if (design::forms[axis] != form::flat || needed <= shapes[axis].width) continue;
      return flat_too_long(axis, shapes[axis].width, needed).at(base::axis_names[axis]);
    }
    std::array<std::size_t, design::no_axis + 1> widths{};
    UNJAG_UNROLL
    for (std::size_t axis = 0; axis < widths.size(); ++axis) widths[axis] = shapes[axis].width;
    return first_longer(rows_, widths);
  }

 protected:
  template <class... A>
  UNJAG_INLINE constexpr void add_gaps([[maybe_unused]] layouts& shapes, [[maybe_unused]] consecutive some,
                                       field_list<A...> /*axes*/) const {
    if constexpr (design::grows_flat_axes) {
      const auto add = [&]<std::size_t Axis>(std::integral_constant<std::size_t, Axis> /*axis*/, const auto& column) {
        if constexpr (design::forms[Axis] == form::flat) {
          const std::size_t multiple = this->template spacing_of<Axis>();
          for (std::size_t i = 0; multiple != 1 && i < some.count; ++i) {
            shapes[Axis].gaps = saturating_add(shapes[Axis].gaps, spacing_cells(column, some[i], multiple));
          }
        }
      };
      (add(std::integral_constant<std::size_t, base::template index_of<A>>{}, column_of(rows_, typename A::along{})),
       ...);
    }
  }

  const D& rows_;

 private:
  template <class... A>
  UNJAG_INLINE static constexpr void add_row(layouts& shapes, [[maybe_unused]] const D& rows,
                                             [[maybe_unused]] std::size_t row, field_list<A...> /*axes*/) {
    (shapes[base::template index_of<A>].add_lengths(column_of(rows, typename A::along{}), row), ...);
    ++shapes.back().rows;
  }

  /// It names a row that would be too long by itself.
  [[nodiscard]] UNJAG_COLD constexpr error flat_too_long(std::size_t axis, std::size_t size,
                                                         std::uint64_t needed) const {
    const auto over = [&](std::uint64_t tokens) {
      return fault(errc::too_long, "%a tokens don't fit a size of %e", size, tokens);
    };
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      layouts alone{};
      add_row(alone, row);
      const std::uint64_t own = saturating_add(alone[axis].tokens, alone[axis].gaps);
      if (own > size) return over(own).at({}, rows_.source_row(row));
    }
    return over(needed);
  }

  UNJAG_COLD static constexpr error first_longer(const D& rows, std::array<std::size_t, design::no_axis + 1> widths) {
    for (std::size_t row = 0;; ++row) {
      layouts alone{};
      add_row(alone, rows, row, typename design::axes{});
      for (std::size_t axis = 0; axis != design::no_axis; ++axis) {
        if (design::forms[axis] == form::flat || alone[axis].longest <= widths[axis]) continue;
        return fault(errc::too_long, "%a tokens don't fit a width of %e; truncate, window or drop such rows",
                     widths[axis], alone[axis].longest)
            .at(base::axis_names[axis], rows.source_row(row));
      }
    }
  }
};

}  // namespace unjag::detail
