// Masks whose keys are the slots of a dense cache, once it has taken the step's tokens.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "../../source/aligned.hpp"
#include "../layout/sizes.hpp"
#include "cache.hpp"
#include "masks.hpp"

namespace unjag {

/// The keys of a mask. State where the cache puts a step's tokens: either `side` or `filled`.
struct key_options {
  detail::size_option
      width{};  ///< exactly this many keys, such as a static cache has; by default as many as are needed
  detail::size_option multiple_of{};
  detail::size_option window{};  ///< a query sees only this many positions, its own included
  /// The cache keeps each row's tokens together, with its free slots on this side. With `right`, a token's slot is its
  /// position.
  std::optional<unjag::side> side{};
  /// The cache appends the whole step, padding too, behind this many slots, as those of transformers do.
  detail::size_option filled{};
};

namespace detail {

template <class O, class Along>
concept masks_cache_of = same_anchor<typename O::along, Along> && O::needs_padding;

/// `Held`, unless it is void, marks the filled slots that hold a row's tokens.
template <class Held>
struct held_slots {
  static_assert(about<(std::same_as<typename Held::kind, ragged<element_of<Held>>> && std::integral<element_of<Held>>),
                      typename Held::key>,
                "unjag: the slots that a row holds are a ragged field of integers, as key_mask writes them");
  using reads = field_list<Held>;
};

template <>
struct held_slots<void> {
  using reads = field_list<>;
};

template <class To, class T, class Along, class Held>
struct keyed_output : of_cache<token_shaped<To, T, Along>>, held_slots<Held> {
  static constexpr bool counts = true;
  static constexpr bool needs_padding = true;
  static constexpr bool has_held = !std::is_void_v<Held>;

  mask_values<T> values;
  key_options keys;
  width_rule own_rule = rule_from(keys);

  constexpr status check_options(const auto& outputs) const {
    if (has_held && !keys.filled.stated()) return bad_option("a field of held slots needs `filled`");
    if (keys.side.has_value() == keys.filled.stated())
      return bad_option(
          "state one of: `filled`, the slots in use, for transformers' caches, which append padding too; `side` right "
          "if a token's slot is its position; `side` left if each row ends in the last slot");
    bool differs = false;
    for_each_output(outputs, [&]<class O>([[maybe_unused]] const O& other) {
      if constexpr (masks_cache_of<O, Along>)
        differs |= *keys.width != *other.keys.width || keys.side != other.keys.side ||
                   *keys.filled != *other.keys.filled ||
                   keys.multiple_of.value_or(1) != other.keys.multiple_of.value_or(1);
    });
    if (differs) return bad_option("masks over one cache must state the same width, multiple_of, side and filled");
    UNJAG_TRY(own_rule.validate());
    if (!positive_if_stated(keys.window) || !positive_if_stated(keys.width))
      return bad_option("width and window must be at least 1");
    if (!keys.filled.valid()) return bad_option("filled must not be negative");
    return values.validate();
  }

  [[nodiscard]] constexpr std::size_t own_extent(const extents& axis, std::size_t /*count*/) const {
    if (!keys.side) return own_rule(saturating_add(*keys.filled, axis.width));
    // A padding query needs a key to see.
    return own_rule(larger(axis.position_end, smaller<std::size_t>(axis.width, 1)));
  }

  status validate(const auto& job) const {
    static_assert(about<!decltype(job.layout)::flat, typename To::key>,
                  "unjag: a mask over the cache needs padded rows");
    UNJAG_TRY(this->validate_rows(job.layout));
    if (!keys.side) return validate_appended(job);
    if (job.layout.position_end <= job.layout.own) return {};
    const error found = first_beyond<Along>(job, job.layout.own);
    return too_many_keys(job.layout.own, found.actual).at(Along::name, found.row);
  }

  static error too_many_keys(std::size_t width, auto needed) {
    return fault(errc::too_long, "%a keys don't fit a width of %e", width, needed);
  }

  status validate_appended(const auto& job) const {
    const std::size_t needed = saturating_add(*keys.filled, job.layout.width);
    if (needed > job.layout.own) return too_many_keys(job.layout.own, needed).at(Along::name);
    const auto column = job.column(Along{});
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      const std::size_t cached = segment_at(column, row).position;
      if constexpr (has_held) {
        std::size_t held = 0;
        for_each_held(job, row, overflowed, [&](std::size_t /*slot*/) { ++held; });
        UNJAG_TRY(validate_kept(cached, held).at(Held::name, job.source_row(row)));
      } else {
        UNJAG_TRY(validate_kept(cached, smaller(cached, *keys.filled)).at(Along::name, job.source_row(row)));
        // No later step could tell from lengths that the gap is there, so the step that makes it is refused.
        const std::size_t fed = row_length(column, row);
        if (fed < job.layout.width && (cached != 0 || (fed != 0 && job.layout.side == side::right))) {
          return fault(errc::invalid_option,
                       "%a tokens in a width of %e leave padding behind the row's tokens in the cache; give the mask a "
                       "field of held slots",
                       job.layout.width, fed)
              .at(Along::name, job.source_row(row));
        }
      }
    }
    return {};
  }

