// Masks whose keys are a row's cached tokens and then its new ones, padded on the same side as the queries.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../source/aligned.hpp"
#include "../layout/sizes.hpp"
#include "cache.hpp"
#include "masks.hpp"

namespace unjag {

/// The keys of a mask. There are as many as the longest context has, unless stated.
struct key_options {
  detail::size_option width{};  ///< exactly this, such as the cache's own; a longer context is an error
  detail::size_option multiple_of{};
  detail::size_option window{};  ///< a query sees only this many positions, its own included
};

namespace detail {

template <class O, class Along>
concept masks_cache_of = same_anchor<typename O::along, Along> && O::needs_padding;

template <class To, class T, class Along>
struct keyed_output : of_cache<token_shaped<To, T, Along>> {
  static constexpr bool counts = true;
  static constexpr bool needs_padding = true;

  mask_values<T> values;
  key_options keys;
  width_rule own_rule{keys.multiple_of, keys.width, {}, free_width{}, width_words};

  constexpr status check_options(const auto& outputs) const {
    bool differs = false;
    for_each_output(outputs, [&]<class O>([[maybe_unused]] const O& other) {
      if constexpr (masks_cache_of<O, Along>)
        differs |=
            *keys.width != *other.keys.width || keys.multiple_of.value_or(1) != other.keys.multiple_of.value_or(1);
    });
    if (differs) return bad_option("masks over one cache state different widths or multiples");
    UNJAG_TRY(own_rule.validate());
    if (!positive_if_stated(keys.window) || !positive_if_stated(keys.width))
      return bad_option("width and window must be at least 1");
    return values.validate();
  }

  /// A padding query needs a key to see.
  [[nodiscard]] constexpr std::size_t own_extent(const extents& axis, std::size_t /*count*/) const {
    return own_rule(larger(axis.position_end, smaller<std::size_t>(axis.width, 1)));
  }

  status validate(const auto& job) const {
    static_assert(about<!decltype(job.layout)::flat, typename To::key>,
                  "unjag: a mask over the cache needs padded rows");
    UNJAG_TRY(this->validate_rows(job.layout));
    if (job.layout.position_end <= job.layout.own) return {};
    const error found = first_beyond<Along>(job, job.layout.own);
    return fault(errc::too_long, "%a keys don't fit a width of %e", job.layout.own, found.actual)
        .at(Along::name, found.row);
  }

  /// The positions that a row feeds, as far as they were measured.
  static constexpr consecutive fed_by(const auto& job, std::size_t row) {
    const auto column = job.column(Along{});
    const std::size_t first = smaller(segment_at(column, row).position, job.layout.own);
    return {first, smaller(smaller(row_length(column, row), job.layout.width), job.layout.own - first)};
  }

  /// The column of the first of `count`.
  static constexpr std::size_t lead(const extents& shape, std::size_t columns, std::size_t count) {
    return shape.side == side::left ? columns - count : 0;
  }

  /// `seen` is the first query's keys, and `growth` what each later one adds to their start and count.
  void let_see(const auto& job, T* out, consecutive queries, consecutive seen, consecutive growth = {}) const {
    kernel::fill_band(out + queries.first * job.layout.own,
                      {queries.count, job.layout.own, seen, growth, values.attend, values.ignore});
  }
};

template <class To, class T, class Along>
struct key_mask_output : keyed_output<To, T, Along> {
  static constexpr auto shape(const auto& layout) { return std::array{layout.rows, layout.own}; }

  constexpr status check_options(const auto& outputs) const {
    UNJAG_TRY(key_mask_output::keyed_output::check_options(outputs));
    return this->keys.window.stated() ? bad_option("a window depends on the query; give it to cached_mask") : status();
  }

  void write(const auto& job, T* out) const {
    for (std::size_t row = job.rows.first; row < job.rows.end(); ++row) {
      const std::size_t context = this->fed_by(job, row).end();
      this->let_see(job, out, {row, 1}, {this->lead(job.layout, job.layout.own, context), context});
    }
  }
};

/// Each of a row's new tokens names its parent among the earlier ones, or -1.
template <class Along, class Parents>
status validate_tree(const auto& job) {
  static_assert(about<(std::same_as<typename Parents::kind, ragged<element_of<Parents>>> &&
                       std::signed_integral<element_of<Parents>>),
                      typename Parents::key>,
                "unjag: parents are a ragged field of signed integers");
  const auto parents = job.column(Parents{});
  for (std::size_t row = 0; row < job.rows.count; ++row) {
    const auto own = parents[row];
    status outcome = compare_lengths(own.size(), row_length(job.column(Along{}), row));
    for (std::size_t i = 0; outcome && i < own.size(); ++i) {
      if (own[i] < -1 || std::cmp_greater_equal(own[i], i))
        outcome = fault(errc::out_of_range, "the parent of token %e is %a, which isn't before it", i, own[i]);
    }
    UNJAG_TRY(outcome.at(Parents::name, job.source_row(row)));
  }
  return {};
}

/// An earlier token or -1, even if the row is no longer what was checked.
constexpr std::ptrdiff_t parent_of(const auto& parents, std::size_t token) {
  return token < parents.size() && static_cast<std::uint64_t>(parents[token]) < token
             ? static_cast<std::ptrdiff_t>(parents[token])
             : -1;
}

/// Without `Parents`, each new token follows the one before.
template <class To, class T, class Along, class... Parents>
struct cached_mask_output : keyed_output<To, T, Along> {
  using reads = field_list<Parents...>;

