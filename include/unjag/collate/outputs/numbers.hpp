// A number for each token, from where it lies: its position, its document, its part.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../source/parts.hpp"
#include "../forms/formula.hpp"

namespace unjag {

/// Where a count starts, and what it gives padding.
template <element T>
struct count_options {
  detail::option<std::int64_t> start = 0;  ///< the first number
  detail::option<T> value{};               ///< on padding
};

namespace detail {

/// `start + count`, which is known to fit the element type.
template <class Index>
UNJAG_INLINE constexpr Index counted_from(std::int64_t start, Index count) {
  using wrapping = std::make_unsigned_t<Index>;
  return static_cast<Index>(static_cast<wrapping>(start) + static_cast<wrapping>(count));
}

struct position_formula {
  std::int64_t start;
  UNJAG_INLINE constexpr auto operator()(auto token) const { return counted_from(start, token.position); }
};

struct document_formula {
  std::int64_t start;
  UNJAG_INLINE constexpr auto operator()(auto token) const { return counted_from(start, token.document); }
};

struct part_formula {
  UNJAG_INLINE constexpr int operator()(auto token) const { return token.part; }
};

struct special_formula {
  UNJAG_INLINE constexpr bool operator()(auto token) const { return token.special; }
};

template <class To, class T, class Along, class Formula>
struct counting_output : token_formula<To, T, Along, Formula> {
  count_options<T> options;

  constexpr counting_output(const count_options<T>& given, std::int64_t usual_pad)
      : counting_output::token_formula({*given.start},
                                       given.value.value_or(cast_to<T>(fits<T>(usual_pad) ? usual_pad : 0))),
        options(given) {}

  constexpr status check_options(const auto& /*outputs*/) const {
    UNJAG_TRY(validate_values(options.start, options.value));
    return validate_count<T>(*options.start);
  }
};

template <class To, class T, class Along>
struct position_output : counting_output<To, T, Along, position_formula> {
  using position_output::counting_output::counting_output;

  UNJAG_INLINE status validate(const auto& job) const {
    return validate_ends<T, Along>(job, larger(this->formula.start, lowest<std::int64_t> + 1) - 1);
  }
};

template <class To, class T, class Along>
struct document_id_output : counting_output<To, T, Along, document_formula> {
  using document_id_output::counting_output::counting_output;

  UNJAG_INLINE status validate(const auto& job) const {
    if ((!job.layout.flat || job.layout.width != job.layout.tokens) && !this->options.value.stated() && !fits<T>(-1))
      return bad_option("give a pad value: -1 doesn't fit");
    const status outcome = validate_ids(job.layout.documents);
    if constexpr (!decltype(job.layout)::flat) {  // ids start again in each row, so look closer
      if (!outcome)
        return job.first_error(Along{},
                               [&](const piece& /*part*/, const place& at) { return validate_ids(at.document + 1); });
    }
    return outcome;
  }

 private:
  [[nodiscard]] constexpr status validate_ids(std::size_t count) const {
    const std::int64_t steps = clamp_to_int64(larger<std::size_t>(count, 1) - 1);
    if (this->formula.start > highest<std::int64_t> - steps) return narrowing_fault<T>(highest<std::uint64_t>);
    return validate_count<T>(this->formula.start + steps);
  }
};

template <class To, class T, class Along>
struct type_id_output : token_formula<To, T, Along, part_formula> {
  constexpr type_id_output() : type_id_output::token_formula({}, {}) {}

  static status measure_row(const auto& rows, std::size_t row, std::size_t& /*count*/)
    requires(!fits<T>(part_set::capacity))
  {
    return validate_stretches<Along>(rows, row, [](const piece& part) { return validate_count<T>(part.part); });
  }
};

template <class To, class T, class Along>
struct last_token_output : token_formula<To, T, Along, constant<T>> {
  constexpr last_token_output() : last_token_output::token_formula({}, {}) {}

  static void write(const auto& job, auto out) {
    job.for_each_document(Along{}, [&](const piece& head, const place& at, std::size_t length) {
      if (length != 0 && !head.continues) out[at.cell + length - 1] = cast_to<T>(1);
    });
  }
};

}  // namespace detail

/// Counts from `start` in each document; padding has `start` too, by default.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto positions(To /*to*/, Along /*along*/, const count_options<detail::element_for<T, To>>& options = {}) {
  return detail::position_output<To, detail::element_for<T, To>, Along>(options, *options.start);
}

/// The number of each token's document within its row, or within a flat batch; -1 on padding by default.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto document_ids(To /*to*/, Along /*along*/, const count_options<detail::element_for<T, To>>& options = {}) {
  return detail::document_id_output<To, detail::element_for<T, To>, Along>(options, -1);
}

/// Each token's part of a `join`; 0 on padding.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto type_ids(To /*to*/, Along /*along*/) {
  return detail::type_id_output<To, detail::element_for<T, To>, Along>{};
}

/// 1 on the special tokens that `join` added, and on padding.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto special_mask(To /*to*/, Along /*along*/) {
  using U = detail::element_for<T, To>;
  return detail::token_formula<To, U, Along, detail::special_formula>({}, detail::cast_to<U>(1));
}

/// 1 on the token that ends a document. A prefill chunk has none for a prompt that goes on.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto last_token_mask(To /*to*/, Along /*along*/) {
  return detail::last_token_output<To, detail::element_for<T, To>, Along>{};
}

}  // namespace unjag
