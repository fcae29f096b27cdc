// `subsampled`: a view of a batch for the output of a model that shortens the time axis.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "documents.hpp"

namespace unjag {
namespace detail {

template <class F>
concept length_function = std::integral<std::remove_cvref_t<std::invoke_result_t<const F&, std::size_t>>>;

/// Lists each document as a single piece of output frames. A frame covers several tokens, so parts can't be chosen.
template <class Listing, class Shrink>
class subsampled_listing : public Listing {
 public:
  subsampled_listing(const Listing& tokens, const Shrink& shrink)
      : Listing(tokens), shrink_(&shrink), width_(frames(tokens.shape().back())) {}

  [[nodiscard]] auto shape() const {
    auto shorter = Listing::shape();
    shorter.back() = width_;
    return shorter;
  }

  status validate(part_set parts) const {
    if (parts != part_set::all())
      return bad_option("a subsampled frame may cover several parts, so none can be chosen");
    UNJAG_TRY(Listing::validate(parts));
    status outcome;
    for_each_whole([&](const traced_piece& whole, const sequence_id& id) {
      if (outcome) outcome = validate_document(whole).at({}, id.source_row);
    });
    return outcome;
  }

  void for_each_piece(auto visit) const {
    for_each_whole([&](traced_piece whole, const sequence_id& id) {
      whole.cell = whole.line * width_;
      whole.length = smaller(frames(whole.length), width_);  // in bounds, whatever `shrink` returns this time
      visit(whole, id);
    });
  }

 private:
  /// `shrink(length)`, clamped at 0: a convolution's formula goes negative for a row that is shorter than its kernel.
  [[nodiscard]] std::size_t frames(std::size_t length) const {
    if (length == 0) return 0;
    const auto shorter = std::invoke(*shrink_, length);
    if (shorter <= 0) return 0;
    return fits<std::size_t>(shorter) ? static_cast<std::size_t>(shorter) : overflowed;
  }

  status validate_document(const traced_piece& whole) const {
    if (whole.resumes || whole.continues) return bad_option("the frames of a subsampled chunk depend on the others");
    if (whole.length != 0 && whole.cell != whole.line * Listing::shape().back()) {
      return bad_option("a subsampled row must start its line: pad on the right, and don't pack");
    }
    if (const std::size_t count = frames(whole.length); count > width_) {
      return fault(errc::wrong_shape, "this row's length shrinks to %a, but the batch's width to %e", width_, count);
    }
    return {};
  }

  /// Visits each document as one merged piece, which is `special` if any of its pieces is.
  void for_each_whole(auto visit) const {
    traced_piece whole;
    sequence_id whole_id;
    bool any = false;
    Listing::for_each_piece([&](const traced_piece& part, const sequence_id& id) {
      if (part.opens) {
        if (std::exchange(any, true)) visit(whole, whole_id);
        whole = {.cell = part.cell, .line = part.line, .resumes = part.resumes, .continues = part.continues};
        whole_id = id;
      }
      whole.length += part.length;
      whole.special = whole.special || (part.special && part.length != 0);
      if (id.fragment != 0) whole_id.fragment = id.fragment;
    });
    if (any) visit(whole, whole_id);
  }

  const Shrink* shrink_;
  std::size_t width_;
};

/// `Batch` is a reference, unless a temporary was given.
template <class Batch, class Shrink>
struct subsampled_batch {
  Batch batch;
  Shrink shrink;

  [[nodiscard]] auto listing() const { return subsampled_listing(listing_of(batch), shrink); }
};

template <class B>
inline constexpr bool is_subsampled = false;
template <class Batch, class Shrink>
inline constexpr bool is_subsampled<subsampled_batch<Batch, Shrink>> = true;

}  // namespace detail

/// A padded batch, for the output of a model that turns `n` tokens into `shrink(n)` frames, as a speech encoder does.
/// `unpad`, `row_collector` and `pool` take it in place of the batch, to which it refers.
template <detail::lists_its_documents Batch, detail::length_function Shrink>
auto subsampled(Batch&& from, Shrink shrink) {
  static_assert(
      requires { requires decltype(detail::listing_of(from).shape()){}.size() >= 2; },
      "unjag: subsampled needs one padded axis; in a flat one, a length doesn't tell where a row's frames are");
  static_assert(!detail::is_subsampled<std::remove_cvref_t<Batch>>,
                "unjag: subsample a batch once, with a function for all the model's layers");
  return detail::subsampled_batch<Batch, Shrink>{std::forward<Batch>(from), std::move(shrink)};
}

}  // namespace unjag
