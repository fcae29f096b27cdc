// What a list of outputs implies at compile time: the fields it reads, and its axes.
// An axis is one group of aligned fields; the outputs along it share a layout.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "../source/aligned.hpp"
#include "measure/width.hpp"
#include "output.hpp"

namespace unjag::detail {

template <class Along>
struct axis {
  using key = typename Along::anchor;
  using along = Along;
};

template <class O>
constexpr auto axis_list() {
  if constexpr (follows_field<O>) {
    return field_list<axis<along_of<O>>>{};
  } else {
    return field_list<>{};
  }
}

template <class... Axes>
field_list<typename Axes::along...> first_fields(field_list<Axes...>);

/// It states how its flat axis grows.
template <class O>
concept grows_flat = requires { typename O::size_spec; };

/// It states how the batch axis grows.
template <class O>
concept grows_rows = requires { O::row_rule; };

/// `own_extent(job)` finds a size that only this output has, which `shape` then gets as `layout.own`.
template <class O>
concept sizes_itself = requires { requires O::has_own_extent; };

template <class O>
concept flattens = requires { requires O::flattens; };

/// Engines take it flat, so it is unless another output of its axis pads.
template <class O>
concept prefers_flat = requires { requires O::prefers_flat; };

/// It has an entry for each row of a paged cache.
template <class O>
concept pages_cache = requires { requires O::paged; };

constexpr layout<form::padded> layout_of_width(std::size_t width) {
  layout<form::padded> made;
  made.width = width;
  return made;
}

/// Its size doesn't follow the width of its axis, so it reads only the lengths.
template <class O>
concept ignores_width =
    requires { typename std::enable_if_t<O::shape(layout_of_width(0)) == O::shape(layout_of_width(1))>; };

template <class O, class... Outputs>
constexpr auto first_twin() {
  using no_twin = std::type_identity<void>;
  if constexpr (requires { O::template twins<O>; }) {
    using found = decltype((field_list<>{} + ... + only_if<O::template twins<Outputs>, std::type_identity<Outputs>>{}));
    return decltype(first_of(found{} + field_list<no_twin>{})){};
  } else {
    return no_twin{};
  }
}

/// Two outputs that are each the first that the other `twins` share their work: each is passed the other, and its
/// tensor, after the usual arguments of `write`. Otherwise void.
template <class O, class... Outputs>
using twin_of = std::conditional_t<
    std::same_as<
        typename decltype(first_twin<typename decltype(first_twin<O, Outputs...>())::type, Outputs...>())::type, O>,
    typename decltype(first_twin<O, Outputs...>())::type, void>;

template <class... Outputs>
struct blueprint {
  using tensors = field_list<field_of<Outputs>...>;
  using inputs = decltype((field_list<>{} | ... | fields_read<Outputs>()));
  using axes = decltype((field_list<>{} | ... | axis_list<Outputs>()));
  using stored_outputs = by_field<entry<field_of<Outputs>, Outputs>...>;

  /// Outputs that follow no field get the layout after the last axis, which has only rows.
  static constexpr std::size_t no_axis = axes::size;

  template <class F>
  using output_named = std::remove_reference_t<decltype(value_at<typename F::key>(std::declval<stored_outputs&>()))>;

  template <class F>
  static constexpr std::size_t axis_along() {
    static_assert(about<lists<axes, axis<F>>, typename F::key>, "unjag: no output of this collator follows this field");
    return listing<axes, axis<F>>::index;
  }

  template <class O>
  static constexpr std::size_t axis_of() {
    if constexpr (follows_field<O>) {
      return axis_along<along_of<O>>();
    } else {
      return no_axis;
    }
  }

  /// The field whose runs an output is painted from.
  template <painted O>
  using runs_for = std::conditional_t<std::same_as<typename O::painted, any_on_axis>,
                                      typename field_in<axes, axis<along_of<O>>>::along, typename O::painted>;

  using self_sized = decltype((field_list<>{} + ... + only_if<sizes_itself<Outputs>, field_of<Outputs>>{}));
  static constexpr bool grows_batch = (grows_rows<Outputs> || ...);
  static constexpr bool grows_flat_axes = (grows_flat<Outputs> || ...);

