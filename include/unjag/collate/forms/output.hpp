// What an output is, and how the loop tells the forms apart.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../../schema/schema.hpp"
#include "job.hpp"

namespace unjag {

/// One tensor of a batch. `per_token`, `per_sequence` and `running_total` make one from a formula. For a whole tensor,
/// write a struct with:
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

/// How the write loop fills an output, and through which of its members. An output's own `write`, if it has one, runs
/// after the loop.
enum class per : std::uint8_t {
  tensor,    ///< not at all: only `write` does
  token,     ///< `formula(token, fields...)`, or with `copies` the tokens themselves, and `pad`
  sequence,  ///< `write_sequence` for each padded line or flat document, and `write_added` for those that grow the
             ///< batch
  document,  ///< the same for each document
  row,       ///< `write_row` and `write_added`
};

template <class O>
inline constexpr per written_per = per::tensor;
template <class O>
  requires std::same_as<decltype(O::written), const per>
inline constexpr per written_per<O> = O::written;

/// A sequence, as `measure_sequence` and `write_sequence` see it. Only the second knows its place and its row.
struct sequence_place {
  std::size_t number = 0;
  std::size_t cell = 0;
  std::size_t column = 0;
  std::size_t length = 0;
  std::size_t position = 0;
  std::size_t gap = 0;  ///< the cells that bring a flat document to a multiple
  bool ends = true;
  std::size_t source_row = 0;

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t end() const { return saturating_add(position, length); }
};

/// An output's running count while it is written, and the total that measuring found, which it must not pass.
struct counter {
  std::size_t at;
  std::size_t end;
};

/// What a retained destination knows of a line of a block table.
struct known_line {
  std::size_t length = overflowed;  ///< the cells after so many hold padding
  std::uint64_t key = 0;
  std::uint64_t last = 0;  ///< its last entry
  bool keyed = false;      ///< those before are the first entries of the list with that key
};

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

// Optional members of any output. "It" is the output.

template <class O>
concept follows_field = requires { typename O::along; };

/// The output's shape depends on its members. A batch doesn't hold the output, so it stores the shape.
template <class O>
concept shapes_itself = !requires(const layout<form::padded>& laid_out) { O::shape(laid_out); };

template <class O>
concept splittable = requires { requires O::splits; };

template <class O, class Job, class Pointer = typename O::element_type*>
concept writes = requires(const O& one, const Job& job, Pointer out) { one.write(job, out); };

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
constexpr auto other_fields() {
  if constexpr (requires { typename O::reads; }) {
    return typename O::reads{};
  } else {
    return field_list<>{};
  }
}

template <class O>
using reads_of = decltype(other_fields<O>());

template <class O>
constexpr auto fields_read() {
  if constexpr (follows_field<O>) {
    return decltype(field_list<along_of<O>>{} | reads_of<O>{}){};
  } else {
    return decltype(field_list<>{} | reads_of<O>{}){};
  }
}

// Optional members of built-in outputs. Another is `check_options(outputs)`, which runs when a collator is made.

/// It states the width and the side of its padded axis.
template <class O>
concept pads = requires { typename O::width_spec; };

/// It states how its flat axis grows.
template <class O>
concept grows_flat = requires { typename O::size_spec; };

/// It states how the batch axis grows.
template <class O>
concept grows_rows = requires { O::row_rule; };

template <class O>
concept needs_padding = pads<O> || requires { O::needs_padding; };

template <class O>
concept flattens = requires { O::flattens; };

/// It orders its flat ragged of ragged list by list.
template <class O>
concept orders_by_list = flattens<O> && requires(const O& one) { one.lists; };

template <class O>
concept prefers_flat = requires { O::prefers_flat; };

/// It has an entry for each row of a paged cache.
template <class O>
concept pages_cache = requires { O::paged; };

/// Its `write_row` can take what a retained destination knows of the row's line, and so does its `empty_line`.
template <class O>
concept updates_lines = requires { O::updates_lines; };

/// It is a mask with one cell on in every line, which must therefore have a cell.
template <class O>
concept keeps_cell_live = requires { O::keeps_cell_live; };

template <class O>
concept in_planes = requires { requires O::planar; };

template <class O>
concept copies_tokens = requires { requires O::copies; };

template <class O>
concept calls_user = requires { requires O::calls_user; };

/// It counts something of its own while rows are measured, such as its entries, and gets the count as `layout.own`.
template <class O>
concept keeps_count = requires { requires O::counts; };

/// Its `own_extent(axis, count)` turns that count into `layout.own`, such as by rounding it up to a stated size.
template <class O>
concept sizes_itself = keeps_count<O> && requires(const O& one) { one.own_extent(extents{}, 0); };

/// It holds strings, and its count is their bytes.
template <class O>
concept holds_text = requires(const typename O::element_type* first) { O::view(first, 0); };

/// `measure_row(rows, row, count)` checks and counts each row.
template <class O>
concept measures_rows = requires(const O& one, std::size_t count) { one.measure_row(0, 0, count); };

template <class O, class... Fields>
constexpr bool takes_sequences(field_list<Fields...> /*fields*/) {
  return requires(const O& one, std::size_t count) { one.measure_sequence({}, count, Fields{}...); };
}

/// `measure_sequence(place, count, fields...)` checks and counts each document.
template <class O>
concept measures_sequences = takes_sequences<O>(reads_of<O>{});

template <class O, class Outputs>
UNJAG_INLINE constexpr const O& output_in(const Outputs& outputs) {
  return value_at<typename O::field::key>(outputs);
}

template <class... Entries, class Visit>
constexpr void for_each_output(const by_field<Entries...>& outputs, Visit visit) {
  (visit(static_cast<const Entries&>(outputs).value), ...);
}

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

/// For an output of another field's values.
template <class T, class To, class From>
using copied_element = element_for<T, To, element_for<void, From>>;

/// The base of an output that follows a field of tokens.
template <class To, class T, class Along>
struct token_shaped {
  static_assert(
      about<(token_kind<typename Along::kind> || nested_token_kind<typename Along::kind>), typename Along::key>,
      "unjag: this output needs a field declared ragged; use stacked for fixed shapes and carried for text");

  using field = To;
  using element_type = T;
  using along = Along;
  static constexpr bool splits = true;

  static constexpr auto shape(const auto& layout) { return layout.per_token(); }
};

}  // namespace detail
}  // namespace unjag
