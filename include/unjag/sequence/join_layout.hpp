// Decides how much of each part a joined row keeps. All the fields of the joined group follow one layout.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <utility>

#include "pattern.hpp"
#include "truncate.hpp"

namespace unjag {

/// For `join_options::cut`: any part may be cut, and the longest loses most.
inline constexpr part_set longest_first = part_set::all();
/// For `join_options::cut`: only part 0 may be cut.
inline constexpr part_set only_first{0};
/// For `join_options::cut`: only part 1 may be cut.
inline constexpr part_set only_second{1};

/// How long a joined row may be, and which of its parts give way.
struct join_options {
  detail::size_option max_length{};  ///< special tokens included; no limit by default
  /// The parts that may be cut, longest first. With none, a longer row is an error; with only some, so is one that
  /// would keep no token of them.
  part_set cut{};
  unjag::side side = side::right;  ///< the end that is cut
};

namespace detail {

/// The layout of a joined row. A *literal* is a special token of the pattern, or a span of them. `Spans` says that some
/// literals are spans in the caller's memory, and `Places[i]` is the number of fields before literal `i`.
template <class T, bool Spans, auto Places, class... Parts>
class join_layout {
  static constexpr std::size_t literal_count = Places.size();

 public:
  static constexpr std::size_t count = sizeof...(Parts);
  static constexpr bool has_spans = Spans;
  static_assert(
      !(opaque_column<Parts> || ...),
      "unjag: a lazy range, or a field with a run-time extent, can't be cut or joined; cut it in the projection");

  static constexpr column_traits traits{
      .borrows = Spans || (Parts::traits.borrows || ...),
      .structured = true,
      .defers = (Parts::traits.defers || ...),
      .pieces = ((Parts::traits.pieces != 0) && ...) ? (literal_count + ... + Parts::traits.pieces) : 0,
      .linked = (Parts::traits.linked || ...),
      .joined = true,
      .calls_user = (Parts::traits.calls_user || ...)};
  using lengths = std::array<std::size_t, count>;

  constexpr join_layout(const std::array<literal<T>, literal_count>& literals,
                        std::array<std::string_view, count> names, join_options options, Parts... parts)
      : literals_(literals), names_(names), options_(options), parts_(std::move(parts)...) {
    std::size_t open = 0;
    for (std::size_t part = 0; part < count; ++part) {
      stays_[part] = options.cut.contains(part) ? 0 : overflowed;
      shared_cut_ = (open += options.cut.contains(part) ? 1U : 0U) > 1;
    }
    for (const auto& tokens : literals_) {
      specials_ += tokens.length;
      parts_named_ = larger(parts_named_, static_cast<std::uint8_t>(tokens.part + 1));
    }
    if (!options.max_length.valid()) problem_ = bad_option("max_length must not be negative");
    succeeds(problem_, options.cut.validate(count));
    if (specials_ > limit()) {
      problem_ = fault(errc::invalid_option, "a max_length of %a can't hold the %e special tokens", specials_, limit());
    }
    for (const auto& tokens : literals_) {
      if (!tokens.valid) {
        problem_ = bad_option("a special token doesn't fit the element type, or its part is not from 0 to 63");
      }
    }
  }

  [[nodiscard]] constexpr std::size_t specials() const { return specials_; }
  [[nodiscard]] constexpr const status& problem() const { return problem_; }

  [[nodiscard]] UNJAG_INLINE constexpr lengths whole(std::size_t row) const {
    lengths each{};
    for_each_part([&](auto number, const auto& part) UNJAG_INLINE_LAMBDA { each[number] = row_length(part, row); });
    return each;
  }

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t length(std::size_t row) const {
    return smaller(specials_ + sum(whole(row)), limit());
  }

  UNJAG_INLINE constexpr status validate(std::size_t row) const {
    UNJAG_TRY(problem_);
    if constexpr ((validated_column<Parts> || ...)) {
      status outcome;
      for_each_part([&](auto number, const auto& part) UNJAG_INLINE_LAMBDA {
        if (outcome) succeeds(outcome, validate_length(part, row).at(names_[number]));
      });
      UNJAG_TRY(outcome);
    }
    if (limit() == overflowed || options_.cut == longest_first) return validate_parts(row);
    lengths given = whole(row);
    if (uncut(given) < limit() || specials_ + sum(given) <= limit()) return validate_parts(row);
    return fault(errc::too_long,
                 options_.cut == part_set{}
                     ? "%a tokens exceed the max_length of %e, and no part may be cut"
                     : "cutting %a tokens to %e would leave nothing of the parts that may be cut",
                 limit(), specials_ + sum(given));
  }

