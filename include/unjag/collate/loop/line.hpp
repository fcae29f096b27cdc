// Writes the lines of one field.
//
// All bounds are checked here. If a row has changed since it was measured, writing stops before any store outside a
// tensor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "streamer.hpp"
#include "target.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

template <class... O>
constexpr bool all_fit_lanes(type_list<O...> /*outputs*/) {
  return sizeof...(O) != 0 && (fits_lanes<O> && ...);
}

template <class D, bool Reads, class... O>
constexpr auto those_reading_users_lists(type_list<O...> /*outputs*/) {
  return (type_list<>{} + ... + type_if < reads_users_list<D>(reads_of<O>{}) == Reads, O > {});
}

/// Writes the lines of one field into the outputs that follow it.
template <class Vectors, write_mode Mode, class F, class D, class... Outputs>
class line_writer {
  using design = blueprint<Outputs...>;
  using token_outputs = typename design::template written_along<F, per::token>;
  using sequence_outputs = typename design::template written_along<F, per::sequence>;
  using document_outputs = typename design::template written_along<F, per::document>;
  // A list from a projection may be in a buffer that the next call reuses, or that the tokens are in. So a formula that
  // reads one runs by itself, after the others.
  using fused_outputs = decltype(those_reading_users_lists<D, false>(token_outputs{}));
  using separate_outputs = decltype(those_reading_users_lists<D, true>(token_outputs{}));
  static constexpr std::size_t axis = design::template axis_along<F>();
  static constexpr bool flat = design::forms[axis] == form::flat;
  static constexpr bool nested = design::nested[axis];
  static constexpr bool leads = lists<typename design::leaders, F>;
  static constexpr column_traits traits = column_in<D, F>::traits;
  static constexpr bool traces_pieces = leads && Mode.traces == tracing::pieces && traits.structured;

  /// A lazy range gives one token at a time.
  using stretches =
      stretch_writer<std::conditional_t<design::template takes_steps<F> && !traits.opaque, Vectors, kernel::scalar>,
                     leaf_list<typename column_in<D, F>::kind>>;
  using stream = streamer<Mode, F, D, design, token_outputs>;

  static constexpr bool plain = Vectors::lanes > 1 && !nested && !design::grows_flat_axes && !traits.structured &&
                                !traits.opaque && !traits.calls_user && separate_outputs::size == 0 &&
                                all_fit_lanes(token_outputs{});
  static constexpr bool may_pad_ahead =
      !flat && !design::has_planes && token_outputs::size != 0 &&
      (Vectors::lanes == 1 || traits.opaque || (traits.pieces > 1 && !traits.joined && !stretches::writes_lines) ||
       !all_fit_lanes(token_outputs{}));

 public:
  UNJAG_INLINE line_writer(const D& rows, const target<Outputs...>& to, const progress<design>& first,
                           const progress<design>& last)
      : rows_(rows),
        to_(to),
        column_(column_of(rows, F{})),
        width_(to.axis(axis).width),
        left_(!flat && to.axis(axis).side == side::left),
        outputs_(to, width_),
        way_back_(to.sections[sizeof...(Outputs) + axis], to.axis(axis)),
        last_row_(last.row),
        at_(first.axes[axis]),
        end_(last.axes[axis]),
        counts_(first.counts),
        all_counts_(last.counts),
        limit_(flat ? end_.cell : last.row * lines_per_row() * width_),
        streams_(stream::applies && stream::pays(to.axis(axis))) {
    // Forbid stores past the end of a stretch among streaming stores, where they would overwrite the padding that a
    // retained destination keeps, or where each row is a single token.
    if (streams() || margins_out() != nullptr || (flat && to.axis(axis).longest <= 1)) limit_ = 0;
    if (limit_ != 0 && may_pad_ahead && width_ * design::token_bytes[axis] <= 512)
      unpadded_ = {first.row * lines_per_row() * width_, std::exchange(limit_, 0)};
  }

  line_writer(const line_writer&) = delete;
  line_writer& operator=(const line_writer&) = delete;
  UNJAG_INLINE ~line_writer() {
    if (streams()) kernel::end_streaming();
  }

