// The record that a batch keeps of one axis, and the questions it answers.
#pragma once

#include <cstddef>
#include <new>
#include <optional>
#include <utility>

#include "job.hpp"

namespace unjag::detail {

/// Whole rows leave only their lengths. Segmented ones leave the end of each line's pieces, then the pieces.
struct trace {
  using kind = ragged<char>;
  static constexpr bool segmented = true;

  const std::size_t* marks = nullptr;
  const piece* pieces = nullptr;

  template <form Form>
  UNJAG_INLINE static constexpr std::size_t bytes(const layout<Form>& shape) {
    return saturating_add(saturating_multiply(shape.lines(), sizeof(std::size_t)),
                          saturating_multiply(shape.pieces, sizeof(piece)));
  }

  template <class Job, class F>
  UNJAG_INLINE static void write(void* memory, const Job& job, F field) {
    const auto column = job.column(field);
    const std::size_t lines = job.layout.lines();
    auto* const marks = static_cast<std::size_t*>(memory);
    [[maybe_unused]] std::size_t count = 0;
    for (std::size_t line = 0; line < lines; ++line) {
      if constexpr (segmented_column<decltype(job.column(field))>) {
        for_each_segment(column, line, [&](const piece& part) {
          ::new (reinterpret_cast<piece*>(marks + lines) + count++) piece(part);
        });
        marks[line] = count;
      } else {
        marks[line] = row_length(column, line);
      }
    }
  }

  template <form Form>
  static trace read(const void* memory, const layout<Form>& shape) {
    const auto* const marks = static_cast<const std::size_t*>(memory);
    return {marks, shape.pieces == 0 ? nullptr : reinterpret_cast<const piece*>(marks + shape.lines())};
  }

  [[nodiscard]] std::size_t length(std::size_t line) const {
    std::size_t total = 0;
    for_each_segment(*this, line, [&](const piece& part) { total += part.length; });
    return total;
  }

  template <class Visit>
  void segments(std::size_t line, Visit& visit) const {
    if (pieces == nullptr) return visit(piece{.length = marks[line]});
    for (std::size_t i = line == 0 ? 0 : marks[line - 1]; i < marks[line]; ++i) visit(pieces[i]);
  }
};

/// Where each token of one axis of a batch came from. It refers to the batch.
template <form Form>
class sequence_map {
 public:
  sequence_map(const extents& shape, const void* trace_memory, const void* source_rows)
      : layout_{shape},
        trace_(trace::read(trace_memory, layout_)),
        source_rows_(static_cast<const std::size_t*>(source_rows)) {}

  [[nodiscard]] std::size_t documents() const { return layout_.documents; }

  /// The token at an index into the per-token tensors; nothing for padding or outside them.
  template <std::integral... Index>
    requires(sizeof...(Index) == layout<Form>{}.per_token().size())
  [[nodiscard]] std::optional<token_origin> origin(Index... index) const {
    const auto shape = layout_.per_token();
    std::size_t cell = 0;
    std::size_t next = 0;
    for (const std::size_t one : {static_cast<std::size_t>(index)...}) {
      if (one >= shape[next]) return std::nullopt;
      cell = cell * shape[next++] + one;
    }
    std::optional<token_origin> found;
    const auto look = [&](const piece& part, const place& at) {
      if (cell - at.cell < part.length) found = part.origin(cell - at.cell, source_row(at.line));
    };
    walk(layout_, trace_, Form == form::flat ? all_lines() : consecutive{cell / layout_.width, 1}, look, no_padding);
    return found;
  }

  /// Calls `visit(source row, first cell, length)` for each document, in the batch's order.
  template <class Visit>
  void for_each_document(Visit visit) const {
    walk_documents(layout_, trace_, all_lines(), [&](const piece& head, const place& at, std::size_t length) {
      visit(head.origin(0, source_row(at.line)).source_row, at.cell, length);
    });
  }

  /// Calls `visit(origin of the first token, first cell, length)` for each stretch of consecutive tokens.
  template <class Visit>
  void for_each_stretch(Visit visit) const {
    walk(
        layout_, trace_, all_lines(),
        [&](const piece& part, const place& at) { visit(part.origin(0, source_row(at.line)), at.cell, part.length); },
        no_padding);
  }

  /// The leading axes of a per-token tensor.
  [[nodiscard]] auto shape() const { return layout_.per_token(); }
  /// Whether the rows were collated as they were stored: not cut, joined or packed.
  [[nodiscard]] bool whole_rows() const { return layout_.pieces == 0; }

 private:
  static void no_padding(std::size_t /*cell*/, std::size_t /*count*/) {}
  [[nodiscard]] consecutive all_lines() const { return {0, layout_.lines()}; }
  [[nodiscard]] std::size_t source_row(std::size_t line) const { return source_rows_[line / layout_.lines_per_row()]; }

  layout<Form> layout_;
  trace trace_;
  const std::size_t* source_rows_;
};

}  // namespace unjag::detail
