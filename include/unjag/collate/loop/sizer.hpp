// What the outputs say of sizes, taken together. A collator works it out once, and checks all their options with it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "shape.hpp"

namespace unjag::detail {

/// `Groups` has an equal number for axes that share a width.
template <auto Groups, class... Outputs>
class sizer {
 public:
  using design = blueprint<Outputs...>;
  using layouts = std::array<extents, design::no_axis + 1>;
  static constexpr bool has_images = std::ranges::count(design::images, true) != 0;

  constexpr explicit sizer(const typename design::stored_outputs& outputs) {
    (void)(succeeds(problem_, add(outputs, output_in<Outputs>(outputs)).at(Outputs::field::name)) && ...);
    if constexpr (design::states_sizes) {
      const std::array<int, sizeof...(Outputs)> ranks{variability(output_in<Outputs>(outputs))...};
      std::size_t next = 0;
      for (int rank = 0; rank <= 2; ++rank) {
        for (std::size_t section = 0; section < ranks.size(); ++section) {
          if (ranks[section] == rank) order_[next++] = static_cast<std::uint16_t>(section);
        }
      }
    }
  }

  /// The first option that is wrong, or that contradicts another.
  [[nodiscard]] UNJAG_INLINE constexpr const status& problem() const { return problem_; }

  /// Less than `rows` if they don't fit.
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t batch_size(std::size_t rows) const {
    if constexpr (design::grows_batch) return grown_.back().rule(rows);
    return rows;
  }

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t spacing([[maybe_unused]] std::size_t axis) const {
    if constexpr (design::grows_flat_axes) return grown_[axis].spacing;
    return 1;
  }

  static constexpr bool share_width(std::size_t one, std::size_t other) {
    return one == other ||
           (Groups[one] == Groups[other] && design::forms[one] != form::flat && design::forms[other] != form::flat);
  }

  /// Whether offsets know how to count cells that are added to a flat axis.
  [[nodiscard]] constexpr bool knows_filler([[maybe_unused]] std::size_t axis) const {
    if constexpr (design::grows_flat_axes) return design::paged || grown_[axis].filler;
    return design::paged;
  }

  [[nodiscard]] UNJAG_INLINE constexpr bool always_holds(std::size_t axis, std::size_t items) const {
    return widths_[Groups[axis]].rule.always_holds(items);
  }

  /// The sections of a block in order. Tensors of a stated size come first, so that a captured graph finds them again.
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t section_at(std::size_t place) const {
    if constexpr (design::states_sizes) return place < order_.size() ? order_[place] : place;
    return place;
  }

  /// Gives counted rows their widths, and the batch axis its size. False if something doesn't fit.
  UNJAG_INLINE constexpr bool choose_widths(layouts& shapes) const {
    const std::size_t given = shapes.back().rows;
    const std::size_t size = batch_size(given);
    shapes.back().rows = larger(given, size);
    return choose_widths(shapes, std::make_index_sequence<design::no_axis>{}) && size >= given;
  }

 private:
  struct growth : agreed<long_rule> {
    std::size_t spacing = 1;
    std::optional<unjag::filler> filler;
  };

  /// What images have besides the rule for their height.
  struct picture : agreed<width_rule> {
    std::optional<bool> centered;
  };

  template <class O>
  constexpr status add_picture(picture& own, [[maybe_unused]] const O& one) {
    // Outputs that work by tokens know only of sides.
    bool centered = false;
    if constexpr (requires { one.breadth_rule; }) {
      UNJAG_TRY(own.add(one.breadth_rule));
      centered = one.centered;
    } else if constexpr (pads<O>) {
      UNJAG_TRY(own.add(one.rule));
    } else if constexpr (!requires { requires O::written == per::token; }) {
      return {};
    }
    if (own.centered.value_or(centered) != centered)
      return bad_option("outputs that share an image's size must all be centered, or none");
    own.centered = centered;
    if constexpr (pads<O>) {
      if (centered && one.side) return bad_option("give either side or centered");
    }
    return {};
  }

  template <class O>
  constexpr status add([[maybe_unused]] const typename design::stored_outputs& outputs, [[maybe_unused]] const O& one) {
    [[maybe_unused]] constexpr std::size_t axis = design::template axis_of<O>();
    if constexpr (has_images) {
      UNJAG_TRY(add_picture(pictures_[Groups[axis]], one));
    }
    if constexpr (pads<O>) {
      UNJAG_TRY(widths_[Groups[axis]].add(one.rule, one.side));
    } else if constexpr (grows_rows<O>) {
      UNJAG_TRY(grown_.back().add(one.row_rule));
    } else if constexpr (grows_flat<O>) {
      growth& own = grown_[axis];
      if (!positive_if_stated(one.document_multiple)) return bad_option("document_multiple must be at least 1");
      if (own.spacing != 1 && own.spacing != one.document_multiple.value_or(own.spacing))
        return bad_option("outputs that share a flat axis state different multiples");
      if (own.filler && one.filler && own.filler != one.filler)
        return bad_option("outputs that share a flat axis state different fillers");
      own.spacing = one.document_multiple.value_or(own.spacing);
      if (!own.filler) own.filler = one.filler;
      UNJAG_TRY(own.add(one.rule));
    }
    if constexpr (orders_by_list<O>) lists_[axis] = *one.lists;
    if constexpr (requires { one.own_rule; }) {
      UNJAG_TRY(one.own_rule.validate());
    }
    if constexpr (requires { one.check_options(outputs); }) return one.check_options(outputs);
    return {};
  }

