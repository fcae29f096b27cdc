// Lists the documents of a batch in any kind of destination, for `pool` and `restore_order`. A *listing* has:
// - `documents()`, their number, and `shape()`, the batch's token axes;
// - `validate(parts)`, which must pass first;
// - `reads(memory)`, whether it reads that memory of the caller's;
// - `for_each_piece(visit)`, which calls `visit(traced_piece, sequence_id)`. A static batch fills in only the source
//   row of that id.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>

#include "../collate/destinations/retained.hpp"
#include "../source/borrow.hpp"
#include "../source/parts.hpp"

namespace unjag {
namespace detail {

template <form Form>
const sequence_map<Form>& as_sequence(const sequence_map<Form>& sequence) {
  return sequence;  // NOLINT(bugprone-return-const-ref-from-parameter): callers copy it at once
}

template <class... Outputs>
auto as_sequence(const batch_view<Outputs...>& whole) {
  return whole.sequence();
}

/// A batch with one ragged axis, or `batch.sequence(field)`.
template <class B>
concept traced = requires(const B& whole) { detail::as_sequence(whole); };

/// The listing of a batch that recorded where its pieces went.
template <form Form>
struct traced_listing : sequence_map<Form> {
  static constexpr status validate(part_set /*parts*/) { return {}; }
  static constexpr bool reads(address_range /*memory*/) { return false; }

  void for_each_piece(auto visit) const {
    this->visit_documents([&](const traced_document& one, consecutive pieces) {
      // An empty list that only pads a ragged of ragged has no source row.
      const bool only_padding = one.cells.count == 0 && this->list_of(one.line) != 0;
      for (std::size_t i = pieces.first; i < pieces.end(); ++i) {
        sequence_id id = this->id_at(i);
        id.source_row = only_padding ? error::no_row : one.source_row;
        visit(this->piece_at(i), id);
      }
    });
  }
};

/// A listing with one document for each row, and no token axis.
struct row_listing {
  std::span<const std::size_t> source_rows;
  std::size_t rows;                       ///< the size of the batch, including unused rows
  std::size_t first_mixed = overflowed;   ///< the first row that is a pack or a chunk
  std::size_t first_window = overflowed;  ///< the first row that is a window or a split

  [[nodiscard]] constexpr std::size_t documents() const { return rows; }
  static constexpr bool reads(address_range /*memory*/) { return false; }

  constexpr status validate(part_set /*parts*/) const {
    if (first_mixed >= source_rows.size()) return {};
    return bad_option("a static batch doesn't remember packs or chunks; use made_from(batch, rows)")
        .at({}, source_rows[first_mixed]);
  }

  UNJAG_INLINE void for_each_piece(auto visit) const {
    for (std::size_t row = 0; row < rows; ++row) visit(traced_piece{.line = row}, sequence_id{source_row(row), {}});
  }

  [[nodiscard]] constexpr std::size_t source_row(std::size_t row) const {
    return row < source_rows.size() ? source_rows[row] : error::no_row;
  }
};

/// The listing of a static batch, which keeps only the length of each row.
struct static_listing : row_listing {
  std::span<const std::size_t> lengths;
  std::size_t width;
  unjag::side side;

  [[nodiscard]] constexpr std::array<std::size_t, 2> shape() const { return {rows, width}; }

  constexpr status validate(part_set parts) const {
    if (parts != part_set::all())
      return bad_option("a static batch doesn't remember parts; use made_from(batch, rows)");
    return row_listing::validate(parts);
  }

  UNJAG_INLINE void for_each_piece(auto visit) const {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t length = row < source_rows.size() ? lengths[row] : 0;
      visit(
          traced_piece{.cell = row * width + (side == side::left ? width - length : 0), .length = length, .line = row},
          sequence_id{source_row(row), {}});
    }
  }
};

/// The listing for `made_from`, which walks the rows again to find where their pieces went. Without a field `F`, it has
/// no token axis.
template <class Rows, form Form, class... F>
class walked_listing {
 public:
  constexpr walked_listing(const Rows& rows, const extents& shape, std::size_t batch_rows)
      : rows_(&rows), layout_{shape} {
    layout_.rows = batch_rows;
  }

