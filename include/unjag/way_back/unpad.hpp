// `unpad` and `row_collector`: turn a model's output for each token back into one ragged row for each source row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>

#include "../source/parts.hpp"
#include "pool.hpp"
#include "subsampled.hpp"

namespace unjag {
namespace detail {

/// A batch with its own record of where its tokens came from, or a subsampled one.
template <class B>
concept collectable = traced<B> || (is_subsampled<B> && traced<decltype(B::batch)>);

}  // namespace detail

/// The result of `unpad`: rows of shape `[n, ...]`, in source order. `Rank` includes the axis `n`.
template <class T, std::size_t Rank = 1>
class ragged_rows : public detail::indexed_range<ragged_rows<T, Rank>, tensor_view<const T, Rank>> {
 public:
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] std::size_t source_row(std::size_t index) const { return rows_[index].source_row; }

  tensor_view<const T, Rank> operator[](std::size_t index) const& {
    auto shape = shape_;
    shape[0] = rows_[index].length;
    return {values_.data() + rows_[index].first, shape};
  }
  template <class Index>
  auto operator[](Index index) const&& {
    static_assert(detail::about<false, Index>, "unjag: view of a temporary: name the rows before taking one");
    return (*this)[static_cast<std::size_t>(index)];
  }

 private:
  template <element, std::size_t>
  friend class row_collector;

  struct row {
    std::size_t source_row;
    std::size_t first;
    std::size_t length;
  };

  ragged_rows(std::array<std::size_t, Rank> shape, allocator memory) : shape_(shape), values_(memory), rows_(memory) {}

  std::array<std::size_t, Rank> shape_;
  detail::buffer<T> values_;
  detail::buffer<row> rows_;
};

/// Gathers a model's outputs from any number of batches, in any order, into a row for each source row. Padding and the
/// special tokens that `join` added are left out, and parts follow each other. Where two windows overlap, each supplies
/// the half in which it has more context. A decoder's steps are ordered by position, and a step that goes back replaces
/// the earlier outputs from its position on.
template <element T, std::size_t Rank = 1>
class row_collector {
 public:
  explicit row_collector(part_set parts = part_set::all(), allocator memory = {})
      : parts_(parts), values_(memory), stretches_(memory) {}

  /// `output` has the batch's token axes, then `Rank - 1` of its own. It is copied.
  template <detail::collectable Batch, class Value, std::size_t OutputRank>
    requires std::same_as<const Value, const T>
  status try_add(const Batch& from, tensor_view<Value, OutputRank> output) {
    const auto sequence = detail::listing_of(from);
    constexpr std::size_t leading = decltype(sequence.shape()){}.size();
    static_assert(leading <= 2, "unjag: a ragged of ragged can be pooled, but not unpadded");
    static_assert(OutputRank + 1 == leading + Rank,
                  "unjag: the output's rank doesn't match the batch and the collector");
    UNJAG_TRY(detail::validate_choice(parts_));
    UNJAG_TRY(sequence.validate(parts_));
    UNJAG_TRY(detail::validate_leading(output.shape(), sequence.shape()));
    const auto shape = detail::trailing<leading - 1>(output.shape());
    if (stretches_.size() == 0) shape_ = shape;
    UNJAG_TRY(detail::validate_leading(detail::trailing<1>(shape), detail::trailing<1>(shape_)));

    detail::rollback undo([&, stretches = stretches_.size(), values = values_.size()] {
      stretches_.shrink_to(stretches);
      values_.shrink_to(values);
    });
    status outcome;
    if constexpr (detail::is_subsampled<Batch>) {
      sequence.for_each_piece([&](const detail::traced_piece& frames, const detail::sequence_id& id) {
        if (outcome && id.source_row != error::no_row) outcome = add_frames(frames, id, output.data());
      });
    } else {
      sequence.visit_documents([&](const detail::traced_document& whole, detail::consecutive pieces) {
        if (outcome && whole.source_row != error::no_row)
          outcome = add_document(sequence, whole, pieces, output.data());
      });
    }
    return undo.unless(outcome);
  }

  /// Copies the model's output for one batch. Throws if its shape doesn't match the batch.
  template <detail::collectable Batch, class Value, std::size_t OutputRank, class = detail::this_build>
  void add(const Batch& from, tensor_view<Value, OutputRank> output) {
    try_add(from, output).value();
  }