  /// A cache may have dropped what no window reaches.
  status validate_kept(std::size_t cached, std::size_t kept) const {
    if (kept <= cached && kept >= smaller(cached, keys.window.value_or(overflowed) - 1)) return {};
    return fault(errc::misaligned, "%e tokens are cached, but %a of the filled slots hold one", cached, kept);
  }

  /// The slots of a row's last `most` cached tokens, if a field has them.
  void for_each_held([[maybe_unused]] const auto& job, [[maybe_unused]] std::size_t row,
                     [[maybe_unused]] std::size_t most, [[maybe_unused]] auto visit) const {
    if constexpr (has_held) {
      const auto held = job.column(Held{})[row];
      for (std::size_t slot = smaller<std::size_t>(held.size(), *keys.filled); slot-- != 0 && most != 0;) {
        if (!held[slot]) continue;
        visit(slot);
        --most;
      }
    }
  }

  /// A row's keys that lie together: from slot `first`, `cached` old ones and then `fed` new ones.
  struct run {
    std::size_t first, cached, fed;
  };

  /// It stays inside what was measured.
  constexpr run run_of(const auto& job, std::size_t row) const {
    const auto column = job.column(Along{});
    const std::size_t position = segment_at(column, row).position;
    const std::size_t length = smaller(row_length(column, row), job.layout.width);
    if (keys.side) {
      const std::size_t cached = smaller(position, job.layout.own);
      const std::size_t fed = smaller(length, job.layout.own - cached);
      return {lead(*keys.side, job.layout.own, cached + fed), cached, fed};
    }
    const std::size_t cached = has_held ? 0 : smaller(position, *keys.filled);
    return {*keys.filled - cached + lead(job.layout.side, job.layout.width, length), cached, length};
  }

  /// The column of the first of `count`.
  static constexpr std::size_t lead(side padding, std::size_t columns, std::size_t count) {
    return padding == side::left ? columns - count : 0;
  }

  /// Adds the last `most` of a row's held slots to a query's keys.
  void let_see_held(const auto& job, auto out, std::size_t query, std::size_t row, std::size_t most) const {
    for_each_held(job, row, most, [&](std::size_t slot) { out[query * job.layout.own + slot] = values.attend; });
  }

  /// `seen` is the first query's keys, and `growth` what each later one adds to their start and count.
  void let_see(const auto& job, auto out, consecutive queries, consecutive seen, consecutive growth = {}) const {
    kernel::fill_band(out + queries.first * job.layout.own,
                      {queries.count, job.layout.own, seen, growth, values.attend, values.ignore});
  }
};

template <class To, class T, class Along, class Held>
struct key_mask_output : keyed_output<To, T, Along, Held> {
  static constexpr auto shape(const auto& layout) { return std::array{layout.rows, layout.own}; }

  constexpr status check_options(const auto& outputs) const {
    UNJAG_TRY(key_mask_output::keyed_output::check_options(outputs));
    return this->keys.window.stated() ? bad_option("a window depends on the query; give it to cached_mask") : status();
  }

