// What a list of outputs implies at compile time: the fields it reads, its axes, and the work of each loop.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "../../kernel/lanes.hpp"
#include "../../source/aligned.hpp"
#include "../forms/output.hpp"
#include "../layout/sizes.hpp"

namespace unjag::detail {

template <class... T>
struct type_list {
  static constexpr std::size_t size = sizeof...(T);

  template <class... More>
  constexpr type_list<T..., More...> operator+(type_list<More...> /*others*/) const {
    return {};
  }
};

template <bool Keep, class T>
using type_if = std::conditional_t<Keep, type_list<T>, type_list<>>;

template <class Along>
struct axis {
  using key = typename Along::anchor;
  using along = Along;
};

template <class O>
constexpr auto followed_by() {
  if constexpr (follows_field<O>) {
    return field_list<along_of<O>>{};
  } else {
    return field_list<>{};
  }
}

template <class... Fields>
field_list<axis<Fields>...> axes_along(field_list<Fields...>);

template <class... Axes>
field_list<typename Axes::along...> first_fields(field_list<Axes...>);

/// Whether the output is along the field `F`. For `void`, every output is.
template <class O, class F>
concept follows = std::is_void_v<F> || std::same_as<typename O::along::key, typename F::key>;

template <form Form, auto... Changed>
inline constexpr layout<Form> trial_layout = [] {
  layout<Form> made;
  ((made.*Changed = 2), ...);
  return made;
}();

/// The output's shape is the same whatever those members of a layout are.
template <class O, form Form, auto... Members>
concept ignores =
    requires { typename std::enable_if_t<O::shape(trial_layout<Form>) == O::shape(trial_layout<Form, Members...>)>; };

/// The output's cells are single numbers, so one vector store can write those of several tokens. That is a *step*.
template <class O>
concept fits_lanes = O::per_cell == 1 && kernel::lane<typename O::element_type>;

template <class... Fields>
constexpr bool all_scalars(field_list<Fields...> /*fields*/) {
  return (scalar_kind<typename Fields::kind> && ...);
}

/// A formula that indexes a list, or makes an array, is asked about one token at a time.
template <class O>
concept steps = copies_tokens<O> || (fits_lanes<O> && all_scalars(reads_of<O>{}));

template <class O>
constexpr std::size_t bytes_per_token() {
  if constexpr (written_per<O> == per::token) return O::per_cell * sizeof(typename O::element_type);
  return 0;
}

template <class... Outputs>
struct blueprint {
  using tensors = field_list<field_of<Outputs>...>;
  using inputs = decltype((field_list<>{} | ... | fields_read<Outputs>()));
  using axes = decltype((field_list<>{} | ... | axes_along(followed_by<Outputs>())));
  using stored_outputs = by_field<entry<field_of<Outputs>, Outputs>...>;

  /// The first field of each axis.
  using leaders = decltype(first_fields(axes{}));

  /// Outputs that follow no field get the layout after the last axis, which has only rows.
  static constexpr std::size_t no_axis = axes::size;

  template <class T>
  using for_each_axis = std::array<T, no_axis + 1>;

  template <class F>
  using output_named = std::remove_reference_t<decltype(value_at<typename F::key>(std::declval<stored_outputs&>()))>;

  template <class O>
  static constexpr std::size_t section_of = listing<tensors, field_of<O>>::index;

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

  // Axes

  static constexpr auto axis_names =
      leaders::apply([]<class... F>(F...) { return for_each_axis<std::string_view>{F::name...}; });
  static constexpr auto images =
      leaders::apply([]<class... F>(F...) { return for_each_axis<bool>{image_kind<typename F::kind>...}; });
  static constexpr auto nested =
      leaders::apply([]<class... F>(F...) { return for_each_axis<bool>{nested_token_kind<typename F::kind>...}; });

  /// For each axis, whether any of its outputs is true in `tests`, which has an entry for each output.
  static constexpr for_each_axis<bool> axes_with(std::array<bool, sizeof...(Outputs)> tests) {
    for_each_axis<bool> each{};
    [[maybe_unused]] std::size_t next = 0;
    ((each[axis_of<Outputs>()] |= tests[next++]), ...);
    return each;
  }

  /// Engines take some outputs flat, so those make their axis flat unless another pads it.
  static constexpr auto forms = [] {
    const auto padded = axes_with({needs_padding<Outputs>...});
    const auto flat = axes_with({flattens<Outputs>...});
    const auto rather_flat = axes_with({prefers_flat<Outputs>...});
    for_each_axis<form> each{};
    for (std::size_t i = 0; i != no_axis; ++i)
      each[i] = flat[i] || (rather_flat[i] && !padded[i] && !nested[i]) ? form::flat
                : nested[i]                                             ? form::nested
                                                                        : form::padded;
    return each;
  }();

