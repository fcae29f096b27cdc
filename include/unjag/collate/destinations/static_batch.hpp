// A batch with its capacity in its type, filled a few rows at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>

#include "../../source/new_source.hpp"
#include "memory.hpp"

namespace unjag {

template <output... Outputs>
class collator;

namespace detail {

template <class... Outputs>
void is_collator(const collator<Outputs...>*);

template <class C>
concept any_collator = requires(const C& collate) { detail::is_collator(&collate); };

template <std::size_t Rows, class... Outputs>
struct static_memory {
  using design = blueprint<Outputs...>;

  static constexpr auto layouts = [] {
    std::array<extents, design::no_axis + 1> each{};
    const auto note = [&]<class O>(std::type_identity<O> /*output*/) {
      if constexpr (requires { O::width_spec::columns; }) {
        each[design::template axis_of<O>()].width = O::width_spec::columns;
        if constexpr (requires { O::width_spec::breadth; })
          each[design::template axis_of<O>()].breadth = O::width_spec::breadth;
      } else if constexpr (requires { O::size_spec::columns; }) {
        each[design::template axis_of<O>()].width = O::size_spec::columns;
      }
    };
    for (std::size_t axis = 0; axis != design::no_axis; ++axis) each[axis].breadth = design::images[axis] ? 0 : 1;
    (note(std::type_identity<Outputs>{}), ...);
    for (extents& one : each) one.documents = one.rows = Rows;
    return each;
  }();

  /// Where a flat axis goes on depends on the rows before, so such a batch is written whole.
  static constexpr bool whole = std::ranges::count(design::forms, form::flat) != 0;

  template <class O>
  struct cells {
    static constexpr std::size_t axis = design::template axis_of<O>();
    static_assert(about<((splittable<O> || (whole && follows_field<O>)) && !design::nested[axis] &&
                         ignores<O, design::forms[axis], &layout<design::forms[axis]>::own> && !holds_text<O> &&
                         !grows_rows<O> && (axis == design::no_axis || layouts[axis].width != 0) &&
                         (!design::images[axis] || layouts[axis].breadth != 0)),
                        typename O::field::key>,
                  "unjag: a static batch needs a fixed size per row: give padded and flat a width<N>, an image a "
                  "height<N> too, and leave out "
                  "nested and carried outputs, and those whose size varies");
    static constexpr auto shape = O::shape(layout<design::forms[axis]>{layouts[axis]});
    static constexpr std::size_t per_row = element_count(shape) / Rows;

    alignas(allocator::alignment) std::array<typename O::element_type, element_count(shape)> values{};
  };

  by_field<entry<field_of<Outputs>, cells<Outputs>>...> tensors{};
  std::array<bool, Rows> used{};
  std::array<std::byte, owner::slack> slack{};
  std::size_t size = 0;

  // For the way back
  struct placing {
    unjag::side side;
    std::size_t spacing;  ///< 0 until it is filled: a global batch of all zeros takes no room in the executable
  };
  static constexpr bool notes_tokens = design::no_axis == 1 && !whole;
  std::array<placing, design::no_axis> placings{};
  std::array<std::size_t, Rows> source_rows{};
  std::array<std::size_t, notes_tokens ? Rows : 0> lengths{};
  std::size_t first_mixed = 0;   ///< the rows before it are each one whole document
  std::size_t first_window = 0;  ///< and none of those before this is a window

  /// Records the rows that have just been written, for the way back, and counts them as in use.
  template <class D>
  UNJAG_INLINE void add(const D& rows, const batch_shape<Outputs...>& shape) {
    const auto& shapes = batch_access::layouts(shape);
    bool chunked = false;
    for (std::size_t axis = 0; axis < design::no_axis; ++axis) {
      placings[axis] = {shapes[axis].side, shapes[axis].spacing};
      chunked = chunked || shapes[axis].chunked;
    }
    find_first(first_mixed, rows.size(), [&](std::size_t row) {
      const auto is_chunk = [](const piece& part) { return part.resumes || part.continues; };
      return holds_documents(rows, row) || (chunked && any_piece(rows, row, is_chunk));
    });
    find_first(first_window, rows.size(), [&](std::size_t row) {
      const auto& numbers = numbering_of(rows);
      const auto is_window = [&](const piece& part) { return part.resolved(0, numbers.lineage_of(row)).fragment != 0; };
      return numbers.branches() && (is_window({}) || any_piece(rows, row, is_window));
    });
    list_source_rows(source_rows.data() + size, numbering_of(rows));
    size += rows.size();
  }