  /// Walks the `wanted` tokens of a joined row, in order. It calls `on_literal(literal, range, offset)` and
  /// `on_part(number, column, range, offset)`, where `offset` is the range's place in the joined row.
  template <class Wanted, class OnLiteral, class OnPart>
  UNJAG_INLINE constexpr void walk(std::size_t row, Wanted wanted, OnLiteral on_literal, OnPart on_part) const {
    lengths given = whole(row);
    lengths kept = fit(given);
    std::size_t passed = 0;
    const auto literals_before = [&](std::size_t number) UNJAG_INLINE_LAMBDA {
      UNJAG_UNROLL
      for (std::size_t i = 0; i < literal_count; ++i) {
        if (Places[i] != number) continue;
        const consecutive own = within(wanted, passed, Spans ? literals_[i].length : 1);
        on_literal(literals_[i], own, passed + own.first);
        passed += Spans ? literals_[i].length : 1;
      }
    };
    for_each_part([&](auto number, const auto& part) UNJAG_INLINE_LAMBDA {
      literals_before(number);
      const consecutive own = within(wanted, passed, kept[number]);
      if constexpr (std::remove_cvref_t<decltype(part)>::traits.joined) {
        on_part(number, part, subrange(cut_sparing(part, row, options_.side, kept[number]), own), passed + own.first);
      } else {
        const std::size_t first = keep_from(options_.side, given[number], kept[number]).first + own.first;
        on_part(number, part, consecutive{first, own.count}, passed + own.first);
      }
      passed += kept[number];
    });
    literals_before(count);
  }

  /// What all pieces of a joined row share, and the total uncut length of the parts before each part.
  struct document {
    std::size_t extent = 0;
    std::size_t position = 0;
    sequence_id sequence;
    std::uint8_t since = lineage::all_steps;
    std::uint8_t parts;
    bool resumes = false;
    bool continues = false;
    lengths before;

    [[nodiscard]] UNJAG_INLINE constexpr piece shared() const {
      return {.extent = extent,
              .sequence = sequence,
              .since = since,
              .parts = parts,
              .joined = true,
              .resumes = resumes,
              .continues = continues,
              .position = position};
    }
  };

  [[nodiscard]] UNJAG_INLINE constexpr document describe(std::size_t row) const {
    document made;
    made.parts = parts_named_;
    for_each_part([&](auto number, const auto& part) UNJAG_INLINE_LAMBDA {
      piece head = segment_at(part, row);
      made.before[number] = std::exchange(made.extent, made.extent + head.extent);
      made.since = smaller(made.since, head.since);
      made.sequence.add_fragment(head.sequence.fragment);
      made.position = larger(made.position, head.position);
      made.resumes |= head.resumes;
      made.continues |= head.continues;
      if constexpr (std::remove_cvref_t<decltype(part)>::traits.packed) {  // only a pack's last document can continue
        const std::size_t length = row_length(part, row);
        if (length != 0) made.continues |= segment_at(part, row, {length - 1, 1}).continues;
      }
    });
    return made;
  }

  constexpr void count_losses(std::size_t row, fit_report& report) const {
    const lengths given = whole(row);
    const lengths kept = fit(given);
    count_cut(report, sum(given), sum(kept));
    if (given.back() != 0 && kept.back() == 0) ++report.rows_without_target;
  }

  UNJAG_INLINE static constexpr std::size_t sum(const lengths& each) {
    std::size_t total = 0;
    UNJAG_UNROLL
    for (const std::size_t one : each) total += one;
    return total;
  }

 private:
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t limit() const { return limit_; }

  /// Checks that the join spoils no part: one that was itself joined must keep its special tokens, and a chunk must
  /// keep its positions.
  UNJAG_INLINE constexpr status validate_parts([[maybe_unused]] std::size_t row) const {
    status outcome;
    if constexpr ((structured_column<Parts> || ...)) {
      lengths kept = fit(whole(row));
      for_each_part([&]<class C>(auto number, [[maybe_unused]] const C& part) UNJAG_INLINE_LAMBDA {
        if constexpr (C::traits.joined) {
          if (outcome) succeeds(outcome, validate_sparing(part, row, options_.side, kept[number], kept[number]));
        }
        if constexpr (structured_column<C>) {
          if (outcome) succeeds(outcome, validate_step(part, row, number, kept));
        }
      });
    }
    return outcome;
  }

