#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "../source/borrow.hpp"
#include "destinations/retained.hpp"

namespace unjag {
namespace detail {

struct collator_access {
  template <class Collator>
  UNJAG_INLINE static constexpr const auto& plan_of(const Collator& collate) {
    return collate.plan_;
  }
  template <class Collator>
  UNJAG_INLINE static constexpr auto constraints_of(const Collator& collate) -> decltype(collate.constraints()) {
    return collate.constraints();
  }
};

/// A `collator`, or one that is bound to a model.
template <class C>
concept plain_or_bound_collator = requires(const C& collate) { collator_access::constraints_of(collate); };

template <class Collator, class D>
UNJAG_INLINE constexpr auto measurer_for(const Collator& collate, const D& rows) {
  constrained_measurer work(collator_access::plan_of(collate), rows, collator_access::constraints_of(collate));
  static_assert(decltype(work)::design::template require_inputs<typename D::schema>());
  return work;
}

}  // namespace detail

/// A list of outputs that turns rows into a batch. It has no state, so threads can share it.
/// On an error, the destination stays as it was.
template <output... Outputs>
class collator {
  using design = detail::blueprint<Outputs...>;
  // Completing `stored_outputs` first reports a duplicate name before what follows from it.
  static_assert(design::stored_outputs::fields::size == sizeof...(Outputs) &&
                (design::template require_one_form<Outputs>() && ...));

  template <class... Entries>
  using written_to =
      decltype(detail::written_to(std::declval<buffers<Entries...>>(), std::declval<detail::prepared<Outputs...>>()));

 public:
  using batch_type = batch<Outputs...>;
  /// The fields that it reads.
  using schema = typename design::inputs;

  constexpr explicit collator(Outputs... outputs) : plan_(std::move(outputs)...) {}

  /// A new batch. One row, or a record, gives a batch of one.
  template <source Rows, class = detail::this_build>
  result<batch_type> try_collate(const Rows& rows) const {
    const auto& data = detail::as_dataset(rows);
    batch_type made(data.memory());
    UNJAG_TRY(try_into(made, data));
    return made;
  }

  /// A new batch, which owns its tensors. Throws if a row is bad.
  template <source Rows, class = detail::this_build>
  [[nodiscard]] batch_type operator()(const Rows& rows) const {
    return try_collate(rows).value();
  }

  template <class Rows>
    requires(!source<Rows>)
  auto operator()(const Rows& /*rows*/) const {
    detail::refuse_source<Rows>();
    return batch_type();
  }
  template <class Rows>
    requires(!source<Rows>)
  auto try_collate(const Rows& rows) const {
    return result<batch_type>((*this)(rows));
  }

  /// The shapes and sizes that `rows` would give, or the error.
  template <source Rows, class = detail::this_build>
  result<batch_shape<Outputs...>> try_measure(const Rows& rows) const {
    batch_shape<Outputs...> shape;
    const auto& given = detail::as_dataset(rows);
    if constexpr (accepts<decltype(given)>) {
      using engine = detail::engine<detail::no_constraints, std::remove_cvref_t<decltype(given)>, Outputs...>;
      UNJAG_TRY(engine(plan_, given).template measure<true>(shape));
    }
    return shape;
  }

  /// The shapes and sizes that `rows` would give. Throws if a row is bad.
  template <source Rows, class = detail::this_build>
  [[nodiscard]] batch_shape<Outputs...> measure(const Rows& rows) const {
    return try_measure(rows).value();
  }

  /// Reuses a batch, which allocates only to grow. An executor shares out a large batch.
  template <source Rows, executor... Executor, class = detail::this_build>
  UNJAG_INLINE status try_into(batch_type& out, const Rows& rows, Executor&&... run) const {
    return fill<status>(out, detail::as_dataset(rows), run...);
  }

  /// The same, writing only the cells that change.
  template <source Rows, executor... Executor, class = detail::this_build>
  UNJAG_INLINE status try_into(retained<batch_type>& out, const Rows& rows, Executor&&... run) const {
    return fill<status>(out, detail::as_dataset(rows), run...);
  }

  /// Writes into an arena of at least `measure(rows).bytes()`.
  template <source Rows, executor... Executor, class = detail::this_build>
  result<batch_view<Outputs...>> try_into(std::span<std::byte> arena, const Rows& rows, Executor&&... run) const {
    return fill<result<batch_view<Outputs...>>>(arena, detail::as_dataset(rows), run...);
  }

