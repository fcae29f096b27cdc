// What rows would cost, from their lengths alone. Planners price batches with it, so a budget counts real widths.
#pragma once

#include <array>
#include <cstddef>

#include "sizer.hpp"

namespace unjag::detail {

template <class D, class... Outputs>
using sizer_for = sizer<blueprint<Outputs...>::template width_groups<typename D::schema>, Outputs...>;

template <class D, class... Outputs>
class measurer : public sizer_for<D, Outputs...> {
  using base = sizer_for<D, Outputs...>;

 public:
  using plan = blueprint<Outputs...>;
  using layouts = typename base::layouts;

  UNJAG_INLINE constexpr measurer(const typename plan::stored_outputs& outputs, const D& rows)
      : base(outputs), rows_(rows) {}

  /// Checks the options and the rows. It comes before the other members.
  UNJAG_INLINE constexpr status prepare() {
    UNJAG_TRY(this->agree_on_widths());
    return validate_fields(rows_, typename plan::inputs{});
  }

  /// Counts one more row into `shapes`, as far as its cost goes.
  UNJAG_INLINE constexpr void add_row(layouts& shapes, std::size_t row) const {
    add_row(shapes, rows_, row, typename plan::axes{});
  }

  /// The error for the first row that is longer than `shapes` is wide.
  [[nodiscard]] UNJAG_INLINE constexpr error too_long(const layouts& shapes) const {
    std::array<std::size_t, plan::no_axis + 1> widths{};
    UNJAG_UNROLL
    for (std::size_t axis = 0; axis < widths.size(); ++axis) widths[axis] = shapes[axis].width;
    return first_longer(rows_, widths);
  }

 protected:
  const D& rows_;

 private:
  template <class... A>
  UNJAG_INLINE static constexpr void add_row(layouts& shapes, [[maybe_unused]] const D& rows,
                                             [[maybe_unused]] std::size_t row, field_list<A...> /*axes*/) {
    (shapes[base::template index_of<A>].add_lengths(column_of(rows, typename A::along{}), row), ...);
    ++shapes.back().rows;
  }

  UNJAG_COLD static constexpr error first_longer(const D& rows, std::array<std::size_t, plan::no_axis + 1> widths) {
    for (std::size_t row = 0;; ++row) {
      layouts alone{};
      add_row(alone, rows, row, typename plan::axes{});
      for (std::size_t axis = 0; axis != plan::no_axis; ++axis) {
        if (plan::forms[axis] == form::flat || alone[axis].longest <= widths[axis]) continue;
        return fault(errc::too_long, "%a tokens don't fit a width of %e; truncate, window or drop such rows",
                     widths[axis], alone[axis].longest)
            .at(base::axis_names[axis], rows.source_row(row));
      }
    }
  }
};

}  // namespace unjag::detail
