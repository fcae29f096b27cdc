// Merges the columns that `map` and its relatives made into a dataset. The other columns are shared, not copied, and
// all fields of an aligned group end up with the same pieces.
#pragma once

#include "../source/members.hpp"
#include "copier.hpp"

namespace unjag::detail {

/// Says which columns `tie_aligned` must check on every use: those where the field or its leader is new, unless both
/// are stored. Stored columns can't change, so checking them once is enough.
template <class D, class Added>
struct changed_and_unstored {
  template <class F, class Leader>
  static constexpr bool of = (lists<Added, F> || lists<Added, Leader>) &&
                             !(stored_column<column_in<D, F>> && stored_column<column_in<D, Leader>>);
};

/// New values for a field whose group was cut, joined or packed; `old` is a column of that group.
///
/// A row that keeps its length keeps its parts, documents and origins. A row of another length becomes a new sequence
/// or, if it was a chunk, the new end of its sequence. It is an error if that would merge the documents of a pack, or
/// move the chunks that follow. `SameField` says that `old` held this very field.
template <class C, class Old, bool SameField>
struct replacing : wrapper<C> {
  static constexpr column_traits traits = Old::traits.with_pieces(Old::traits.pieces == 1 ? 1 : 0);

  Old old;

  template <class Wanted, class Visit>
  void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    if (keeps_length(row)) return for_each_adopted_segment<SameField>(this->base, old, row, wanted, visit);
    const piece head = segment_at(old, row, {0, 1});
    for_each_segment(this->base, row, wanted, [&](segment_of<C> part) {
      part.sequence = {head.sequence.source_row, head.sequence.identity};
      if (head.sequence.packed() && head.sequence.fragment != 0) {
        part.sequence.identity = part.sequence.identity.then_any(head.before + head.start);
      }
      part.member = head.member;
      if (head.in_step()) take_place_of(head, part);
      visit(part);
    });
  }

  template <class Wanted, class Visit>
  void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    visit(old, row, keeps_length(row) ? within(wanted, 0, this->length(row)) : consecutive{0, 1});
  }

  status validate(std::size_t row) const {
    UNJAG_TRY(validate_length(old, row));
    if (keeps_length(row)) return {};
    const std::size_t before = row_length(old, row);
    const consecutive last{larger<std::size_t>(before, 1) - 1, 1};
    UNJAG_TRY(validate_row(old, row, last));
    const piece tail = segment_at(old, row, last);
    if (Old::traits.packed && tail.offset != last.first) {
      return fault(errc::misaligned, "%a tokens can't keep the documents of a pack of %e", before, this->length(row));
    }
    if (!tail.continues) return {};
    return fault(errc::misaligned,
                 "%a tokens for a step or chunk of %e would move the next one; map the whole rows first", before,
                 this->length(row));
  }

 private:
  /// Places the new tokens where the old chunk started, so that they follow the earlier chunks in the cache and on the
  /// way back.
  static void take_place_of(const piece& head, segment_of<C>& part) {
    part.position = head.position;
    part.resumes = head.resumes;
    part.knows_neighbours = false;
    part.sequence.fragment = head.sequence.fragment;
    part.part = head.part;
    part.parts = head.parts;
    part.before = head.before;
    part.start += head.special ? head.extent : head.start;
  }

  [[nodiscard]] bool keeps_length(std::size_t row) const { return this->length(row) == row_length(old, row); }
};

/// The field that results when `New` replaces `Old`. A list keeps its old alignment unless `New` declares another.
template <class Old, class New>
constexpr auto replacement() {
  if constexpr ((std::same_as<typename New::alignment, unaligned> || named_per_document<New>) &&
                (lists_documents<Old> ? list_kind<typename New::kind> : token_kind<typename New::kind>)) {
    return with_kind<Old, typename New::kind>{};
  } else {
    return New{};
  }
}

/// The packed fields for whose documents `F` is a `per_document` list.
template <class F, class... Fields>
auto listed_by(field_list<Fields...>)
    -> decltype((field_list<>{} + ... + only_if<lists_documents_of<F, Fields>, Fields>{}));

/// The entry for a replaced field. If it is a `per_document` list of a pack that was cut, the new list has items only
/// for the documents that were left, so it is wrapped in `relisted`.
template <class F, class D, class C>
auto relist(const D& rows, const C& column) {
  using tokens = decltype(listed_by<F>(typename D::schema{}));
  if constexpr (tokens::size != 0 && contiguous_column<C> &&
                requires { column_of(rows, field<F::key::letters>{}).uncut(0); }) {
    using G = decltype(first_of(tokens{}));
    return make_entry<F>(relisted<C, column_in<D, G>>{{column}, column_of(rows, G{})});
  } else {
    return make_entry<F>(column);
  }
}

/// Refuses a function's result that dropped documents from a pack's tokens but not from the `per_document` list `F`.
template <class F, class Added, class Merged>
status validate_listed([[maybe_unused]] const Added& added, [[maybe_unused]] const Merged& merged) {
  if constexpr (lists_documents<F> && !lists<typename Added::schema, F>) {
    using tokens = decltype(listed_by<F>(typename Added::schema{}));
    if constexpr (tokens::size != 0) {
      for (std::size_t row = 0; row < merged.size(); ++row) {
        std::size_t held = 0;
        for_each_member(column_of(added, decltype(first_of(tokens{})){}), row, [&](std::size_t /*member*/) { ++held; });
        if (const std::size_t items = row_length(column_of(merged, F{}), row); held != 0 && held != items) {
          return fault(errc::misaligned, "%a items for %e documents; cut the list together with its tokens", held,
                       items)
              .at(F::name, merged.source_row(row));
        }
      }
    }
  }
  return {};
}

