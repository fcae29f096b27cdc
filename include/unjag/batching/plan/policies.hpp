// The ways to choose which rows share a batch. Cells are tokens and padding at the collator's real widths, summed over
// its ragged axes; a flat axis has no padding.
#pragma once

#include "../../core/random.hpp"

namespace unjag {

/// The same number of rows in each batch, in order.
struct fixed_rows {
  detail::size_option rows{};
  bool drop_last = false;  ///< leave out a short last batch
};

/// As many rows as fit a number of cells, in order. Give either limit, or both.
struct token_budget {
  detail::size_option cells{};
  detail::size_option max_rows{};
  bool sort = false;  ///< shortest first, instead of in order
};

/// Only rows that get the same width share a batch, so the collator's `widths` or `multiple_of` are the buckets.
/// Give either limit, or both.
struct length_buckets {
  detail::size_option cells{};
  detail::size_option max_rows{};
};

/// For training: rows of similar length, in batches that differ from epoch to epoch and come in random order.
struct length_grouped {
  detail::size_option rows{};
  detail::seed_option seed = 0;
  detail::seed_option epoch{};  ///< the rows' own by default
  double jitter = 0.04;         ///< lengths are blurred by up to this share either way: more variety, more padding
  bool drop_last = false;       ///< leave out the rows, chosen at random, that would make a short batch
};

/// The fewest cells for a number of batches, or the least `cells + batch_cost * batches`. Give one of the two.
/// Exact for one padded width; with several, rows are ranked by their sum.
struct least_padding {
  detail::size_option batches{};
  detail::size_option batch_cost{};  ///< in cells
  detail::size_option max_rows{};
};

}  // namespace unjag
