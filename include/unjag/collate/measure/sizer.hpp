// From counted rows to widths and bytes. It never sees the rows, so all sources of a collator share its code.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "../destinations/batch.hpp"

namespace unjag::detail {

/// `Groups` has an equal number for axes that share a width.
template <auto Groups, class... Outputs>
class sizer {
 public:
  using design = blueprint<Outputs...>;
  using layouts = std::array<extents, design::no_axis + 1>;

  static constexpr auto axis_names = design::axes::apply(
      []<class... A>(A... /*axes*/) { return std::array<std::string_view, design::no_axis + 1>{A::along::name...}; });

  UNJAG_INLINE constexpr explicit sizer(const typename design::stored_outputs& outputs) : outputs_(outputs) {}

  /// Gives counted rows their widths, and the batch axis its size. False if something doesn't fit.
  UNJAG_INLINE constexpr bool choose_widths(layouts& shapes) const {
    const std::size_t given = shapes.back().rows;
    shapes.back().rows = larger(given, batch_size(given));
    return choose_widths(shapes, typename design::axes{}) && batch_size(given) >= given;
  }

  /// Less than `rows` if they don't fit.
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t batch_size(std::size_t rows) const {
    if constexpr (design::grows_batch) return grown_.back()(rows);
    return rows;
  }

  /// Must pass before sizes are chosen.
  UNJAG_INLINE constexpr status agree_on_widths() {
    const char* problem = nullptr;
    std::string_view field;
    const bool agreed = ((field = Outputs::field::name, problem = agree<Outputs>(), problem == nullptr) && ...);
    if (agreed) return {};
    return bad_option(problem).at(field);
  }

 protected:
  template <class A>
  static constexpr std::size_t index_of = listing<typename design::axes, A>::index;
  template <class O>
  static constexpr std::size_t section_of = listing<typename design::tensors, field_of<O>>::index;
  template <class A>
  static constexpr std::size_t trace_section = sizeof...(Outputs) + index_of<A>;

  template <std::size_t Axis>
  UNJAG_INLINE static constexpr layout<design::forms[Axis]> layout_at(const layouts& shapes) {
    layout<design::forms[Axis]> laid_out;
    laid_out.assign(shapes[Axis]);
    return laid_out;
  }
  template <class O>
  UNJAG_INLINE static constexpr auto layout_of(const batch_shape<Outputs...>& shape) {
    auto laid_out = layout_at<design::template axis_of<O>()>(batch_access::layouts(shape));
    laid_out.own = batch_access::own_extent<O>(shape);
    return laid_out;
  }

  [[nodiscard]] UNJAG_INLINE constexpr const typename design::stored_outputs& outputs() const { return outputs_; }
  template <class O>
  [[nodiscard]] UNJAG_INLINE constexpr const O& output() const {
    return value_at<typename O::field::key>(outputs_);
  }

  template <std::size_t Axis>
  [[nodiscard]] UNJAG_INLINE constexpr side side_of() const {
    return design::forms[Axis] == form::flat ? side::right : widths_[Groups[Axis]].side.value_or(side::right);
  }

  template <std::size_t Axis>
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t spacing_of() const {
    if constexpr (design::grows_flat_axes) return grown_[Axis].spacing;
    return 1;
  }

  /// Adds each section's bytes to those already there.
  UNJAG_INLINE static constexpr status count_bytes(batch_shape<Outputs...>& shape) {
    auto& sizes = batch_access::sizes(shape);
    ((sizes[section_of<Outputs>] = saturating_add(sizes[section_of<Outputs>], tensor_bytes<Outputs>(shape))), ...);
    count_trace_bytes(shape, typename design::axes{});
    sizes.back() = saturating_multiply(shape.size(), sizeof(std::size_t));
    std::size_t total = 0;
    UNJAG_UNROLL
    for (std::size_t section = 0; section < section_count<Outputs...>; ++section) {
      total = saturating_add(total, aligned_bytes(smaller(sizes[section], largest_size)));
    }
    if (total > largest_size) return overflow_in({sizes[section_of<Outputs>]...});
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
    ((batch_access::sizes(shape)[trace_section<A>] =
          trace::bytes(layout_at<index_of<A>>(batch_access::layouts(shape)))),
     ...);
  }