  static constexpr auto shape(const auto& layout) {
    return std::array<std::size_t, 4>{layout.rows, 1, layout.width, layout.own};
  }

  status validate(const auto& job) const {
    status outcome = cached_mask_output::keyed_output::validate(job);
    (void)(outcome.ok() && ... && succeeds(outcome, validate_tree<Along, Parents>(job)));
    return outcome;
  }

  void write(const auto& job, T* out) const {
    const std::size_t queries = job.layout.width;
    const std::size_t columns = job.layout.own;
    const std::size_t window = this->keys.window.value_or(overflowed);
    for (std::size_t row = job.rows.first; row < job.rows.end(); ++row) {
      const consecutive fed = this->fed_by(job, row);
      const std::size_t key = this->lead(job.layout, columns, fed.end());
      const std::size_t query = row * queries + this->lead(job.layout, queries, fed.count);
      // A query with no key makes softmax return NaN.
      const std::size_t padding = job.layout.side == side::left ? row * queries : query + fed.count;
      this->let_see(job, out, {padding, queries - fed.count}, {smaller(key, columns - 1), 1}, {});
      if constexpr (sizeof...(Parents) == 0) {
        const std::size_t growing = smaller(larger(window, fed.first) - fed.first, fed.count);
        this->let_see(job, out, {query, growing}, {key, fed.first + 1}, {0, 1});
        this->let_see(job, out, {query + growing, fed.count - growing},
                      {key + fed.first + growing + 1 - window, window}, {1, 0});
      } else {
        const auto parents = (job.column(Parents{})[row], ...);
        for (std::size_t i = 0; i < fed.count; ++i) {
          const auto for_each_ancestor = [&](auto visit) {
            std::size_t seen = 0;
            for (auto at = static_cast<std::ptrdiff_t>(i); at >= 0 && seen < window; ++seen) {
              visit(static_cast<std::size_t>(at));
              at = parent_of(parents, static_cast<std::size_t>(at));
            }
            return seen;
          };
          const std::size_t cached = smaller(fed.first, window - for_each_ancestor(ignore_all{}));
          this->let_see(job, out, {query + i, 1}, {key + fed.first - cached, cached}, {});
          for_each_ancestor(
              [&](std::size_t at) { out[(query + i) * columns + key + fed.first + at] = this->values.attend; });
        }
      }
    }
  }
};

template <class To, class T, class Along, class Parents>
struct tree_position_output : of_cache<token_shaped<To, T, Along>> {
  using reads = field_list<Parents>;

  status validate(const auto& job) const {
    UNJAG_TRY(this->validate_rows(job.layout));
    UNJAG_TRY(validate_ends<T, Along>(job, -1));
    return validate_tree<Along, Parents>(job);
  }

  void write(const auto& job, T* out) const {
    const auto parents = job.column(Parents{});
    const auto on_tokens = [&](const piece& part, const place& at) {
      T* const row = out + at.cell - at.token;
      for (std::size_t i = at.token; i < at.token + part.length; ++i) {
        const std::ptrdiff_t parent = parent_of(parents[at.line], i);
        row[i] = parent < 0 ? cast_to<T>(part.position) : cast_to<T>(cast_to<std::int64_t>(row[parent]) + 1);
      }
    };
    job.for_each_segment(Along{}, on_tokens,
                         [&](std::size_t cell, std::size_t count) { kernel::fill(out + cell, T{}, count); });
  }
};

}  // namespace detail

/// `[B, keys]`: 1 on each row's cached and new tokens.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto key_mask(To /*to*/, Along /*along*/, key_options keys = {},
                        const mask_options<detail::element_for<T, To>>& values = {}) {
  return detail::key_mask_output<To, detail::element_for<T, To>, Along>{{{}, detail::mask_values(values), keys}};
}

/// `[B, 1, L, keys]`: a token sees its row's cache, and the new tokens up to itself. Padding sees one key.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto cached_mask(To /*to*/, Along /*along*/, key_options keys = {},
                           const mask_options<detail::element_for<T, To, float>>& values = {}) {
  return detail::cached_mask_output<To, detail::element_for<T, To, float>, Along>{
      {{}, detail::pair_mask_values(values), keys}};
}

/// `cached_mask` for speculative decoding: of the new tokens, each sees only itself and its ancestors. `parents` has
/// the index of each one's parent among them, or -1.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Parents>
constexpr auto tree_mask(To /*to*/, Along /*along*/, Parents /*parents*/, key_options keys = {},
                         const mask_options<detail::element_for<T, To, float>>& values = {}) {
  return detail::cached_mask_output<To, detail::element_for<T, To, float>, Along, Parents>{
      {{}, detail::pair_mask_values(values), keys}};
}

/// The positions for `tree_mask`: the cached tokens plus each one's depth; 0 on padding.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Parents>
constexpr auto tree_positions(To /*to*/, Along /*along*/, Parents /*parents*/) {
  return detail::tree_position_output<To, detail::element_for<T, To>, Along, Parents>{};
}

}  // namespace unjag
