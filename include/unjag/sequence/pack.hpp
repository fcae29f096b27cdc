#pragma once

#include <cstddef>
#include <utility>

#include "../table/column_builder.hpp"
#include "pack_plan.hpp"

namespace unjag {
namespace detail {

/// Consecutive rows of `documents` as one row: the tokens end to end, or the strings as a list.
template <class C, class Numbering>
struct packed {
  static constexpr bool segmented = token_kind<typename C::kind>;
  static constexpr bool owns_tokens = owning_column<C>;
  using kind = std::conditional_t<segmented, typename C::kind, list_of<typename C::kind>>;

  C documents;
  Numbering source_rows;
  shared_array<std::size_t> starts;

  auto operator[](std::size_t row) const
    requires(!segmented)
  {
    return list_view(lend(documents), starts[row], starts[row + 1] - starts[row]);
  }

  [[nodiscard]] std::size_t length(std::size_t row) const {
    std::size_t total = 0;
    for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) total += row_length(documents, i);
    return total;
  }

  template <class Visit>
  void segments(std::size_t row, Visit& visit) const {
    for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) {
      for_each_segment(documents, i, [&](segment_of<C> part) {
        if (part.source_row == piece::this_row) part.source_row = source_rows[i];
        visit(part);
      });
    }
  }

  status validate(std::size_t row) const {
    for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) {
      if (const status outcome = validate_row(documents, i); !outcome) return outcome.at({}, source_rows[i]);
    }
    return {};
  }
};

/// Fixed values are gathered, so that each pack's are contiguous.
template <class C>
auto gather_per_pack(const C& documents, const shared_array<std::size_t>& starts, allocator memory, status& outcome) {
  column_builder<list_of<typename C::kind>> lists(memory);
  for (std::size_t row = 0; row + 1 < starts.size() && outcome; ++row) {
    outcome = lists.append(list_view(lend(documents), starts[row], starts[row + 1] - starts[row]));
  }
  return std::move(lists).finish();
}

/// The first document of each pack.
struct pack_heads {
  shared_array<std::size_t> starts;

  [[nodiscard]] std::size_t size() const { return larger<std::size_t>(starts.size(), 1) - 1; }
  std::size_t operator[](std::size_t row) const { return starts[row]; }
};

template <class F, class D>
auto merge_documents(const D& documents, const shared_array<std::size_t>& starts, fit_report report) {
  using numbering = std::remove_cvref_t<decltype(numbering_of(documents))>;
  status outcome;
  const auto merge = [&]<class G, class C>(G /*field*/, const C& column) {
    if constexpr (fixed_kind<typename G::kind>) {
      return make_entry<with_kind<G, list_of<typename G::kind>>>(
          gather_per_pack(column, starts, documents.memory(), outcome));
    } else {
      static_assert(about<(same_anchor<G, field_in<typename D::schema, F>> || std::same_as<typename G::kind, utf8>),
                          typename G::key>,
                    "unjag: this ragged field isn't aligned with the one being packed; drop it first");
      return make_entry<with_kind<G, typename packed<C, numbering>::kind>>(
          packed<C, numbering>{column, numbering_of(documents), starts});
    }
  };
  fitted packs(with_entries(documents, selected_numbering<numbering, pack_heads>{numbering_of(documents), {starts}},
                            access::parts(documents).shared, merge),
               report);
  return if_valid(outcome, std::move(packs));
}

}  // namespace detail

/// Fills rows of up to `capacity` tokens with whole rows, each a document of its pack. Empty rows are left out.
/// Scalars, dense fields and strings become ragged, with an item for each document.
template <detail::any_dataset D, detail::any_field F>
auto try_pack(const D& rows, F /*field*/, pack_options options) {
  using namespace detail;
  return and_then(plan_packs<F>(rows, options), [&](pack_plan plan) {
    const fit_report report = plan.documents.report;
    return and_then(apply_cuts<F>(rows, std::move(plan.documents)), [&](const auto& documents) {
      return merge_documents<F>(documents, std::move(plan.starts).share(), report);
    });
  });
}
template <detail::any_dataset D, detail::any_field F, class = detail::this_build>
auto pack(const D& rows, F field, pack_options options) {
  return try_pack(rows, field, options).value();
}

/// What a scalar, dense or string field is after `pack`.
template <detail::any_field F>
  requires(detail::fixed_kind<typename F::kind> || std::same_as<typename F::kind, utf8>)
constexpr auto per_document(F /*field*/) {
  return detail::with_kind<F, detail::list_of<typename F::kind>>{};
}

}  // namespace unjag