  template <class O>
  static constexpr form form_of = forms[axis_of<O>()];

  static constexpr auto live_cells = axes_with({keeps_cell_live<Outputs>...});
  static constexpr auto by_list = axes_with({orders_by_list<Outputs>...});

  /// The axes whose cells are written, and so count against a budget.
  static constexpr auto written =
      axes_with({(follows_field<Outputs> && !ignores<Outputs, form::padded, &extents::width>)...});

  /// The axes on which some output needs the rows' lengths before writing starts.
  static constexpr auto counted = axes_with({(written_per<Outputs> == per::tensor || keeps_count<Outputs>)...});

  /// For each axis, the bytes that one token takes in all the outputs that the loop pads.
  static constexpr auto token_bytes = [] {
    for_each_axis<std::size_t> each{};
    ((each[axis_of<Outputs>()] += bytes_per_token<Outputs>()), ...);
    return each;
  }();

  static constexpr bool grows_batch = (grows_rows<Outputs> || ...);
  static constexpr bool grows_flat_axes = (grows_flat<Outputs> || ...);
  static constexpr bool states_sizes = grows_batch || grows_flat_axes;
  static constexpr bool goes_by_list = (orders_by_list<Outputs> || ...);
  static constexpr bool paged = (pages_cache<Outputs> || ...);
  static constexpr bool has_planes = (in_planes<Outputs> || ...);

  /// A number for each axis, equal for those that share a width: by `width_of`, or by being aligned in `Schema`.
  template <class Schema>
  static constexpr auto width_groups = leaders::apply([]<class... F>(F... /*each*/) {
    using anchors = decltype((field_list<>{} | ... | field_list<axis<field_in<Schema, F>>>{}));
    for_each_axis<std::size_t> first{listing<anchors, axis<field_in<Schema, F>>>::index..., no_axis};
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

  // The loops

  /// The fields whose rows the loops go through.
  using passes = decltype((leaders{} | ... | std::conditional_t < written_per<Outputs> != per::tensor,
                           decltype(followed_by<Outputs>()), field_list < >> {}));

  /// Whether `F` is the last of its axis's fields that the loop goes through for a row.
  template <class F>
  static constexpr bool ends_axis = passes::apply([]<class... P>(P...) {
    return ((!same_anchor<P, F> || listing<passes, P>::index <= listing<passes, F>::index) && ...);
  });

  template <class F, per Form>
  using written_along =
      decltype((type_list<>{} + ... + type_if<written_per<Outputs> == Form && follows<Outputs, F>, Outputs>{}));

  using row_measurers = decltype((type_list<>{} + ... + type_if<measures_rows<Outputs>, Outputs>{}));
  template <class F>
  using sequence_measurers =
      decltype((type_list<>{} + ... + type_if<follows<Outputs, F> && measures_sequences<Outputs>, Outputs>{}));

  using counters = decltype((field_list<>{} + ... + only_if<keeps_count<Outputs>, field_of<Outputs>>{}));
  using counts = std::array<std::size_t, counters::size>;
  template <class O>
  static constexpr std::size_t count_index = listing<counters, field_of<O>>::index;

  template <class O>
  UNJAG_INLINE static constexpr std::size_t count_in([[maybe_unused]] const counts& all) {
    if constexpr (keeps_count<O>) return all[count_index<O>];
    return 0;
  }

  using line_updaters = decltype((field_list<>{} + ... + only_if<updates_lines<Outputs>, field_of<Outputs>>{}));

  template <class F>
  static constexpr bool takes_steps =
      ((written_per<Outputs> != per::token || !follows<Outputs, F> || steps<Outputs>) && ...);

  /// Whether to compile the write loop for AVX2 and AVX-512 too. A large or scalar loop gains too little for the code.
  static constexpr bool gains_from_wide_vectors = sizeof...(Outputs) <= 8 && passes::size <= 2 && takes_steps<void> &&
                                                  ((written_per<Outputs> == per::token && fits_lanes<Outputs>) || ...);

  // Mistakes

  template <class O>
  static constexpr bool require_one_form() {
    if constexpr (follows_field<O>) {
      static_assert(about<(!(pads<O> && form_of<O> == form::flat) &&
                           nested_token_kind<typename O::along::kind> == nested[axis_of<O>()]),
                          typename O::along::key>,
                    "unjag: aligned fields share one layout: all padded, all flat, or all ragged of ragged");
    }
    return true;
  }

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
