// The record that a batch keeps of one axis, and the questions it answers.
#pragma once

#include <cstddef>
#include <new>
#include <optional>
#include <utility>

#include "job.hpp"

namespace unjag::detail {

/// Where a piece lies in a batch, and what the way back asks of it.
struct traced_piece {
  std::size_t cell = 0;
  std::size_t length = 0;
  std::size_t start = 0;
  std::uint32_t line = 0;
  std::uint8_t part = 0;
  std::uint8_t parts = 1;
  bool special : 1 = false;
  bool opens : 1 = true;
  bool resumes : 1 = false;
  bool continues : 1 = false;
};

/// Whole rows leave the tokens before each line. Others leave their pieces, and then any `sequence_id`s.
struct trace {
  template <form Form>
  UNJAG_INLINE static constexpr std::size_t bytes(const layout<Form>& shape) {
    if (shape.lines() == 0) return 0;
    if (shape.pieces == 0) return saturating_multiply(saturating_add(shape.lines(), 1), sizeof(std::size_t));
    if (!fits<std::uint32_t>(shape.lines())) return overflowed;
    return saturating_multiply(shape.pieces, sizeof(traced_piece) + (shape.identified ? sizeof(sequence_id) : 0));
  }

  template <class Job, class F>
  UNJAG_INLINE static void write(void* memory, const Job& job, F field) {
    if constexpr (structured_column<decltype(job.column(field))>) {
      auto* pieces = static_cast<traced_piece*>(memory);
      auto* ids = reinterpret_cast<sequence_id*>(pieces + job.layout.pieces);
      job.for_each_segment(field, [&](const piece& part, const place& at) {
        ::new (pieces++) traced_piece{at.cell,      part.length,   part.start,   static_cast<std::uint32_t>(at.line),
                                      part.part,    part.parts,    part.special, part.offset == 0,
                                      part.resumes, part.continues};
        if (job.layout.identified) ::new (ids++) sequence_id(job.sequence_of(part, at.line));
      });
    } else {
      const auto column = job.column(field);
      auto* const starts = static_cast<std::size_t*>(memory);
      if (job.layout.lines() == 0) return;
      std::size_t total = starts[0] = 0;
      for (std::size_t line = 0; line < job.layout.lines(); ++line)
        starts[line + 1] = total += row_length(column, line);
    }
  }
};

struct traced_document {
  std::size_t source_row = 0;
  std::size_t line = 0;
  consecutive cells;
  bool resumes = false;
  bool continues = false;
};

/// Where each token of one axis of a batch came from. It refers to the batch.
template <form Form>
class sequence_map {
 public:
  sequence_map(const extents& shape, const void* trace_memory, const void* source_rows)
      : layout_{shape}, trace_(trace_memory), source_rows_(static_cast<const std::size_t*>(source_rows)) {}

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
    std::size_t found = 0;
    for (std::size_t count = pieces(); count > 1;) {  // the last piece that starts at the cell or before
      const std::size_t half = count / 2;
      if (piece_at(found + half).cell <= cell) found += half;
      count -= half;
    }
    const traced_piece part = piece_at(found);
    if (cell - part.cell >= part.length) return std::nullopt;
    return token_origin{id_at(found).source_row, part.part, part.special ? 0 : part.start + cell - part.cell,
                        part.special};
  }

  /// Calls `visit(source row, first cell, length)` for each document, in the batch's order.
  template <class Visit>
  void for_each_document(Visit visit) const {
    visit_documents([&](const traced_document& one, consecutive /*pieces*/) {
      visit(one.source_row, one.cells.first, one.cells.count);
    });
  }

  /// The leading axes of a per-token tensor.
  [[nodiscard]] auto shape() const { return layout_.per_token(); }

  // What the rest of the way back is built on.

  /// Calls `visit(document, the numbers of its pieces)`.
  template <class Visit>
  void visit_documents(Visit visit) const {
    for (std::size_t first = 0, last = 0; first < pieces(); first = last) {
      const traced_piece head = piece_at(first);
      traced_document one{
          id_at(first).source_row, line_of(first), {head.cell, head.length}, head.resumes, head.continues};
      while (++last < pieces() && !piece_at(last).opens) one.cells.count += piece_at(last).length;
      visit(one, consecutive{first, last - first});
    }
  }

  [[nodiscard]] traced_piece piece_at(std::size_t index) const {
    if (layout_.pieces != 0) return static_cast<const traced_piece*>(trace_)[index];
    const std::size_t* const starts = static_cast<const std::size_t*>(trace_) + index;
    const std::size_t length = starts[1] - starts[0];
    if (Form == form::flat) return {starts[0], length};
    return {index * layout_.width + (layout_.side == side::left ? layout_.width - length : 0), length};
  }

  [[nodiscard]] sequence_id id_at(std::size_t index) const {
    if (!layout_.identified) return {source_rows_[line_of(index) / layout_.lines_per_row()], {}};
    return reinterpret_cast<const sequence_id*>(static_cast<const traced_piece*>(trace_) + layout_.pieces)[index];
  }

  [[nodiscard]] std::size_t lines_per_row() const { return layout_.lines_per_row(); }

 private:
  [[nodiscard]] std::size_t pieces() const { return layout_.pieces != 0 ? layout_.pieces : layout_.lines(); }
  [[nodiscard]] std::size_t line_of(std::size_t index) const {
    return layout_.pieces != 0 ? piece_at(index).line : index;
  }

  layout<Form> layout_;
  const void* trace_;
  const std::size_t* source_rows_;
};

}  // namespace unjag::detail