  void write(const auto& job, auto out) const {
    for (std::size_t row = job.rows.first; row < job.rows.end(); ++row) {
      const auto own = this->run_of(job, row);
      this->let_see(job, out, {row, 1}, {own.first, own.cached + own.fed});
      this->let_see_held(job, out, row, row, overflowed);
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
template <class To, class T, class Along, class Held, class... Parents>
struct cached_mask_output : keyed_output<To, T, Along, Held> {
  using reads = decltype(field_list<Parents...>{} | typename held_slots<Held>::reads{});

  static constexpr auto shape(const auto& layout) {
    return std::array<std::size_t, 4>{layout.rows, 1, layout.width, layout.own};
  }

  status validate(const auto& job) const {
    status outcome = cached_mask_output::keyed_output::validate(job);
    (void)(outcome.ok() && ... && succeeds(outcome, validate_tree<Along, Parents>(job)));
    return outcome;
  }

  void write(const auto& job, auto out) const {
    const std::size_t queries = job.layout.width;
    const std::size_t columns = job.layout.own;
    const std::size_t window = this->keys.window.value_or(overflowed);
    for (std::size_t row = job.rows.first; row < job.rows.end(); ++row) {
      const auto own = this->run_of(job, row);
      const std::size_t first_new = own.first + own.cached;
      const std::size_t query = row * queries + this->lead(job.layout.side, queries, own.fed);
      // A query with no key makes softmax return NaN.
      const std::size_t padding = job.layout.side == side::left ? row * queries : query + own.fed;
      this->let_see(job, out, {padding, queries - own.fed}, {smaller(own.first, columns - 1), 1}, {});
      if constexpr (sizeof...(Parents) == 0) {
        const std::size_t growing = smaller(larger(window, own.cached) - own.cached, own.fed);
        this->let_see(job, out, {query, growing}, {own.first, own.cached + 1}, {0, 1});
        this->let_see(job, out, {query + growing, own.fed - growing}, {first_new + growing + 1 - window, window},
                      {1, 0});
        for (std::size_t i = 0; i < growing; ++i) this->let_see_held(job, out, query + i, row, window - i - 1);
      } else {
        const auto parents = (job.column(Parents{})[row], ...);
        for (std::size_t i = 0; i < own.fed; ++i) {
          const auto for_each_ancestor = [&](auto visit) {
            std::size_t seen = 0;
            for (auto at = static_cast<std::ptrdiff_t>(i); at >= 0 && seen < window; ++seen) {
              visit(static_cast<std::size_t>(at));
              at = parent_of(parents, static_cast<std::size_t>(at));
            }
            return seen;
          };
          const std::size_t room = window - for_each_ancestor(ignore_all{});
          const std::size_t cached = smaller(own.cached, room);
          this->let_see(job, out, {query + i, 1}, {first_new - cached, cached}, {});
          this->let_see_held(job, out, query + i, row, room);
          for_each_ancestor([&](std::size_t at) { out[(query + i) * columns + first_new + at] = this->values.attend; });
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

  void write(const auto& job, auto out) const {
    const auto parents = job.column(Parents{});
    const auto on_tokens = [&](const piece& part, const place& at) {
      const auto row = out + (at.cell - at.token);
      for (std::size_t i = at.token; i < at.token + part.length; ++i) {
        const std::ptrdiff_t parent = parent_of(parents[at.line], i);
        row[i] = parent < 0 ? cast_to<T>(part.position)
                            : cast_to<T>(cast_to<std::int64_t>(row[static_cast<std::size_t>(parent)]) + 1);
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
  return detail::key_mask_output<To, detail::element_for<T, To>, Along, void>{
      {{}, {}, detail::mask_values(values), keys}};
}

/// The same for a cache with gaps. `held` is 1 on each filled slot that has a token of the row: the last step's mask.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Held>
constexpr auto key_mask(To /*to*/, Along /*along*/, Held /*held*/, key_options keys = {},
                        const mask_options<detail::element_for<T, To>>& values = {}) {
  return detail::key_mask_output<To, detail::element_for<T, To>, Along, Held>{
      {{}, {}, detail::mask_values(values), keys}};
}

/// `[B, 1, L, keys]`: a token sees its row's cache, and the new tokens up to itself. Padding sees one key.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto cached_mask(To /*to*/, Along /*along*/, key_options keys = {},
                           const mask_options<detail::element_for<T, To, float>>& values = {}) {
  return detail::cached_mask_output<To, detail::element_for<T, To, float>, Along, void>{
      {{}, {}, detail::pair_mask_values(values), keys}};
}

/// The same for a cache with gaps. `held` is the last step's `key_mask`.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Held>
constexpr auto cached_mask(To /*to*/, Along /*along*/, Held /*held*/, key_options keys = {},
                           const mask_options<detail::element_for<T, To, float>>& values = {}) {
  return detail::cached_mask_output<To, detail::element_for<T, To, float>, Along, Held>{
      {{}, {}, detail::pair_mask_values(values), keys}};
}

/// `cached_mask` for speculative decoding: of the new tokens, each sees only itself and its ancestors. `parents` has
/// the index of each one's parent among them, or -1.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Parents>
constexpr auto tree_mask(To /*to*/, Along /*along*/, Parents /*parents*/, key_options keys = {},
                         const mask_options<detail::element_for<T, To, float>>& values = {}) {
  return detail::cached_mask_output<To, detail::element_for<T, To, float>, Along, void, Parents>{
      {{}, {}, detail::pair_mask_values(values), keys}};
}

/// The same for a cache with gaps. `held` is the last step's `key_mask`, with 0 for the drafts that were rejected.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Parents,
          detail::any_field Held>
constexpr auto tree_mask(To /*to*/, Along /*along*/, Parents /*parents*/, Held /*held*/, key_options keys = {},
                         const mask_options<detail::element_for<T, To, float>>& values = {}) {
  return detail::cached_mask_output<To, detail::element_for<T, To, float>, Along, Held, Parents>{
      {{}, {}, detail::pair_mask_values(values), keys}};
}

/// The positions for `tree_mask`: the cached tokens plus each one's depth; 0 on padding.
template <class T = void, detail::any_field To, detail::any_field Along, detail::any_field Parents>
constexpr auto tree_positions(To /*to*/, Along /*along*/, Parents /*parents*/) {
  return detail::tree_position_output<To, detail::element_for<T, To>, Along, Parents>{};
}

}  // namespace unjag
