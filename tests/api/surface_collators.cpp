// Collators, their destinations, batches, and an output of one's own.
#include "fields.hpp"

namespace {

using table = uj::table<col::ids, col::label>;

constexpr uj::collator collate{uj::padded(col::ids, uj::width<3>), uj::mask(col::mask, col::ids)};
using collator = decltype(collate);
static_assert(std::same_as<collator::schema, uj::schema<col::ids>>);

template <class Batch>
bool is_right(const Batch& batch) {
  return equals(batch[col::ids], {1, 2, 3, 4, 0, 0}) && equals(batch[col::mask], {1, 1, 1, 1, 0, 0});
}

void owned(const table& rows) {
  const uj::batch batch = collate(rows);
  EXPECT(is_right(batch) && is_right(collate.try_collate(rows).value()) && collate(rows[1]).size() == 1);
  EXPECT(batch.size() == 2 && batch.tokens() == 4 && batch.cells() == 6 && equals(batch.shape(col::ids), {2, 3}));
  EXPECT(equals(batch.source_rows(), {0, 1}) && batch.origin(0, 2)->index == 2);
  const auto sequence = batch.sequence(col::ids);
  EXPECT(!sequence.origin(1, 1) && equals(sequence.shape(), {2, 3}) && sequence.documents() == 2);
  std::string names;
  batch.for_each([&](auto field, auto view) { names += view.size() == 6 ? field.name : ""; });
  EXPECT(names == "idsmask");

  executor pool;
  uj::workspace memory;
  collator::batch_type reused{uj::allocator(memory)};
  collate.into(reused, rows);
  collate.into(reused, rows, pool);
  EXPECT(collate.try_into(reused, rows) && collate.try_into(reused, rows, pool) && is_right(reused));
}

void lent(const table& rows) {
  executor pool;
  const uj::batch_shape shape = collate.measure(rows);
  EXPECT(shape.size() == 2 && shape.tokens() == 4 && shape.cells() == 6 && equals(shape.shape(col::ids), {2, 3}));
  EXPECT(shape.bytes(col::mask) == 48 && collate.try_measure(rows)->bytes() == shape.bytes());

  std::vector<std::byte> bytes(shape.bytes());
  const std::span<std::byte> arena(bytes);
  const uj::batch_view view = collate.into(bytes, rows);
  EXPECT(is_right(view) && view.origin(1, 0)->source_row == 1 && view.source_rows()[1] == 1);
  EXPECT(is_right(collate.into(arena, rows, pool)) && collate.try_into(arena, rows, pool));
  EXPECT(fails(collate.try_into(arena.first(8), rows), uj::errc::no_room));

  std::array<std::int32_t, 6> ids{};
  const uj::buffers buffers{col::ids = ids, col::mask = arena};
  const uj::batch_tensors tensors = collate.into(buffers, rows);
  EXPECT(is_right(tensors) && tensors[col::ids].data() == ids.data() && is_right(collate.into(buffers, rows, pool)));
  EXPECT(collate.try_into(buffers, rows) && collate.try_into(buffers, rows, pool));
}

void fixed(const table& rows) {
  static constinit uj::static_batch<collator, 3> frame;
  collate.into(frame, rows);
  EXPECT(equals(frame.used(), {1, 1, 0}) && frame.capacity() == 3 && equals(frame[col::mask][2], {0, 0, 0}));
  EXPECT(collate.try_into(frame, rows).ok());

  frame.clear();
  collate.push(frame, rows[1]);
  collate.finish(frame);
  EXPECT(equals(frame.used(), {1, 0, 0}) && collate.try_push(frame, rows) && collate.try_finish(frame) &&
         equals(frame.used(), {1, 1, 1}));
  frame.clear();
  collate.push(frame, uj::record{col::ids = std::array{7}});
  collate.finish(frame);
  EXPECT(collate.try_finish(frame) && frame[col::ids](0, 0) == 7);
}

void one_column() {
  const std::vector<list> lists{{1, 2}, {3}};
  const uj::tensor<std::int64_t, 2> padded = uj::pad<std::int64_t>(lists);
  EXPECT(equals(padded, {1, 2, 3, 0}) && equals(uj::pad<std::int64_t>(lists, {.value = 9}), {1, 2, 3, 9}));
  EXPECT(uj::try_pad<std::int64_t>(lists) && fails(uj::try_pad<std::int64_t>(lists, {.width = 1}), uj::errc::too_long));
}

// Each token plus its row's label, and -1 on padding.
struct shifted {
  using field = uj::field<"shifted">;
  using element_type = std::int64_t;
  using along = decltype(col::ids);
  using reads = uj::schema<col::label>;
  static constexpr bool splits = true;

  static constexpr auto shape(const auto& layout) { return layout.per_token(); }

  uj::status validate(const auto& job) const {
    EXPECT(job.layout.rows == 2 && job.layout.width == 3 && job.layout.side == uj::side::right && job.epoch() == 4);
    EXPECT(equals(job.layout.per_row(), {2}) && equals(job.layout.per_sequence(), {2}));
    return {};
  }

  void write(const auto& job, std::int64_t* out) const {
    job.for_each_segment(col::ids, [&](const auto& tokens, const auto& at) {
      EXPECT(at.line >= job.rows.first && at.line < job.rows.first + job.rows.count);
      EXPECT(job.source_row(at.line) == at.line && at.document == 0 && at.position == 0);
      EXPECT(tokens.part == 0 && !tokens.special);
    });
    job.for_each_segment(
        col::ids,
        [&](const auto& tokens, const auto& at) {
          for (std::size_t i = 0; i < tokens.length; ++i)
            out[at.cell + i] = tokens[i] + job.column(col::label)[at.line];
        },
        [&](std::size_t cell, std::size_t count) { std::fill_n(out + cell, count, -1); });
  }
};
static_assert(uj::output<shifted> && shifted::splits && !uj::output<int>);

void unused_rows() {
  const uj::collator narrow{uj::padded(col::ids, uj::width<2>), uj::with_live_cell(uj::mask(col::mask, col::ids))};
  uj::static_batch<decltype(narrow), 1> frame;
  narrow.finish(frame);
  EXPECT(frame[col::mask](0, 0) + frame[col::mask](0, 1) == 1);
}

}  // namespace

int main() {
  const table rows = uj::table{col::ids = {{1, 2, 3}, {4}}, col::label = {10, 20}};
  owned(rows);
  lent(rows);
  fixed(rows);
  one_column();
  const auto batch = uj::collator{shifted{}}(rows.with_epoch(4));
  EXPECT(equals(batch[shifted::field{}], {11, 12, 13, 24, -1, -1}));
  unused_rows();
}