  [[nodiscard]] auto shape() const
    requires(sizeof...(F) == 1)
  {
    return layout_.per_token();
  }

  /// `validate` must have passed.
  [[nodiscard]] std::size_t documents() const {
    std::size_t count = 0;
    for_each_piece([&](const traced_piece& part, const sequence_id& /*id*/) { count += part.opens ? 1 : 0; });
    return count;
  }

  [[nodiscard]] bool reads(address_range memory) const { return numbering_of(as_dataset(*rows_)).reads(memory); }

  /// The rows may have changed since they were collated. This checks only that they still fit the tensors, which keeps
  /// every access in bounds.
  status validate(part_set /*parts*/) const {
    const auto& given = as_dataset(*rows_);
    UNJAG_TRY(validate_fields(given, field_list<F...>{}));
    const error changed = fault(errc::source_changed, "these aren't the rows that the batch was made from");
    if (given.size() > layout_.rows) return changed.at({}, given.source_row(layout_.rows));
    std::size_t cells = 0;
    for (std::size_t row = 0; row < given.size() && sizeof...(F) != 0; ++row) {
      if (Form != form::flat) cells = 0;
      ((cells = saturating_add(cells, row_length(column_of(given, F{}), row) +
                                          spacing_cells(column_of(given, F{}), row, layout_.spacing))),
       ...);
      if (cells > layout_.width) return changed.at(std::string_view(F::name...), given.source_row(row));
    }
    return {};
  }

  void for_each_piece(auto visit) const {
    const auto& given = as_dataset(*rows_);
    const auto all = with_blank_rows(given, layout_.rows);
    const auto id_of = [&](const piece& part, std::size_t row) {
      return part.resolved(all.source_row(row), numbering_of(all).lineage_of(row));
    };
    if constexpr (sizeof...(F) == 0) {
      for (std::size_t row = 0; row < all.size(); ++row) visit(traced_piece{.line = row}, id_of({}, row));
    } else {
      const auto on_segment = [&](const piece& part, const place& at) {
        visit(traced_piece{at.cell, part.length, part.start, at.line, part.part, part.parts, part.special,
                           part.offset == 0, part.resumes, part.continues},
              id_of(part, at.line));
      };
      walk(layout_, column_of(all, F{}...), {0, all.size()}, {}, on_segment, ignore_all{});
    }
  }

 private:
  const Rows* rows_;
  layout<Form> layout_;
};

template <class Rows, form Form, class... F>
constexpr auto listing_of(const walked_listing<Rows, Form, F...>& listed) {
  return listed;
}

template <form Form>
traced_listing<Form> listing_of(const sequence_map<Form>& sequence) {
  return {sequence};
}

template <class... Outputs>
auto listing_of(const batch_view<Outputs...>& whole) {
  if constexpr (blueprint<Outputs...>::no_axis == 0) {
    return row_listing{whole.source_rows(), whole.size()};
  } else {
    return listing_of(whole.sequence());
  }
}

template <class Collator, std::size_t Rows>
auto listing_of(const static_batch<Collator, Rows>& whole) {
  const auto& memory = batch_access::storage(whole);
  const row_listing rows{std::span(memory.source_rows).first(memory.size), Rows, memory.first_mixed,
                         memory.first_window};
  if constexpr (std::remove_reference_t<decltype(memory)>::notes_tokens) {
    return static_listing{rows, memory.lengths, memory.layouts[0].width, memory.placings[0].side};
  } else {
    return rows;
  }
}

/// A view of a batch, such as `subsampled`, supplies its own listing.
template <class View>
auto listing_of(const View& view) -> decltype(view.listing()) {
  return view.listing();
}

template <class B>
concept lists_its_documents = requires(const B& whole) { detail::listing_of(whole); };

/// A source row of which only a window or a split is listed, or `no_row`.
template <class Listing>
std::size_t find_window(const Listing& listed) {
  std::size_t row = error::no_row;
  if constexpr (std::derived_from<Listing, row_listing>) {
    row = listed.source_row(listed.first_window);
  } else {
    listed.for_each_piece([&](const traced_piece& /*part*/, const sequence_id& id) {
      if (id.fragment != 0) row = smaller(row, id.source_row);
    });
  }
  return row;
}

/// The cells of one document that belong to the chosen parts, as contiguous ranges.
struct chosen_tokens {
  traced_piece head;
  std::size_t source_row = 0;
  std::size_t parts = 0;  ///< the number of parts that it was joined from; 0 if it has no token
  std::size_t stretches = 0;
  bool too_scattered = false;  ///< `cells` overflowed, which takes special tokens with stated parts
  consecutive cells[part_set::capacity];

