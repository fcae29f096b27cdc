// `pending_batch`: collects a server's requests into one batch while they fit a budget.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../../source/members.hpp"
#include "../../table/copier.hpp"
#include "../plan/budget.hpp"

namespace unjag {
namespace detail {

template <class... Fields>
auto token_fields(field_list<Fields...>)
    -> decltype((field_list<>{} + ... + only_if<token_kind<typename Fields::kind>, Fields>{}));

/// A collator's fields, with each `per_document` list declared as belonging to the first token field, so that it
/// follows that field's cuts.
template <class... Fields>
constexpr auto with_lists_tied(field_list<Fields...> all) {
  using tokens = decltype((
      field_list<>{} + ... + only_if < token_kind<typename Fields::kind> && !named_per_document<Fields>, Fields > {}));
  if constexpr (tokens::size == 0) {
    return all;
  } else {
    using tied = per_document_of<typename decltype(first_of(tokens{}))::anchor>;
    return field_list<std::conditional_t<named_per_document<Fields>, with_alignment<Fields, tied>, Fields>...>{};
  }
}

/// Fails to compile if `Kept` has both a request's `per_document` list and its packed tokens, but doesn't link the two.
template <class Kept, class... Lists>
constexpr void require_lists_tied(field_list<Lists...> /*lists*/) {
  [[maybe_unused]] const auto require = []<class F>(F /*list*/) {
    using tokens = field<F::alignment::documents::letters>;
    if constexpr (lists<Kept, F> && decltype(group_in<tokens>(Kept{}))::size != 0) {
      static_assert(about<lists_documents_of<field_in<Kept, F>, tokens>, typename F::key>,
                    "unjag: name a pack's list with per_document(field), and read the packed tokens before any other "
                    "ragged field");
    }
  };
  (require(Lists{}), ...);
}

template <class... Outputs>
blueprint<Outputs...> blueprint_of(const prepared<Outputs...>&);

}  // namespace detail

/// Collects requests for one batch while they fit a budget. It copies what the collator reads, so a request needn't
/// outlive the call, and keeps its memory when cleared.
template <detail::plain_or_bound_collator Collator>
class pending_batch {
  using schema = decltype(detail::with_lists_tied(typename Collator::schema{}));
  using design = decltype(detail::blueprint_of(detail::collator_access::plan_of(std::declval<Collator>())));

 public:
  pending_batch(const Collator& outputs, token_budget budget, allocator memory = {})
      : collate_(outputs),
        limits_(detail::limits_from(budget.max_rows, budget.cells)),
        rows_(memory),
        shared_{memory} {}

  /// True if the request's rows were all added, false if they must wait for the next batch. A request that is bad or
  /// could never fit is an error. Only true changes anything.
  template <source Request, class = detail::this_build>
  result<bool> try_add(const Request& request) {
    const auto& given = detail::as_dataset(request);
    using offered = typename std::remove_cvref_t<decltype(given)>::schema;
    detail::require_lists_tied<schema>(decltype(detail::document_lists(offered{})){});
    constexpr auto groups = design::template width_groups<offered>;
    static_assert(groups == design::template width_groups<schema>,
                  "unjag: declare the collator's fields aligned as they are in the request");
    UNJAG_TRY(limits_);
    const auto measured = collate_.try_measure(given);
    UNJAG_TRY(measured);
    const auto& alone = *measured;
    auto work = detail::measurer_for(collate_, given);
    UNJAG_TRY(work.prepare());
    if (alone.cells() > limits_->cells) {
      return detail::over_budget(work, alone.cells(), limits_->cells, given.source_row(0));
    }
    if (given.size() > limits_->rows) {
      return detail::fault(errc::too_long, "the request has %a rows, over the limit of %e", limits_->rows,
                           given.size());
    }

    auto together = empty() ? decltype(counted_){} : counted_;
    for (std::size_t row = 0; row < given.size(); ++row) work.add_row(together, row);
    const auto cost = detail::price(work, together);
    UNJAG_TRY(cost);
    if (cost->cells > limits_->cells || cost->rows > limits_->rows) return false;
    // Every batch numbers its rows from 0, so a lineage with the batch's number keeps their identities distinct.
    const detail::lineage own(batches_ == 0 ? detail::path() : detail::path::apart().then_any(batches_));
    const detail::new_source place = empty() ? detail::new_source() : next_;
    // Before appending, which moves `given` if it is a view of this batch.
    const detail::new_source next = place.after(given);
    UNJAG_TRY(rows_.append(given, place, own));
    if (place.first_row == 0) shared_ = {shared_.memory, given.epoch(), detail::context_of(given).has_epoch};
    next_ = next;
    counted_ = together;
    cells_ = cost->cells;
    return true;
  }

  /// Copies the request's rows in, or returns false if they must wait. Throws if they are bad or could never fit.
  template <source Request, class = detail::this_build>
  [[nodiscard]] bool add(const Request& request) {
    return try_add(request).value();
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::uint64_t cells() const { return empty() ? 0 : cells_; }

  /// The rows to collate, numbered in the order they were added, with the first one's epoch. Valid until the next
  /// change.
  [[nodiscard]] auto rows() const& UNJAG_LIFETIME { return rows_.view(shared_); }
  void rows() const&& = delete;

  void clear() {
    batches_ += empty() ? 0U : 1U;
    rows_.shrink_to(0);
  }

 private:
  std::remove_const_t<Collator> collate_;
  result<detail::batch_limits> limits_;
  detail::copier<schema, decltype(detail::token_fields(schema{}))> rows_;
  detail::context shared_;
  std::uint64_t batches_ = 0;
  // These are meaningless while the batch is empty, whether it was cleared or moved from.
  detail::new_source next_;
  std::array<detail::extents, design::no_axis + 1> counted_{};
  std::uint64_t cells_ = 0;
};

}  // namespace unjag