  UNJAG_INLINE bool write_row(std::size_t row) {
    if constexpr (design::by_list[axis]) {
      return true;
    } else if constexpr (nested) {
      const auto inner = lists_in(column_, row);
      const std::size_t lists = lines_per_row();
      if (inner.size() > lists) return false;
      for (std::size_t list = 0; list < inner.size(); ++list) {
        if (!write_line(inner, list, row, row * lists + list)) return false;
      }
      if (inner.size() != lists) write_added({row * lists + inner.size(), lists - inner.size()});
      return true;
    } else {
      if (streams()) [[unlikely]] {
        if (row + 2 < last_row_) stream::prefetch(rows_, row + 2);
      } else if (design::gains_from_wide_vectors && !traits.structured && row + 1 < last_row_) {
        prefetch_row<6>(column_, row + 1);
      }
      return write_line(column_, row, row, row);
    }
  }

  /// An axis that goes list by list can't keep step with the other outputs, and takes all its rows afterwards.
  UNJAG_INLINE bool write_by_list() {
    if constexpr (design::by_list[axis]) {
      const std::size_t size = to_.axis(axis).rows;
      const std::size_t lists = lines_per_row();
      for (std::size_t list = 0; list < lists; ++list) {
        for (std::size_t row = 0; row < last_row_; ++row) {
          const auto inner = lists_in(column_, row);
          if (inner.size() != lists || !write_line(inner, list, row, list * size + row)) return false;
        }
        if (size != last_row_) write_added({list * size + last_row_, size - last_row_});
      }
    }
    return true;
  }

  /// A loop with no branch on a length, for plain rows that are short or are single tokens. It returns the first row
  /// that it leaves to `write_row`.
  UNJAG_INLINE std::size_t write_short_rows(std::size_t row, [[maybe_unused]] std::size_t end) {
    if constexpr (plain && flat) {
      for (const std::size_t stop = limit_ == 0 ? smaller(end, row + (end_.cell - at_.cell)) : row; row != stop;
           ++row) {
        const auto part = segment_at(column_, row, everything{});
        if (part.length != 1) [[unlikely]]
          return row;
        write_short<false>(part, {row, at_.cell, at_.cell, 1}, token_outputs{});
      }
    }
    if constexpr (plain && stretches::writes_lines) {
      if (flat ? limit_ == 0 : left_ || width_ > 8 * Vectors::lanes) return row;
      for (; row != end; ++row) {
        const auto part = segment_at(column_, row, everything{});
        const std::size_t cell = flat ? at_.cell : row * width_;
        // The last step of a line runs into the next ones.
        if (part.length - 1 >= (flat ? 64 : width_) || cell + (flat ? part.length : width_) + Vectors::lanes > limit_ ||
            !stretches::loads(part)) [[unlikely]]
          break;
        write_short<true>(part, {row, cell, flat ? cell : 0, part.length}, token_outputs{});
      }
    }
    return row;
  }

  /// Whether the rows gave exactly as many tokens, documents and entries as were measured.
  [[nodiscard]] UNJAG_INLINE bool complete() const {
    return sound_ && (!flat || at_.cell == end_.cell) && (!traits.packed || at_.document == end_.document) &&
           (!traces_pieces || at_.piece == end_.piece) && counted_all(document_outputs{});
  }

  [[nodiscard]] UNJAG_INLINE std::uint64_t tokens() const { return tokens_; }

  /// The rows that only grow the batch, and the end of a flat axis.
  UNJAG_INLINE void finish(std::size_t given) {
    const extents& shape = to_.axis(axis);
    if (shape.rows != given && !design::by_list[axis])
      write_added({given * lines_per_row(), (shape.rows - given) * lines_per_row()});
    if (flat && at_.cell != width_) pad_exact({at_.cell, width_ - at_.cell});
  }

 private:
  [[nodiscard]] UNJAG_INLINE bool streams() const { return stream::applies && streams_; }
  [[nodiscard]] UNJAG_INLINE std::size_t lines_per_row() const { return nested ? to_.axis(axis).lists : 1; }
  [[nodiscard]] UNJAG_INLINE margins* margins_out() const {
    return flat || !Mode.remembers ? nullptr : to_.history[axis].next.lines;
  }