  /// The first field of each axis.
  using leaders = decltype(first_fields(axes{}));

  /// The leaders, and then the other fields whose runs are needed.
  static constexpr auto scanned_fields() {
    constexpr auto own = []<class O>(std::type_identity<O> /*output*/) {
      if constexpr (painted<O>) {
        return field_list<runs_for<O>>{};
      } else {
        return field_list<>{};
      }
    };
    return decltype((leaders{} | ... | own(std::type_identity<Outputs>{}))){};
  }

  static constexpr auto forms = [] {
    std::array<form, no_axis + 1> each{};
    std::array<bool, no_axis + 1> padded{};
    ((padded[axis_of<Outputs>()] |= pads<Outputs> || requires { Outputs::needs_padding; }), ...);
    const auto note = [&]<class O>(std::type_identity<O> /*output*/) {
      if constexpr (prefers_flat<O>) {
        if (token_kind<typename O::along::kind> && !padded[axis_of<O>()]) each[axis_of<O>()] = form::flat;
      } else if constexpr (flattens<O>) {
        each[axis_of<O>()] = form::flat;
      } else if constexpr (follows_field<O>) {
        if (nested_token_kind<typename O::along::kind>) each[axis_of<O>()] = form::nested;
      }
    };
    (note(std::type_identity<Outputs>{}), ...);
    return each;
  }();

  /// The axes whose cells are written, and so count against a budget.
  static constexpr auto written = [] {
    std::array<bool, no_axis + 1> each{};
    ((each[axis_of<Outputs>()] |= follows_field<Outputs> && !ignores_width<Outputs>), ...);
    return each;
  }();

  static constexpr auto images = axes::apply(
      []<class... A>(A... /*each*/) { return std::array<bool, no_axis + 1>{image_kind<typename A::along::kind>...}; });

  template <class O>
  static constexpr bool require_one_form() {
    if constexpr (follows_field<O>) {
      constexpr form shared = forms[axis_of<O>()];
      static_assert(about<(!(pads<O> && shared == form::flat) &&
                           nested_token_kind<typename O::along::kind> == (shared == form::nested)),
                          typename O::along::key>,
                    "unjag: aligned fields share one layout: all padded, all flat, or all ragged of ragged");
    }
    return true;
  }

  /// A number for each axis, equal for those that share a width: by `width_of`, or by being aligned in `Schema`.
  template <class Schema>
  static constexpr auto width_groups = axes::apply([]<class... Axes>(Axes... /*each*/) {
    std::array<std::size_t, no_axis + 1> first{};
    using anchors = decltype((field_list<>{} | ... | field_list<axis<field_in<Schema, typename Axes::along>>>{}));
    std::size_t next = 0;
    ((first[next++] = listing<anchors, axis<field_in<Schema, typename Axes::along>>>::index), ...);
    first[no_axis] = no_axis;
    const auto link = [&]<class O>(std::type_identity<O> /*output*/) {
      if constexpr (requires { typename O::width_spec::partner; }) {
        const std::size_t from = first[axis_of<O>()];
        const std::size_t to = first[axis_along<typename O::width_spec::partner>()];
        for (std::size_t& group : first) group = group == from ? to : group;
      }
    };
    (link(std::type_identity<Outputs>{}), ...);
    return first;
  });

  /// Whether `Schema` has all that the outputs read, aligned as they assume. If not, compilation fails here.
  template <class Schema>
  static constexpr bool require_inputs() {
    constexpr auto present = []<class... F>(field_list<F...> /*read*/) { return (require_field<Schema, F>() && ...); };
    if constexpr ((present(fields_read<Outputs>()) && ...)) {
      return inputs::apply([]<class... F>(F... /*fields*/) { return (require_alignment<Schema, F>() && ...); });
    }
    return false;
  }

 private:
  template <class Schema, class F>
  static constexpr bool require_alignment() {
    if constexpr (lists<axes, axis<F>>) {
      using along = typename field_in<axes, axis<F>>::along;
      static_assert(about<same_anchor<field_in<Schema, F>, field_in<Schema, along>>, typename F::key>,
                    "unjag: the collator declares this field aligned with another, but in these rows it isn't");
    }
    return true;
  }
};

}  // namespace unjag::detail
