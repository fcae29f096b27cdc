// The rows that are added to bring a batch to its stated size. Their lists are empty, and their values 0.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "../../source/assembly.hpp"
#include "../../source/strided.hpp"

namespace unjag::detail {

template <class Kind>
struct blank_column {
  using kind = Kind;
  static constexpr column_traits traits{.opaque = run_time_kind<Kind>};
  static inline const std::array<typename Kind::element_type, leaf_of<Kind>::stride> zeros{};

  auto operator[](std::size_t /*row*/) const {
    if constexpr (run_time_kind<Kind>) {
      return tensor_view<const typename Kind::element_type, row_rank<Kind>>{};
    } else if constexpr (fixed_kind<Kind>) {
      return fixed_view<Kind>(zeros.data());
    } else if constexpr (flat_list_kind<Kind>) {
      return list_row<Kind>(zeros.data(), 0);
    } else {
      return list_view(blank_column<typename Kind::item>{}, 0, 0);
    }
  }
};

/// A list of lists, or none.
template <class Lists>
class lists_or_none : public indexed_range<lists_or_none<Lists>, decltype(std::declval<const Lists&>()[0])> {
 public:
  constexpr explicit lists_or_none(std::optional<Lists> held) : lists_(held) {}

  [[nodiscard]] constexpr std::size_t size() const { return lists_ ? lists_->size() : 0; }
  constexpr auto operator[](std::size_t index) const { return (*lists_)[index]; }

 private:
  std::optional<Lists> lists_;
};

/// The rows of `C`, and then blank ones.
template <class C>
struct then_blank : wrapper<const C*> {
  using kind = typename C::kind;

  std::size_t given;

  UNJAG_INLINE constexpr auto operator[](std::size_t row) const
    requires contiguous_column<C>
  {
    using value = decltype((*this->base)[row]);
    if constexpr (opaque_column<C> && !tensor_like<value> && !has_strides<value>) {
      return row < given ? items_or_none<value>{(*this->base)[row]} : items_or_none<value>{};
    } else if constexpr (opaque_column<C> || requires(value own) { own.viewed(); }) {
      return row < given ? (*this->base)[row] : value{};
    } else if constexpr (fixed_kind<kind> || flat_list_kind<kind>) {
      return row < given ? (*this->base)[row] : value(blank_column<kind>{}[row]);
    } else {
      return lists_or_none<value>(row < given ? std::optional((*this->base)[row]) : std::nullopt);
    }
  }
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const {
    return row < given ? row_length(*this->base, row) : 0;
  }
  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    if (row < given) [[likely]]
      return for_each_segment(*this->base, row, wanted, visit);
    for (std::size_t i = 0; i < larger<std::size_t>(C::traits.pieces, 1); ++i) visit(segment_of<C>{});
  }
  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    if (row < given) visit(*this->base, row, wanted);
  }
};

constexpr status validate_batch_size(std::size_t rows, std::size_t size) {
  return rows <= size ? status() : fault(errc::too_long, "%a rows don't fit a batch of %e", size, rows);
}

template <class Numbering>
struct then_no_rows : numbering_ref<Numbering> {
  std::size_t given;
  std::size_t count;

  [[nodiscard]] constexpr std::size_t size() const { return count; }
  UNJAG_INLINE constexpr std::size_t operator[](std::size_t row) const {
    return row < given ? (*this->target)[row] : error::no_row;
  }
  [[nodiscard]] constexpr lineage lineage_of(std::size_t row) const {
    return row < given ? this->target->lineage_of(row) : lineage();
  }
};

/// `count` rows in all. It refers to `rows`, which must have been validated.
template <class D>
UNJAG_INLINE constexpr auto with_blank_rows(const D& rows UNJAG_LIFETIME, std::size_t count) {
  using numbers = std::remove_cvref_t<decltype(numbering_of(rows))>;
  return with_rows(rows, then_no_rows<numbers>{{&numbering_of(rows)}, rows.size(), count}, context_of(rows),
                   [&]<class C>(const C& column) { return then_blank<C>{{&column}, rows.size()}; });
}

/// The rows as an output of a whole tensor sees them, with any that grow the batch.
template <bool Grows, class D>
UNJAG_INLINE constexpr decltype(auto) grown_to(const D& rows, [[maybe_unused]] std::size_t count) {
  if constexpr (Grows) {
    return with_blank_rows(rows, count);
  } else {
    return (rows);
  }
}

/// No rows, for a batch that has only added ones.
template <class... Fields>
constexpr auto no_rows(field_list<Fields...> /*fields*/) {
  return access::assemble(fixed_numbering(), {}, make_entry<Fields>(blank_column<typename Fields::kind>{})...);
}

}  // namespace unjag::detail
