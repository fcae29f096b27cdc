// A number for each token, from where it lies: its position, its document, its part.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../source/parts.hpp"
#include "../output.hpp"

namespace unjag {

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

template <class To, class T, class Along>
struct position_output : sequence_output<To, T, Along> {
  count_options<T> options;

  constexpr status validate(const auto& job) const { return validate_counting(options, job.layout.position_end); }

  void write(const auto& job, T* out) const {
    using column = decltype(job.column(Along{}));
    if constexpr (structured_column<column>) {
      job.write_segments(Along{}, out, *options.value, [&](const piece& part, const place& at) {
        if (part.length != 0) {
          job.write_run(out + at.cell, kernel::count_up<T>{*options.start + static_cast<std::int64_t>(at.position)},
                        part.length);
        }
      });
    } else {
      job.write_along(Along{}, out, *options.value, kernel::count_up<T>{*options.start});
    }
  }
};

template <class To, class T, class Along>
struct document_id_output : sequence_output<To, T, Along> {
  count_options<T> options;

  constexpr status validate(const auto& job) const {
    if (!job.layout.flat && !options.value.stated() && !fits<T>(-1))
      return bad_option("give a pad value: -1 doesn't fit");
    std::size_t most = job.layout.documents;
    if (!job.layout.flat && !validate_counting(options, most)) {  // ids restart in each row, so look closer
      most = 0;
      job.for_each_segment(Along{},
                           [&](const piece& /*part*/, const place& at) { most = larger(most, at.document + 1); });
    }
    return validate_counting(options, most);
  }

  void write(const auto& job, T* out) const {
    job.write_segments(
        Along{}, out, options.value.value_or(static_cast<T>(-1)), [&](const piece& part, const place& at) {
          job.write_run(out + at.cell,
                        kernel::fill<T>{static_cast<T>(*options.start + static_cast<std::int64_t>(at.document))},
                        part.length);
        });
  }
};

/// `piece::*Property` on each token.
template <class To, class T, class Along, auto Property, int Pad>
struct property_output : sequence_output<To, T, Along> {
  constexpr status validate(const auto& job) const {
    status outcome;
    if constexpr (!fits<T>(part_set::capacity)) {
      job.for_each_segment(Along{}, [&](const piece& part, const place& /*at*/) {
        succeeds(outcome, validate_count<T>(part.*Property));
      });
    }
    return outcome;
  }

  void write(const auto& job, T* out) const {
    job.write_segments(Along{}, out, static_cast<T>(Pad), [&](const piece& part, const place& at) {
      job.write_run(out + at.cell, kernel::fill<T>{static_cast<T>(part.*Property)}, part.length);
    });
  }
};

template <class To, class T, class Along>
struct last_token_output : sequence_output<To, T, Along> {
  void write(const auto& job, T* out) const {
    job.write_along(Along{}, out, T{}, kernel::fill<T>{});
    job.for_each_document(Along{}, [&](const piece& head, const place& at, std::size_t length) {
      if (length != 0 && !head.continues) out[at.cell + length - 1] = static_cast<T>(1);
    });
  }
};

}  // namespace detail

/// Counts from `start` in each document; 0 on padding by default.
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
  return detail::property_output<To, detail::element_for<T, To>, Along, &detail::piece::part, 0>{};
}

/// 1 on the special tokens that `join` added, and on padding.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto special_mask(To /*to*/, Along /*along*/) {
  return detail::property_output<To, detail::element_for<T, To>, Along, &detail::piece::special, 1>{};
}

/// 1 on the token that ends a document. A prefill chunk has none for a prompt that goes on.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto last_token_mask(To /*to*/, Along /*along*/) {
  return detail::last_token_output<To, detail::element_for<T, To>, Along>{};
}

}  // namespace unjag
