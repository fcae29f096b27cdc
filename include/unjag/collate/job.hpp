// What an output is given: the rows, their layout, and ways to write cells with the kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../kernel/write.hpp"
#include "../source/assembly.hpp"
#include "layout.hpp"

namespace unjag::detail {

/// A nested column with a row for each list. Missing lists are empty.
template <class C>
struct unnested {
  using kind = typename C::kind::item;
  static constexpr column_traits traits{};

  C column;
  std::size_t lists;

  constexpr auto operator[](std::size_t line) const {
    const auto inner = column[line / lists];
    return line % lists < inner.size() ? inner[line % lists] : list_row<kind>(nullptr, 0);
  }
};

/// The lengths that a batch has just noted. They are in the cache, where the rows' own offsets may no longer be.
struct noted_lengths {
  static constexpr column_traits traits{.structured = true};

  const std::size_t* starts;

  [[nodiscard]] UNJAG_INLINE std::size_t length(std::size_t line) const { return starts[line + 1] - starts[line]; }
};

// Row accessors are named by their column alone, so fields of one type share a kernel.

template <class T, class C>
struct token_rows {
  C column;

  UNJAG_INLINE auto operator()(std::size_t line) const {
    const auto row = column[line];
    using run = kernel::convert<T, typename C::kind::element_type>;
    return kernel::row<run>{{row.data()}, list_length(row) * stride_of<C>};
  }
};

template <class Run, class C>
struct same_run_rows {
  Run run;
  C column;

  UNJAG_INLINE kernel::row<Run> operator()(std::size_t line) const { return {run, row_length(column, line)}; }
};

inline namespace UNJAG_DETAIL_BUILD {

template <class D, form Form, class Noted = std::nullptr_t>
class job {
 public:
  constexpr job(const D& from, const detail::layout<Form>& shape, consecutive range, bool bypass_cache = false,
                Noted noted = {})
      : layout(shape), rows(range), source_(from), bypass_cache_(bypass_cache), noted_(noted) {}

  const detail::layout<Form>& layout;
  consecutive rows;  ///< all of them, unless the output `splits`

  [[nodiscard]] constexpr consecutive lines() const {
    return {rows.first * layout.lines_per_row(), rows.count * layout.lines_per_row()};
  }
  [[nodiscard]] constexpr std::size_t source_row(std::size_t line) const {
    return source_.source_row(line / layout.lines_per_row());
  }
  [[nodiscard]] constexpr sequence_id sequence_of(const piece& part, std::size_t line) const {
    return part.resolved(source_row(line), numbering_of(source_).lineage_of(line / layout.lines_per_row()));
  }
  /// An error that names the source row of a piece.
  [[nodiscard]] constexpr status blame(const status& outcome, std::string_view field, const piece& part,
                                       std::size_t line) const {
    return outcome ? outcome : outcome.at(field, part.origin(0, source_row(line)).source_row);
  }
  [[nodiscard]] constexpr std::uint64_t epoch() const { return source_.epoch(); }

  /// Indexed by line.
  template <class F>
  [[nodiscard]] UNJAG_INLINE constexpr auto column(F field) const {
    if constexpr (Form == form::nested && nested_token_kind<typename F::kind>) {
      return unnested<lent<column_in<D, F>>>{lend(column_of(source_, field)), layout.lists};
    } else {
      return lend(column_of(source_, field));
    }
  }

  template <class F, class OnSegment, class OnPadding>
  constexpr void for_each_segment(F field, OnSegment on_segment, OnPadding on_padding) const {
    walk(layout, column(field), lines(), on_segment, on_padding);
  }

  template <class F, class OnSegment>
  constexpr void for_each_segment(F field, OnSegment on_segment) const {
    for_each_segment(field, on_segment, [](std::size_t /*cell*/, std::size_t /*count*/) {});
  }

  template <class F, class Visit>
  constexpr void for_each_document(F field, Visit visit) const {
    walk_documents(layout, column(field), lines(), visit);
  }

  template <class T, class Run>
  UNJAG_INLINE void write_run(T* out, Run run, std::size_t count) const {
    kernel::write_run(out, run, count, bypass_cache_);
  }

  /// Writes a segment's elements from token `first` on.
  template <class T, class In>
  UNJAG_INLINE void write_tokens(T* out, const segment<In>& part, std::size_t stride = 1, std::size_t first = 0) const {
    const std::size_t count = (part.length - first) * stride;
    if (part.repeats) {
      write_run(out, kernel::fill<T>{static_cast<T>(*part.data)}, count);
    } else {
      write_run(out, kernel::convert<T, In>{part.data + first * stride}, count);
    }
  }

  /// The general path: `write(segment, place)` writes the tokens, and this the padding.
  template <class F, class T, class Write>
  void write_segments(F field, T* out, T pad, Write write, std::size_t stride = 1) const {
    for_each_segment(field, write, [&](std::size_t cell, std::size_t count) {
      write_run(out + cell * stride, kernel::fill<T>{pad}, count * stride);
    });
  }

  /// The fast path, for lines that are one run each: `row_at(line)` is a `kernel::row`.
  template <class T, class RowAt>
  UNJAG_INLINE void write_lines(T* out, T pad, RowAt row_at, std::size_t stride = 1) const {
    const consecutive range = lines();
    if constexpr (Form == form::flat) {
      for (std::size_t line = 0; line < range.first + range.count; ++line) {
        const auto row = row_at(line);
        if (line >= range.first) write_run(out, row.run, row.length);
        out += row.length;
      }
    } else {
      const kernel::grid<T> to{
          out,          range.first, range.first + range.count, layout.width * stride, pad, layout.side == side::left,
          bypass_cache_};
      kernel::write_grid(to, row_at);
    }
  }

  /// The same run on the tokens of each line.
  template <class F, class T, class Run>
  UNJAG_INLINE void write_along([[maybe_unused]] F field, T* out, T pad, Run run) const {
    if constexpr (std::is_null_pointer_v<Noted>) {
      write_lines(out, pad, same_run_rows<Run, decltype(column(field))>{run, column(field)});
    } else {
      write_lines(out, pad, same_run_rows<Run, Noted>{run, noted_});
    }
  }

 private:
  const D& source_;
  bool bypass_cache_;
  Noted noted_;
};

}  // namespace UNJAG_DETAIL_BUILD

}  // namespace unjag::detail
