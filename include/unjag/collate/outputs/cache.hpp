// What a decoder's step needs to know of each row's cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../forms/formula.hpp"

namespace unjag {
namespace detail {

/// Makes an output one of a cache, which holds one sequence for each row.
template <class Base>
struct of_cache : Base {
  static_assert(about<token_kind<typename Base::along::kind>, typename Base::along::key>,
                "unjag: a cache holds one list of tokens for each row");

  using Base::Base;

  UNJAG_INLINE static constexpr status validate_rows(const extents& shape) {
    if (shape.documents == shape.rows) return {};
    return bad_option("a cache holds one sequence for each row, but these rows are packs");
  }
};

template <bool WithNew>
struct cache_length_formula {
  UNJAG_INLINE constexpr std::size_t operator()(const sequence_place& at) const {
    return at.position + (WithNew ? at.length : 0);
  }
};

template <class To, class T, class Along, bool WithNew>
struct cache_length_output : of_cache<sequence_formula<To, T, Along, cache_length_formula<WithNew>>> {
  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  UNJAG_INLINE status validate(const auto& job) const {
    UNJAG_TRY(this->validate_rows(job.layout));
    return validate_ends<T, Along>(job);
  }
};

template <class To, class T, class Along>
struct longest_context_output : token_shaped<To, T, Along> {
  static constexpr bool splits = false;

  static constexpr std::array<std::size_t, 0> shape(const auto& /*layout*/) { return {}; }
  UNJAG_INLINE static status validate(const auto& job) { return validate_ends<T, Along>(job); }
  UNJAG_INLINE static void write(const auto& job, auto out) { *out = cast_to<T>(job.layout.position_end); }
};

}  // namespace detail

/// `[B]`: the tokens of each row that were cached before this step.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto past_lengths(To /*to*/, Along /*along*/) {
  return detail::cache_length_output<To, detail::element_for<T, To, std::int32_t>, Along, false>();
}

/// `[B]`: the cached tokens of each row, and those of this step.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto context_lengths(To /*to*/, Along /*along*/) {
  return detail::cache_length_output<To, detail::element_for<T, To, std::int32_t>, Along, true>();
}

/// `[]`: the greatest of `context_lengths`.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto max_context_length(To /*to*/, Along /*along*/) {
  return detail::longest_context_output<To, detail::element_for<T, To, std::int32_t>, Along>{};
}

}  // namespace unjag
