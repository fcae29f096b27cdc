// Outputs as formulas: of a token, of a sequence, or as a running total. The built-in outputs are written with these.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../../kernel/copy.hpp"
#include "arguments.hpp"
#include "checks.hpp"

namespace unjag {

/// What a formula knows of a token. `Index` has 64 bits if the output's elements do, and otherwise 32.
template <class Value, class Index>
struct token_info {
  Value value;     ///< the field's own, if its items are single values
  Index position;  ///< in its sequence, cached tokens included
  Index offset;    ///< among the tokens that the batch holds of its document
  Index document;  ///< within its row, or within a flat batch
  int part;        ///< of a `join`
  bool special;    ///< the pattern of a `join` added it
};

namespace detail {

/// The `value` of a token whose items aren't single values.
struct no_value {};

/// Small integers are promoted, as in any expression. Vectors of one width compile best.
template <class Kind, class T = typename Kind::element_type>
using token_value = std::conditional_t<leaf_of<Kind>::stride != 1 || run_time_kind<Kind>, no_value,
                                       std::conditional_t<kernel::integer<T> && sizeof(T) < sizeof(int), int, T>>;

template <class T>
using index_for = std::conditional_t<(sizeof(T) > 4), std::int64_t, std::int32_t>;

/// A value for each token: `formula(token, a row of each of the fields)`. An array of `Count` values adds a last axis,
/// which `Planar` moves before the tokens'.
template <class To, class T, class Along, class Formula, class Fields = field_list<>, std::size_t Count = 0,
          bool Planar = false>
struct token_formula : token_shaped<To, T, Along> {
  static constexpr per written = per::token;
  static constexpr std::size_t per_cell = larger<std::size_t>(Count, 1);
  static constexpr bool planar = Planar;
  using index = index_for<T>;
  using reads = Fields;

  Formula formula;
  option<T> pad;

  constexpr token_formula(Formula each, option<T> padding) : formula(std::move(each)), pad(padding) {}

  static constexpr auto shape(const auto& layout) {
    if constexpr (Count == 0) {
      return layout.per_token();
    } else {
      auto all = extended(layout.per_token(), Count);
      if (Planar) std::swap(all[all.size() - 2], all.back());
      return all;
    }
  }

  constexpr status check_options(const auto& /*outputs*/) const { return validate_values(pad); }
};

template <class T>
struct constant {
  T value{};
  UNJAG_INLINE constexpr T operator()(const auto&... /*anything*/) const { return value; }
};

/// A value for each sequence: `formula(sequence_place, a row of each of the fields)`.
template <class To, class T, class Along, class Formula, class Fields = field_list<>, std::size_t Count = 0>
struct sequence_formula : token_shaped<To, T, Along> {
  static constexpr per written = per::sequence;
  using reads = Fields;

  Formula formula{};
  option<T> pad;

  constexpr sequence_formula() = default;
  constexpr explicit sequence_formula(Formula each, option<T> padding = {}) : formula(std::move(each)), pad(padding) {}

  static constexpr auto shape(const auto& layout) {
    if constexpr (Count == 0) {
      return layout.per_sequence();
    } else {
      return extended(layout.per_sequence(), Count);
    }
  }

  constexpr status check_options(const auto& /*outputs*/) const { return validate_values(pad); }

  UNJAG_INLINE bool write_sequence(const sequence_place& at, counter& /*own*/, auto out, const auto&... values) const {
    if constexpr (Count == 0) {
      out[at.number] = cast_to<T>(formula(at, values...));
    } else {
      std::size_t next = at.number * Count;
      for (const auto& one : formula(at, values...)) out[next++] = cast_to<T>(one);
    }
    return true;
  }

  UNJAG_INLINE void write_added(consecutive some, std::size_t /*own*/, auto out) const {
    constexpr std::size_t each = larger<std::size_t>(Count, 1);
    kernel::fill_few(out + some.first * each, *pad, some.count * each);
  }
};

/// 0, then the total of `formula(sequence_place, a row of each of the fields)` after each document.
template <class To, class T, class Along, class Formula, class Fields = field_list<>>
struct total_formula : token_shaped<To, T, Along> {
  static constexpr per written = per::document;
  static constexpr bool counts = true;
  static constexpr bool splits = false;
  using reads = Fields;

  Formula formula{};

  constexpr total_formula() = default;
  constexpr explicit total_formula(Formula each) : formula(std::move(each)) {}

  static constexpr auto shape(const auto& layout) { return std::array{saturating_add(layout.documents, 1)}; }

  UNJAG_INLINE status measure_sequence(const sequence_place& at, std::size_t& total, const auto&... values) const {
    total += static_cast<std::size_t>(formula(at, values...));
    return {};
  }

  constexpr status validate(const auto& job) const { return validate_count<T>(job.layout.own); }

  UNJAG_INLINE bool write_sequence(sequence_place at, counter& total, auto out, const auto&... values) const {
    at.column = 0;  // as when it was measured
    out[at.number + 1] = element(total.at += static_cast<std::size_t>(formula(at, values...)));
    return true;
  }

  UNJAG_INLINE static void write_added(consecutive some, std::size_t total, auto out) {
    kernel::fill_few(out + some.first + 1, element(total), some.count);
  }

  static void write(const auto& /*job*/, auto out) { *out = T{}; }

 private:
  UNJAG_INLINE static constexpr T element(std::size_t total) { return cast_to<T>(static_cast<std::ptrdiff_t>(total)); }
};

}  // namespace detail
}  // namespace unjag
