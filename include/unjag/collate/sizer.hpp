// From counted rows to widths and bytes. It never sees the rows, so all sources of a collator share its code.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "batch.hpp"

namespace unjag::detail {

/// `Groups` has an equal number for axes that share a width.
template <auto Groups, class... Outputs>
class sizer {
 public:
  using plan = blueprint<Outputs...>;
  using layouts = std::array<extents, plan::no_axis + 1>;

  static constexpr auto axis_names = plan::axes::apply(
      []<class... A>(A... /*axes*/) { return std::array<std::string_view, plan::no_axis + 1>{A::along::name...}; });

  UNJAG_INLINE constexpr explicit sizer(const typename plan::stored_outputs& outputs) : outputs_(outputs) {}

  /// Gives counted rows their widths. False if one is too long.
  UNJAG_INLINE constexpr bool choose_widths(layouts& shapes) const {
    return choose_widths(shapes, typename plan::axes{});
  }

 protected:
  template <class A>
  static constexpr std::size_t index_of = listing<typename plan::axes, A>::index;
  template <class O>
  static constexpr std::size_t slot_of = listing<typename plan::tensors, field_of<O>>::index;
  template <class A>
  static constexpr std::size_t trace_slot = sizeof...(Outputs) + index_of<A>;

  template <std::size_t Axis>
  UNJAG_INLINE static constexpr layout<plan::forms[Axis]> layout_at(const layouts& shapes) {
    layout<plan::forms[Axis]> laid_out;
    laid_out.assign(shapes[Axis]);
    return laid_out;
  }
  template <class O>
  UNJAG_INLINE static constexpr auto layout_of(const batch_shape<Outputs...>& shape) {
    return layout_at<plan::template axis_of<O>()>(batch_access::layouts(shape));
  }

  [[nodiscard]] UNJAG_INLINE constexpr const typename plan::stored_outputs& outputs() const { return outputs_; }
  template <class O>
  [[nodiscard]] UNJAG_INLINE constexpr const O& output() const {
    return value_at<typename O::field::key>(outputs_);
  }

  /// Must pass before widths are chosen.
  UNJAG_INLINE constexpr status agree_on_widths() {
    const char* problem = nullptr;
    std::string_view field;
    const bool agreed = ((field = Outputs::field::name, problem = agree<Outputs>(), problem == nullptr) && ...);
    if (agreed) return {};
    return bad_option(problem).at(field);
  }

  template <std::size_t Axis>
  [[nodiscard]] UNJAG_INLINE constexpr side side_of() const {
    return plan::forms[Axis] == form::flat ? side::right : widths_[Groups[Axis]].side.value_or(side::right);
  }

  /// Adds each slot's bytes to those already there.
  UNJAG_INLINE static constexpr status count_bytes(batch_shape<Outputs...>& shape) {
    auto& sizes = batch_access::per_slot(shape);
    ((sizes[slot_of<Outputs>] = saturating_add(sizes[slot_of<Outputs>], tensor_bytes<Outputs>(shape))), ...);
    count_trace_bytes(shape, typename plan::axes{});
    sizes.back() = saturating_multiply(shape.size(), sizeof(std::size_t));
    std::size_t total = 0;
    UNJAG_UNROLL
    for (std::size_t slot = 0; slot < slot_count<Outputs...>; ++slot) {
      total = saturating_add(total, whole_lines(smaller(sizes[slot], largest_size)));
    }
    if (total > largest_size) return overflow_in({sizes[slot_of<Outputs>]...});
    batch_access::storage(shape) = total;
    return {};
  }

 private:
  template <class... A>
  UNJAG_INLINE constexpr bool choose_widths([[maybe_unused]] layouts& shapes, field_list<A...> /*axes*/) const {
    return (1U & ... & unsigned{choose_width<index_of<A>>(shapes)}) != 0;
  }

  template <class... A>
  UNJAG_INLINE static constexpr void count_trace_bytes([[maybe_unused]] batch_shape<Outputs...>& shape,
                                                       field_list<A...> /*axes*/) {
    ((batch_access::per_slot(shape)[trace_slot<A>] =
          trace::bytes(layout_at<index_of<A>>(batch_access::layouts(shape)))),
     ...);
  }

  template <class O>
  UNJAG_INLINE constexpr const char* agree() {
    if constexpr (pads<O>) return widths_[Groups[plan::template axis_of<O>()]].add(output<O>().rule, output<O>().side);
    return nullptr;
  }

  template <std::size_t Axis>
  UNJAG_INLINE constexpr bool choose_width(layouts& shapes) const {
    extents& own = shapes[Axis];
    own.rows = shapes.back().rows;
    if (plan::forms[Axis] == form::flat) return true;
    std::size_t longest = 0;
    UNJAG_UNROLL
    for (std::size_t axis = 0; axis < plan::no_axis; ++axis) {
      if (Groups[axis] == Groups[Axis] && plan::forms[axis] != form::flat) {
        longest = larger(longest, shapes[axis].longest);
      }
    }
    own.width = widths_[Groups[Axis]](longest);
    return own.width >= own.longest;
  }

  template <class O>
  UNJAG_INLINE static constexpr std::size_t tensor_bytes(const batch_shape<Outputs...>& shape) {
    const auto laid_out = layout_of<O>(shape);
    // With no rows, an impossible width would go unnoticed.
    if (laid_out.width > largest_size) return overflowed;
    return saturating_multiply(element_count(O::shape(laid_out)), sizeof(typename O::element_type));
  }

  UNJAG_COLD static constexpr error overflow_in(std::array<std::size_t, sizeof...(Outputs)> bytes) {
    const std::array<std::string_view, sizeof...(Outputs)> names{Outputs::field::name...};
    const error overflow = size_overflow();
    for (std::size_t slot = 0; slot < names.size(); ++slot) {
      if (bytes[slot] > largest_size) return overflow.at(names[slot]);
    }
    return overflow;
  }

  const typename plan::stored_outputs& outputs_;
  std::array<agreed_width, plan::no_axis + 1> widths_{};
};

}  // namespace unjag::detail
