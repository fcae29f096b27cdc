// The second loop. It visits each row once more, and writes every output from it.
//
// It owns every bound: a row that is no longer what was measured stops it, before anything is stored outside a tensor.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "measure.hpp"
#include "stretch.hpp"
#include "trace.hpp"

namespace unjag::detail {

/// Where a batch goes.
template <class... Outputs>
struct target {
  using design = blueprint<Outputs...>;

  const typename design::stored_outputs& outputs;
  const batch_shape<Outputs...>& shape;
  void* const* sections = nullptr;
  const axis_history* history = nullptr;  ///< of each axis, for a retained destination
  bool past_cache = false;

  template <class O>
  [[nodiscard]] UNJAG_INLINE typename O::element_type* tensor() const {
    return static_cast<typename O::element_type*>(sections[design::template section_of<O>]);
  }

  [[nodiscard]] UNJAG_INLINE const extents& axis(std::size_t number) const { return batch_access::layouts(shape)[number]; }

  /// Calls `visit(output, its tensor)`. The tensor is null if the destination leaves it out.
  template <class Visit>
  UNJAG_INLINE void for_each_output(Visit visit) const {
    (visit(output_in<Outputs>(outputs), tensor<Outputs>()), ...);
  }

  /// The multiple at which each document of a field starts.
  template <class F>
  [[nodiscard]] std::size_t spacing_of(F /*field*/) const {
    if constexpr (lists<typename design::axes, detail::axis<F>>) return axis(design::template axis_along<F>()).spacing;
    return 1;
  }
};

/// How far the rows before some row have filled a batch.
template <class Design>
struct progress {
  std::size_t row = 0;
  std::array<axis_cursor, Design::no_axis> axes{};
  typename Design::counts counts{};

