// `join`: makes one field from several fields and special tokens, without copying any.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "join_layout.hpp"

namespace unjag {
namespace detail {

/// The column of one field in a joined group. `Layout` says which tokens each row keeps, and `Values` supplies this
/// field's values for them: `values.literal(literal, range)` is the segment for some special tokens, and
/// `values.part(number, column, row, range, visit)` visits the segments for a range of a part.
template <class Kind, class Layout, class Values>
struct joined {
  using kind = Kind;
  using T = typename Kind::element_type;
  static constexpr column_traits traits = Values::traits(Layout::traits);

  Layout layout;
  [[no_unique_address]] Values values;

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const { return layout.length(row); }
  constexpr void count(std::size_t row, fit_report& report) const { layout.count_losses(row, report); }
  UNJAG_INLINE constexpr status validate(std::size_t row) const {
    UNJAG_TRY(layout.validate(row));
    return values.validate(row);
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void segments(std::size_t row, Wanted wanted, Visit& visit) const {
    auto whole = layout.describe(row);
    const auto pass_on = [&](segment<T> part, const piece& own) UNJAG_INLINE_LAMBDA {
      static_cast<piece&>(part) = own;
      part.knows_neighbours = !own.resumes && !own.continues;
      visit(part);
    };
    const auto on_literal = [&](const auto& given, consecutive range, std::size_t offset) UNJAG_INLINE_LAMBDA {
      piece own = whole.shared();
      own.length = range.count;
      own.offset = offset;
      own.part = given.part;
      own.special = true;
      pass_on(values.literal(given, range), own);
    };
    const auto on_part = [&](auto number, const auto& column, auto range, std::size_t offset) UNJAG_INLINE_LAMBDA {
      values.part(number, column, row, range, [&](const segment<T>& inner) UNJAG_INLINE_LAMBDA {
        // A part that was itself joined counts as one part, whose tokens are numbered straight through.
        piece own = whole.shared();
        own.length = inner.length;
        own.offset = std::exchange(offset, offset + inner.length);
        own.start = inner.before + inner.start;
        own.before = whole.before[number];
        own.sequence = {inner.sequence.source_row, inner.sequence.identity,
                        inner.sequence.packed() ? inner.sequence.fragment : own.sequence.fragment};
        own.member = inner.member;
        own.part = static_cast<std::uint8_t>(number);
        own.special = inner.special;
        own.follows_window = inner.follows_window;
        own.precedes_window = inner.precedes_window;
        own.overlap = inner.overlap;
        pass_on(inner, own);
      });
    };
    layout.walk(row, wanted, on_literal, on_part);
  }

  template <class Wanted, class Visit>
  UNJAG_INLINE constexpr void sources(std::size_t row, Wanted wanted, Visit& visit) const {
    const auto on_literal = [&](const auto& given, consecutive range, std::size_t /*offset*/) UNJAG_INLINE_LAMBDA {
      if (Layout::has_spans && given.tokens != nullptr) visit(memory_of(given.tokens + range.first, range.count));
    };
    const auto on_part = [&](auto number, const auto& column, auto range, std::size_t /*offset*/) UNJAG_INLINE_LAMBDA {
      visit(column, row, read_for(range));
      values.sources(number, row, read_for(range), visit);
    };
    layout.walk(row, wanted, on_literal, on_part);
  }
};

/// The `Values` of the field that `join` makes: the pattern's own tokens.
struct pattern_values {
  static constexpr column_traits traits(column_traits layout) { return layout; }
  static constexpr status validate(std::size_t /*row*/) { return {}; }
  static constexpr void sources(const auto&... /*unused*/) {}

  template <class T>
  UNJAG_INLINE static constexpr segment<T> literal(const detail::literal<T>& given, consecutive range) {
    const bool single = given.tokens == nullptr;
    return {{}, {}, single ? &given.token : given.tokens + range.first, single};
  }