  /// Writes each output into a buffer of its own.
  template <class... Entries, source Rows, executor... Executor, class = detail::this_build>
  result<written_to<Entries...>> try_into(const buffers<Entries...>& each, const Rows& rows, Executor&&... run) const {
    return fill<result<written_to<Entries...>>>(each, detail::as_dataset(rows), run...);
  }

  /// The same, writing only the cells that change.
  template <class... Entries, source Rows, executor... Executor, class = detail::this_build>
  result<written_to<Entries...>> try_into(retained<buffers<Entries...>>& each, const Rows& rows,
                                          Executor&&... run) const {
    return fill<result<written_to<Entries...>>>(each, detail::as_dataset(rows), run...);
  }

  /// Clears, pushes and finishes a static batch.
  template <detail::static_destination Static, source Rows, class = detail::this_build>
  status try_into(Static& out, const Rows& rows) const {
    auto& memory = detail::batch_access::storage(detail::destination_of(out));
    if constexpr (accepts<decltype(detail::as_dataset(rows))>) {
      return detail::write_whole_static(memory, detail::history_of(out), plan_, detail::as_dataset(rows));
    }
    return {};
  }

  template <class First, class Second>
    requires(detail::any_dataset<First> || !source<Second>)
  auto try_into(const First& /*out*/, const Second& /*rows*/) const {
    if constexpr (detail::any_dataset<First>) {
      static_assert(detail::about<false, Second>, "unjag: the destination goes first, then the rows");
    } else {
      detail::refuse_source<Second>();
    }
    return status();
  }

  /// Collates into a destination, with an executor. If it throws, nothing was written.
  template <class Destination, source Rows, executor Executor, class = detail::this_build>
  auto into(Destination&& out, const Rows& rows, Executor&& run) const {
    return try_into(std::forward<Destination>(out), rows, std::forward<Executor>(run)).value();
  }

  /// Collates into a batch, buffers, an arena or a static batch. What it returns refers to that memory. If it throws,
  /// nothing was written.
  template <class Destination, class Rows, class = detail::this_build>
  UNJAG_INLINE auto into(Destination&& out, const Rows& rows) const {
    return try_into(std::forward<Destination>(out), rows).value();
  }

  /// Adds a row, a record or several rows to a static batch: all of them, or none.
  template <detail::static_destination Static, source Rows, class = detail::this_build>
  status try_push(Static& out, const Rows& rows) const {
    auto& memory = detail::batch_access::storage(detail::destination_of(out));
    if constexpr (accepts<decltype(detail::as_dataset(rows))>) {
      return detail::push_static(memory, detail::history_of(out), plan_, detail::as_dataset(rows));
    }
    return {};
  }

  /// Copies a row, a record or several rows into a static batch. If it throws, none was added.
  template <detail::static_destination Static, source Rows, class = detail::this_build>
  void push(Static& out, const Rows& rows) const {
    try_push(out, rows).value();
  }

  /// Pads and marks a static batch's unused rows. Only a bad option makes it fail.
  template <detail::static_destination Static, class = detail::this_build>
  status try_finish(Static& out) const {
    return detail::finish_static(detail::batch_access::storage(detail::destination_of(out)), detail::history_of(out),
                                 plan_);
  }

  /// Pads and marks a static batch's unused rows. Throws on a bad option.
  template <detail::static_destination Static, class = detail::this_build>
  void finish(Static& out) const {
    try_finish(out).value();
  }

 private:
  friend detail::collator_access;

  static constexpr detail::no_constraints constraints() { return {}; }

  /// False after a failed check of the schema, so that the compiler doesn't go on to report what follows from it.
  template <class D>
  static constexpr bool accepts = design::template require_inputs<typename std::remove_cvref_t<D>::schema>();

  template <class Result, class Destination, class D, class... Executor, class = detail::this_build>
  UNJAG_FLATTEN Result fill(Destination& out, const D& rows, Executor&... run) const {
    if constexpr (!accepts<D>) {
      return error{};
    } else if constexpr (requires { detail::written_to(detail::destination_of(out), plan_); }) {
      // Buffers choose the engine's constraints by their shapes.
      return detail::collate_into(detail::destination_of(out), detail::history_of(out), plan_, rows, run...);
    } else {
      return detail::collate_into(detail::destination_of(out), detail::history_of(out),
                                  detail::engine<detail::no_constraints, D, Outputs...>(plan_, rows), run...);
    }
  }

  detail::prepared<Outputs...> plan_;
};

/// This guide is never chosen. Trying it reports, in plain words, any argument that isn't an output.
template <class... Outputs>
  requires(!(detail::require_output<Outputs>() && ...))
collator(Outputs...) -> collator<>;

}  // namespace unjag
