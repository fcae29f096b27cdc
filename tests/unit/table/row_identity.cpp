// Rows made from one source row are rows of their own, to random outputs and on the way back.
#include <set>

#include "support/sequences.hpp"

namespace {

constexpr uj::masking masking{.mask_id = 3, .vocab_size = 100, .special_ids = {}};
constexpr uj::collator masked{uj::corruption_labels(col::labels, col::ids, masking)};

uj::table<col::ids> fives(std::size_t length) { return uj::table{col::ids = std::vector(1, std::vector(length, 5))}; }
lists masks_of(const auto& rows) {
  const auto batch = masked(rows);
  return lists_of(batch[col::labels]);
}
std::size_t distinct(const lists& rows) { return std::set(rows.begin(), rows.end()).size(); }

lists unpadded(const auto& rows) {
  const auto batch = uj::collator{uj::padded(col::ids)}(rows);
  return lists_of(uj::unpad(batch, batch[col::ids]));
}

}  // namespace

TEST_CASE("each row made from one source row has a mask of its own") {
  const auto eighths = fives(1024).flat_map(uj::schema<col::ids>{}, [](auto row, auto add) {
    for (std::size_t at = 0; at < 1024; at += 128) add(uj::record{col::ids = row[col::ids].subspan(at, 128)});
  });
  CHECK(distinct(masks_of(eighths)) == 8);
  CHECK(masks_of(eighths.slice(5, 1))[0] == masks_of(eighths)[5]);
  CHECK(distinct(masks_of(fives(128).take({0, 0, 0}))) == 3);
}

TEST_CASE("the only row made from its source row keeps its mask") {
  const auto row = fives(128);
  CHECK(masks_of(row.flat_map([](auto /*row*/) { return fives(128); })) == masks_of(row));
  CHECK(masks_of(row.take({0})) == masks_of(row));
  CHECK(masks_of(uj::concat(uj::pack(row, col::ids, {.capacity = 128}))) == masks_of(row));
}

TEST_CASE("packed documents differ from the rows and documents of other sources that have their numbers") {
  const auto packs = uj::pack(uj::concat(fives(64), fives(64)), col::ids, {.capacity = 128});
  const auto halves = [](const auto& rows) { return masks_of(uj::windows(rows, col::ids, {.max_length = 64})); };
  CHECK(distinct(halves(uj::concat(packs, fives(64)))) == 3);
  CHECK(distinct(halves(uj::concat(uj::concat(packs, packs), packs))) == 6);
}

TEST_CASE("each pending batch has masks of its own") {
  uj::pending_batch pending(uj::collator{uj::corrupted(uj::padded(col::ids), masking)}, {.cells = 128});
  lists masks;
  for (int batch = 0; batch < 3; ++batch, pending.clear()) {
    REQUIRE(pending.add(fives(128)));
    masks.push_back(masks_of(pending.rows())[0]);
  }
  CHECK(masks[0] == masks_of(fives(128))[0]);
  CHECK(distinct(masks) == 3);
}

TEST_CASE("a plan's epoch gives way to one that the rows get later") {
  const auto rows = fives(128);
  const auto plan = uj::plan(rows, masked, uj::length_grouped{.rows = 1, .epoch = 7});
  CHECK(outputs_of(uj::batches(rows, masked, plan), col::labels) == masks_of(rows.with_epoch(7)));
  for (const std::uint64_t epoch : {0U, 1U, 2U}) {
    CHECK(outputs_of(uj::batches(rows.with_epoch(epoch), masked, plan), col::labels) ==
          masks_of(rows.with_epoch(epoch)));
  }
}

TEST_CASE("windows of a pack come back as its documents") {
  const auto packs = uj::pack(uj::table{col::ids = {{1, 2, 3}, {4, 5, 6}}}, col::ids, {.capacity = 6});
  const auto windows = uj::windows(packs, col::ids, {.max_length = 4, .overlap = 2});
  CHECK(unpadded(windows.renumbered()) == lists{{1, 2, 3}, {4, 5, 6}});
  CHECK(unpadded(windows.flat_map([](auto row) { return uj::concat(row); })) == lists{{1, 2, 3}, {4, 5, 6}});
}

TEST_CASE("a row that a span names twice comes back twice") {
  const auto rows = rows_of_lengths({3});
  const std::array<std::size_t, 2> twice{0, 0};
  const auto windows = uj::windows(rows.take(std::span<const std::size_t>(twice)), col::ids, {.max_length = 2});
  CHECK(unpadded(windows) == lists{{0, 1, 2}, {0, 1, 2}});
}
