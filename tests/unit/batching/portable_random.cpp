// The same seed gives the same result on every platform. The values come from a separate implementation of the formula
// in docs/batching.md. This file also runs on the cross targets, without exceptions or threads.
#include "support/sequences.hpp"

namespace {

auto ten_rows() { return rows_of_lengths({20, 23, 21, 20, 24, 22, 21, 25, 20, 22}); }

}  // namespace

TEST_CASE("shuffle, sort and split are pinned") {
  const auto rows = ten_rows();
  CHECK(source_rows_of(uj::shuffle(rows, {.seed = 42})) == list{1, 5, 8, 2, 0, 4, 7, 3, 6, 9});
  CHECK(source_rows_of(uj::shuffle(rows, {.seed = 0xfedcba9876543210, .epoch = 3})) ==
        list{4, 0, 8, 6, 3, 7, 1, 2, 5, 9});
  CHECK(source_rows_of(uj::sort(rows, [](auto row) { return row.length(col::ids); })) ==
        list{0, 3, 8, 2, 6, 5, 9, 1, 4, 7});
  CHECK(source_rows_of(uj::split(rows, {.test = 0.3, .seed = 42}).test) == list{2, 4, 7});
}

TEST_CASE("length_grouped is pinned") {
  const auto grouped = [](uj::length_grouped policy) {
    const uj::collator collate{uj::padded(col::ids)};
    return groups_of(uj::plan(ten_rows(), collate, policy));
  };
  CHECK(grouped({.rows = 3, .seed = 42}) == lists{{8, 3, 0}, {6, 9, 2}, {5, 1, 4}, {7}});
  CHECK(grouped({.rows = 4, .seed = 42, .epoch = 1, .jitter = 0, .drop_last = true}) ==
        lists{{8, 0, 2, 6}, {5, 9, 1, 7}});
}

TEST_CASE("a stream's shuffle is pinned") {
  const auto rows = ten_rows();
  auto mixed = uj::stream(std::vector{rows.slice(0, 3), rows.slice(3, 3), rows.slice(6, 3), rows.slice(9)})
                   .shuffle(6, {.seed = 42, .epoch = 1});
  lists chunks;
  while (const auto chunk = mixed.try_next().value()) chunks.push_back(source_rows_of(*chunk));
  CHECK(joined_up(chunks) == list{0, 5, 1, 3, 7, 8, 9, 4, 6, 2});
}

TEST_CASE("corruption is pinned, and doesn't depend on the batch") {
  const uj::masking options{.mask_id = 7,
                            .vocab_size = 30000,
                            .special_ids = {},
                            .probability = 0.5,
                            .mask_share = 0.5,
                            .random_share = 0.25,
                            .seed = 42};
  const uj::collator collate{uj::corrupted(uj::padded(col::ids), options)};
  const auto rows = ten_rows().with_epoch(2);
  const list wanted{7, 301, 302, 303, 7, 305, 7, 24184, 308, 309, 310, 311, 312, 313, 314, 315, 316, 7, 7, 319};
  for (const auto& batch : {collate(rows.take({3})), collate(rows.take({8, 0, 3}))}) {
    CHECK(lists_of(batch[col::ids]).back() == wanted);
  }
}
