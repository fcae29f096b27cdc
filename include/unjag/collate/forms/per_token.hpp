// A user's formulas. They are written as the built-in ones are, with checks that those make in their own way.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "formula.hpp"

namespace unjag {

/// What a formula knows of a sequence. `Index` is as for a token.
template <class Index>
struct sequence_info {
  Index length;    ///< its tokens in the batch
  Index position;  ///< of the first of them
  Index first;     ///< the column or flat index of that one; 0 in a running total
  bool ends;       ///< no later chunk continues it
};

/// What a formula's output has where there is nothing to ask the formula about.
template <element T>
struct formula_options {
  detail::option<T> value{};  ///< on padding and on added rows; 0 by default
};

namespace detail {

template <class Formula, class T, class To>
concept formula_for = std::copy_constructible<Formula> && !std::same_as<Formula, formula_options<element_for<T, To>>>;

/// What a formula is given for a field, or something with the same members.
template <class F, class Kind = typename F::kind>
constexpr auto argument_for() {
  static_assert(about<((fixed_kind<Kind> || flat_list_kind<Kind>) && !run_time_kind<Kind>), typename F::key>,
                "unjag: a formula reads fields that are declared scalar, dense, ragged or utf8");
  if constexpr (fixed_kind<Kind>) {
    return std::type_identity<decltype(fixed_view<Kind>(nullptr))>{};
  } else {
    return std::type_identity<decltype(list_row<Kind>(nullptr, 0))>{};
  }
}

/// The values in a formula's array, or 0 if it returns a single one.
template <class To, class T, class Formula, class Subject, class... Fields>
constexpr std::size_t count_results() {
  constexpr bool callable = std::invocable<const Formula&, Subject, typename decltype(argument_for<Fields>())::type...>;
  static_assert(
      about<callable, typename To::key>,
      "unjag: a formula takes the token or the sequence, and then a value for each of the fields named after it");
  using made = std::remove_cvref_t<
      std::invoke_result_t<const Formula&, Subject, typename decltype(argument_for<Fields>())::type...>>;
  static_assert(
      about<widens_to<typename decltype(innermost<made>())::type, T>, typename To::key, made>,
      "unjag: this formula's result could lose a value in the output's element type; convert it in the formula");
  return array_size<made> == unknown_size ? 0 : array_size<made>;
}

/// A formula is told positions and numbers as an `Index`, which they must fit.
template <class Index, class Along>
constexpr status validate_indices(const auto& job) {
  UNJAG_TRY(validate_count<Index>(job.layout.documents));
  return validate_ends<Index, Along>(job);
}

template <class To, class T, class Along, class Formula, class Fields, std::size_t Count, bool Planar = false>
struct users_token_formula : token_formula<To, T, Along, Formula, Fields, Count, Planar> {
  static constexpr bool calls_user = true;
  using users_token_formula::token_formula::token_formula;

  constexpr status validate(const auto& job) const { return validate_indices<index_for<T>, Along>(job); }

  [[nodiscard]] constexpr auto with_channels_first() const
    requires(Count != 0)
  {
    return users_token_formula<To, T, Along, Formula, Fields, Count, true>(this->formula, this->pad);
  }
};

template <class Formula, class Index>
struct of_sequence_info {
  Formula formula;

  UNJAG_INLINE constexpr auto operator()(const sequence_place& at, const auto&... values) const {
    return formula(sequence_info<Index>{static_cast<Index>(at.length), static_cast<Index>(at.position),
                                        static_cast<Index>(at.column), at.ends},
                   values...);
  }
};

template <class To, class T, class Along, class Formula, class Fields, std::size_t Count>
struct users_sequence_formula : sequence_formula<To, T, Along, of_sequence_info<Formula, index_for<T>>, Fields, Count> {
  static constexpr bool calls_user = true;
  using users_sequence_formula::sequence_formula::sequence_formula;

  constexpr status validate(const auto& job) const {
    UNJAG_TRY(validate_count<index_for<T>>(job.layout.width));
    return validate_indices<index_for<T>, Along>(job);
  }
};

template <class To, class T, class Along, class Formula, class Fields>
struct users_total_formula : total_formula<To, T, Along, of_sequence_info<Formula, index_for<T>>, Fields> {
  static constexpr bool calls_user = true;
  using users_total_formula::total_formula::total_formula;

