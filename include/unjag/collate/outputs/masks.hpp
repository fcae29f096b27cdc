// Masks come from lengths, never from comparing with the pad value.
#pragma once

#include <cstddef>

#include "../output.hpp"

namespace unjag {

/// A mask's two values. For a mask that is added to scores, pass `additive` instead.
template <element T>
struct mask_options {
  detail::option<T> attend{};  ///< 1 by default
  detail::option<T> ignore{};  ///< 0 by default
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

template <class To, class T, class Along>
struct mask_output : sequence_output<To, T, Along> {
  using painted = any_on_axis;

  mask_options<T> options;

  [[nodiscard]] constexpr T attend() const { return options.attend.value_or(static_cast<T>(1)); }
  constexpr status validate(const auto& /*job*/) const { return validate_values(options.attend, options.ignore); }

  UNJAG_INLINE void paint_runs(const auto& runs, const auto& canvas) const {
    canvas.paint(runs, *options.ignore, uniform<T>{attend()});
  }

  /// Turns on one cell of each row from `first` on.
  template <form Form>
  void keep_alive(std::size_t first, const layout<Form>& shape, const auto& canvas) const {
    for (std::size_t row = first; row < shape.rows && shape.width != 0; ++row) {
      canvas.dab(row, row * shape.width + (shape.side == side::left ? shape.width - 1 : 0), attend());
    }
  }
};

/// Consecutive queries, each of which sees one range of keys.
template <class T>
struct key_ranges {
  T attend;
  std::size_t queries;
  consecutive first;   ///< the cells of the first query's keys
  consecutive growth;  ///< what each later query adds to their start and to their count

  [[nodiscard]] UNJAG_INLINE std::size_t size() const { return queries; }
  UNJAG_INLINE kernel::stroke<kernel::fill<T>> operator[](std::size_t query) const {
    return {{attend}, first.first + query * growth.first, first.count + query * growth.count};
  }
};

template <class To, class T, class Along, bool Causal>
struct pair_mask_output : sequence_output<To, T, Along> {
  mask_options<T> options;

  static constexpr auto shape(const auto& layout) {
    const std::size_t tokens = layout.per_token().back();
    return std::array<std::size_t, 4>{layout.flat ? 1 : layout.lines(), 1, tokens, tokens};
  }

  constexpr status validate(const auto& /*job*/) const { return validate_values(options.attend, options.ignore); }

  void write(const auto& job, T* out) const {
    const std::size_t width = shape(job.layout)[3];
    const T attend = options.attend.value_or(static_cast<T>(1));
    const auto let_see = [&](consecutive queries, std::size_t keys, consecutive growth) {
      if (queries.count == 0) return;
      const std::size_t line = queries.first * width;
      job.paint_grid(kernel::grid<T>{out, line, width, *options.ignore},
                     key_ranges<T>{attend, queries.count, {line + queries.first % width, keys}, growth});
    };
    job.for_each_document(Along{}, [&](const piece& /*head*/, const place& at, std::size_t length) {
      let_see({at.cell, length}, Causal ? 1 : length, {width, Causal ? 1 : 0});
    });
    // Padding sees itself: a query with no key makes softmax return NaN.
    job.for_each_segment(Along{}, ignore_all{},
                         [&](std::size_t cell, std::size_t count) { let_see({cell, count}, 1, {width + 1, 0}); });
  }
};

}  // namespace detail

/// Mask options for adding to scores: 0, and the lowest finite value.
inline constexpr detail::additive_values additive{};

/// 1 on the tokens of `along`, 0 on its padding.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto mask(To /*to*/, Along /*along*/, const mask_options<detail::element_for<T, To>>& options = {}) {
  return detail::mask_output<To, detail::element_for<T, To>, Along>{{}, options};
}

template <class T = void, detail::any_field Along>
constexpr auto mask(Along along) {
  static_assert(detail::about<false, typename Along::key>,
                "unjag: a mask needs a name of its own: mask(unjag::named<\"attention_mask\">, tokens)");
  return mask<T>(named<"attention_mask">, along);
}

/// `[B, 1, L, L]`: a token sees its own document, up to itself.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto causal_mask(To /*to*/, Along /*along*/, const mask_options<detail::element_for<T, To>>& options = {}) {
  return detail::pair_mask_output<To, detail::element_for<T, To>, Along, true>{{}, options};
}

/// `[B, 1, L, L]`, block-diagonal: a token sees all of its own document.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto document_mask(To /*to*/, Along /*along*/, const mask_options<detail::element_for<T, To>>& options = {}) {
  return detail::pair_mask_output<To, detail::element_for<T, To>, Along, false>{{}, options};
}

}  // namespace unjag
