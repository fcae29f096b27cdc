// Where sequences begin and end. A sequence is a row of a padded batch, or a document of a flat one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../output.hpp"

namespace unjag {
namespace detail {

enum class bound : std::uint8_t { length, first, last };

template <class To, class T, class Along, bound Which>
struct bound_output : sequence_output<To, T, Along> {
  static_assert(about<(Which == bound::length || std::is_signed_v<T>), typename To::key>,
                "unjag: an index needs a signed type: it is -1 for an empty row");

  using painted = any_on_axis;

  static constexpr auto shape(const auto& layout) { return layout.per_sequence(); }

  constexpr status validate(const auto& job) const {
    const auto& layout = job.layout;
    if (Which == bound::length) return validate_count<T>(layout.flat ? layout.longest_document : layout.longest);
    return validate_count<T>(larger<std::size_t>(layout.per_token().back(), 1) - 1);
  }

  template <class Table>
  UNJAG_INLINE void paint_runs([[maybe_unused]] const Table& runs, [[maybe_unused]] const auto& canvas) const {
    if constexpr (Table::flat) {
      runs.per_document(canvas.cells,
                        [](std::size_t cell, std::size_t length, std::size_t /*end*/) { return value(cell, length); });
    }
  }

  /// A padded row is one sequence, however many documents it has.
  template <class Job>
    requires(!std::remove_cvref_t<decltype(Job::layout)>::flat)
  void write(const Job& job, T* out) const {
    const auto column = job.column(Along{});
    const consecutive lines = job.lines();
    for (std::size_t i = 0; i < lines.count; ++i) {
      const std::size_t length = row_length(column, lines[i]);
      out[lines[i]] = value(job.layout.side == side::left ? job.layout.width - length : 0, length);
    }
  }

 private:
  UNJAG_INLINE static constexpr T value(std::size_t first, std::size_t length) {
    if (Which == bound::length) return static_cast<T>(length);
    // Without a comparison of 64 bits, which SSE2 lacks.
    const std::size_t if_empty = 0 - ((length - 1) >> (8 * sizeof length - 1));
    return static_cast<T>(static_cast<std::ptrdiff_t>((Which == bound::first ? first : first + length - 1) | if_empty));
  }
};

constexpr status validate_filler(const extents& shape) {
  if (!shape.filler_unknown) return {};
  return bad_option(
      "the flat axis grows, so state its filler: own_sequence for flash-attention's gradients, or no_sequence for "
      "vLLM");
}

/// 0 unless it counts as a sequence.
constexpr std::size_t filler_length(const extents& shape) {
  return shape.fillers == 0 ? 0 : shape.width - static_cast<std::size_t>(shape.tokens) - shape.gaps;
}

template <class To, class T, class Along>
struct cumulative_output : sequence_output<To, T, Along> {
  using painted = any_on_axis;
  static constexpr bool splits = false;

  static constexpr auto shape(const auto& layout) {
    return std::array{saturating_add(layout.documents, 1 + layout.fillers)};
  }
  constexpr status validate(const auto& job) const {
    UNJAG_TRY(validate_filler(job.layout));
    return validate_count<T>(job.layout.tokens + filler_length(job.layout));
  }

  void write(const auto& job, T* out) const {
    const std::size_t last = job.layout.documents;
    if (job.layout.fillers != 0)
      out[last + 1] = static_cast<T>(static_cast<std::size_t>(out[last]) + filler_length(job.layout));
  }

  UNJAG_INLINE void paint_runs(const auto& runs, const auto& canvas) const {
    *canvas.cells = T{};
    runs.per_document(canvas.cells + 1, [](std::size_t /*cell*/, std::size_t /*length*/, std::size_t end) {
      return static_cast<T>(end);
    });
  }
};

template <class To, class T, class Along>
struct offset_output : cumulative_output<To, T, Along> {
  static constexpr bool flattens = true;

  constexpr status validate(const auto& job) const {
    UNJAG_TRY(validate_filler(job.layout));
    return validate_count<T>(job.layout.width);
  }

  UNJAG_INLINE void paint_runs(const auto& runs, const auto& canvas) const {
    *canvas.cells = T{};
    runs.per_document(canvas.cells + 1,
                      [spacing = runs.spacing()](std::size_t cell, std::size_t length, std::size_t /*end*/) {
                        return static_cast<T>(round_up(cell + length, spacing));
                      });
  }
};

template <class To, class T, class Along>
struct longest_output : sequence_output<To, T, Along> {
  static constexpr bool splits = false;

  static constexpr std::array<std::size_t, 0> shape(const auto& /*layout*/) { return {}; }
  constexpr status validate(const auto& job) const { return validate_count<T>(longest(job.layout)); }
  void write(const auto& job, T* out) const { *out = static_cast<T>(longest(job.layout)); }

 private:
  static constexpr std::size_t longest(const extents& shape) {
    return larger(shape.longest_document, filler_length(shape));
  }
};

}  // namespace detail

/// The tokens in each sequence.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto lengths(To /*to*/, Along /*along*/) {
  return detail::bound_output<To, detail::element_for<T, To>, Along, detail::bound::length>{};
}

/// The column, or flat index, of each sequence's first token; -1 if it is empty.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto first_index(To /*to*/, Along /*along*/) {
  return detail::bound_output<To, detail::element_for<T, To>, Along, detail::bound::first>{};
}

/// The same for its last token.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto last_index(To /*to*/, Along /*along*/) {
  return detail::bound_output<To, detail::element_for<T, To>, Along, detail::bound::last>{};
}

/// `[documents + 1]`: 0, then the running total of the documents' lengths.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto cu_seqlens(To /*to*/, Along /*along*/) {
  return detail::cumulative_output<To, detail::element_for<T, To, std::int32_t>, Along>{};
}

/// `[documents + 1]`: where each document of a flat batch starts, and where the last one's `document_multiple` ends.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto padded_offsets(To /*to*/, Along /*along*/) {
  return detail::offset_output<To, detail::element_for<T, To, std::int32_t>, Along>{};
}

/// `[]`: the length of the longest document.
template <class T = void, detail::any_field To, detail::any_field Along>
constexpr auto max_seqlen(To /*to*/, Along /*along*/) {
  return detail::longest_output<To, detail::element_for<T, To>, Along>{};
}

}  // namespace unjag
