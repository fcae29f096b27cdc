// Finds the memory for a measured batch: its own block, or the caller's arena.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "batch.hpp"
#include "history.hpp"

namespace unjag::detail {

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

/// The bytes that `wipe` must clear of a tensor. One with strides is cleared here.
template <std::uint64_t Strided, class O, class... Outputs>
UNJAG_INLINE std::size_t dense_bytes(const batch_shape<Outputs...>& shape, [[maybe_unused]] void* const* sections) {
  using T = typename O::element_type;
  constexpr std::size_t section = blueprint<Outputs...>::template section_of<O>;
  if constexpr (write_mode{{}, {}, {}, Strided}.has_strides(section)) {
    kernel::fill(*static_cast<const strided_pointer<T>*>(sections[section]), T{},
                 shape.bytes(field_of<O>{}) / sizeof(T));
    return 0;
  } else {
    return shape.bytes(field_of<O>{});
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
    wipe<sizeof...(Outputs)>(sections, {dense_bytes<Engine::strided, Outputs>(shape, sections)...});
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
  UNJAG_TRY(work.measure(shape, exclusive_range{{block.data(), block.bytes()}}));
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
  UNJAG_TRY(work.measure(shape, memory_of(arena.data(), arena.size())));
  UNJAG_TRY(validate_bytes(arena.size(), shape.bytes()));
  UNJAG_TRY(
      validate_address(arena.data(), (std::max)({alignof(std::size_t), alignof(typename Outputs::element_type)...})));
  UNJAG_TRY(work.validate_apart({arena.data(), shape.bytes()}));
  batch_view<Outputs...> view;
  UNJAG_TRY(write_block(work, shape, shape, arena.data(), view, history, run...));
  return view;
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
