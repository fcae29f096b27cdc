// Finds the memory for a measured batch: its own block, the caller's arena, or the caller's buffer for each output.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>

#include "batch.hpp"
#include "history.hpp"

namespace unjag {

namespace detail {

/// The memory of a tensor, which must have the output's shape. Axes of 1 don't count.
template <class T>
struct shaped_span : std::span<T> {
  std::array<std::size_t, 8> extents{};
  std::size_t rank = 0;

  template <class Tensor>
  constexpr explicit shaped_span(Tensor& given) : std::span<T>(std::ranges::data(given), std::ranges::size(given)) {
    for (const auto count : given.shape()) {
      if (count != 1 && rank < extents.size()) extents[rank++] = static_cast<std::size_t>(count);
    }
  }

  constexpr status validate(const auto& shape) const {
    std::size_t axis = 0;
    for (const std::size_t count : shape) {
      if (count == 1) continue;
      const std::size_t own = axis < rank ? extents[axis] : 1;
      if (++axis; own != count) return mismatch(count, own);
    }
    return axis < rank ? mismatch(1, extents[axis]) : status();
  }

 private:
  static constexpr status mismatch(std::size_t needed, std::size_t own) {
    return fault(errc::wrong_shape,
                 "the destination has an axis of %a where the batch has %e; state the batch's sizes, or give a span",
                 needed, own);
  }
};

template <class Memory, class T = std::remove_reference_t<std::ranges::range_reference_t<Memory>>>
using buffer_for = std::conditional_t<requires(Memory given) { given.shape(); } && !std::same_as<T, std::byte>,
                                      shaped_span<T>, std::span<T>>;

}  // namespace detail

/// The caller's memory for each output: `buffers{col::ids = std::span(input, count), col::mask = a_vector}`.
template <class... Entries>
class buffers {
 public:
  template <detail::any_binding... Bindings>
  constexpr explicit buffers(Bindings&&... each) : spans_(Entries{span_of<typename Entries::type>(each.value)}...) {
    static_assert(
        (detail::about<std::ranges::borrowed_range<decltype(each.value)>, typename Entries::field::key> && ...),
        "unjag: view of a temporary: a buffer must outlive the call");
  }

  template <detail::any_field F>
  constexpr auto operator[](F /*field*/) const {
    constexpr bool given = detail::lists<typename decltype(spans_)::fields, F>;
    static_assert(detail::about<given, typename F::key>, "unjag: no buffer is given for this output");
    if constexpr (given) return detail::value_at<typename F::key>(spans_);
  }

 private:
  template <class Span, class Memory>
  static constexpr Span span_of(Memory& given) {
    if constexpr (requires { Span::rank; }) {
      return Span(given);
    } else {
      return {std::ranges::data(given), std::ranges::size(given)};
    }
  }