template <class D, class Added>
auto merge_columns(const D& rows, const Added& added) {
  using old_schema = typename D::schema;
  using new_schema = typename Added::schema;
  const auto pick = [&]<class F>(F field) {
    if constexpr (!lists<old_schema, F>) {
      return make_entry<F>(column_of(added, field));
    } else if constexpr (lists<new_schema, F>) {
      using given = field_in<new_schema, F>;
      return relist<decltype(replacement<F, given>())>(rows, column_of(added, given{}));
    } else {
      return make_entry<F>(column_of(rows, field));
    }
  };
  return decltype(old_schema{} | new_schema{})::apply([&](auto... fields) {
    // Borrowed rows may grow, but the new columns won't.
    return access::assemble(slice_numbering(numbering_of(rows), {0, rows.size()}), context_of(rows), pick(fields)...);
  });
}

template <class Schema, class Added, class... Fields>
auto touched(field_list<Fields...>)
    -> decltype((field_list<>{} + ... +
                 only_if<lists<Added, Fields> || lists<Added, leader_of<Schema, Fields>>, Fields>{}));

/// Those of the fields whose columns in `D` are structured.
template <class D, class... Fields>
auto structured_among(field_list<Fields...>) {
  [[maybe_unused]] const auto pick = []<class F>(F /*field*/) {
    if constexpr (lists<typename D::schema, F>) {
      return only_if<structured_column<column_in<D, field_in<typename D::schema, F>>>,
                     field_in<typename D::schema, F>>{};
    } else {
      return field_list<>{};
    }
  };
  return (field_list<>{} + ... + pick(Fields{}));
}

/// Gives all fields of each aligned group the same pieces: those of a new column if one is structured, and otherwise
/// the old ones.
template <class D, class Added, class Merged>
auto share_structure(const D& rows, const Added& added, const Merged& merged) {
  return with_entries(merged, [&]<class F, class C>(F /*field*/, const C& column) {
    using given = decltype(structured_among<Added>(group_in<F>(typename Merged::schema{})));
    using old = decltype(structured_among<D>(group_in<F>(typename D::schema{})));
    if constexpr (!token_kind<typename F::kind>) {
      return make_entry<F>(column);
    } else if constexpr (given::size != 0) {
      using leader = decltype(first_of(given{}));
      if constexpr (same_name<F, leader>) {
        return make_entry<F>(column);
      } else {
        return make_entry<F>(aligned<C, column_in<Added, leader>, true>{{column}, column_of(added, leader{})});
      }
    } else if constexpr (old::size != 0 && lists<typename Added::schema, F>) {
      using model = field_in<old, std::conditional_t<lists<old, F>, F, decltype(first_of(old{}))>>;
      return make_entry<F>(replacing<C, column_in<D, model>, lists<old, F>>{{column}, column_of(rows, model{})});
    } else {
      return make_entry<F>(column);
    }
  });
}

/// Refuses a function's result that lost a chunk's position. The chunk would start again from 0 and overwrite its
/// cache.
template <class F, class D, class Added>
status validate_resumed([[maybe_unused]] const D& rows, [[maybe_unused]] const Added& added) {
  using old = decltype(structured_among<D>(group_in<F>(typename D::schema{})));
  if constexpr (old::size != 0 && decltype(structured_among<Added>(field_list<F>{}))::size != 0) {
    const auto& before = column_of(rows, decltype(first_of(old{})){});
    const auto& after = column_of(added, field_in<typename Added::schema, F>{});
    for (std::size_t row = 0; row < added.size(); ++row) {
      UNJAG_TRY(validate_row(before, row, consecutive{0, 1}).at(F::name, rows.source_row(row)));
      if (segment_at(before, row).position != 0 && !segment_at(after, row).in_step() && row_length(after, row) != 0) {
        return fault(errc::misaligned,
                     "this would start a step or chunk again from position 0; map the whole rows first")
            .at(F::name, rows.source_row(row));
      }
    }
  }
  return {};
}

template <class D, class Added>
auto overlay(const D& rows, const Added& added) {
  const auto merged = merge_columns(rows, added);
  using schema = typename decltype(merged)::schema;
  using changed = decltype(touched<schema, typename Added::schema>(schema{}));
  const auto tie = [](auto whole) {
    if constexpr (any_aligned(schema{})) {
      return tie_aligned<changed_and_unstored<decltype(whole), typename Added::schema>>(whole);
    } else {
      return whole;
    }
  };
  status outcome;
  if constexpr (any_aligned(schema{})) outcome = validate_alignment(merged, changed{});
  if constexpr (any_structured<D>(typename D::schema{}) || any_structured<Added>(typename Added::schema{})) {
    auto shared = tie(share_structure(rows, added, merged));
    if (outcome) outcome = validate_fields(shared, changed{});
    schema::apply([&]<class... F>(F... /*fields*/) {
      (void)(outcome && (succeeds(outcome, validate_listed<F>(added, merged)) && ...));
      (void)(outcome && (succeeds(outcome, validate_resumed<F>(rows, added)) && ...));
    });
    return if_valid(outcome, std::move(shared));
  } else {
    return if_valid(outcome, tie(merged));
  }
}

}  // namespace unjag::detail