  /// Row `index` of `column` is line `line` of the batch.
  template <class C>
  UNJAG_INLINE bool write_line(const C& column, std::size_t index, std::size_t row, std::size_t line) {
    const std::size_t start = flat ? 0 : line * width_;
    const std::size_t end = flat ? end_.cell : start + width_;
    const bool left = left_;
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
        if (sound && document.gap != 0) pad_exact({std::exchange(cell, cell + document.gap), document.gap});
      }
      sound = sound && (!traits.packed || document.number < end_.document) &&
              write_sequence(document, row, document_outputs{}) &&
              (!flat || write_sequence(document, row, sequence_outputs{}));
    };

    auto write_tokens = token_writers(row, fused_outputs{});

    if (pads_ahead()) pad_ahead(start);
    if ((traits.structured || traits.opaque) && left) lead_in(row_length(column, index));
    for_each_stretch(column, index, [&](const auto& part) UNJAG_INLINE_LAMBDA {
      if (!traits.structured && !traits.opaque && left) lead_in(part.extent);
      if (traits.packed && part.offset == 0 && !opens) {
        close_document();
        document.cell = cell;
        ++documents;
        opens = true;
      }
      document.position = part.position;
      document.ends = !part.continues;
      if constexpr (document_outputs::size != 0)
        document.source_row = part.sequence.packed() ? part.sequence.source_row : rows_.source_row(row);
      if (documents == 0) whole.position = part.position;
      sound = sound && part.length <= end - cell && note_piece(part, cell, row, line, opens);
      opens = false;
      if (!sound || part.length == 0) return;
      const std::size_t number = !flat ? documents : traits.packed ? at_.document : line;
      const stretch_place at{cell, part.position + part.offset, part.offset, number, part.part, part.special};
      if (!stream_tokens(part, at)) write_tokens(part, at);
      write_one_by_one(part, at, row, separate_outputs{});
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
      sound = sound && write_sequence(whole, row, sequence_outputs{});
      if (!left) pad(cell, end - cell);
      sound = sound && (!left || cell == end);
      note_margins(line, {whole.column, end - cell});
      write_live_cells(line, token_outputs{});
    }
    return sound;
  }

  /// Lines that are only padding.
  UNJAG_INLINE void write_added(consecutive lines) {
    const consecutive documents{traits.packed ? at_.document : lines.first, lines.count};
    write_added(documents, document_outputs{});
    write_added(flat ? documents : lines, sequence_outputs{});
    if (!flat && margins_out() == nullptr && !design::has_planes) {
      pad_exact({lines.first * width_, lines.count * width_});
    }
    for (std::size_t line = lines.first; line < lines.end(); ++line) {
      if (!flat && (margins_out() != nullptr || design::has_planes)) pad_exact({line * width_, width_});
      note_margins(line, {0, width_});
      write_live_cells(line, token_outputs{});
      note_line(line, flat ? at_.cell : 0);
      if constexpr (traces_pieces) {
        way_back_.records()[at_.piece] = {
            flat ? at_.cell : line * width_, 0, 0, static_cast<std::uint32_t>(line), {{}, true}};
        if (way_back_.chunked) way_back_.positions()[at_.piece] = 0;
        if (way_back_.identified) way_back_.set_id(at_.piece, {error::no_row, {}});
        ++at_.piece;
      }
    }
  }

  // The way back, and what a retained destination remembers

  UNJAG_INLINE bool note_piece([[maybe_unused]] const piece& part, [[maybe_unused]] std::size_t cell,
                               [[maybe_unused]] std::size_t row, [[maybe_unused]] std::size_t line,
                               [[maybe_unused]] bool opens) {
    if constexpr (traces_pieces) {
      if (traits.pieces == 0 && at_.piece == end_.piece) return false;
      const std::size_t index = at_.piece++;
      way_back_.records()[index] = {cell, part.length, part.start, static_cast<std::uint32_t>(line), {part, opens}};
      if (way_back_.chunked) way_back_.positions()[index] = part.position + part.offset;
      if (way_back_.identified)
        way_back_.set_id(index, part.resolved(rows_.source_row(row), numbering_of(rows_).lineage_of(row)));
    }
    return true;
  }

  UNJAG_INLINE void note_line([[maybe_unused]] std::size_t line, [[maybe_unused]] std::size_t value) const {
    if constexpr (leads && Mode.traces != tracing::nothing && !traces_pieces) way_back_.lines()[line] = value;
  }

  /// Only the axis's last field records the new margins, since the fields before it must still read the old ones.
  UNJAG_INLINE void note_margins([[maybe_unused]] std::size_t line, [[maybe_unused]] margins padding) const {
    if constexpr (design::template ends_axis<F>) {
      if (margins_out() != nullptr) [[unlikely]]
        margins_out()[line] = padding;
    }
  }

  // Tokens and padding

  /// A function that writes a stretch of this row into those outputs. It has read their arguments already.
  template <class... O>
  [[nodiscard]] UNJAG_INLINE auto token_writers([[maybe_unused]] std::size_t row, type_list<O...> /*outputs*/) const {
    if constexpr (sizeof...(O) == 0) {
      return ignore_all{};
    } else {
      return [this, ... writers = writer<O>(row, reads_of<O>{})](const auto& part, const stretch_place& at)
                 UNJAG_INLINE_LAMBDA { stretches::template write<traits.pieces == 0>(part, at, limit_, writers...); };
    }
  }

  /// False if the stretch is left to ordinary stores.
  UNJAG_INLINE bool stream_tokens([[maybe_unused]] const auto& part, [[maybe_unused]] const stretch_place& at) const {
    if constexpr (stream::applies) {
      if (streams_) [[unlikely]] {
        // Copies, so that the loop's own variables can stay in registers.
        stream::write(to_, {part.data, part.length, part.repeats, at});
        return true;
      }
    }
    return false;
  }

  template <class... O>
  UNJAG_INLINE void write_one_by_one([[maybe_unused]] const auto& part, [[maybe_unused]] const stretch_place& at,
                                     [[maybe_unused]] std::size_t row, type_list<O...> /*outputs*/) const {
    (token_writers(row, type_list<O>{})(part, at), ...);
  }

  template <bool Steps, class... O>
  UNJAG_INLINE void write_short(const auto& part, sequence_place whole, type_list<O...> /*outputs*/) {
    const std::size_t row = whole.number;
    whole.source_row = rows_.source_row(row);
    const stretch_place at{whole.cell, 0, 0, flat ? row : 0, 0, false};
    if constexpr (Steps) {
      stretches::template write_line<flat ? after_last::copies : after_last::padding>(
          part, at, flat ? whole.length : width_, writer<O>(row, reads_of<O>{})...);
    } else {
      stretches::write_token(part, at, 0, 0, writer<O>(row, reads_of<O>{})...);
    }
    note_line(row, flat ? at_.cell += whole.length : whole.length);
    sound_ &= write_sequence(whole, row, document_outputs{}) && write_sequence(whole, row, sequence_outputs{});
  }

  template <class O, class... Fields>
  [[nodiscard]] UNJAG_INLINE decltype(auto) writer([[maybe_unused]] std::size_t row,
                                                   field_list<Fields...> /*fields*/) const {
    if constexpr (copies_tokens<O> || sizeof...(Fields) == 0) {
      return outputs_.template get<O>();
    } else {
      return outputs_.template get<O>().given(argument(rows_, Fields{}, row)...);
    }
  }

  /// A line that has any token has one in this cell, so it needn't matter whether the line is empty.
  template <class... O>
  UNJAG_INLINE void write_live_cells([[maybe_unused]] std::size_t line, type_list<O...> /*outputs*/) const {
    static_assert(about<!(flat && design::live_cells[axis]), typename F::key>,
                  "unjag: an empty row of a flat batch has no cell to keep live");
    if constexpr ((keeps_cell_live<O> || ...)) {
      if (width_ == 0) return;
      const std::size_t cell = line * width_ + (left_ ? width_ - 1 : 0);
      ((keeps_cell_live<O> ? outputs_.template get<O>().write_constant(cell) : void()), ...);
    }
  }

  /// Short lines that can't be padded in steps are padded many at a time, and their tokens then written over that.
  [[nodiscard]] UNJAG_INLINE bool pads_ahead() const { return may_pad_ahead && unpadded_.end != 0; }

  UNJAG_INLINE void pad_ahead(std::size_t cell) {
    if (cell < unpadded_.first) [[likely]]
      return;
    const std::size_t count = smaller(32 * width_, unpadded_.end - cell);
    pad_exact({cell, count});
    unpadded_.first = cell + count;
  }

  UNJAG_INLINE void pad(std::size_t cell, std::size_t count) const {
    if (!pads_ahead()) pad(cell, count, token_outputs{});
  }

  template <class... O>
  UNJAG_INLINE void pad([[maybe_unused]] std::size_t cell, [[maybe_unused]] std::size_t count,
                        type_list<O...> /*outputs*/) const {
    if constexpr (Vectors::lanes > 1 && (fits_lanes<O> || ...) && !design::has_planes) {
      // Beyond this, `memset` is faster.
      if (count <= 512 && cell + count + Vectors::lanes <= limit_) [[likely]] {
        for (std::size_t done = 0; done < count; done += Vectors::lanes)
          (outputs_.template get<O>().template pad_step<Vectors>(cell + done), ...);
        (outputs_.template get<O>().pad_items({cell, count}), ...);
        return;
      }
    }
    if (count != 0) pad_exact({cell, count});
  }

  UNJAG_INLINE void pad_exact(consecutive cells) const {
    if constexpr (stream::applies) {
      if (streams_) [[unlikely]]
        return stream::pad(to_, cells);
    }
    pad_exactly<Mode>(to_, axis, cells, token_outputs{});
  }

  // Sequences

  template <class... O>
  UNJAG_INLINE bool write_sequence([[maybe_unused]] const sequence_place& sequence, [[maybe_unused]] std::size_t row,
                                   type_list<O...> /*outputs*/) {
    return ((!outputs_.template get<O>().wanted() || write_sequence<O>(sequence, row, reads_of<O>{})) && ...);
  }

  template <class O, class... Fields>
  UNJAG_INLINE bool write_sequence(const sequence_place& sequence, [[maybe_unused]] std::size_t row,
                                   field_list<Fields...> /*fields*/) {
    const auto& own = outputs_.template get<O>();
    counter count{design::template count_in<O>(counts_), design::template count_in<O>(all_counts_)};
    const bool sound = own.one.write_sequence(sequence, count, own.out, viewed(argument(rows_, Fields{}, row))...);
    if constexpr (keeps_count<O>) counts_[design::template count_index<O>] = count.at;
    return sound;
  }

  template <class... O>
  UNJAG_INLINE void write_added([[maybe_unused]] consecutive sequences, type_list<O...> /*outputs*/) const {
    ((outputs_.template get<O>().wanted()
          ? outputs_.template get<O>().one.write_added(sequences, design::template count_in<O>(counts_),
                                                       outputs_.template get<O>().out)
          : void()),
     ...);
  }

  template <class... O>
  [[nodiscard]] UNJAG_INLINE bool counted_all(type_list<O...> /*outputs*/) const {
    return ((design::template count_in<O>(counts_) == design::template count_in<O>(all_counts_)) && ...);
  }

  const D& rows_;
  const target<Outputs...>& to_;
  local_copy<column_in<D, F>> column_;
  std::size_t width_;
  bool left_;
  decltype(hand_for<Mode, target<Outputs...>>(token_outputs{} + sequence_outputs{} + document_outputs{})) outputs_;
  trace way_back_;
  std::size_t last_row_;
  axis_cursor at_;
  axis_cursor end_;
  typename design::counts counts_;
  typename design::counts all_counts_;
  std::size_t limit_;  ///< steps may store past their stretch up to this cell
  bool streams_;
  struct {
    std::size_t first = 0;
    std::size_t end = 0;
  } unpadded_;
  std::uint64_t tokens_ = 0;
  bool sound_ = true;
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
