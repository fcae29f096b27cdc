// `pack`: fills long rows with several short ones, each of which stays a separate document.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../table/column_builder.hpp"
#include "pack_plan.hpp"
#include "truncate.hpp"

namespace unjag {
namespace detail {

/// A column in which each row is a run of consecutive rows of `documents`.
template <class C, class Numbering>
struct packed {
  using kind = typename C::kind;
  static constexpr column_traits traits{.borrows = C::traits.borrows,
                                        .structured = true,
                                        .packed = true,
                                        .defers = true,
                                        .pieces = 0,
                                        .joined = C::traits.joined,
                                        .calls_user = C::traits.calls_user};

  C documents;
  Numbering source_rows;
  shared_array<std::size_t> starts;          ///< the first document of each pack
  shared_array<std::uint64_t> token_starts;  ///< the tokens before each document, over all packs

  [[nodiscard]] std::size_t length(std::size_t row) const { return between(starts[row], starts[row + 1]); }

  template <class Wanted, class Visit>
  UNJAG_INLINE void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    for_each_document(row, wanted, [&](std::size_t i, consecutive range) UNJAG_INLINE_LAMBDA {
      const std::size_t source_row = source_rows[i];
      lineage ancestry = source_rows.lineage_of(i);
      bool any = false;
      for_each_piece(i, range, [&](segment_of<C> part) UNJAG_INLINE_LAMBDA {
        if (part.length == 0 && (range.count != 0 || std::exchange(any, true))) return;
        part.detach(source_row, ancestry);
        part.member = i - starts[row];
        visit(part);
      });
    });
  }

  template <class Wanted, class Visit>
  void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    for_each_document(row, wanted, [&](std::size_t i, consecutive range) { visit(documents, i, range); });
  }

  template <class Wanted>
  status validate_documents(std::size_t row, Wanted wanted) const {
    status outcome;
    for_each_document(row, wanted, [&](std::size_t i, consecutive range) {
      if (outcome) succeeds(outcome, validate_row(documents, i, range).at({}, source_rows[i]));
    });
    return outcome;
  }

 private:
  /// Inlining the pieces of a join into every reader of a pack would multiply the time to compile, so they are listed
  /// first. What a user's function returned must be read before the next is called, so those can't be.
  template <class Visit>
  UNJAG_INLINE void for_each_piece(std::size_t document, consecutive range, Visit visit) const {
    if constexpr (C::traits.pieces > 2 && !C::traits.calls_user) {
      for (const segment_of<C>& part : pieces_of(document, range)) visit(part);
    } else {
      for_each_segment(documents, document, range, visit);
    }
  }

  [[nodiscard]] UNJAG_NOINLINE auto pieces_of(std::size_t document, consecutive range) const {
    std::array<segment_of<C>, C::traits.pieces> all;
    std::size_t next = 0;
    for_each_segment(documents, document, range,
                     [&](const segment_of<C>& part) UNJAG_INLINE_LAMBDA { all[next++] = part; });
    return all;
  }

  [[nodiscard]] std::size_t between(std::size_t first, std::size_t last) const {
    return static_cast<std::size_t>(token_starts[last] - token_starts[first]);
  }

  /// Calls `visit(document, its wanted tokens)`, at least once.
  template <class Wanted, class Visit>
  UNJAG_INLINE void for_each_document(std::size_t row, Wanted wanted, Visit visit) const {
    const consecutive kept = within(wanted, 0, length(row));
    std::size_t i = starts[row];
    if (kept.first != 0) {
      const std::uint64_t* const next = token_starts.data() + i + 1;
      i += static_cast<std::size_t>(
          std::upper_bound(next, token_starts.data() + starts[row + 1], token_starts[i] + kept.first) - next);
    }
    do {
      visit(i, within(kept, between(starts[row], i), between(i, i + 1)));
    } while (between(starts[row], ++i) < kept.end());
  }
};

/// The same for a string field: each pack has a list of its documents' strings.
template <class C>
struct packed_strings {
  using kind = list_of<typename C::kind>;
  static constexpr column_traits traits{.borrows = C::traits.borrows};

  C documents;
  shared_array<std::size_t> starts;

  auto operator[](std::size_t row) const {
    return list_view(lend(documents), starts[row], starts[row + 1] - starts[row]);
  }

  template <class Wanted, class Visit>
  void sources(std::size_t row, Wanted /*wanted*/, Visit& visit) const {
    for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) visit(documents, i, everything{});
  }

  status validate(std::size_t row) const
    requires fallible_column<C>
  {
    for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) {
      UNJAG_TRY(validate_row(documents, i));
    }
    return {};
  }
};