  template <class C, class Range, class Visit>
  UNJAG_INLINE static constexpr void part(std::size_t /*number*/, const C& column, std::size_t row, Range range,
                                          Visit visit) {
    for_each_segment(column, row, range, visit);
  }
};

/// The `Values` of a field that is aligned with the parts in the bit set `Own`. It has its own values in those parts,
/// and its fill value everywhere else.
template <class F, class C, std::uint64_t Own>
struct values_alongside {
  using T = element_of<F>;
  static_assert(about<fits<T>(F::alignment::fill), typename F::key>,
                "unjag: the fill doesn't fit this field's element type");
  static inline const T fill = static_cast<T>(F::alignment::fill);

  C own;

  static constexpr column_traits traits(column_traits layout) { return layout.with_pieces(0).reading(C::traits); }
  constexpr status validate(std::size_t row) const { return validate_length(own, row); }

  template <class Number, class Visit>
  constexpr void sources(Number /*number*/, std::size_t row, consecutive range, Visit& visit) const {
    if constexpr ((Own >> Number::value & 1U) != 0) visit(own, row, range);
  }

  static constexpr segment<T> literal(const auto& /*given*/, consecutive /*range*/) { return {{}, {}, &fill, true}; }

  template <class Number, class Part, class Range, class Visit>
  constexpr void part(Number /*number*/, const Part& column, std::size_t row, Range range, Visit visit) const {
    if constexpr ((Own >> Number::value & 1U) != 0) {
      for_each_segment(own, row, range, visit);
    } else {
      for_each_segment(column, row, range, [&](const piece& shape) { visit(segment<T>{shape, {}, &fill, true}); });
    }
  }
};

/// The parts that `F` is aligned with, as a bit set.
template <class F, class... Parts>
constexpr std::uint64_t parts_aligned_with(field_list<Parts...> /*parts*/) {
  std::uint64_t bits = 0;
  std::size_t number = 0;
  ((bits |= std::uint64_t{std::same_as<typename F::anchor, typename Parts::key> && !same_name<F, Parts>} << number++),
   ...);
  return bits;
}

}  // namespace detail

/// Makes the field `into` from fields and special tokens, cut to fit as the options allow. Fields aligned with a part
/// become aligned with `into`. A stateless view: errors show when it is read.
template <detail::any_dataset D, detail::any_field F, class... Items>
constexpr auto join(const D& rows, F into, const pattern<Items...>& shape, join_options options = {}) {
  using namespace detail;
  static_assert(require_tokens<F>());
  static_assert(about<std::same_as<typename F::anchor, typename F::key>, typename F::key>,
                "unjag: join into the field that this one is aligned with; it follows");
  const auto layout = make_join_layout<F>(rows, shape, options);
  using layout_type = std::remove_cvref_t<decltype(layout)>;
  const auto make = [&]<class G>([[maybe_unused]] G given) {
    constexpr std::uint64_t own = parts_aligned_with<G>(decltype(fields_among(shape)){});
    if constexpr (same_name<G, F>) {
      return make_entry<F>(joined<typename F::kind, layout_type, pattern_values>{layout, {}});
    } else if constexpr (own != 0) {
      static_assert(require_tokens<G>());
      using values = values_alongside<G, column_in<D, G>, own>;
      return make_entry<with_anchor<G, typename F::key>>(
          joined<typename G::kind, layout_type, values>{layout, {column_of(rows, given)}});
    } else {
      static_assert(about<!same_anchor<G, F>, typename G::key>,
                    "unjag: this field is aligned with the one that join replaces; drop it first");
      return make_entry<G>(column_of(rows, given));
    }
  };
  using fields = decltype(typename D::schema{} | field_list<F>{});
  auto made = fields::apply([&](auto... each) { return with_columns(rows, make(each)...); });
  if constexpr (lists<decltype(fields_among(shape)), F>) {
    return fitted(follow_documents<F>(made, typename D::schema{}), into);
  } else {
    return fitted(std::move(made), into);
  }
}

}  // namespace unjag
