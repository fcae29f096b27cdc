// A field's values as *frames*: runs of elements along its last axis, whose extent is the number of *channels*.
#pragma once

#include <cstddef>
#include <ranges>

#include "../../kernel/strided.hpp"
#include "../../source/members.hpp"
#include "../../source/strided.hpp"
#include "../forms/job.hpp"

namespace unjag::detail {

/// The frames of a tensor, numbered in order with the channels last.
struct frame_layout {
  std::size_t channels;
  std::size_t plane;    ///< the frames in each line, or in a whole flat tensor
  std::size_t breadth;  ///< the frames in each item
};

/// Calls `visit(extent)` with the last extent of each item that a row with a run-time extent has.
template <class Row, class Visit>
constexpr void for_each_last_extent(Row row, Visit visit) {
  if constexpr (requires { row.has_value(); }) {
    if (row.has_value()) for_each_last_extent(std::move(*row), visit);
  } else if constexpr (tensor_like<Row> || has_strides<Row>) {
    if (row.shape().size() == 1 || row.shape()[0] != 0) visit(row.shape().back());
  } else {
    for (const auto& item : row) visit(static_cast<std::size_t>(std::ranges::size(item)));
  }
}

/// Where some frames belong.
struct frame_place {
  std::size_t source_row;
  std::size_t line;
  std::size_t document;  ///< within the line
  std::size_t first;     ///< the number of the first frame
};

/// Items with more axes are read one at a time.
template <class C>
concept has_strided_frames = row_rank<typename C::kind> <= 2 && requires(const C& column) { column[0].strided(); };

/// The first `count` frames of a row with up to two axes, or of one line of an image.
template <class Kind, class Row>
auto frames_of(const Row& row, std::size_t count, std::size_t channels, [[maybe_unused]] std::size_t line = 0) {
  using In = typename Kind::element_type;
  if constexpr (has_strides<Row>) {
    auto view = row.strided();
    const auto strides = view.strides();
    const In* const first = view.data() + static_cast<std::ptrdiff_t>(line) * strides[0];
    return kernel::strided_frames<In>{first, count, channels, strides[image_kind<Kind> ? 1 : 0], strides.back()};
  } else if constexpr (image_kind<Kind>) {
    return kernel::frames<In>{row[line].data(), count, channels};
  } else {
    return kernel::frames<In>{row.data(), count, channels};
  }
}

/// `for_each_frame` for images. Padding that runs from one line into the next comes in one call.
template <class F, class Job, class OnFrames, class OnPadding>
void for_each_pixel(const Job& job, frame_layout to, bool centered, OnFrames on_frames, OnPadding on_padding) {
  const auto column = job.column(F{});
  const auto lead = [&](std::size_t spare) { return centered ? spare / 2 : job.layout.side == side::left ? spare : 0; };
  for (std::size_t row = job.rows.first; row < job.rows.end(); ++row) {
    auto image = column[row];
    const auto shape = image.shape();
    const std::size_t width = smaller(shape[1], to.breadth);
    const std::size_t height = shape[2] == to.channels && width != 0 ? smaller(shape[0], job.layout.width) : 0;
    const bool at_once = !has_strides<decltype(image)> && shape[1] == to.breadth;
    const std::size_t count = at_once ? height * width : width;
    std::size_t done = row * to.plane;
    std::size_t first = done + lead(job.layout.width - height) * to.breadth + lead(to.breadth - width);
    for (std::size_t line = 0; line < height; line += at_once ? height : 1, first += to.breadth) {
      on_padding(done, first - done);
      on_frames(frame_place{job.source_row(row), row, 0, first},
                frames_of<typename F::kind>(image, count, to.channels, line));
      done = first + count;
    }
    on_padding(done, (row + 1) * to.plane - done);
  }
}

/// Calls `on_frames(frame_place, frames)` and `on_padding(first frame, count)` for every frame of the job's rows. Items
/// that no longer have the extents that were measured count as padding.
template <class F, class Job, class OnFrames, class OnPadding,
          class C = std::remove_cvref_t<decltype(std::declval<const Job&>().column(F{}))>>
void for_each_frame(const Job& job, frame_layout to, OnFrames on_frames, OnPadding on_padding) {
  using kind = typename F::kind;
  using frames = kernel::frames<element_of<F>>;
  const auto column = job.column(F{});
  if constexpr (fixed_kind<kind>) {
    for (std::size_t row = job.rows.first; row < job.rows.end(); ++row) {
      auto value = column[row];
      const frame_place at{job.source_row(row), row, 0, row * to.plane};
      if constexpr (scalar_kind<kind>) {
        at.source_row != error::no_row ? on_frames(at, frames{&value, 1, 1}) : on_padding(at.first, 1);
      } else if (at.source_row != error::no_row && value.size() == to.plane * to.channels) {
        on_frames(at, frames_of<kind>(value, to.plane, to.channels));
      } else {
        on_padding(at.first, to.plane);
      }
    }
  } else {
    std::size_t document = 0;
    const auto on_segment = [&](const auto& part, const place& at) {
      document = at.token == 0 ? 0 : document + (part.offset == 0 ? 1 : 0);
      const std::size_t source_row = part.origin(0, job.source_row(at.line)).source_row;
      std::size_t done = 0;
      [[maybe_unused]] const auto on_items = [&](std::size_t first, const element_of<F>* elements, std::size_t count,
                                                 std::size_t channels) {
        if (channels != to.channels || first != done) return;
        on_frames(frame_place{source_row, at.line, named_per_document<F> ? at.token + first : document,
                              (at.cell + first) * to.breadth},
                  frames{elements, count * to.breadth, to.channels});
        done += count;
      };
      if constexpr (has_strided_frames<C>) {
        const auto row = column[at.line];
        if (row_rank<kind> == 1 || row.shape().back() == to.channels) done = smaller(row.size(), part.length);
        const std::size_t step = named_per_document<F> ? 1 : done;
        for (std::size_t i = 0; i < done; i += step) {
          on_frames(frame_place{source_row, at.line, named_per_document<F> ? i : document, at.cell + i},
                    frames_of<kind>(row, step, to.channels, i));
        }
      } else if constexpr (opaque_column<C>) {
        for_each_item<kind>(column[at.line], part.length, on_items);
      } else if (part.repeats) {
        std::array<element_of<F>, leaf_of<kind>::stride> item;
        for (std::size_t i = 0; i < part.length; ++i) on_items(i, (item.fill(*part.data), item.data()), 1, to.channels);
      } else {
        const std::size_t step = named_per_document<F> ? 1 : part.length;
        for (std::size_t i = 0; i < part.length; i += step)
          on_items(i, part.data + i * leaf_of<kind>::stride, step, to.channels);
      }
      on_padding((at.cell + done) * to.breadth, (part.length - done) * to.breadth);
    };
    job.for_each_segment(F{}, on_segment, [&](std::size_t cell, std::size_t count) {
      on_padding(cell * to.breadth, count * to.breadth);
    });
  }
}

}  // namespace unjag::detail
