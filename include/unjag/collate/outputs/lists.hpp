// Outputs to which each sequence adds any number of entries, such as the indices of the tokens that get logits.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>

#include "../forms/formula.hpp"
#include "../layout/sizes.hpp"

namespace unjag {

/// Which sequences get logits.
struct logits_options {
  bool every_row = false;  ///< also those that go on in a later step, or feed nothing, as vLLM takes them
};

namespace detail {

template <class To, class T, class Along>
struct list_output : token_shaped<To, T, Along> {
  static constexpr per written = per::document;
  static constexpr bool counts = true;
  static constexpr bool splits = false;

  long_rule own_rule{};
  T filler{};  ///< 0 is safe to gather with

  static constexpr auto shape(const auto& layout) { return std::array{layout.own}; }
  static constexpr void write_added(consecutive /*documents*/, std::size_t /*count*/, auto /*out*/) {}

  [[nodiscard]] UNJAG_INLINE constexpr std::size_t own_extent(const extents& /*axis*/, std::size_t entries) const {
    return own_rule(entries);
  }

  UNJAG_INLINE static status validate_entries(const auto& job) {
    if (job.counted <= job.layout.own) return {};
    return fault(errc::too_long, "%a entries don't fit a size of %e", job.layout.own, job.counted);
  }

  UNJAG_INLINE void write(const auto& job, auto out) const {
    kernel::fill_few(out + job.counted, filler, job.layout.own - job.counted);
  }
};

/// Without `Last`, a sequence has one entry. With `Rows`, an entry is its source row in place of its index.
template <class To, class T, class Along, bool Rows, class... Last>
struct logits_output : list_output<To, T, Along> {
  static_assert((about<(scalar_kind<typename Last::kind> && std::integral<element_of<Last>>), typename Last::key> &&
                 ...),
                "unjag: the number of tokens that get logits is a field declared as a scalar integer");

  static constexpr bool prefers_flat = true;
  using reads = field_list<Last...>;

  logits_options options;

  UNJAG_INLINE status measure_sequence(const sequence_place& at, std::size_t& count, auto... last) const {
    if (((std::cmp_less(+last, 0) || (at.length != 0 && entries(at, last) > at.length)) || ...)) [[unlikely]] {
      return fault(errc::out_of_range, "the last %a tokens get logits, but the step feeds %e", at.length,
                   (0 + ... + last))
          .at(std::string_view(Last::name...));
    }
    count += entries(at, last...);
    return {};
  }

  UNJAG_INLINE static status measure_row(const auto& rows, std::size_t row, std::size_t& /*count*/)
    requires(Rows && sizeof(T) < sizeof(std::size_t))
  {
    return validate_stretches<Along>(rows, row, [&](const piece& part) {
      return validate_count<T>(part.origin(0, rows.source_row(row)).source_row);
    });
  }

  UNJAG_INLINE status validate(const auto& job) const {
    UNJAG_TRY(this->validate_entries(job));
    return validate_count<T>(Rows ? 0 : larger<std::size_t>(element_count(job.layout.per_token()), 1) - 1);
  }

  UNJAG_INLINE bool write_sequence(const sequence_place& at, counter& count, auto out, auto... last) const {
    const std::size_t own = entries(at, last...);
    if (own > count.end - count.at) return false;
    const bool idle = own > at.length || (Rows && !at.ends);
    for (std::size_t i = 0; i != own; ++i)
      out[count.at++] = idle ? this->filler : cast_to<T>(Rows ? at.source_row : at.cell + at.length - own + i);
    return true;
  }

 private:
  [[nodiscard]] UNJAG_INLINE std::size_t entries(const sequence_place& at, std::integral auto last) const {
    const auto wanted = static_cast<std::size_t>(smaller<std::uint64_t>(static_cast<std::uint64_t>(last), overflowed));
    if (at.length == 0) return options.every_row ? smaller<std::size_t>(wanted, 1) : 0;
    return at.ends || options.every_row ? wanted : 0;
  }
  [[nodiscard]] UNJAG_INLINE std::size_t entries(const sequence_place& at) const { return entries(at, 1); }
};

}  // namespace detail

/// The last token of each sequence that ends in this step, in order, as an index into the flattened tokens. With
/// `every_row`, a row that feeds nothing has the index 0.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto logits_indices(To /*to*/, Along /*along*/, logits_options options = {}) {
  return detail::logits_output<To, detail::element_for<T, To>, Along, false>{{}, options};
}

/// The same for the `last` few tokens of each, as verifying drafts needs. `last` is an integer field.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Last>
constexpr auto logits_indices(To /*to*/, Along /*along*/, Last /*last*/, logits_options options = {}) {
  return detail::logits_output<To, detail::element_for<T, To>, Along, false, Last>{{}, options};
}

/// For each entry of `logits`, the source row that gets its result. It is -1 for an entry that none should get: one
/// that fills the list, or is for a row that goes on in a later step or feeds nothing.
template <class T = void, detail::any_field To, class Name, class Index, class Along, class... Last>
  requires std::signed_integral<detail::element_for<T, To>>
constexpr auto source_rows(To /*to*/, const detail::logits_output<Name, Index, Along, false, Last...>& logits) {
  return detail::logits_output<To, detail::element_for<T, To>, Along, true, Last...>{{{}, logits.own_rule, -1},
                                                                                     logits.options};
}

/// Grows `logits_indices` or `page_indices` with zeros, as a captured graph needs.
template <output O>
  requires std::derived_from<O, detail::list_output<typename O::field, typename O::element_type, typename O::along>>
constexpr auto with_size(O list, const row_options& options) {
  list.own_rule = detail::rule_from(options);
  return list;
}

}  // namespace unjag
