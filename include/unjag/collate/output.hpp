#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../kernel/screen.hpp"
#include "../schema/schema.hpp"
#include "job.hpp"

namespace unjag {

/// One tensor of a batch.
///
///     using field = ...;                         // its name
///     using element_type = ...;
///     using along = ...;                         // optional: the ragged field whose layout it follows
///     using reads = schema<...>;                 // optional: the other fields it reads
///     static constexpr bool splits = true;       // optional: `write` touches only the cells of `job.rows`
///     static constexpr auto shape(const auto& layout);  // or a const member, to use the output's own members
///     status validate(const auto& job) const;    // optional: runs before anything is written
///     void write(const auto& job, element_type* out) const;
template <class O>
concept output =
    detail::any_field<std::remove_const_t<typename O::field>> && element<typename O::element_type> &&
    requires(const O& one, const detail::layout<detail::form::padded>& layout) { one.shape(layout).size(); };

namespace detail {

/// Says why `O` is no `output`, unless it is a collator that is being copied.
template <class O>
constexpr bool require_output() {
  if constexpr (any_field<O>) {
    static_assert(about<false, typename O::key>,
                  "unjag: a collator takes outputs, not fields: write padded(field) or stacked(field)");
  } else if constexpr (!output<O> && !requires { typename O::batch_type; }) {
    static_assert(about<false, O>,
                  "unjag: an output needs `using field = unjag::field<...>`, `using element_type = ...` and a "
                  "`shape(layout)` that returns a std::array");
  }
  return true;
}

template <class O>
concept follows_field = requires { typename O::along; };

/// Its shape depends on its members, so a batch keeps a copy.
template <class O>
concept shapes_itself = !requires(const layout<form::padded>& laid_out) { O::shape(laid_out); };

template <class O>
concept splittable = requires { requires O::splits; };

/// A built-in output can be written from a table of runs: `paint_runs(runs, canvas)` gets each block of the field
/// `painted`, before any `write`.
template <class O>
concept painted = requires { requires !std::is_void_v<typename O::painted>; };

/// For `painted`: the output needs no values, so any field of its axis will do.
struct any_on_axis {};

template <class O, class Job>
concept writes = requires(const O& one, const Job& job, typename O::element_type* out) { one.write(job, out); };

template <class O, class Job>
concept validates = requires(const O& one, const Job& job) {
  { one.validate(job) } -> std::convertible_to<status>;
};

struct with_validate {
  int validate;
};

template <class O>
struct name_probe : O, with_validate {};

/// Whether it has a member of this name, whatever the signature: two of them make the name ambiguous.
template <class O>
inline constexpr bool names_validate = !requires { &name_probe<O>::validate; };
template <class O>
  requires std::is_final_v<O>
inline constexpr bool names_validate<O> = requires { &O::validate; } || requires(O& one) { one.validate(); };

template <class O>
using field_of = std::remove_const_t<typename O::field>;

template <class O>
using along_of = std::remove_const_t<typename O::along>;

template <class O>
constexpr auto fields_read() {
  constexpr auto others = [] {
    if constexpr (requires { typename O::reads; }) {
      return typename O::reads{};
    } else {
      return field_list<>{};
    }
  }();
  if constexpr (follows_field<O>) {
    return decltype(field_list<along_of<O>>{} +
                    without<std::remove_const_t<decltype(others)>, field_list<along_of<O>>>{}){};
  } else {
    return others;
  }
}

template <class O>
concept pads = requires { typename O::width_spec; };

/// `T` if given, else the element type that `To` declares, else `Default`.
template <class T, any_field To, class Default = std::int64_t>
constexpr auto choose_element() {
  if constexpr (!std::is_void_v<T>) {
    return std::type_identity<T>{};
  } else if constexpr (kind<typename To::kind>) {
    return std::type_identity<element_of<To>>{};
  } else {
    return std::type_identity<Default>{};
  }
}

template <class T, class To, class Default = std::int64_t>
using element_for = typename decltype(choose_element<T, To, Default>())::type;

template <class To, class T, class Along>
struct sequence_output {
  static_assert(
      about<(token_kind<typename Along::kind> || nested_token_kind<typename Along::kind>), typename Along::key>,
      "unjag: this output needs a field declared ragged; use stacked for fixed shapes and carried for text");

  using field = To;
  using element_type = T;
  using along = Along;
  static constexpr bool splits = true;

  static constexpr auto shape(const auto& layout) { return layout.per_token(); }
};

template <class F>
constexpr bool require_single_values() {
  static_assert(about<(leaf_of<typename F::kind>::stride == 1), typename F::key>,
                "unjag: this output needs one value per token");
  return true;
}

/// `join` gives the tokens of other parts the fill, which must not pass for a word.
template <class F, bool Needed>
constexpr bool require_negative_fill() {
  static_assert(about<(!Needed || F::alignment::fill < 0), typename F::key>,
                "unjag: word ids need a negative fill: aligned_with<tokens, -1>");
  return true;
}

template <class... T>
constexpr status validate_values(const option<T>&... values) {
  return (values.valid() && ...) ? status() : bad_option("a value in the options doesn't fit the element type");
}

/// For outputs that count: `highest` is the most they will write.
template <class T, number Count>
constexpr status validate_count(Count most) {
  return fits<T>(most) ? status() : narrowing_fault<T>(most);
}

/// `validate(one past a position)` for the highest in the batch. An error names the first row that fails it.
template <class Along>
constexpr status validate_ends(const auto& job, auto validate) {
  if (validate(job.layout.position_end)) return {};
  status outcome;
  job.for_each_segment(Along{}, [&](const piece& part, const place& at) {
    if (outcome) outcome = job.blame(validate(saturating_add(at.position, part.length)), {}, part, at.line);
  });
  return outcome;
}

template <class T, class In>
constexpr status validate_elements(const In* values, std::size_t count) {
  bool all_fit = true;
  for (std::size_t i = 0; i < count; ++i) all_fit &= fits<T>(values[i]);
  for (std::size_t i = 0; !all_fit; ++i) {
    if (!fits<T>(values[i])) return narrowing_fault<T>(values[i]);
  }
  return {};
}

/// The read pass that only a narrowing output needs.
template <class T, class Job, class F>
UNJAG_INLINE constexpr status validate_tokens([[maybe_unused]] const Job& job, [[maybe_unused]] F field) {
  if constexpr (!widens_to<element_of<F>, T> && numeric<T>) {
    bool sure = true;
    job.for_each_block(field, [&]<class Table>(const Table& runs) {
      using style = copied<T, element_of<F>>;
      sure = sure && kernel::surely_fit(run_strokes<Table, style, leaf_of<typename F::kind>::stride>(runs, {}));
    });
    if (sure) return {};
    status outcome;
    job.for_each_segment(field, [&](const auto& part, const place& at) {
      if (!outcome) return;
      const std::size_t count =
          part.repeats ? smaller<std::size_t>(part.length, 1) : part.length * leaf_of<typename F::kind>::stride;
      outcome = job.blame(validate_elements<T>(part.data, count), F::name, part, at.line);
    });
    return outcome;
  }
  return {};
}

}  // namespace detail
}  // namespace unjag