/// Copies a scalar or dense field into a list for each pack, so that a pack's values are contiguous.
template <class C>
auto gather_per_pack(const C& documents, const shared_array<std::size_t>& starts, allocator memory, status& outcome) {
  column_builder<list_of<typename C::kind>> lists(memory);
  for (std::size_t row = 0; row + 1 < starts.size() && outcome; ++row) {
    outcome = lists.append(list_view(lend(documents), starts[row], starts[row + 1] - starts[row]));
  }
  return lists.snapshot();
}

/// A pack has the source row of its first document. Its lineage is the root, since each document carries its own.
template <class Base>
struct pack_numbering : selected_numbering<Base, shared_array<std::size_t>> {
  static constexpr lineage lineage_of(std::size_t /*row*/) { return {}; }
  static constexpr bool branches() { return false; }
};

template <class F, class D>
auto merge_documents(const D& documents, const shared_array<std::size_t>& starts, fit_report report) {
  using numbers = std::remove_cvref_t<decltype(numbering_of(documents))>;
  using tokens = field_in<typename D::schema, F>;
  buffer<std::uint64_t> ends(documents.memory());
  status outcome = ends.assign(documents.size() + 1, 0);
  for (std::size_t i = 0; outcome && i < documents.size(); ++i) {
    ends[i + 1] = ends[i] + row_length(column_of(documents, F{}), i);
  }
  const auto token_starts = std::move(ends).share();
  const auto merge = [&]<class G, class C>(G /*field*/, const C& column) {
    using kind = typename G::kind;
    if constexpr (fixed_kind<kind> || std::same_as<kind, utf8>) {
      using list = field<G::key::letters, list_of<kind>, per_document_of<typename tokens::anchor>>;
      if constexpr (fixed_kind<kind>) {
        return make_entry<list>(gather_per_pack(column, starts, documents.memory(), outcome));
      } else {
        return make_entry<list>(packed_strings<C>{column, starts});
      }
    } else {
      static_assert(about<same_anchor<G, tokens>, typename G::key>,
                    "unjag: this ragged field isn't aligned with the one being packed; drop it first");
      return make_entry<G>(packed<C, numbers>{column, numbering_of(documents), starts, token_starts});
    }
  };
  const auto first_documents = starts.subarray(0, starts.size() - 1);
  fitted packs(with_entries(documents, pack_numbering<numbers>{{numbering_of(documents), first_documents}},
                            context_of(documents), merge),
               report);
  return if_valid(outcome, std::move(packs));
}

/// `report` counts what was cut from the rows before they came here.
template <class F, class D>
auto pack_rows(const D& rows, pack_options options, fit_report report) {
  return and_then(plan_packs<F>(rows, options), [&](pack_plan plan) {
    report += plan.documents.report;
    return and_then(apply_cuts<F>(rows, std::move(plan.documents)), [&](const auto& documents) {
      return merge_documents<F>(documents, std::move(plan.starts).share(), report);
    });
  });
}

}  // namespace detail

/// Fills rows of up to `capacity` tokens with whole rows, each a document of its pack. Empty rows are left out.
/// Scalars, dense fields and strings become ragged, with an item for each document.
template <detail::any_dataset D, detail::any_field F>
auto try_pack(const D& rows, [[maybe_unused]] F field, pack_options options) {
  using namespace detail;
  if constexpr (column_in<D, F>::traits.joined) {  // truncate first: a plan's ranges would cut special tokens
    const bool cuts =
        options.too_long == too_long::cut && options.strategy != packing::wrapped && positive(options.capacity);
    const auto cut = unjag::truncate(rows, field, {cuts ? *options.capacity : largest_size});
    return and_then(cuts ? cut.try_report() : result<fit_report>(fit_report{}),
                    [&](fit_report lost) { return pack_rows<F>(cut.unreported(), options, lost); });
  } else {
    return pack_rows<F>(rows, options, {});
  }
}

/// Fills rows of up to `capacity` tokens with whole rows, whose tokens stay where they are. Throws on a bad option or a
/// row that can't fit.
template <detail::any_dataset D, detail::any_field F, class = detail::this_build>
auto pack(const D& rows, F field, pack_options options) {
  return try_pack(rows, field, options).value();
}

/// The field that a scalar, dense or string field becomes after `pack`: a list with an item for each document.
template <detail::any_field F>
  requires(detail::fixed_kind<typename F::kind> || std::same_as<typename F::kind, utf8>)
constexpr auto per_document(F /*field*/) {
  return field<F::key::letters, detail::list_of<typename F::kind>, detail::per_any_document>{};
}

}  // namespace unjag