  detail::by_field<Entries...> spans_;
};

template <detail::any_binding... Bindings>
buffers(Bindings&&...)
    -> buffers<detail::entry<typename Bindings::field, detail::buffer_for<decltype(Bindings::value)>>...>;

namespace detail {

constexpr status validate_bytes(std::size_t given, std::size_t needed) {
  return given >= needed ? status()
                         : fault(errc::no_room, "the destination has %a bytes, but %e are needed", needed, given);
}

inline status validate_address(const void* memory, std::size_t alignment) {
  if (reinterpret_cast<std::uintptr_t>(memory) % alignment == 0) return {};
  return fault(errc::bad_destination, "the destination must be aligned to %e bytes", alignment);
}

inline namespace UNJAG_DETAIL_BUILD {

template <std::size_t Count>
UNJAG_COLD void wipe(void* const* sections, std::array<std::size_t, Count> bytes) {
  for (std::size_t section = 0; section < Count; ++section) {
    if (sections[section] != nullptr) std::memset(sections[section], 0, bytes[section]);
  }
}

/// If a user's function throws, or gives another row than before, `placed` is left with no rows, and its memory as
/// zeros.
template <tracing Traces, class Engine, class... Outputs, class History, class... Executor>
UNJAG_INLINE status write_tensors(const Engine& work, const batch_shape<Outputs...>& shape,
                                  batch_tensors<Outputs...>& placed, History& history, Executor&... run) {
  void* const* const sections = batch_access::starts(placed).data();
  rollback empty([&]() UNJAG_INLINE_LAMBDA {
    history.forget();
    wipe<sizeof...(Outputs)>(sections, {shape.bytes(field_of<Outputs>{})...});
    placed = {};
  });
  return empty.unless(work.template write<Traces>(shape, placed, sections, history, run...));
}

/// Points `view` at one section after another from `memory`, as far apart as in `spacing`, and writes them.
template <class Engine, class... Outputs, class History, class... Executor>
UNJAG_INLINE status write_block(const Engine& work, batch_shape<Outputs...>& shape,
                                const batch_shape<Outputs...>& spacing, void* memory, batch_view<Outputs...>& view,
                                History& history, Executor&... run) {
  auto* next = static_cast<std::byte*>(memory);
  auto& starts = batch_access::starts(view);
  // A copy, since indexing the shape at run time would keep all of it in memory.
  std::array<std::size_t, section_count<Outputs...>> rooms;
  UNJAG_UNROLL
  for (std::size_t section = 0; section < rooms.size(); ++section)
    rooms[section] = aligned_bytes(batch_access::sizes(spacing)[section]);
  UNJAG_UNROLL
  for (std::size_t place = 0; place < starts.size(); ++place) {
    const std::size_t section = work.sizes().section_at(place);
    starts[section] = section >= sizeof...(Outputs) || work.wants(section) ? next : nullptr;
    next += rooms[section];
  }
  UNJAG_TRY(write_tensors<tracing::pieces>(work, shape, view, history, run...));
  auto* const source_rows = static_cast<std::size_t*>(starts.back());
  list_source_rows(source_rows, numbering_of(work.rows()));
  if constexpr (Engine::adds_rows)
    std::fill(source_rows + work.rows().size(), source_rows + shape.size(), error::no_row);
  return {};
}

template <class Constraints, class D, class... Outputs, class History, class... Executor>
UNJAG_INLINE status collate_into(batch<Outputs...>& out, History&& history, engine<Constraints, D, Outputs...>&& work,
                                 Executor&... run) {
  batch_shape<Outputs...> shape;
  auto& [block, memory] = batch_access::storage(out);
  UNJAG_TRY(work.measure(shape, {block.data(), block.bytes()}));
  UNJAG_TRY(work.validate_apart({block.data(), block.bytes()}));
  UNJAG_TRY(history.reserve(shape));
  const auto& spacing = history.spacing(shape);
  owner old;  // a user's function may still read it
  if (spacing.bytes() > block.bytes() || block.data() == nullptr) {
    auto grown = owner::of_bytes(larger(spacing.bytes(), block.bytes() + block.bytes() / 2), memory);
    UNJAG_TRY(grown);
    old = std::exchange(block, std::move(*grown));
    history.forget();
  }
  return write_block(work, shape, spacing, block.data(), out, history, run...);
}

template <class Constraints, class D, class... Outputs, class... Executor>
UNJAG_INLINE result<batch_view<Outputs...>> collate_into(std::span<std::byte> arena, no_history history,
                                                         engine<Constraints, D, Outputs...>&& work, Executor&... run) {
  batch_shape<Outputs...> shape;
  UNJAG_TRY(work.measure(shape, {arena.data(), arena.size()}));
  UNJAG_TRY(validate_bytes(arena.size(), shape.bytes()));
  UNJAG_TRY(
      validate_address(arena.data(), (std::max)({alignof(std::size_t), alignof(typename Outputs::element_type)...})));
  UNJAG_TRY(work.validate_apart({arena.data(), shape.bytes()}));
  batch_view<Outputs...> view;
  UNJAG_TRY(write_block(work, shape, shape, arena.data(), view, history, run...));
  return view;
}

template <class... Entries, class History, class Constraints, class D, class... Outputs, class... Executor>
UNJAG_INLINE result<batch_tensors<Outputs...>> collate_into(const buffers<Entries...>& given, History&& history,
                                                            engine<Constraints, D, Outputs...>&& work,
                                                            Executor&... run) {
  using design = blueprint<Outputs...>;
  static_assert((require_field<typename design::tensors, field<Entries::field::key::letters>>() && ...));
  batch_shape<Outputs...> shape;
  std::array<address_range, sizeof...(Outputs)> claimed{
      memory_of(given[field_of<Outputs>{}].data(), given[field_of<Outputs>{}].size())...};
  UNJAG_TRY(work.measure(shape, enclosing(claimed)));
  batch_tensors<Outputs...> tensors;
  std::size_t section = 0;
  const auto claim = [&]<class O>(std::type_identity<O> /*output*/) -> status {
    const auto memory = given[field_of<O>{}];
    using T = typename decltype(memory)::element_type;
    static_assert(
        about<(std::same_as<T, typename O::element_type> || std::same_as<T, std::byte>), typename O::field::key>,
        "unjag: wrong type for this buffer: it must be of the output's elements, or of std::byte");
    claimed[section] = {memory.data(), shape.bytes(field_of<O>{})};
    UNJAG_TRY(validate_bytes(memory.size_bytes(), claimed[section].bytes));
    if constexpr (requires { memory.rank; }) {
      UNJAG_TRY(memory.validate(shape.shape(field_of<O>{})));
    }
    UNJAG_TRY(validate_address(memory.data(), alignof(typename O::element_type)));
    for (std::size_t other = 0; other < section; ++other) {
      if (claimed[other].overlaps(claimed[section])) {
        return fault(errc::bad_destination, "the buffer overlaps another output's");
      }
    }
    batch_access::starts(tensors)[section] = memory.data();
    return work.validate_apart(claimed[section++]);
  };
  status outcome;
  if (!(succeeds(outcome, claim(std::type_identity<Outputs>{}).at(Outputs::field::name)) && ...)) {
    return outcome.error();
  }
  UNJAG_TRY(history.reserve(shape));
  UNJAG_TRY(write_tensors<tracing::nothing>(work, shape, tensors, history, run...));
  return tensors;
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace detail
}  // namespace unjag
