// A number for each token, from where it lies: its position, its document, its part.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../source/parts.hpp"
#include "../output.hpp"

namespace unjag {

/// Where a count starts, and what it gives padding.
template <element T>
struct count_options {
  detail::option<std::int64_t> start = 0;  ///< the first number
  detail::option<T> value{};               ///< on padding
};

namespace detail {

template <class T>
constexpr status validate_counting(const count_options<T>& options, std::size_t numbers) {
  UNJAG_TRY(validate_values(options.start, options.value));
  UNJAG_TRY(validate_count<T>(*options.start));
  const std::int64_t steps = clamp_to_int64(larger<std::size_t>(numbers, 1) - 1);
  if (steps == highest<std::int64_t> || *options.start > highest<std::int64_t> - steps) {
    return narrowing_fault<T>(highest<std::uint64_t>);
  }
  return validate_count<T>(*options.start + steps);
}

template <class T>
struct counted {
  std::int64_t start;

  UNJAG_INLINE auto operator()(const auto& runs, std::size_t run, std::size_t cell, std::size_t length) const {
    const auto first = static_cast<std::int64_t>(static_cast<std::uint64_t>(start) + runs.position(run));
    return kernel::stroke<kernel::count_up<T>>{{first}, cell, length};
  }
};

template <class T>
struct by_document {
  std::int64_t start;

  UNJAG_INLINE auto operator()(const auto& runs, std::size_t run, std::size_t cell, std::size_t length) const {
    return uniform<T>{cast_to<T>(start + static_cast<std::int64_t>(runs.document(run)))}(runs, run, cell, length);
  }
};

template <class T, auto Property>
struct by_tag {
  static constexpr bool one_value_per_part = true;

  UNJAG_INLINE auto operator()(const auto& runs, std::size_t run, std::size_t cell, std::size_t length) const {
    return uniform<T>{cast_to<T>((runs.tag(run).*Property)())}(runs, run, cell, length);
  }
};

template <class To, class T, class Along>
struct position_output : sequence_output<To, T, Along> {
  using painted = any_on_axis;

  count_options<T> options;

  constexpr status validate(const auto& job) const {
    UNJAG_TRY(validate_counting(options, 0));
    return validate_ends<Along>(job, [&](std::size_t end) { return validate_counting(options, end); });
  }

  UNJAG_INLINE void paint_runs(const auto& runs, const auto& canvas) const {
    canvas.paint(runs, options.value.value_or(cast_to<T>(*options.start)), counted<T>{*options.start});
  }
};

template <class To, class T, class Along>
struct document_id_output : sequence_output<To, T, Along> {
  using painted = any_on_axis;

  count_options<T> options;

  constexpr status validate(const auto& job) const {
    if ((!job.layout.flat || job.layout.width != job.layout.tokens) && !options.value.stated() && !fits<T>(-1))
      return bad_option("give a pad value: -1 doesn't fit");
    std::size_t most = job.layout.documents;
    if (!job.layout.flat && !validate_counting(options, most)) {  // ids restart in each row, so look closer
      most = 0;
      job.for_each_segment(Along{},
                           [&](const piece& /*part*/, const place& at) { most = larger(most, at.document + 1); });
    }
    return validate_counting(options, most);
  }

  void paint_runs(const auto& runs, const auto& canvas) const {
    canvas.paint(runs, options.value.value_or(cast_to<T>(-1)), by_document<T>{*options.start});
  }
};

/// `run_tag::*Property` on each token.
template <class To, class T, class Along, auto Property, int Pad>
struct property_output : sequence_output<To, T, Along> {
  using painted = any_on_axis;

  constexpr status validate(const auto& job) const {
    status outcome;
    if constexpr (!fits<T>(part_set::capacity)) {
      job.for_each_block(Along{}, [&](const auto& runs) {
        for (std::size_t run = 0; run < runs.size(); ++run) {
          if (runs.length(run) != 0) succeeds(outcome, validate_count<T>((runs.tag(run).*Property)()));
        }
      });
    }
    return outcome;
  }

  void paint_runs(const auto& runs, const auto& canvas) const {
    canvas.paint(runs, cast_to<T>(Pad), by_tag<T, Property>{});
  }
};

template <class To, class T, class Along>
struct last_token_output : sequence_output<To, T, Along> {
  using painted = any_on_axis;

  void paint_runs(const auto& runs, const auto& canvas) const { canvas.paint(runs, T{}, to_amend<T>{}); }

  void write(const auto& job, T* out) const {
    job.for_each_document(Along{}, [&](const piece& head, const place& at, std::size_t length) {
      if (length != 0 && !head.continues) out[at.cell + length - 1] = cast_to<T>(1);
    });
  }
};

}  // namespace detail

/// Counts from `start` in each document; padding has `start` too, by default.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto positions(To /*to*/, Along /*along*/, const count_options<detail::element_for<T, To>>& options = {}) {
  return detail::position_output<To, detail::element_for<T, To>, Along>{{}, options};
}

/// The number of each token's document within its row, or within a flat batch; -1 on padding by default.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto document_ids(To /*to*/, Along /*along*/, const count_options<detail::element_for<T, To>>& options = {}) {
  return detail::document_id_output<To, detail::element_for<T, To>, Along>{{}, options};
}

/// Each token's part of a `join`; 0 on padding.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto type_ids(To /*to*/, Along /*along*/) {
  return detail::property_output<To, detail::element_for<T, To>, Along, &detail::run_tag::part, 0>{};
}

/// 1 on the special tokens that `join` added, and on padding.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto special_mask(To /*to*/, Along /*along*/) {
  return detail::property_output<To, detail::element_for<T, To>, Along, &detail::run_tag::special, 1>{};
}

/// 1 on the token that ends a document. A prefill chunk has none for a prompt that goes on.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto last_token_mask(To /*to*/, Along /*along*/) {
  return detail::last_token_output<To, detail::element_for<T, To>, Along>{};
}

}  // namespace unjag
