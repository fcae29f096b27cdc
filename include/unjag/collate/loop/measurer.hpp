// What rows would cost, from their lengths alone. Planners price batches with it, so a budget counts real widths.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../layout/blank_rows.hpp"
#include "sizer.hpp"

namespace unjag::detail {

/// For rows that are aligned just as the collator's fields say.
template <class... Outputs>
using own_sizer =
    sizer<blueprint<Outputs...>::template width_groups<typename blueprint<Outputs...>::inputs>, Outputs...>;

/// All that a collator holds.
template <class... Outputs>
struct prepared {
  typename blueprint<Outputs...>::stored_outputs outputs;
  own_sizer<Outputs...> sizes;

  constexpr explicit prepared(Outputs... each) : outputs({std::move(each)}...), sizes(outputs) {}
};

template <class D, class... Outputs>
class measurer {
  using needed_sizer = sizer<blueprint<Outputs...>::template width_groups<typename D::schema>, Outputs...>;
  static constexpr bool as_declared = std::same_as<needed_sizer, own_sizer<Outputs...>>;

 public:
  using design = blueprint<Outputs...>;
  using layouts = typename needed_sizer::layouts;

  /// The collator's own, unless these rows align more of its fields than it declares.
  std::conditional_t<as_declared, const needed_sizer&, needed_sizer> sizes;
  const D& rows;

  UNJAG_INLINE constexpr measurer(const prepared<Outputs...>& plan, const D& given)
    requires as_declared
      : sizes(plan.sizes), rows(given) {}

  constexpr measurer(const prepared<Outputs...>& plan, const D& given)
    requires(!as_declared)
      : sizes(plan.outputs), rows(given) {}

  /// Checks the options and the rows. It comes before the other members.
  constexpr status prepare() const {
    UNJAG_TRY(sizes.problem());
    return validate_fields(rows, typename design::inputs{});
  }

  /// Counts one more row into `shapes`, as far as its cost goes.
  UNJAG_INLINE constexpr void add_row(layouts& shapes, std::size_t row) const {
    add_row(shapes, row, typename design::leaders{});
    ++shapes.back().rows;
  }

  /// The error for what `choose_widths` couldn't fit. It names the first row that is too long by itself.
  [[nodiscard]] UNJAG_COLD constexpr error too_long(layouts shapes) const {
    UNJAG_TRY(validate_batch_size(shapes.back().rows, sizes.batch_size(shapes.back().rows)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      layouts alone{};
      add_row(alone, row);
      UNJAG_TRY(validate_fit(alone, shapes).at({}, rows.source_row(row)));
    }
    UNJAG_TRY(validate_fit(shapes, shapes));
    return rows_changed();
  }

 private:
  template <class... F>
  UNJAG_INLINE constexpr void add_row([[maybe_unused]] layouts& shapes, [[maybe_unused]] std::size_t row,
                                      field_list<F...> /*leaders*/) const {
    (add_line<design::template axis_along<F>()>(shapes, column_of(rows, F{}), row), ...);
  }

  template <std::size_t Axis, class C>
  UNJAG_INLINE constexpr void add_line(layouts& shapes, const C& column, std::size_t row) const {
    extents& own = shapes[Axis];
    own.add_lengths(column, row);
    if constexpr (design::grows_flat_axes && design::forms[Axis] == form::flat) {
      if (sizes.spacing(Axis) != 1)
        own.gaps = saturating_add(own.gaps, spacing_cells(column, row, sizes.spacing(Axis)));
    }
  }

  struct misfit_words {
    const char* too_long;
    const char* too_wide = nullptr;
  };

  /// Only single integers are called tokens, and only what can be cut is advised to be.
  template <class F, class Kind = typename F::kind>
  static constexpr misfit_words words_for() {
    constexpr bool tokens = std::integral<element_of<F>> && scalar_kind<leaf_of<Kind>>;
    if (image_kind<Kind>) return {"%a lines of pixels don't fit a height of %e", "%a pixels don't fit a width of %e"};
    if (design::forms[design::template axis_along<F>()] == form::flat)
      return {tokens ? "%a tokens don't fit a size of %e" : "%a items don't fit a size of %e"};
    if (nested_token_kind<Kind>) return {"a list of %a items doesn't fit a width of %e"};
    if (opaque_column<column_in<D, F>>) return {"%a items don't fit a width of %e; give fewer in the projection"};
    return {tokens ? "%a tokens don't fit a width of %e; truncate, window or drop such rows"
                   : "%a items don't fit a width of %e; truncate, window or drop such rows"};
  }

  static constexpr status validate_fit(const layouts& held, const layouts& room) {
    constexpr auto words = design::leaders::apply(
        []<class... F>(F...) { return std::array<misfit_words, design::no_axis>{words_for<F>()...}; });
    for (std::size_t axis = 0; axis != design::no_axis; ++axis) {
      const auto over = [&](const char* reason, std::size_t size, std::uint64_t needed) {
        return fault(errc::too_long, reason, size, needed).at(design::axis_names[axis]);
      };
      const std::uint64_t needed =
          design::forms[axis] == form::flat ? saturating_add(held[axis].tokens, held[axis].gaps) : held[axis].longest;
      if (needed > room[axis].width) return over(words[axis].too_long, room[axis].width, needed);
      if (needed_sizer::has_images && design::images[axis] && held[axis].widest > room[axis].breadth)
        return over(words[axis].too_wide, room[axis].breadth, held[axis].widest);
    }
    return {};
  }
};

/// The axes that count against a budget: those along which some wanted output has cells.
template <class... Outputs, class Constraints>
constexpr auto written_axes([[maybe_unused]] const Constraints& constraints) {
  using design = blueprint<Outputs...>;
  if constexpr (Constraints::wants_all) {
    return design::written;
  } else {
    return design::axes_with(
        {(blueprint<Outputs>::written[0] && constraints.wants(design::template section_of<Outputs>))...});
  }
}

/// A measurer that comes to the sizes that the engine would, under the same constraints.
template <class Constraints, class D, class... Outputs>
class constrained_measurer : public measurer<D, Outputs...> {
  using base = measurer<D, Outputs...>;

 public:
  using typename base::layouts;

  UNJAG_INLINE constexpr constrained_measurer(const prepared<Outputs...>& plan, const D& given, Constraints constraints)
      : base(plan, given), constraints_(constraints) {}

  [[nodiscard]] UNJAG_INLINE constexpr bool writes(std::size_t axis) const {
    return written_axes<Outputs...>(constraints_)[axis];
  }

  /// Gives counted rows their widths, and the batch axis its size. False if something doesn't fit.
  UNJAG_INLINE constexpr bool choose_widths(layouts& shapes) const {
    const std::size_t given = shapes.back().rows;
    std::size_t size = given;
    if constexpr (Constraints::adds_rows) size = constraints_.rows(this->sizes.batch_size(given));
    shapes.back().rows = larger(given, size);
    const bool fit = this->sizes.choose_widths(shapes);
    return constraints_.impose(shapes) && fit && size >= given;
  }

  [[nodiscard]] UNJAG_COLD constexpr error too_long(const layouts& shapes) const {
    UNJAG_TRY(validate_batch_size(1, constraints_.rows(1)));
    return base::too_long(shapes);
  }

 private:
  [[no_unique_address]] Constraints constraints_;
};

}  // namespace unjag::detail