  /// Refuses a join that would move a chunk's tokens. A chunk must start where its cache ends and, if it continues, end
  /// where the next chunk starts.
  template <class C>
  UNJAG_INLINE constexpr status validate_step(const C& part, std::size_t row, std::size_t number,
                                              const lengths& kept) const {
    const std::size_t length = row_length(part, row);
    const consecutive last = keep_from(side::left, length, smaller<std::size_t>(length, 1));
    UNJAG_TRY(validate_row(part, row, consecutive{0, 1}));
    UNJAG_TRY(validate_row(part, row, last));
    const piece tail = segment_at(part, row, last);
    if (!tail.in_step() && !(C::traits.packed && segment_at(part, row).in_step())) return {};
    bool moves = kept[number] != length && (tail.continues || options_.side == side::left);
    for (std::size_t earlier = 0; earlier < number; ++earlier) moves |= kept[earlier] != 0;
    for (std::size_t i = 0; i != literal_count; ++i) moves |= Places[i] <= number && literals_[i].length != 0;
    moves |= tail.continues && specials_ + sum(kept) != length;
    moves |= tail.in_step() && tail.offset != last.first;  // it would follow other documents
    return moves ? bad_option(
                       "this would move the tokens of a step or chunk in their sequence; join the whole rows first")
                 : status();
  }

  /// The number of tokens that can't be cut: the special ones, and those of the parts that may not be cut.
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t uncut(const lengths& given) const {
    std::size_t total = specials_;
    UNJAG_UNROLL
    for (std::size_t part = 0; part < count; ++part) total += given[part] & stays_[part];
    return total;
  }

  /// How many tokens each part keeps. If only one part may be cut, this doesn't branch on the lengths.
  [[nodiscard]] UNJAG_INLINE constexpr lengths fit(const lengths& given) const {
    // The array is built element by element, because a block copy would stall on the stores that have just filled it.
    return [&]<std::size_t... Part>(std::index_sequence<Part...>) UNJAG_INLINE_LAMBDA -> lengths {
      if (limit() == overflowed) return {given[Part]...};
      const std::size_t room = limit() - uncut(given);
      if (count > 1 && specials_ + sum(given) > limit() && shared_cut_) {
        lengths shares = share_out(room, given[Part]...);
        return {shares[Part]...};
      }
      return {smaller(given[Part], room | stays_[Part])...};
    }(std::make_index_sequence<count>{});
  }

  /// From the shortest part up (the first, on a tie), each keeps at most an equal share of the room that is left.
  [[nodiscard]] UNJAG_NOINLINE constexpr lengths share_out(std::size_t room, auto... given) const {
    lengths kept{given...};
    lengths order{};
    std::size_t open = 0;
    for (std::size_t part = 0; part < count; ++part) {
      if (stays_[part] != 0) continue;
      std::size_t place = open++;
      for (; place > 0 && kept[order[place - 1]] > kept[part]; --place) order[place] = order[place - 1];
      order[place] = part;
    }
    for (std::size_t done = 0; done < open; ++done) {
      std::size_t& share = kept[order[done]];
      share = smaller(share, room / (open - done));
      room -= share;
    }
    return kept;
  }

  template <class Visit>
  UNJAG_INLINE constexpr void for_each_part(Visit visit) const {
    [&]<std::size_t... Number>(std::index_sequence<Number...>) UNJAG_INLINE_LAMBDA {
      (visit(std::integral_constant<std::size_t, Number>{}, std::get<Number>(parts_)), ...);
    }(std::make_index_sequence<count>{});
  }

  std::array<literal<T>, literal_count> literals_;
  std::array<std::string_view, count> names_;
  join_options options_;
  std::tuple<Parts...> parts_;
  std::size_t limit_ = options_.max_length.value_or(overflowed);
  lengths stays_{};  ///< all ones for a part that may not be cut
  bool shared_cut_ = false;
  std::size_t specials_ = 0;
  std::uint8_t parts_named_ = count;
  status problem_;
};

template <class F, class D, class... Items>
constexpr auto make_join_layout(const D& rows, const pattern<Items...>& shape, join_options options) {
  return decltype(fields_among(shape))::apply([&]<class... Parts>(Parts... parts) {
    static_assert(sizeof...(Parts) >= 1 && sizeof...(Parts) <= part_set::capacity,
                  "unjag: a pattern has 1 to 64 fields");
    static_assert((require_field<typename D::schema, with_kind<Parts, typename F::kind>>() && ...));
    using layout =
        join_layout<element_of<F>, (token_span<Items> || ...), literal_places<Items...>, column_in<D, Parts>...>;
    return layout(literals_of<element_of<F>>(shape), {Parts::name...}, options, column_of(rows, parts)...);
  });
}

}  // namespace detail
}  // namespace unjag
