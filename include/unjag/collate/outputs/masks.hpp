// Masks come from lengths, never from comparing with the pad value.
#pragma once

#include <cstddef>

#include "../output.hpp"

namespace unjag {

template <element T>
struct mask_options {
  detail::option<T> attend{};  ///< 1 by default
  detail::option<T> ignore{};  ///< 0 by default
};

namespace detail {

struct additive_values {
  template <std::floating_point T>
  constexpr operator mask_options<T>() const {
    return {0, lowest<T>};
  }
};

template <class To, class T, class Along>
struct mask_output : sequence_output<To, T, Along> {
  mask_options<T> options;

  [[nodiscard]] constexpr T attend() const { return options.attend.value_or(static_cast<T>(1)); }
  constexpr status validate(const auto& /*job*/) const { return validate_values(options.attend, options.ignore); }

  UNJAG_INLINE void write(const auto& job, T* out) const {
    job.write_along(Along{}, out, *options.ignore, kernel::fill<T>{attend()});
  }

  /// Turns on one cell of each empty row.
  void keep_alive(const auto& job, T* out) const {
    const std::size_t width = job.layout.width;
    for (std::size_t row = 0; row < job.rows.count && width != 0; ++row) {
      out[row * width + (job.layout.side == side::left ? width - 1 : 0)] = attend();
    }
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
    const kernel::fill<T> attend{options.attend.value_or(static_cast<T>(1))};
    const kernel::fill<T> ignore{*options.ignore};
    const auto let_see = [&](std::size_t query, std::size_t first_key, std::size_t keys) {
      T* const line = out + query * width;
      const std::size_t before = first_key % width;
      job.write_run(line, ignore, before);
      job.write_run(line + before, attend, keys);
      job.write_run(line + before + keys, ignore, width - before - keys);
    };
    job.for_each_document(Along{}, [&](const piece& /*head*/, const place& at, std::size_t length) {
      for (std::size_t i = 0; i < length; ++i) let_see(at.cell + i, at.cell, Causal ? i + 1 : length);
    });
    // Padding sees itself: a query with no key makes softmax return NaN.
    job.for_each_segment(
        Along{}, [](const piece& /*part*/, const place& /*at*/) {},
        [&](std::size_t cell, std::size_t count) {
          for (std::size_t i = 0; i < count; ++i) let_see(cell + i, cell + i, 1);
        });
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
