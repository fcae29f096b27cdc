// Reads what a batch recorded about one axis, to say which row and token each cell came from.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <utility>

#include "../loop/trace.hpp"

namespace unjag::detail {

/// A batch of one row skips the call to `memcpy`.
template <class T>
UNJAG_INLINE void copy_numbers(T* out, const T* numbers, std::size_t count) {
  if (for_speed && count == 1) {
    *out = *numbers;
  } else if (count != 0) {
    std::memcpy(out, numbers, count * sizeof(T));
  }
}

template <class Numbering>
UNJAG_INLINE void list_source_rows(std::size_t* __restrict out, const Numbering& rows) {
  if constexpr (requires {
                  requires Numbering::refers_to_numbers;
                  rows.base.counts_from_zero();
                  copy_numbers(out, rows.rows.data(), rows.size());  // they are size_t too
                }) {
    if (rows.base.counts_from_zero()) return copy_numbers(out, rows.rows.data(), rows.size());
  }
  for (std::size_t row = 0, count = rows.size(); row < count; ++row) out[row] = rows[row];
}

/// What a batch remembers of one piece of a row: where it lies in the tensors, and where it came from.
struct traced_piece {
  std::size_t cell = 0;
  std::size_t length = 0;
  std::size_t start = 0;
  std::size_t line = 0;
  std::uint8_t part = 0;
  std::uint8_t parts = 1;
  bool special = false;
  bool opens = true;
  bool resumes = false;
  bool continues = false;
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
  sequence_map(const extents& shape, void* trace_memory, const void* source_rows)
      : layout_{shape}, trace_(trace_memory, shape), source_rows_(static_cast<const std::size_t*>(source_rows)) {}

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
    return origin_of_cell(cell);
  }

  /// The same for an index into them once they are flattened.
  [[nodiscard]] std::optional<token_origin> origin_of_cell(std::size_t cell) const {
    if (pieces() == 0) return std::nullopt;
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
      traced_document one{id_at(first).source_row, head.line, {head.cell, head.length}, head.resumes, head.continues};
      for (++last; last < pieces() && !piece_at(last).opens; ++last) one.cells.count += piece_at(last).length;
      visit(one, consecutive{first, last - first});
    }
  }

  [[nodiscard]] traced_piece piece_at(std::size_t index) const {
    if (layout_.pieces != 0) {
      const auto [cell, length, start, line, flags] = trace_.records()[index];
      return {cell,
              length,
              start,
              line,
              flags.part(),
              flags.parts(),
              flags.special(),
              flags.opens(),
              flags.resumes(),
              flags.continues()};
    }
    const std::size_t* const lines = trace_.lines();
    if constexpr (Form == form::flat) {
      const std::size_t first = index == 0 ? 0 : round_up(lines[index - 1], layout_.spacing);
      return {first, lines[index] - first, 0, index};
    } else {
      return {index * layout_.width + (layout_.side == side::left ? layout_.width - lines[index] : 0), lines[index], 0,
              index};
    }
  }

  /// The position of a document's first token, given the index of its first piece.
  [[nodiscard]] std::size_t position_at(std::size_t index) const {
    return layout_.chunked ? trace_.positions()[index] : 0;
  }

  [[nodiscard]] sequence_id id_at(std::size_t index) const {
    if (!layout_.identified) return {source_rows_[layout_.row_of(piece_at(index).line)], {}};
    return trace_.id(index);
  }

  [[nodiscard]] std::size_t list_of(std::size_t line) const { return layout_.list_of(line); }

 private:
  [[nodiscard]] std::size_t pieces() const { return layout_.pieces != 0 ? layout_.pieces : layout_.lines(); }

  layout<Form> layout_;
  trace trace_;
  const std::size_t* source_rows_;
};

}  // namespace unjag::detail
