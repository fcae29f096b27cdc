// Where sequences begin and end. A sequence is a row of a padded batch, or a document of a flat one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../forms/formula.hpp"

namespace unjag {
namespace detail {

struct length_formula {
  UNJAG_INLINE constexpr std::size_t operator()(const sequence_place& at) const { return at.length; }
};

struct spaced_length_formula {
  UNJAG_INLINE constexpr std::size_t operator()(const sequence_place& at) const { return at.length + at.gap; }
};

template <bool Last>
struct index_formula {
  UNJAG_INLINE constexpr std::ptrdiff_t operator()(const sequence_place& at) const {
    return at.length == 0 ? -1 : static_cast<std::ptrdiff_t>(at.column + (Last ? at.length - 1 : 0));
  }
};

template <class To, class T, class Along>
struct length_output : sequence_formula<To, T, Along, length_formula> {
  UNJAG_INLINE static status validate(const auto& job) {
    if (validate_count<T>(job.layout.flat ? job.layout.longest_document : job.layout.longest)) [[likely]]
      return {};
    return job.first_error(Along{}, [](const piece& part, const place& at) {
      return validate_count<T>((decltype(job.layout)::flat ? at.offset : at.token) + part.length);
    });
  }
};

template <class To, class T, class Along, bool Last>
struct index_output : sequence_formula<To, T, Along, index_formula<Last>> {
  static_assert(about<std::is_signed_v<T>, typename To::key>,
                "unjag: an index needs a signed type: it is -1 for an empty row");

  constexpr index_output() : index_output::sequence_formula({}, -1) {}

  UNJAG_INLINE static status validate(const auto& job) {
    return validate_count<T>(larger<std::size_t>(job.layout.width, 1) - 1);
  }
};

/// The cells that are added at the end of a flat axis, if they count as a sequence; otherwise 0.
UNJAG_INLINE constexpr std::size_t filler_length(const extents& shape) {
  return shape.counts_filler ? shape.width - static_cast<std::size_t>(shape.tokens) - shape.gaps : 0;
}

/// The filler may be one more sequence.
template <class To, class T, class Along, class Formula>
struct offset_output : total_formula<To, T, Along, Formula> {
  static constexpr auto shape(const auto& layout) {
    return std::array{saturating_add(layout.documents, layout.counts_filler ? 2 : 1)};
  }

  UNJAG_INLINE static status validate(const auto& job) {
    if (job.layout.filler_unknown) {
      return bad_option(
          "the flat axis grows, so state its filler: own_sequence for flash-attention's gradients, or no_sequence for "
          "vLLM");
    }
    return validate_count<T>(job.layout.own + filler_length(job.layout));
  }

  UNJAG_INLINE static void write(const auto& job, auto out) {
    *out = T{};
    if (job.layout.counts_filler)
      out[job.layout.documents + 1] = cast_to<T>(job.layout.own + filler_length(job.layout));
  }
};

template <class To, class T, class Along>
struct padded_offset_output : offset_output<To, T, Along, spaced_length_formula> {
  static constexpr bool flattens = true;
};

template <class To, class T, class Along>
struct longest_output : token_shaped<To, T, Along> {
  static constexpr bool splits = false;

  static constexpr std::array<std::size_t, 0> shape(const auto& /*layout*/) { return {}; }
  UNJAG_INLINE static status validate(const auto& job) { return validate_count<T>(longest(job.layout)); }
  UNJAG_INLINE static void write(const auto& job, auto out) { *out = cast_to<T>(longest(job.layout)); }

 private:
  UNJAG_INLINE static constexpr std::size_t longest(const extents& shape) {
    return larger(shape.longest_document, filler_length(shape));
  }
};

}  // namespace detail

/// The tokens in each sequence.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto lengths(To /*to*/, Along /*along*/) {
  return detail::length_output<To, detail::element_for<T, To>, Along>();
}

/// The column, or flat index, of each sequence's first token; -1 if it is empty.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto first_index(To /*to*/, Along /*along*/) {
  return detail::index_output<To, detail::element_for<T, To>, Along, false>{};
}

/// The same for its last token.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto last_index(To /*to*/, Along /*along*/) {
  return detail::index_output<To, detail::element_for<T, To>, Along, true>{};
}

/// `[documents + 1]`: 0, then the running total of the documents' lengths.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto cu_seqlens(To /*to*/, Along /*along*/) {
  return detail::offset_output<To, detail::element_for<T, To, std::int32_t>, Along, detail::length_formula>();
}

/// `[documents + 1]`: where each document of a flat batch starts, and where the last one's `document_multiple` ends.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto padded_offsets(To /*to*/, Along /*along*/) {
  return detail::padded_offset_output<To, detail::element_for<T, To, std::int32_t>, Along>();
}

/// `[]`: the length of the longest document.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto max_seqlen(To /*to*/, Along /*along*/) {
  return detail::longest_output<To, detail::element_for<T, To>, Along>{};
}

}  // namespace unjag
