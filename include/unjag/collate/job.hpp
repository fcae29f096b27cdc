// What an output is given: the rows, their layout, and ways to go through them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../source/assembly.hpp"
#include "write/canvas.hpp"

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

/// The column whose rows are the lines of a layout.
template <form Form, class C>
using lines_of = std::conditional_t<Form == form::nested && nested_token_kind<typename C::kind>, unnested<lent<C>>, C>;

inline namespace UNJAG_DETAIL_BUILD {

template <class D, form Form>
class job {
 public:
  /// `noted` is the table of the field that the output follows, if that fitted one block.
  constexpr job(const D& from, const detail::layout<Form>& shape, consecutive range, bool bypass_cache = false,
                const void* noted = nullptr)
      : layout(shape), rows(range), source_(from), bypass_cache_(bypass_cache), noted_(noted) {}

  template <class F>
  using runs_of = run_table_for<Form, lines_of<Form, column_in<D, F>>>;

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

  /// Calls `visit(runs)` for each block of the field that the output follows.
  template <class F, class Visit>
  UNJAG_INLINE void for_each_block(F field, const Visit& visit) const {
    const block_visitor<runs_of<F>> erased(visit);
    if (noted_ != nullptr) {
      erased(*static_cast<const runs_of<F>*>(noted_));
    } else if constexpr (Form == form::nested) {
      scan_runs<Form>(column(field), layout, lines(), erased);
    } else {
      scan_runs<Form>(column_of(source_, field), layout, lines(), erased);  // no copy: runs may point into it
    }
  }

  template <class T>
  UNJAG_INLINE void fill(T* out, T value, std::size_t count) const {
    kernel::write(out, kernel::fill<T>{value}, count, bypass_cache_);
  }
  template <class T, class In>
  UNJAG_INLINE void copy(T* out, const In* from, std::size_t count) const {
    kernel::write(out, kernel::convert<T, In>{from}, count, bypass_cache_);
  }
  template <class T, kernel::stroke_list Strokes>
  UNJAG_INLINE void paint_grid(const kernel::grid<T>& to, const Strokes& strokes) const {
    kernel::paint_grid(to, strokes, bypass_cache_);
  }

 private:
  const D& source_;
  bool bypass_cache_;
  const void* noted_;
};

}  // namespace UNJAG_DETAIL_BUILD

}  // namespace unjag::detail
