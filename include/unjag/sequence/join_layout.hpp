// Decides how much of each part a joined row keeps. All the fields of the joined group follow one layout.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <utility>

#include "one_part.hpp"
#include "pattern.hpp"
#include "truncate.hpp"

namespace unjag {

inline constexpr part_set longest_first = part_set::all();
inline constexpr part_set only_first{0};
inline constexpr part_set only_second{1};

struct join_options {
  detail::size_option max_length{};  ///< special tokens included; no limit by default
  /// The parts that may be cut, longest first. With none, a longer row is an error; with only some, so is one that
  /// would keep no token of them.
  part_set cut{};
  unjag::side side = side::right;  ///< the end that is cut
};

namespace detail {

template <class T, std::size_t Literals, class... Parts>
class join_layout {
 public:
  static constexpr std::size_t count = sizeof...(Parts);
  static constexpr bool owns_tokens = (owning_column<Parts> && ...);
  using lengths = std::array<std::size_t, count>;

  constexpr join_layout(const std::array<literal<T>, Literals>& literals, std::array<std::string_view, count> names,
                        join_options options, Parts... parts)
      : literals_(literals), names_(names), options_(options), parts_(std::move(parts)...) {
    for (const auto& tokens : literals_) specials_ += tokens.length;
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

  [[nodiscard]] constexpr lengths whole(std::size_t row) const {
    return std::apply([&](const auto&... part) { return lengths{row_length(part, row)...}; }, parts_);
  }

  [[nodiscard]] constexpr std::size_t length(std::size_t row) const {
    return smaller(specials_ + sum(whole(row)), limit());
  }

  constexpr status validate(std::size_t row) const {
    status outcome = problem_;
    for_each_part([&](auto number, const auto& part) {
      if (outcome) outcome = validate_row(part, row).at(names_[number]);
    });
    UNJAG_TRY(outcome);
    const lengths given = whole(row);
    if (specials_ + sum(given) <= limit() || options_.cut == longest_first || uncut(given) < limit()) return {};
    return fault(errc::too_long,
                 options_.cut == part_set{}
                     ? "%a tokens exceed the max_length of %e, and no part may be cut"
                     : "cutting %a tokens to %e would leave nothing of the parts that may be cut",
                 limit(), specials_ + sum(given));
  }

  /// Calls `on_literal(literal)` and `on_part(number, column, kept range)` in the pattern's order.
  template <class OnLiteral, class OnPart>
  constexpr void walk(std::size_t row, OnLiteral on_literal, OnPart on_part) const {
    const lengths given = whole(row);
    const lengths kept = fit(given);
    auto next = literals_.begin();
    const auto literals_before = [&](std::size_t number) {
      for (; next != literals_.end() && next->before == number; ++next) on_literal(*next);
    };
    for_each_part([&](auto number, const auto& part) {
      literals_before(number);
      on_part(number, part, keep_from(options_.side, given[number], kept[number]));
    });
    literals_before(count);
  }

  constexpr void count_losses(std::size_t row, fit_report& report) const {
    const lengths given = whole(row);
    const lengths kept = fit(given);
    count_cut(report, sum(given), sum(kept));
    if (given.back() != 0 && kept.back() == 0) ++report.rows_without_target;
  }

  static constexpr std::size_t sum(const lengths& each) {
    std::size_t total = 0;
    for (const std::size_t one : each) total += one;
    return total;
  }

 private:
  [[nodiscard]] constexpr std::size_t limit() const { return options_.max_length.value_or(overflowed); }

  /// The tokens that must stay.
  [[nodiscard]] constexpr std::size_t uncut(const lengths& given) const {
    std::size_t total = specials_;
    for (std::size_t part = 0; part < count; ++part) total += options_.cut.contains(part) ? 0 : given[part];
    return total;
  }

  /// From the shortest part up (the first, on a tie), each keeps at most an equal share of the room that is left.
  [[nodiscard]] constexpr lengths fit(lengths kept) const {
    if (specials_ + sum(kept) <= limit()) return kept;
    std::size_t room = limit() - uncut(kept);
    lengths order{};
    std::size_t open = 0;
    for (std::size_t part = 0; part < count; ++part) {
      if (!options_.cut.contains(part)) continue;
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
  constexpr void for_each_part(Visit visit) const {
    [&]<std::size_t... Number>(std::index_sequence<Number...>) {
      (visit(std::integral_constant<std::size_t, Number>{}, std::get<Number>(parts_)), ...);
    }(std::make_index_sequence<count>{});
  }

  std::array<literal<T>, Literals> literals_;
  std::array<std::string_view, count> names_;
  join_options options_;
  std::tuple<Parts...> parts_;
  std::size_t specials_ = 0;
  status problem_;
};

template <class F, class D, class... Items>
constexpr auto make_join_layout(const D& rows, const pattern<Items...>& shape, join_options options) {
  return decltype(fields_among(shape))::apply([&]<class... Parts>(Parts... parts) {
    static_assert(sizeof...(Parts) >= 1 && sizeof...(Parts) <= part_set::capacity,
                  "unjag: a pattern has 1 to 64 fields");
    static_assert((require_field<typename D::schema, with_kind<Parts, typename F::kind>>() && ...));
    return join_layout(literals_of<element_of<F>>(shape), std::array{Parts::name...}, options,
                       as_one_part(column_of(rows, parts))...);
  });
}

}  // namespace detail
}  // namespace unjag