  /// 0 if stated sizes decide its size, 1 if they do unless the rows are packs, and otherwise 2.
  template <class O>
  [[nodiscard]] constexpr int variability([[maybe_unused]] const O& one) const {
    constexpr std::size_t axis = design::template axis_of<O>();
    constexpr form laid_out = design::forms[axis];
    bool width_stated = laid_out == form::flat ? grown_[axis].rule.stated() : widths_[Groups[axis]].rule.stated();
    if constexpr (design::images[axis]) width_stated = width_stated && pictures_[Groups[axis]].rule.stated();
    bool own_stated = ignores<O, laid_out, &layout<laid_out>::own> && !holds_text<O>;
    if constexpr (requires { one.own_rule; }) own_stated = one.own_rule.stated();
    const bool stated = own_stated && ignores<O, laid_out, &extents::lists> &&
                        (design::grows_batch || ignores<O, laid_out, &extents::rows, &extents::documents>) &&
                        (width_stated || ignores<O, laid_out, &extents::width>);
    return !stated ? 2 : ignores<O, laid_out, &extents::documents> ? 0 : 1;
  }

  /// The axes that have the width of this one, itself included.
  template <std::size_t Axis>
  static constexpr auto sharing_width = [] {
    constexpr auto shares = [](std::size_t axis) { return share_width(axis, Axis); };
    constexpr auto all = std::views::iota(std::size_t{0}, design::no_axis);
    std::array<std::size_t, static_cast<std::size_t>(std::ranges::count_if(all, shares))> found{};
    std::ranges::copy_if(all, found.begin(), shares);
    return found;
  }();

  template <std::size_t... Axis>
  UNJAG_INLINE constexpr bool choose_widths([[maybe_unused]] layouts& shapes,
                                            std::index_sequence<Axis...> /*axes*/) const {
    return (1U & ... & unsigned{choose_width<Axis>(shapes)}) != 0;
  }

  template <std::size_t Axis>
  UNJAG_INLINE constexpr bool choose_width(layouts& shapes) const {
    extents& own = shapes[Axis];
    own.rows = shapes.back().rows;
    if constexpr (design::forms[Axis] == form::flat) {
      const auto needed =
          saturating_add(static_cast<std::size_t>(smaller<std::uint64_t>(own.tokens, overflowed)), own.gaps);
      own.width = needed;
      own.of_lists = design::nested[Axis];
      own.by_list = design::by_list[Axis];
      if constexpr (design::by_list[Axis]) own.lists = lists_[Axis];
      if constexpr (design::grows_flat_axes) {
        const growth& stated = grown_[Axis];
        own.width = stated.rule(needed);
        own.spacing = stated.spacing;
        own.counts_filler = stated.filler == filler::own_sequence;
        own.filler_unknown = stated.rule.stated() && !knows_filler(Axis);
      }
      return own.width >= needed;
    } else {
      const agreed<width_rule>& stated = widths_[Groups[Axis]];
      std::size_t longest = 0;
      std::size_t widest = 0;
      UNJAG_UNROLL
      for (const std::size_t axis : sharing_width<Axis>) {
        longest = larger(longest, larger<std::size_t>(shapes[axis].longest, design::live_cells[axis] ? 1 : 0));
        widest = larger(widest, shapes[axis].widest);
      }
      own.side = stated.side.value_or(side::right);
      own.width = stated.rule(longest);
      if constexpr (design::images[Axis]) own.breadth = pictures_[Groups[Axis]].rule(widest);
      return own.width >= own.longest && own.breadth >= own.widest;
    }
  }

  status problem_;
  std::array<agreed<width_rule>, design::no_axis + 1> widths_{};
  std::array<growth, design::states_sizes ? design::no_axis + 1 : 0> grown_{};
  [[no_unique_address]] std::conditional_t<has_images, std::array<picture, design::no_axis + 1>, free_width>
      pictures_{};
  std::array<std::size_t, design::goes_by_list ? design::no_axis : 0> lists_{};
  std::array<std::uint16_t, design::states_sizes ? sizeof...(Outputs) : 0> order_{};
};

}  // namespace unjag::detail