  /// Its terms may be negative, so every total is checked, and not only the last.
  UNJAG_INLINE status measure_sequence(const sequence_place& at, std::size_t& total, const auto&... values) const {
    if (!fits<index_for<T>>(at.end())) return narrowing_fault<index_for<T>>(at.end());
    const auto term = this->formula(at, values...);
    const auto before = static_cast<std::ptrdiff_t>(total);
    const auto after = static_cast<std::ptrdiff_t>(total += static_cast<std::size_t>(term));
    if (!fits<std::ptrdiff_t>(term) || (after < before) != std::cmp_less(+term, 0))
      return fault(errc::narrowing, "the total overflows");
    return fits<T>(after) ? status() : narrowing_fault<T>(after);
  }

  constexpr status validate(const auto& /*job*/) const { return {}; }
};

}  // namespace detail

/// An output with `formula(token, values...)` on each token of `along`, where `token` is a `token_info` and `values`
/// are its row's `fields`. The formula must have no state. It returns what converts to `T` with no loss, or a
/// `std::array` of that.
template <class T = void, detail::any_field To, detail::any_field Along, std::copy_constructible Formula,
          detail::any_field... Fields>
constexpr auto per_token(To /*to*/, Along /*along*/, const formula_options<detail::element_for<T, To>>& options,
                         Formula formula, Fields... /*fields*/) {
  using namespace detail;
  using U = element_for<T, To>;
  constexpr std::size_t count =
      count_results<To, U, Formula, token_info<token_value<typename Along::kind>, index_for<U>>, Fields...>();
  return users_token_formula<To, U, Along, Formula, field_list<Fields...>, count>(std::move(formula), options.value);
}

/// The same with 0 on padding.
template <class T = void, detail::any_field To, detail::any_field Along, detail::formula_for<T, To> Formula,
          detail::any_field... Fields>
constexpr auto per_token(To to, Along along, Formula formula, Fields... fields) {
  return per_token<T>(to, along, formula_options<detail::element_for<T, To>>{}, std::move(formula), fields...);
}

/// An output with `formula(sequence, values...)` for each row of a padded batch, list of a ragged of ragged, or
/// document of a flat batch. `sequence` is a `sequence_info`, and the rest is as for `per_token`.
template <class T = void, detail::any_field To, detail::any_field Along, std::copy_constructible Formula,
          detail::any_field... Fields>
constexpr auto per_sequence(To /*to*/, Along /*along*/, const formula_options<detail::element_for<T, To>>& options,
                            Formula formula, Fields... /*fields*/) {
  using namespace detail;
  using U = element_for<T, To>;
  constexpr std::size_t count = count_results<To, U, Formula, sequence_info<index_for<U>>, Fields...>();
  return users_sequence_formula<To, U, Along, Formula, field_list<Fields...>, count>({std::move(formula)},
                                                                                     options.value);
}

/// The same with 0 on added rows.
template <class T = void, detail::any_field To, detail::any_field Along, detail::formula_for<T, To> Formula,
          detail::any_field... Fields>
constexpr auto per_sequence(To to, Along along, Formula formula, Fields... fields) {
  return per_sequence<T>(to, along, formula_options<detail::element_for<T, To>>{}, std::move(formula), fields...);
}

/// `[documents + 1]`: 0, then the running total of `formula(sequence, values...)`. A total that doesn't fit `T` is an
/// error. Added rows add nothing.
template <class T = void, detail::any_field To, detail::any_field Along, std::copy_constructible Formula,
          detail::any_field... Fields>
  requires std::integral<detail::element_for<T, To, std::int32_t>>
constexpr auto running_total(To /*to*/, Along /*along*/, Formula formula, Fields... /*fields*/) {
  using namespace detail;
  using U = element_for<T, To, std::int32_t>;
  static_assert(about < count_results<To, U, Formula, sequence_info<index_for<U>>, Fields...>() == 0,
                typename To::key >, "unjag: a running total adds single numbers");
  return users_total_formula<To, U, Along, Formula, field_list<Fields...>>({std::move(formula)});
}

}  // namespace unjag