  UNJAG_INLINE void mark_used() {
    for (std::size_t row = 0; row < Rows; ++row) used[row] = row < size;
  }

  /// Moves `first` to the first of `count` new rows that passes `test`, unless it already names an earlier row.
  UNJAG_INLINE void find_first(std::size_t& first, std::size_t count, auto test) {
    if (first < size) return;
    std::size_t row = 0;
    while (row < count && !test(row)) ++row;
    first = size + row;
  }

  template <class D>
  static bool any_piece(const D& rows, std::size_t row, auto test) {
    bool found = false;
    [[maybe_unused]] const auto search = [&]<class C>([[maybe_unused]] const C& column) {
      if constexpr (structured_column<C>)
        for_each_segment(column, row, [&](const piece& part) { found |= test(part); });
    };
    design::leaders::apply([&](auto... along) { (search(column_of(rows, along)), ...); });
    return found;
  }

  /// Where the rows after those in use go.
  std::array<void*, section_count<Outputs...>> free_sections() {
    return {value_at<typename Outputs::field::key>(tensors).values.data() + size * cells<Outputs>::per_row...,
            notes_tokens ? lengths.data() + size : nullptr};
  }
};

/// The lines of a static batch stay where they are, so the margins of each are replaced as it is written.
template <class Memory>
class static_history;

template <std::size_t Rows, class... Outputs>
class static_history<static_memory<Rows, Outputs...>> {
  using memory = static_memory<Rows, Outputs...>;
  using design = blueprint<Outputs...>;

 public:
  static constexpr bool remembers = true;

  constexpr void start_at(std::size_t row) { first_row_ = row; }
  constexpr void forget() { margins_ = {}; }
  static constexpr known_line* lines() { return nullptr; }

  const axis_history* begin(const auto& outputs, const auto& /*shape*/, void* const* /*sections*/) {
    const decltype(prints_) prints{print_of<design>(output_in<Outputs>(outputs), nullptr)...};
    if (std::exchange(prints_, prints) != prints) forget();
    for (std::size_t axis = 0; axis != design::no_axis; ++axis) {
      const line_margins own{margins_[axis].data() + first_row_, Rows - first_row_, memory::layouts[axis].width};
      if (remembered_lines<Outputs...>(axis, memory::layouts[axis]) != 0) axes_[axis] = {own, own};
    }
    return axes_.data();
  }

 private:
  std::array<std::array<margins, Rows>, design::no_axis> margins_{};
  std::array<padding_print, sizeof...(Outputs)> prints_{};
  std::array<axis_history, design::no_axis> axes_{};
  std::size_t first_row_ = 0;
};

/// The batch axis has this size.
struct fixed_batch_size : no_constraints {
  static constexpr bool adds_rows = true;
  std::size_t size;