  constexpr void add(const traced_piece& part) {
    if (stretches == 0 || cells[stretches - 1].end() != part.cell) {
      if (stretches == part_set::capacity) return void(too_scattered = true);
      cells[stretches++] = {part.cell, 0};
    }
    cells[stretches - 1].count += part.length;
  }
};

/// Calls `visit(chosen_tokens)` for each document.
template <class Listing, class Visit>
void for_each_chosen(const Listing& listed, part_set parts, Visit visit) {
  chosen_tokens one;
  bool any = false;
  listed.for_each_piece([&](const traced_piece& part, const sequence_id& id) {
    if (part.opens) {
      if (std::exchange(any, true)) visit(std::as_const(one));
      one.head = part;
      one.source_row = id.source_row;
      one.parts = one.stretches = 0;
    }
    if (part.length == 0) return;
    one.parts = part.parts;
    if (parts == part_set::all() || parts.contains(part.part)) one.add(part);
  });
  if (any) visit(std::as_const(one));
}

template <class Design, class Rows, class Layouts, class... F>
constexpr auto walk_again(const Rows& rows, const Layouts& shapes, std::size_t batch_rows, F... /*along*/) {
  if constexpr (sizeof...(F) == 0 && Design::no_axis == 1) {
    return walk_again<Design>(rows, shapes, batch_rows, decltype(first_of(typename Design::leaders{})){});
  } else {
    constexpr std::size_t axis = (Design::template axis_along<F>() + ... + (sizeof...(F) == 0 ? Design::no_axis : 0));
    static_assert(!Design::nested[axis], "unjag: a ragged of ragged needs a batch's own record");
    return walked_listing<Rows, Design::forms[axis], F...>(rows, shapes[axis], batch_rows);
  }
}

}  // namespace detail

/// Stands for a batch in the caller's buffers, in `pool` and `restore_order`. It needs no memory because it reads
/// `rows` again, so they must outlive it unchanged. If there are several ragged axes, `pool` needs the field `along` to
/// choose one.
template <class... Outputs, source Rows, detail::any_field... F>
  requires(sizeof...(F) <= 1)
constexpr auto made_from(const detail::batch_layouts<Outputs...>& tensors, const Rows& rows UNJAG_LIFETIME,
                         F... along) {
  return detail::walk_again<detail::blueprint<Outputs...>>(rows, detail::batch_access::layouts(tensors), tensors.size(),
                                                           along...);
}

/// The same for a static batch that was filled from `rows`. By itself, it knows no parts, packs or second axis.
template <class Collator, std::size_t Capacity, source Rows, detail::any_field... F>
  requires(sizeof...(F) <= 1)
constexpr auto made_from(const static_batch<Collator, Capacity>& batch, const Rows& rows UNJAG_LIFETIME, F... along) {
  const auto& memory = detail::batch_access::storage(batch);
  auto shapes = memory.layouts;
  for (std::size_t axis = 0; axis < memory.placings.size(); ++axis) {
    shapes[axis].side = memory.placings[axis].side;
    shapes[axis].spacing = detail::larger<std::size_t>(memory.placings[axis].spacing, 1);
  }
  return detail::walk_again<typename std::remove_cvref_t<decltype(memory)>::design>(rows, shapes, Capacity, along...);
}

}  // namespace unjag
