// Masks come from lengths, never from comparing with the pad value.
#pragma once

#include <cstddef>

#include "../../kernel/copy.hpp"
#include "../forms/formula.hpp"

namespace unjag {

/// A mask's two values: 1 and 0 by default, but `additive` in a mask of pairs of floats.
template <element T>
struct mask_options {
  detail::option<T> attend{};
  detail::option<T> ignore{};
};

/// How far back a token of `causal_mask` sees.
struct causal_options {
  detail::size_option window{};  ///< only this many tokens, itself included: a model's `sliding_window`
};

namespace detail {

struct additive_values {
  template <any_float T>
  constexpr operator mask_options<T>() const {
    if constexpr (half_float<T>) {
      return {0, std::bit_cast<T>(format_of<T>::lowest)};
    } else {
      return {0, lowest<T>};
    }
  }
};

/// A mask's options with their defaults filled in.
template <class T>
struct mask_values {
  T attend;
  T ignore;
  const char* problem = nullptr;

  constexpr explicit mask_values(const mask_options<T>& given, const mask_options<T>& usual = {})
      : attend(given.attend.value_or(usual.attend.value_or(cast_to<T>(1)))),
        ignore(given.ignore.value_or(*usual.ignore)) {
    if constexpr (numeric<T>) {
      if (given.attend.stated() != given.ignore.stated() && cast_to<double>(attend) == cast_to<double>(ignore))
        problem = "the mask's two values are equal; state both attend and ignore";
    }
    if (!given.attend.valid() || !given.ignore.valid()) problem = "a value in the options doesn't fit the element type";
  }

  constexpr status validate() const { return problem == nullptr ? status() : bad_option(problem); }
};

/// Models add a numeric mask of pairs to their scores, where 1 and 0 would hide nothing.
template <class T>
constexpr mask_values<T> pair_mask_values(const mask_options<T>& given) {
  mask_options<T> usual;
  if constexpr (any_float<T>) usual = additive_values{};
  mask_values<T> made(given, usual);
  const bool ambiguous = any_float<T> ? given.attend.stated() && !given.ignore.stated()
                                      : !std::same_as<T, bool> && !(given.attend.stated() && given.ignore.stated());
  if (ambiguous) made.problem = "state both attend and ignore; or use floats, which are added to scores, or bool";
  return made;
}

template <class To, class T, class Along>
struct mask_output : token_formula<To, T, Along, constant<T>> {
  mask_values<T> values;

  constexpr explicit mask_output(mask_values<T> given)
      : mask_output::token_formula({given.attend}, given.ignore), values(given) {}

  constexpr status check_options(const auto& /*outputs*/) const { return values.validate(); }
};

template <class To, class T, class Along>
struct live_mask_output : mask_output<To, T, Along> {
  static constexpr bool needs_padding = true;
  static constexpr bool keeps_cell_live = true;
};

template <class To, class T, class Along, bool Causal>
struct pair_mask_output : token_shaped<To, T, Along> {
  mask_values<T> values;
  size_option window{};

  static constexpr auto shape(const auto& layout) {
    return std::array<std::size_t, 4>{layout.flat ? 1 : layout.lines(), 1, layout.width, layout.width};
  }

  constexpr status check_options(const auto& /*outputs*/) const {
    return positive_if_stated(window) ? values.validate() : bad_option("window must be at least 1");
  }

  void write(const auto& job, auto out) const {
    const std::size_t width = job.layout.width;
    // The first query sees `keys`, from `back` columns before its own.
    const auto let_see = [&](consecutive queries, std::size_t back, std::size_t keys, consecutive growth) {
      if (queries.count == 0) return;
      kernel::fill_band(
          out + queries.first * width,
          {queries.count, width, {queries.first % width - back, keys}, growth, values.attend, values.ignore});
    };
    job.for_each_document(Along{}, [&](const piece& /*head*/, const place& at, std::size_t length) {
      if constexpr (Causal) {
        const std::size_t reach = smaller(window.value_or(length), length);
        let_see({at.cell, reach}, 0, 1, {0, 1});
        let_see({at.cell + reach, length - reach}, reach - 1, reach, {1, 0});
      } else {
        let_see({at.cell, length}, 0, length, {});
      }
    });
    // Padding sees itself: a query with no key makes softmax return NaN.
    job.for_each_segment(Along{}, ignore_all{},
                         [&](std::size_t cell, std::size_t count) { let_see({cell, count}, 0, 1, {1, 0}); });
  }
};

}  // namespace detail

/// Mask options for adding to scores: 0, and the lowest finite value.
inline constexpr detail::additive_values additive{};

/// 1 on the tokens of `along`, 0 on its padding.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto mask(To /*to*/, Along /*along*/, const mask_options<detail::element_for<T, To>>& options = {}) {
  return detail::mask_output<To, detail::element_for<T, To>, Along>(detail::mask_values(options));
}

template <class T = void, detail::any_field Along>
constexpr auto mask(Along along) {
  static_assert(detail::about<false, typename Along::key>,
                "unjag: a mask needs a name of its own: mask(unjag::named<\"attention_mask\">, tokens)");
  return mask<T>(named<"attention_mask">, along);
}

/// A `mask` that has one cell on in each empty row too, since attention over no cell gives NaN. It is the cell where
/// a lone item would be.
template <class To, class T, class Along>
constexpr auto with_live_cell(const detail::mask_output<To, T, Along>& plain) {
  return detail::live_mask_output<To, T, Along>{plain};
}

/// `[B, 1, L, L]`: a token sees its own document, up to itself. By default it is of floats, to add to scores.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto causal_mask(To /*to*/, Along /*along*/,
                           const mask_options<detail::element_for<T, To, float>>& options = {}) {
  return detail::pair_mask_output<To, detail::element_for<T, To, float>, Along, true>{
      {}, detail::pair_mask_values(options)};
}

/// The same with a sliding window: `causal_mask(to, ids, {.window = 4096})`.
template <class T = void, detail::any_field To, detail::any_field Along,
          std::same_as<causal_options> Sight = causal_options>  // a parameter, so that `{}` picks the overload above
constexpr auto causal_mask(To /*to*/, Along /*along*/, Sight sight,
                           const mask_options<detail::element_for<T, To, float>>& options = {}) {
  return detail::pair_mask_output<To, detail::element_for<T, To, float>, Along, true>{
      {}, detail::pair_mask_values(options), sight.window};
}

/// `[B, 1, L, L]`, block-diagonal: a token sees all of its own document.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto document_mask(To /*to*/, Along /*along*/,
                             const mask_options<detail::element_for<T, To, float>>& options = {}) {
  return detail::pair_mask_output<To, detail::element_for<T, To, float>, Along, false>{
      {}, detail::pair_mask_values(options)};
}

}  // namespace unjag