  [[nodiscard]] constexpr std::size_t rows(std::size_t /*own*/) const { return size; }
};

template <std::size_t Rows, class... Outputs>
static_memory<Rows, Outputs...> static_memory_for(const collator<Outputs...>&);

/// A record has no number of its own, so it takes that of its row in the batch.
template <class D>
UNJAG_INLINE constexpr decltype(auto) numbered_from([[maybe_unused]] std::size_t first, const D& rows) {
  if constexpr (std::same_as<decltype(numbering_of(rows)), const record_numbering&>) {
    return with_rows(rows, record_numbering{fixed_numbering({first, 1})}, context_of(rows),
                     [](const auto& column) { return column; });
  } else {
    return (rows);
  }
}

constexpr status validate_room(std::size_t rows, std::size_t room) {
  return rows <= room ? status() : fault(errc::no_room, "%e rows are given, but the batch has room for %a", rows, room);
}

inline namespace UNJAG_DETAIL_BUILD {

/// Writes the rows after those in use.
template <std::size_t Rows, class... Outputs, class History, class Engine>
UNJAG_INLINE status write_static(static_memory<Rows, Outputs...>& out, History& history, const Engine& work,
                                 batch_shape<Outputs...>& shape) {
  if constexpr (History::remembers) history.start_at(out.size);
  constexpr tracing traces = static_memory<Rows, Outputs...>::notes_tokens ? tracing::lines : tracing::nothing;
  batch_tensors<Outputs...> placed;
  batch_access::starts(placed) = out.free_sections();
  return write_tensors<traces>(work, shape, placed, history);
}

template <std::size_t Rows, class History, class D, class... Outputs>
UNJAG_FLATTEN status push_static(static_memory<Rows, Outputs...>& out, History&& history,
                                 const prepared<Outputs...>& plan, const D& rows) {
  static_assert(!static_memory<Rows, Outputs...>::whole,
                "unjag: a static batch with flat outputs takes all its rows at once, with into");
  UNJAG_TRY(validate_room(rows.size(), Rows - out.size));
  const auto& numbered = numbered_from(out.size, rows);
  engine<no_constraints, D, Outputs...> work(plan, numbered);
  batch_shape<Outputs...> shape;
  UNJAG_TRY(work.measure(shape, exclusive_range{memory_of(&out)}));
  UNJAG_TRY(work.validate_apart(memory_of(&out)));
  UNJAG_TRY(write_static(out, history, work, shape));
  out.add(numbered, shape);
  return {};
}

template <std::size_t Rows, class History, class... Outputs>
status finish_static(static_memory<Rows, Outputs...>& out, History&& history, const prepared<Outputs...>& plan) {
  static_assert(!static_memory<Rows, Outputs...>::whole,
                "unjag: a static batch with flat outputs takes all its rows at once, with into");
  const auto none = no_rows(typename blueprint<Outputs...>::inputs{});
  engine<fixed_batch_size, std::remove_const_t<decltype(none)>, Outputs...> work(plan, none, {{}, Rows - out.size});
  batch_shape<Outputs...> shape;
  UNJAG_TRY(work.measure(shape));
  UNJAG_TRY(write_static(out, history, work, shape));
  out.mark_used();
  return {};
}

/// Writes `rows` and the unused ones at once, which takes one engine where pushing and finishing take two.
template <std::size_t Rows, class History, class D, class... Outputs>
UNJAG_FLATTEN status write_whole_static(static_memory<Rows, Outputs...>& out, History&& history,
                                        const prepared<Outputs...>& plan, const D& rows) {
  using memory = static_memory<Rows, Outputs...>;
  UNJAG_TRY(validate_room(rows.size(), Rows));
  engine<fixed_batch_size, D, Outputs...> work(plan, rows, {{}, Rows});
  batch_shape<Outputs...> shape;
  UNJAG_TRY(work.measure(shape, exclusive_range{memory_of(&out)}));
  UNJAG_TRY(work.validate_apart(memory_of(&out)));
  if (memory::whole && ((shape.shape(field_of<Outputs>{}) != memory::template cells<Outputs>::shape) || ...)) {
    return fault(errc::no_room, "a static batch has room for one document in each row");
  }
  out.size = 0;
  out.used = {};
  UNJAG_TRY(write_static(out, history, work, shape));
  out.add(rows, shape);
  out.mark_used();
  return {};
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace detail

/// Room for `Rows` rows inside the object. `clear` it, `push` rows with the collator, then `finish`.
template <detail::any_collator Collator, std::size_t Rows>
  requires(Rows > 0)
class static_batch {
  using memory = decltype(detail::static_memory_for<Rows>(std::declval<Collator>()));

 public:
  constexpr static_batch() = default;

  static constexpr std::size_t capacity() { return Rows; }
  /// The rows in use. The tensors always have `capacity()` rows.
  [[nodiscard]] constexpr std::size_t size() const { return storage_.size; }
  constexpr void clear() { storage_.size = 0; }

  /// Which rows are in use, as of the last `finish`.
  [[nodiscard]] constexpr tensor_view<const bool, 1> used() const& { return {storage_.used.data(), {Rows}}; }

  template <detail::any_field F>
  constexpr auto operator[](F /*field*/) & {
    return view<F>(storage_);
  }
  template <detail::any_field F>
  constexpr auto operator[](F /*field*/) const& {
    return view<F>(storage_);
  }
  template <detail::any_field F>
  void operator[](F /*field*/) const&& = delete;

  template <detail::any_field F>
  [[nodiscard]] constexpr auto shape(F field) const {
    return (*this)[field].shape();
  }

  /// Calls `visit(field, (*this)[field])` for each output, in the collator's order.
  template <class Visit>
  constexpr void for_each(Visit visit) {
    memory::design::tensors::apply([&](auto... fields) { (visit(fields, (*this)[fields]), ...); });
  }
  template <class Visit>
  constexpr void for_each(Visit visit) const {
    memory::design::tensors::apply([&](auto... fields) { (visit(fields, (*this)[fields]), ...); });
  }

 private:
  friend detail::batch_access;

  template <class F, class Memory>
  static constexpr auto view(Memory& storage) {
    if constexpr (detail::require_field<typename memory::design::tensors, field<F::key::letters>>()) {
      auto& cells = detail::value_at<typename F::key>(storage.tensors);
      return tensor_view(cells.values.data(), cells.shape);
    }
  }

  memory storage_;
};

}  // namespace unjag