  template <class O>
  UNJAG_INLINE constexpr const char* agree() {
    if constexpr (requires { output<O>().conflict_with(); }) {
      if (const char* problem = output<O>().conflict_with(output<Outputs>()...)) return problem;
    }
    if constexpr (pads<O>)
      return widths_[Groups[design::template axis_of<O>()]].add(output<O>().rule, output<O>().side);
    if constexpr (grows_rows<O>) return grown_.back().add(output<O>().row_rule);
    if constexpr (grows_flat<O>) {
      growth& own = grown_[design::template axis_of<O>()];
      const size_option multiple = output<O>().document_multiple;
      if (!positive_if_stated(multiple)) return "document_multiple must be at least 1";
      if (multiple.stated() && own.spacing != 1 && own.spacing != *multiple)
        return "outputs that share a flat axis state different multiples";
      own.spacing = multiple.value_or(own.spacing);
      if (own.filler && output<O>().filler && own.filler != output<O>().filler)
        return "outputs that share a flat axis state different fillers";
      if (!own.filler) own.filler = output<O>().filler;
      return own.add(output<O>().rule);
    }
    return nullptr;
  }

  template <std::size_t Axis>
  UNJAG_INLINE constexpr bool choose_width(layouts& shapes) const {
    extents& own = shapes[Axis];
    own.rows = shapes.back().rows;
    if constexpr (design::forms[Axis] == form::flat) {
      const auto needed =
          saturating_add(static_cast<std::size_t>(smaller<std::uint64_t>(own.tokens, overflowed)), own.gaps);
      own.spacing = spacing_of<Axis>();
      own.width = needed;
      if constexpr (design::grows_flat_axes) {
        own.width = grown_[Axis](needed);
        own.fillers = grown_[Axis].filler == filler::own_sequence ? 1 : 0;
        own.filler_unknown = !grown_[Axis].filler && grown_[Axis].rule != nullptr && !(pages_cache<Outputs> || ...);
      }
      return own.width >= needed;
    }
    std::size_t longest = 0;
    UNJAG_UNROLL
    for (std::size_t axis = 0; axis < design::no_axis; ++axis) {
      if (Groups[axis] == Groups[Axis] && design::forms[axis] != form::flat) {
        longest = larger(longest, shapes[axis].longest);
      }
    }
    own.width = widths_[Groups[Axis]](longest);
    if constexpr (design::images[Axis]) own.breadth = larger(widths_[Groups[Axis]](own.widest), own.widest);
    return own.width >= own.longest;
  }

  template <class O>
  UNJAG_INLINE static constexpr std::size_t tensor_bytes(const batch_shape<Outputs...>& shape) {
    const auto laid_out = layout_of<O>(shape);
    // With no rows, an impossible width would go unnoticed.
    if (laid_out.width > largest_size) return overflowed;
    return saturating_multiply(element_count(shape.shape(field_of<O>{})), sizeof(typename O::element_type));
  }

  UNJAG_COLD static constexpr error overflow_in(std::array<std::size_t, sizeof...(Outputs)> bytes) {
    const std::array<std::string_view, sizeof...(Outputs)> names{Outputs::field::name...};
    const error overflow = size_overflow();
    for (std::size_t section = 0; section < names.size(); ++section) {
      if (bytes[section] > largest_size) return overflow.at(names[section]);
    }
    return overflow;
  }

  const typename design::stored_outputs& outputs_;
  struct growth : agreed<long_rule> {
    std::size_t spacing = 1;
    std::optional<unjag::filler> filler;
  };

  std::array<agreed<width_rule>, design::no_axis + 1> widths_{};
  [[no_unique_address]] std::array<growth, design::grows_batch || design::grows_flat_axes ? design::no_axis + 1 : 0>
      grown_{};
};

}  // namespace unjag::detail
