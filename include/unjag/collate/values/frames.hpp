// A field's values as *frames*: runs of elements along its last axis, whose extent is the number of *channels*.
#pragma once

#include <cstddef>
#include <ranges>

#include "../../kernel/transform.hpp"
#include "../../source/opaque.hpp"
#include "../job.hpp"

namespace unjag::detail {

/// The frames of a tensor, numbered in order with the channels last.
struct frame_layout {
  std::size_t channels;
  std::size_t plane;    ///< the frames in each line, or in a whole flat tensor
  std::size_t breadth;  ///< the frames in each item
};

/// 1 for single values.
template <class Kind>
inline constexpr std::size_t channels_of = leaf_of<Kind>::extents.empty() ? 1 : leaf_of<Kind>::extents.back();

/// Calls `visit(extent)` with the last extent of each item that a row with a run-time extent has.
template <class Row, class Visit>
constexpr void for_each_last_extent(Row row, Visit visit) {
  if constexpr (requires { row.has_value(); }) {
    if (row.has_value()) for_each_last_extent(std::move(*row), visit);
  } else if constexpr (tensor_like<Row>) {
    if (Row::rank == 1 || row.shape()[0] != 0) visit(row.shape().back());
  } else {
    for (const auto& item : row) visit(static_cast<std::size_t>(std::ranges::size(item)));
  }
}

/// Calls `on_frames(source row, line, number of the first frame, frames)` and `on_padding(first frame, count)` for
/// every frame of the job's rows.
template <class F, class Job, class OnFrames, class OnPadding>
void for_each_frame(const Job& job, frame_layout to, OnFrames on_frames, OnPadding on_padding) {
  using kind = typename F::kind;
  using frames = kernel::frames<element_of<F>>;
  const auto column = job.column(F{});
  if constexpr (fixed_kind<kind>) {
    for (std::size_t row = job.rows.first; row < job.rows.end(); ++row) {
      const auto value = column[row];
      if (job.source_row(row) == error::no_row) {
        on_padding(row * to.plane, to.plane);
      } else if constexpr (scalar_kind<kind>) {
        on_frames(job.source_row(row), row, row, frames{&value, 1, 1});
      } else {
        on_frames(job.source_row(row), row, row * to.plane, frames{value.data(), to.plane, to.channels});
      }
    }
  } else {
    const auto on_segment = [&](const auto& part, const place& at) {
      const auto on_items = [&](std::size_t first, const element_of<F>* elements, std::size_t count) {
        on_frames(part.origin(0, job.source_row(at.line)).source_row, at.line, (at.cell + first) * to.breadth,
                  frames{elements, count * to.breadth, to.channels});
      };
      if constexpr (image_kind<kind>) {
        const auto image = column[at.line];
        const std::size_t width = image.shape()[1];
        const std::size_t lead = job.layout.side == side::left ? to.breadth - width : 0;
        if (width == to.breadth) return on_items(0, image.data(), part.length);
        for (std::size_t y = 0, first = at.cell * to.breadth; y < part.length; ++y, first += to.breadth) {
          on_frames(job.source_row(at.line), at.line, first + lead, frames{image[y].data(), width, to.channels});
          on_padding(lead != 0 ? first : first + width, to.breadth - width);
        }
      } else if constexpr (opaque_column<std::remove_const_t<decltype(column)>>) {
        for_each_stretch<kind>(column[at.line], part.length, on_items);
      } else if (part.repeats) {
        std::array<element_of<F>, leaf_of<kind>::stride> item;
        for (std::size_t i = 0; i < part.length; ++i) on_items(i, (item.fill(*part.data), item.data()), 1);
      } else {
        on_items(0, part.data, part.length);
      }
    };
    job.for_each_segment(F{}, on_segment, [&](std::size_t cell, std::size_t count) {
      on_padding(cell * to.breadth, count * to.breadth);
    });
  }
}

}  // namespace unjag::detail
