// What a decoder's step needs to know of each row's cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../output.hpp"

namespace unjag {
namespace detail {

/// The positions that a row feeds: `first` tokens are cached, and its context ends at `end()`.
template <class C>
UNJAG_INLINE constexpr consecutive fed_positions(const C& column, std::size_t row) {
  return {segment_at(column, row).position, row_length(column, row)};
}

/// An output with a value for each row's cache.
template <class To, class T, class Along>
struct cache_output : sequence_output<To, T, Along> {
  static_assert(about<token_kind<typename Along::kind>, typename Along::key>,
                "unjag: a cache holds one list of tokens for each row");

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  static constexpr status validate_rows(const auto& job) {
    if (job.layout.documents == job.layout.rows) return {};
    return bad_option("a cache holds one sequence for each row, but these rows are packs");
  }

  /// `out[row] = value(its fed positions)`
  UNJAG_INLINE static void write_each(const auto& job, T* __restrict out, auto value) {
    const auto column = job.column(Along{});
    for (std::size_t row = job.rows.first, end = job.rows.end(); row < end; ++row) {
      out[row] = static_cast<T>(value(fed_positions(column, row)));
    }
  }
};

template <class To, class T, class Along, bool WithNew>
struct cache_length_output : cache_output<To, T, Along> {
  constexpr status validate(const auto& job) const {
    UNJAG_TRY(this->validate_rows(job));
    return validate_ends<Along>(job, validate_count<T, std::size_t>);
  }

  UNJAG_FLATTEN void write(const auto& job, T* out) const {
    this->write_each(job, out, [](consecutive fed) { return WithNew ? fed.end() : fed.first; });
  }
};

template <class To, class T, class Along>
struct longest_context_output : sequence_output<To, T, Along> {
  static constexpr bool splits = false;

  static constexpr std::array<std::size_t, 0> shape(const auto& /*layout*/) { return {}; }
  constexpr status validate(const auto& job) const { return validate_ends<Along>(job, validate_count<T, std::size_t>); }
  void write(const auto& job, T* out) const { *out = static_cast<T>(job.layout.position_end); }
};

template <class To, class T, class Along>
struct logits_output : sequence_output<To, T, Along> {
  static constexpr bool splits = false;
  static constexpr bool has_own_extent = true;
  static constexpr bool prefers_flat = true;

  static constexpr auto shape(const auto& layout) { return std::array{layout.own}; }

  result<std::size_t> own_extent(const auto& job) const { return count_endings(job, ignore_all{}); }

  constexpr status validate(const auto& job) const {
    return validate_count<T>(larger<std::size_t>(element_count(job.layout.per_token()), 1) - 1);
  }

  void write(const auto& job, T* out) const {
    count_endings(job, [out](std::size_t index, std::size_t cell) { out[index] = static_cast<T>(cell); });
  }

 private:
  /// Calls `visit(the number of its sequence, its last cell)` for each run of a sequence that ends.
  static std::size_t count_endings(const auto& job, auto visit) {
    std::size_t found = 0;
    job.for_each_block(Along{}, [&](const auto& runs) {
      std::size_t count = found;
      for (std::size_t run = 0, size = runs.size(); run < size; ++run) {
        if (runs.length(run) == 0 || runs.tag(run).continues()) continue;
        count += runs.membership(run).offset == 0 ? 1U : 0U;
        visit(count - 1, runs.cell(run) + runs.length(run) - 1);
      }
      found = count;
    });
    return found;
  }
};

}  // namespace detail

/// `[B]`: the tokens of each row that were cached before this step.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto past_lengths(To /*to*/, Along /*along*/) {
  return detail::cache_length_output<To, detail::element_for<T, To, std::int32_t>, Along, false>{};
}

/// `[B]`: the cached tokens of each row, and those of this step.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto context_lengths(To /*to*/, Along /*along*/) {
  return detail::cache_length_output<To, detail::element_for<T, To, std::int32_t>, Along, true>{};
}

/// `[]`: the greatest of `context_lengths`.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto max_context_length(To /*to*/, Along /*along*/) {
  return detail::longest_context_output<To, detail::element_for<T, To, std::int32_t>, Along>{};
}

/// The last token of each sequence that ends in this step, in order, as an index into the flattened tokens.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto logits_indices(To /*to*/, Along /*along*/) {
  return detail::logits_output<To, detail::element_for<T, To>, Along>{};
}

}  // namespace unjag