  /// All rows so far. The collector is then empty.
  result<ragged_rows<T, Rank>> try_finish() {
    group_steps();
    UNJAG_TRY(number_copies());
    drop_replaced();
    std::sort(stretches_.begin(), stretches_.end(), [](const stretch& a, const stretch& b) {
      return std::tuple(a.row(), a.turn, a.part, a.index, b.length, a.first) <
             std::tuple(b.row(), b.turn, b.part, b.index, a.length, b.first);
    });
    // Windows are merged by token index, but each step of `after_cache` counts its indices from 0. So overlapping
    // windows from different steps can't be ordered.
    const stretch* const clash =
        std::adjacent_find(stretches_.begin(), stretches_.end(), [](const stretch& a, const stretch& b) {
          const bool both_windows = a.sequence.fragment != 0 && b.sequence.fragment != 0 && a.sequence != b.sequence;
          return a.overlaps(b) && b.length != 0 && a.step != b.step && !both_windows;
        });
    if (clash != stretches_.end()) {
      return detail::bad_option("windows of several steps can't be put in order; cut the steps with resume instead")
          .at({}, clash->sequence.source_row);
    }
    // Drop each stretch that lies wholly within the one before it.
    const auto within = [](const stretch& kept, const stretch& next) {
      return kept.same_part(next) && next.end() <= kept.end();
    };
    stretch* last = stretches_.begin();
    for (const stretch& next : stretches_) {
      if (&next == stretches_.begin() || !within(last[-1], next)) *last++ = next;
    }
    stretches_.shrink_to(static_cast<std::size_t>(last - stretches_.begin()));

    ragged_rows<T, Rank> rows(shape_, values_.memory());
    UNJAG_TRY(rows.values_.reserve(values_.size()));
    for (const stretch* at = stretches_.begin(); at != last; ++at) {
      const bool first = at == stretches_.begin();
      if (first || !at[-1].same_row(*at)) {
        UNJAG_TRY(rows.rows_.push_back({at->sequence.source_row, rows.values_.size(), 0}));
      }
      const std::size_t begin = !first && at[-1].overlaps(*at) ? at[-1].handover(*at) : at->index;
      const std::size_t end = at + 1 != last && at->overlaps(at[1]) ? at->handover(at[1]) : at->end();
      UNJAG_TRY(
          rows.values_.append(values_.data() + at->first + (begin - at->index) * stride(), (end - begin) * stride()));
      rows.rows_.back().length += end - begin;
    }
    stretches_.shrink_to(0);
    values_.shrink_to(0);
    return rows;
  }

  /// All rows so far, which own their values. The collector is then empty. Throws on failure.
  template <class = detail::this_build>
  ragged_rows<T, Rank> finish() {
    return try_finish().value();
  }

 private:
  /// The outputs for one piece. A *family* is all stretches of one sequence, a *share* is those of one window or step
  /// of it, and a *row* is those that end up in one row of the result.
  struct stretch {
    detail::sequence_id sequence;
    std::size_t document;  ///< the number of its document, in the order they were added
    std::size_t step;      ///< the position at which its document resumes, or 0
    bool chunk;            ///< its document resumes or continues
    bool idle;             ///< its document has no token
    bool bare;             ///< a window of only special tokens, whose id may equal a packed document's
    std::size_t part;
    std::size_t index;
    std::size_t position;
    std::size_t length;
    std::size_t first;  ///< in `values_`

    // These are filled in by `try_finish`.
    bool alone = false;    ///< a whole sequence, with nothing to be merged with
    std::size_t turn = 0;  ///< its step; 0 if there are windows, whose positions restart
    std::size_t copy = 0;  ///< how many times the same window or step was added before

    [[nodiscard]] bool whole() const { return !chunk && sequence.fragment == 0; }
    [[nodiscard]] auto family() const { return std::pair(sequence.source_row, sequence.identity.order()); }
    [[nodiscard]] auto group() const { return std::pair(family(), alone); }
    [[nodiscard]] auto share() const { return std::tuple(group(), sequence.fragment, step); }
    [[nodiscard]] auto row() const { return std::pair(group(), copy); }
    [[nodiscard]] std::size_t end() const { return index + length; }
    [[nodiscard]] bool same_row(const stretch& other) const { return row() == other.row(); }
    [[nodiscard]] bool same_part(const stretch& other) const {
      return same_row(other) && turn == other.turn && part == other.part;
    }
    [[nodiscard]] bool overlaps(const stretch& next) const { return same_part(next) && next.index < end(); }
    [[nodiscard]] std::size_t handover(const stretch& next) const { return (next.index + end()) / 2; }
  };

  template <class Sequence>
  status add_document(const Sequence& sequence, const detail::traced_document& whole, detail::consecutive pieces,
                      const T* output) {
    const std::size_t before = stretches_.size();
    const std::size_t document = documents_++;
    const std::size_t position = sequence.position_at(pieces.first);
    const std::size_t step = whole.resumes ? position : 0;
    for (std::size_t i = pieces.first; i < pieces.end(); ++i) {
      const detail::traced_piece at = sequence.piece_at(i);
      // Left-out tokens still leave an empty stretch, so that their row appears.
      if (at.special && (i + 1 != pieces.end() || stretches_.size() != before)) continue;
      const std::size_t length = !at.special && parts_.contains(at.part) ? at.length : 0;
      const detail::sequence_id id = sequence.id_at(i);
      if (at.length != 0) {
        UNJAG_TRY(detail::validate_present(parts_, at.parts).at({}, id.source_row));
      }
      const bool chunk = whole.resumes || whole.continues;
      const bool bare = at.special && id.fragment != 0 && !chunk;
      UNJAG_TRY(stretches_.push_back({id, document, step, chunk, whole.cells.count == 0, bare, at.part,
                                      at.special ? 0 : at.start, position + at.cell - whole.cells.first, length,
                                      values_.size()}));
      UNJAG_TRY(values_.append(output + at.cell * stride(), length * stride()));
    }
    return {};
  }