  bool operator==(const progress&) const = default;
};

inline namespace UNJAG_DETAIL_BUILD {

/// Pads cells of one line exactly, but not those that a retained destination knows to hold padding.
template <class Target, class... O>
UNJAG_NOINLINE void pad_exactly([[maybe_unused]] const Target& to, [[maybe_unused]] std::size_t axis, [[maybe_unused]] consecutive cells, type_list<O...> /*outputs*/) {
  if constexpr (sizeof...(O) != 0) {
    const auto pad = [&](consecutive some) {
      (pad_cells(output_in<O>(to.outputs), to.template tensor<O>(), some, to.axis(axis).width, to.past_cache), ...);
    };
    to.history == nullptr ? pad(cells) : to.history[axis].for_each_unknown(cells, pad);
  }
}

/// Writes the lines of one field into the outputs that follow it. Unless `Always`, those with null tensors are left out.
template <class Vectors, tracing Traces, bool Always, class F, class D, class... Outputs>
class line_writer {
  using design = blueprint<Outputs...>;
  using token_outputs = typename design::template written_along<F, per::token>;
  static constexpr std::size_t axis = design::template axis_along<F>();
  static constexpr bool flat = design::forms[axis] == form::flat;
  static constexpr bool leads = lists<typename design::leaders, F>;
  static constexpr column_traits traits = column_in<D, F>::traits;
  static constexpr bool traces_pieces = leads && Traces == tracing::pieces && traits.structured;

 public:
  UNJAG_INLINE line_writer(const D& rows, const target<Outputs...>& to, const progress<design>& first, const progress<design>& last)
      : rows_(rows), to_(to), last_(last), at_(first.axes[axis]), width_(to.axis(axis).width), counts_(first.counts) {
    const extents& shape = to.axis(axis);
    limit_ = flat ? last.axes[axis].cell : last.row * lines_per_row() * width_;
    // Steps would overwrite padding that is known to be there, and don't pay for single tokens.
    if (margins_out() != nullptr || (flat && shape.longest <= 1)) limit_ = 0;
    longest_inline_padding_ = to.past_cache ? 32 : 512;
  }

  UNJAG_INLINE bool write_row(std::size_t row) {
    const auto& column = column_of(rows_, F{});
    if constexpr (design::forms[axis] == form::nested) {
      const auto inner = lists_in(column, row);
      const std::size_t lists = lines_per_row();
      if (inner.size() > lists) return false;
      for (std::size_t list = 0; list < inner.size(); ++list) {
        if (!write_line(inner, list, row, row * lists + list)) return false;
      }
      if (inner.size() != lists) write_added({row * lists + inner.size(), lists - inner.size()});
      return true;
    } else {
      return write_line(column, row, row, row);
    }
  }

  /// Whether the rows gave as much as was measured.
  [[nodiscard]] UNJAG_INLINE bool complete() const {
    const axis_cursor& end = last_.axes[axis];
    return (!flat || at_.cell == end.cell) && (!traits.packed || at_.document == end.document) &&
           (!traces_pieces || at_.piece == end.piece) && counted_all(typename design::template written_along<F, per::document>{});
  }

  [[nodiscard]] UNJAG_INLINE std::uint64_t tokens() const { return tokens_; }

  /// The rows that only grow the batch, and the end of a flat axis.
  UNJAG_INLINE void finish(std::size_t given) {
    const extents& shape = to_.axis(axis);
    if (shape.rows != given) write_added({given * lines_per_row(), (shape.rows - given) * lines_per_row()});
    if (flat && at_.cell != width_) pad_exactly(to_, axis, {at_.cell, width_ - at_.cell}, token_outputs{});
  }

 private:
  [[nodiscard]] UNJAG_INLINE std::size_t lines_per_row() const { return design::forms[axis] == form::nested ? to_.axis(axis).lists : 1; }
  [[nodiscard]] UNJAG_INLINE trace way_back() const { return {to_.sections[sizeof...(Outputs) + axis], to_.axis(axis)}; }
  [[nodiscard]] UNJAG_INLINE margins* margins_out() const { return flat || to_.history == nullptr ? nullptr : to_.history[axis].next.lines; }

  /// Row `index` of `column` is line `line` of the batch.
  template <class C>
  UNJAG_INLINE bool write_line(const C& column, std::size_t index, std::size_t row, std::size_t line) {
    const std::size_t start = flat ? 0 : line * width_;
    const std::size_t end = flat ? last_.axes[axis].cell : start + width_;
    const bool left = !flat && to_.axis(axis).side == side::left;
    std::size_t cell = flat ? at_.cell : start;
    std::size_t documents = 0;
    sequence_place whole{.number = line, .cell = cell};
    sequence_place document = whole;
    bool sound = true;
    bool opens = true;

    const auto lead_in = [&](std::size_t length) UNJAG_INLINE_LAMBDA {
      sound = length <= width_;
      if (sound) pad(cell, width_ - length);
      document.cell = whole.cell = cell = end - smaller(length, width_);
    };
    const auto close_document = [&]() UNJAG_INLINE_LAMBDA {
      document.number = traits.packed ? at_.document++ : line;
      document.column = document.cell - start;
      document.length = cell - document.cell;
      if constexpr (flat && design::grows_flat_axes) {
        document.gap = round_up(document.length, to_.axis(axis).spacing) - document.length;
        sound = sound && document.gap <= end - cell;
        if (sound && document.gap != 0) pad_exactly(to_, axis, {std::exchange(cell, cell + document.gap), document.gap}, token_outputs{});
      }
      sound = sound && (!traits.packed || document.number < last_.axes[axis].document) &&
              write_sequence(document, row, typename design::template written_along<F, per::document>{}) &&
              (!flat || write_sequence(document, row, typename design::template written_along<F, per::sequence>{}));
    };

    if (traits.structured && left) lead_in(row_length(column, index));
    for_each_stretch(column, index, [&](const auto& part) UNJAG_INLINE_LAMBDA {
      if (!traits.structured && left && opens) lead_in(part.extent);
      if (traits.packed && part.offset == 0 && !opens) {
        close_document();
        document.cell = cell;
        ++documents;
        opens = true;
      }
      document.position = part.position;
      document.ends = !part.continues;
      if (documents == 0) whole.position = part.position;
      sound = sound && part.length <= end - cell && note_piece(part, cell, row, line, opens);
      opens = false;
      if (!sound || part.length == 0) return;
      const std::size_t number = !flat ? documents : traits.packed ? at_.document : line;
      write_tokens(part, {cell, part.position + part.offset, part.offset, number, part.part, part.special}, row, token_outputs{});
      cell += part.length;
    });

    whole.column = whole.cell - start;
    whole.length = cell - whole.cell;
    whole.ends = document.ends;
    tokens_ += whole.length;
    note_line(line, flat ? cell : whole.length);
    close_document();
    if constexpr (flat) {
      at_.cell = cell;
    } else {
      sound = sound && write_sequence(whole, row, typename design::template written_along<F, per::sequence>{});
      if (!left) pad(cell, end - cell);
      sound = sound && (!left || cell == end);
      note_margins(line, {whole.column, end - cell});
    }
    return sound;
  }

  /// Lines that are only padding.
  UNJAG_INLINE void write_added(consecutive lines) {
    const consecutive documents{traits.packed ? at_.document : lines.first, lines.count};
    write_added(documents, typename design::template written_along<F, per::document>{});
    write_added(flat ? documents : lines, typename design::template written_along<F, per::sequence>{});
    if (!flat && margins_out() == nullptr && !design::has_planes) {
      pad_exactly(to_, axis, {lines.first * width_, lines.count * width_}, token_outputs{});
    }
    for (std::size_t line = lines.first; line < lines.end(); ++line) {
      if (!flat && (margins_out() != nullptr || design::has_planes)) pad_exactly(to_, axis, {line * width_, width_}, token_outputs{});
      note_margins(line, {0, width_});
      note_line(line, flat ? at_.cell : 0);
      if constexpr (traces_pieces) {
        const extents& shape = to_.axis(axis);
        way_back().records()[at_.piece] = {flat ? at_.cell : line * width_, 0, 0, static_cast<std::uint32_t>(line), {{}, true}};
        if (shape.chunked) way_back().positions()[at_.piece] = 0;
        if (shape.identified) way_back().set_id(at_.piece, {error::no_row, {}});
        ++at_.piece;
      }
    }
  }

  // The way back, and what a retained destination remembers

  UNJAG_INLINE bool note_piece([[maybe_unused]] const piece& part, [[maybe_unused]] std::size_t cell, [[maybe_unused]] std::size_t row,
                               [[maybe_unused]] std::size_t line, [[maybe_unused]] bool opens) {
    if constexpr (traces_pieces) {
      if (traits.pieces == 0 && at_.piece == last_.axes[axis].piece) return false;
      const extents& shape = to_.axis(axis);
      const std::size_t index = at_.piece++;
      way_back().records()[index] = {cell, part.length, part.start, static_cast<std::uint32_t>(line), {part, opens}};
      if (shape.chunked) way_back().positions()[index] = part.position + part.offset;
      if (shape.identified) note_id(rows_, way_back(), index, part.sequence, part.since, row);
    }
    return true;
  }

  UNJAG_NOINLINE static void note_id(const D& rows, trace notes, std::size_t index, sequence_id sequence, std::uint8_t since, std::size_t row) {
    const piece part{.sequence = sequence, .since = since};
    notes.set_id(index, part.resolved(rows.source_row(row), numbering_of(rows).lineage_of(row)));
  }

  UNJAG_INLINE void note_line([[maybe_unused]] std::size_t line, [[maybe_unused]] std::size_t value) const {
    if constexpr (leads && Traces != tracing::nothing && !traces_pieces) way_back().lines()[line] = value;
  }

  /// The fields of an axis take turns at a row, and all of them read the old margins.
  UNJAG_INLINE void note_margins([[maybe_unused]] std::size_t line, [[maybe_unused]] margins padding) const {
    if constexpr (design::template ends_axis<F>) {
      if (margins_out() != nullptr) [[unlikely]] margins_out()[line] = padding;
    }
  }

  // Tokens and padding

  /// A formula that indexes a list, or makes an array, takes one token at a time, and so then do all.
  template <class... O>
  UNJAG_INLINE void write_tokens([[maybe_unused]] const auto& part, [[maybe_unused]] const stretch_place& at, [[maybe_unused]] std::size_t row,
                                 type_list<O...> /*outputs*/) const {
    if constexpr (sizeof...(O) != 0) {
      using steps = std::conditional_t<design::template takes_steps<F>, Vectors, kernel::scalar>;
      using kind = std::conditional_t<nested_token_kind<typename F::kind>, typename F::kind::item, typename F::kind>;
      constexpr bool may_repeat = traits.pieces == 0;
      if constexpr ((reads_through_user<D>(reads_of<O>{}) || ...)) {
        // What one of the user's functions returns may not outlast a call of the next, so the field's own tokens go first.
        ((copies_tokens<O> ? write_stretch<steps, kind, may_repeat>(part, at, limit_, writer<O>(row, reads_of<O>{})) : void()), ...);
        ((copies_tokens<O> ? void() : write_stretch<steps, kind, may_repeat>(part, at, limit_, writer<O>(row, reads_of<O>{}))), ...);
      } else {
        write_stretch<steps, kind, may_repeat>(part, at, limit_, writer<O>(row, reads_of<O>{})...);
      }
    }
  }

  template <class O, class... Fields>
  [[nodiscard]] UNJAG_INLINE auto writer([[maybe_unused]] std::size_t row, field_list<Fields...> /*fields*/) const {
    if constexpr (copies_tokens<O>) {
      return token_writer<O, Always, no_value>{to_.template tensor<O>(), {}, width_};
    } else {
      auto bound = bind_formula(output_in<O>(to_.outputs).formula, argument(rows_, Fields{}, row)...);
      return token_writer<O, Always, decltype(bound)>{to_.template tensor<O>(), std::move(bound), width_};
    }
  }

  UNJAG_INLINE void pad(std::size_t cell, std::size_t count) const { pad(cell, count, token_outputs{}); }

  template <class... O>
  UNJAG_INLINE void pad([[maybe_unused]] std::size_t cell, [[maybe_unused]] std::size_t count, type_list<O...> all) const {
    if constexpr (Vectors::lanes > 1 && (fits_lanes<O> || ...) && !design::has_planes) {
      if (count <= longest_inline_padding_ && cell + round_up(count, Vectors::lanes) <= limit_) [[likely]] {
        for (std::size_t done = 0; done < count; done += Vectors::lanes) (pad_lanes<O>(cell + done), ...);
        (pad_items<O>({cell, count}), ...);
        return;
      }
    }
    if (count != 0) pad_exactly(to_, axis, {cell, count}, all);
  }

  template <class O>
  UNJAG_INLINE void pad_lanes([[maybe_unused]] std::size_t cell) const {
    if constexpr (fits_lanes<O>) {
      if (Always || to_.template tensor<O>() != nullptr) pad_step<Vectors, O>(*output_in<O>(to_.outputs).pad, to_.template tensor<O>() + cell);
    }
  }

  template <class O>
  UNJAG_INLINE void pad_items([[maybe_unused]] consecutive cells) const {
    if constexpr (!fits_lanes<O>) pad_cells(output_in<O>(to_.outputs), to_.template tensor<O>(), cells, width_, false);
  }

  // Sequences

  template <class... O>
  UNJAG_INLINE bool write_sequence([[maybe_unused]] const sequence_place& sequence, [[maybe_unused]] std::size_t row, type_list<O...> /*outputs*/) {
    return (((!Always && to_.template tensor<O>() == nullptr) || write_sequence<O>(sequence, row, reads_of<O>{})) && ...);
  }

  template <class O, class... Fields>
  UNJAG_INLINE bool write_sequence(const sequence_place& sequence, [[maybe_unused]] std::size_t row, field_list<Fields...> /*fields*/) {
    counter own{count_in<O>(counts_), count_in<O>(last_.counts)};
    const bool sound = output_in<O>(to_.outputs).write_sequence(sequence, own, to_.template tensor<O>(), viewed(argument(rows_, Fields{}, row))...);
    if constexpr (keeps_count<O>) counts_[design::template count_index<O>] = own.at;
    return sound;
  }

  template <class... O>
  UNJAG_INLINE void write_added([[maybe_unused]] consecutive sequences, type_list<O...> /*outputs*/) const {
    ((Always || to_.template tensor<O>() != nullptr ? output_in<O>(to_.outputs).write_added(sequences, count_in<O>(counts_), to_.template tensor<O>()) : void()), ...);
  }

  template <class... O>
  [[nodiscard]] UNJAG_INLINE bool counted_all(type_list<O...> /*outputs*/) const {
    return ((count_in<O>(counts_) == count_in<O>(last_.counts)) && ...);
  }

  template <class O>
  UNJAG_INLINE static std::size_t count_in([[maybe_unused]] const typename design::counts& all) {
    if constexpr (keeps_count<O>) return all[design::template count_index<O>];
    return 0;
  }

  const D& rows_;
  const target<Outputs...>& to_;
  const progress<design>& last_;
  axis_cursor at_;
  std::size_t width_;
  std::size_t limit_;  ///< steps may store past their stretch up to this cell
  std::size_t longest_inline_padding_;
  std::uint64_t tokens_ = 0;
  typename design::counts counts_;
};

template <tracing Traces, bool Always, class D, class... Outputs>
struct write_loop {
  using design = blueprint<Outputs...>;

  /// The rows from `first` up to `last`. False if they aren't what was measured. The tokens of the axes that weren't
  /// measured are added to `unmeasured`.
  template <class Vectors>
  UNJAG_INLINE static bool run(const D& rows, const target<Outputs...>& to, const progress<design>& first, const progress<design>& last,
                               std::uint64_t* unmeasured) {
    return run<Vectors>(rows, to, first, last, unmeasured, typename design::passes{}, typename design::template written_along<void, per::row>{});
  }

  /// The rows that only grow the batch, and the ends of flat axes.
  UNJAG_NOINLINE static void finish(const D& rows, const target<Outputs...>& to, const progress<design>& last) {
    finish(rows, to, last, typename design::passes{}, typename design::template written_along<void, per::row>{});
  }

 private:
  template <class Vectors, class... F, class... O>
  UNJAG_INLINE static bool run(const D& rows, const target<Outputs...>& to, const progress<design>& first, const progress<design>& last,
                               [[maybe_unused]] std::uint64_t* unmeasured, field_list<F...> /*passes*/, type_list<O...> /*outputs*/) {
    return [&](auto... lines) UNJAG_INLINE_LAMBDA {
      for (std::size_t row = first.row, end = last.row; row != end; ++row) {
        if (!(lines.write_row(row) && ...) || !(write_values<O>(rows, to, row) && ...)) [[unlikely]] return false;
      }
      ((lists<typename design::leaders, F> && may_skip_measuring<design, D, F> ? void(unmeasured[design::template axis_along<F>()] += lines.tokens()) : void()), ...);
      return (lines.complete() && ...);
    }(line_writer<Vectors, Traces, Always, F, D, Outputs...>(rows, to, first, last)...);
  }

  template <class O>
  UNJAG_INLINE static bool write_values(const D& rows, const target<Outputs...>& to, std::size_t row) {
    return (!Always && to.template tensor<O>() == nullptr) ||
           output_in<O>(to.outputs).write_row(rows, row, batch_access::own_extent<O>(to.shape), to.template tensor<O>());
  }

  template <class... F, class... O>
  UNJAG_INLINE static void finish([[maybe_unused]] const D& rows, const target<Outputs...>& to, const progress<design>& last, field_list<F...> /*passes*/, type_list<O...> /*outputs*/) {
    (line_writer<kernel::scalar, Traces, Always, F, D, Outputs...>(rows, to, last, last).finish(last.row), ...);
    [[maybe_unused]] const consecutive added{last.row, to.shape.size() - last.row};
    ((to.template tensor<O>() != nullptr ? output_in<O>(to.outputs).write_added(added, batch_access::own_extent<O>(to.shape), to.template tensor<O>()) : void()), ...);
  }
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
