// The record that a batch keeps of one axis, and the questions it answers.
#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <optional>
#include <utility>

#include "../job.hpp"

namespace unjag::detail {

/// One row isn't worth a call.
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
                }) {
    if (rows.base.counts_from_zero()) return copy_numbers(out, rows.rows.data(), rows.size());
  }
  for (std::size_t row = 0, count = rows.size(); row < count; ++row) out[row] = rows[row];
}

/// A run, as far as the way back asks.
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

/// The columns that a batch keeps of a table of runs. Whole rows need only `ends`, with any spacing, and `ids` are
/// there if the axis is `identified`.
struct trace {
  /// An arena need only be aligned for `size_t`, which may be less than a tag needs.
  static constexpr std::size_t slack = larger(alignof(run_tag), alignof(std::size_t)) - alignof(std::size_t);

  run_tag* tags;
  sequence_id* ids;
  std::size_t* ends;
  std::size_t* cells;
  std::size_t* starts;
  std::size_t* positions;

  UNJAG_INLINE trace(void* memory, std::size_t pieces, bool identified)
      : tags(pieces == 0 ? static_cast<run_tag*>(memory) : aligned(memory)),
        ids(reinterpret_cast<sequence_id*>(tags + pieces)),
        ends(reinterpret_cast<std::size_t*>(ids + (identified ? pieces : 0))),
        cells(ends + pieces),
        starts(cells + pieces),
        positions(starts + pieces) {}

  UNJAG_INLINE static run_tag* aligned(void* memory) {
    return reinterpret_cast<run_tag*>(static_cast<std::byte*>(memory) +
                                      (reinterpret_cast<std::uintptr_t>(memory) & slack));
  }

  template <form Form>
  UNJAG_INLINE static constexpr std::size_t bytes(const layout<Form>& shape) {
    if (shape.pieces == 0) return saturating_multiply(shape.lines(), sizeof(std::size_t));
    if (!fits<std::uint32_t>(shape.lines())) return overflowed;
    const std::size_t each = sizeof(run_tag) + 4 * sizeof(std::size_t) + (shape.identified ? sizeof(sequence_id) : 0);
    return saturating_add(saturating_multiply(shape.pieces, each), slack);
  }

  template <class Table>
  UNJAG_INLINE void write_block(const Table& runs) const {
    copy_numbers(ends + runs.first(), runs.ends(), runs.size());
    if (Table::flat && !Table::structured && !runs.gapless()) {
      for (std::size_t i = 0; i < runs.size(); ++i) ends[runs.first() + i] = runs.cell(i) + runs.length(i);
    }
    if constexpr (Table::structured) {
      copy_numbers(tags + runs.first(), runs.tags(), runs.size());
      copy_numbers(cells + runs.first(), runs.first_cells(), runs.size());
      copy_numbers(starts + runs.first(), runs.starts(), runs.size());
      copy_numbers(positions + runs.first(), runs.positions(), runs.size());
    }
  }

  template <class Job, class C>
  UNJAG_FLATTEN UNJAG_NOINLINE void write_ids(const Job& job, const C& column) const {
    auto* __restrict next = ids;
    for (std::size_t line = 0, last = job.layout.lines(); line < last; ++line) {
      for_each_run(column, line, [&](const piece& part) UNJAG_INLINE_LAMBDA {
        ::new (next++) sequence_id(job.sequence_of(part, line));
      });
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
  sequence_map(const extents& shape, void* trace_memory, const void* source_rows)
      : layout_{shape},
        trace_(trace_memory, shape.pieces, shape.identified),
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
    const std::size_t before =
        index == 0 ? 0 : round_up(trace_.ends[index - 1], layout_.pieces == 0 ? layout_.spacing : 1);
    const std::size_t length = trace_.ends[index] - before;
    if (layout_.pieces != 0) {
      const run_tag tag = trace_.tags[index];
      return {trace_.cells[index], length,        trace_.starts[index], tag.line(),    tag.part(),
              tag.parts(),         tag.special(), tag.opens(),          tag.resumes(), tag.continues()};
    }
    const std::size_t lead = layout_.side == side::left ? layout_.width - length : 0;
    return {Form == form::flat ? before : index * layout_.width + lead, length, 0, index};
  }

  [[nodiscard]] std::size_t position_at(std::size_t index) const {
    return layout_.pieces != 0 ? trace_.positions[index] : 0;
  }

  [[nodiscard]] sequence_id id_at(std::size_t index) const {
    if (!layout_.identified) return {source_rows_[piece_at(index).line / layout_.lines_per_row()], {}};
    return trace_.ids[index];
  }

  [[nodiscard]] std::size_t lines_per_row() const { return layout_.lines_per_row(); }

 private:
  [[nodiscard]] std::size_t pieces() const { return layout_.pieces != 0 ? layout_.pieces : layout_.lines(); }

  layout<Form> layout_;
  trace trace_;
  const std::size_t* source_rows_;
};

}  // namespace unjag::detail