  /// Frames don't line up with tokens, so windows can't be merged, nor special tokens left out.
  status add_frames(const detail::traced_piece& frames, const detail::sequence_id& id, const T* output) {
    if (id.fragment != 0) {
      return detail::bad_option("subsampled windows can't be merged; collate windows.renumbered() for a row for each")
          .at({}, id.source_row);
    }
    if (frames.special) {
      return detail::bad_option("special tokens can't be left out of subsampled frames").at({}, id.source_row);
    }
    UNJAG_TRY(stretches_.push_back(
        {id, documents_++, 0, false, frames.length == 0, false, 0, 0, 0, frames.length, values_.size()}));
    return values_.append(output + frames.cell * stride(), frames.length * stride());
  }

  /// Decides which stretches of each sequence belong together. A first step that fed all the tokens that its row then
  /// had looks like a whole row. It counts as a first step if the sequence has later steps and no other first one.
  void group_steps() {
    std::sort(stretches_.begin(), stretches_.end(),
              [](const stretch& a, const stretch& b) { return a.family() < b.family(); });
    stretch* kept = stretches_.begin();
    for (stretch *first = kept, *last = kept; first != stretches_.end(); first = last) {
      bool stepped = false;
      bool begun = false;
      bool windowed = false;
      bool fed = false;
      for (; last != stretches_.end() && last->family() == first->family(); ++last) {
        stepped |= last->chunk;
        begun |= !last->whole() && last->step == 0 && !last->idle;
        windowed |= last->sequence.fragment != 0;
        fed |= !last->idle && !last->bare;
      }
      for (stretch* at = first; at != last; ++at) {
        // Drop stretches with no tokens, but keep one if that is all there is, so that the row appears.
        if ((at->bare || (stepped && at->idle)) && std::exchange(fed, true)) continue;
        at->alone = at->whole() && (begun || !stepped);
        at->turn = windowed ? 0 : at->step;
        *kept++ = *at;
      }
    }
    stretches_.shrink_to(static_cast<std::size_t>(kept - stretches_.begin()));
  }

  /// Ends each step where the next one starts, as a cache does, which drops rejected draft tokens. Call it after
  /// `number_copies`.
  void drop_replaced() {
    std::size_t limit = detail::overflowed;
    for (stretch* at = stretches_.end(); at != stretches_.begin();) {
      const stretch* const next = at--;
      if (next == stretches_.end() || next->sequence != at->sequence || next->alone != at->alone) {
        limit = detail::overflowed;
      } else if (next->step != at->step) {
        limit = next->step;
      }
      at->length = detail::smaller(at->length, limit - detail::smaller(limit, at->position));
    }
  }

  /// Numbers the repeats of a sequence that was added several times, each of which gives a row. It is an error if only
  /// some of its windows or steps repeat, since it is then unknown which belong together.
  status number_copies() {
    std::sort(stretches_.begin(), stretches_.end(), [](const stretch& a, const stretch& b) {
      return std::pair(a.share(), a.document) < std::pair(b.share(), b.document);
    });
    const stretch* previous = nullptr;  // the last stretch of the previous share
    for (stretch* at = stretches_.begin(); at != stretches_.end(); ++at) {
      const bool goes_on = at != stretches_.begin() && at[-1].share() == at->share();
      at->copy = goes_on ? at[-1].copy + (at[-1].document != at->document ? 1 : 0) : 0;
      if (at + 1 != stretches_.end() && at[1].share() == at->share()) continue;
      if (previous != nullptr && previous->group() == at->group() && previous->copy != at->copy) {
        return detail::fault(errc::wrong_row_count, "some pieces of this row came more often than others")
            .at({}, at->sequence.source_row);
      }
      previous = at;
    }
    return {};
  }

  [[nodiscard]] std::size_t stride() const { return detail::element_count(detail::trailing<1>(shape_)); }

  part_set parts_;
  std::size_t documents_ = 0;
  std::array<std::size_t, Rank> shape_{};
  detail::buffer<T> values_;
  detail::buffer<stretch> stretches_;
};

/// A `row_collector` for one batch.
template <detail::collectable Batch, class T, std::size_t Rank>
auto try_unpad(const Batch& from, tensor_view<T, Rank> output, part_set parts = part_set::all(),
               allocator memory = {}) {
  row_collector<std::remove_const_t<T>, Rank + 1 - decltype(detail::listing_of(from).shape()){}.size()> rows(parts,
                                                                                                             memory);
  const status outcome = rows.try_add(from, output);
  return outcome ? rows.try_finish() : outcome.error();
}

/// A copy of the model's output, as one list for each source row. Throws if its shape doesn't match the batch.
template <detail::collectable Batch, class T, std::size_t Rank, class = detail::this_build>
auto unpad(const Batch& from, tensor_view<T, Rank> output, part_set parts = part_set::all(), allocator memory = {}) {
  return try_unpad(from, output, parts, memory).value();
}

}  // namespace unjag
