// Jobs that make new rows: windows, packs and a table.
#include "by_hand.hpp"
#include "packer.hpp"

namespace bench {
namespace {

struct window_batch : hand_batch<> {
  std::vector<std::span<const std::int32_t>> windows;
  std::vector<std::size_t> numbers;
};

std::unique_ptr<runner> windows(const sample& data) {
  return by_hand<window_batch>(data, [&rows = data.rows](auto& batch, picks picked) {
    batch.windows.clear();
    for (const std::size_t index : picked) {
      auto rest = rows[index];
      for (; rest.size() > window_length; rest = rest.subspan(window_length - window_overlap)) {
        batch.windows.push_back(rest.first(window_length));
      }
      batch.windows.push_back(rest);
    }
    batch.numbers.resize(batch.windows.size());
    std::iota(batch.numbers.begin(), batch.numbers.end(), 0);
    hand_loop<std::int64_t>(batch, batch.windows, batch.numbers);
  });
}

template <class Ids, class Marks>
struct packed_batch {
  hand_packer packer;
  tensor<Ids> ids;
  tensor<Marks> marks;  ///< positions, or `cu_seqlens`
  friend outputs shown(const packed_batch& of) { return outputs_of(of.ids, of.marks); }
};

std::unique_ptr<runner> packed(const sample& data) {
  return by_hand<packed_batch<std::int64_t, std::int64_t>>(data, [&](auto& batch, picks picked) {
    const std::size_t width = data.shape.cap;
    batch.packer.plan(data.rows, picked, width);
    std::int64_t* ids = batch.ids.resize(batch.packer.packs.size() * width);
    std::int64_t* positions = batch.marks.resize(batch.ids.size());
    for (const hand_packer::pack& pack : batch.packer.packs) {
      std::size_t room = width;
      for (std::size_t item = pack.first; item != hand_packer::none; item = batch.packer.next[item]) {
        const auto row = data.rows[picked[item]];
        ids = std::copy_n(row.data(), row.size(), ids);
        std::iota(positions, positions + row.size(), std::int64_t{0});
        positions += row.size();
        room -= row.size();
      }
      ids = std::fill_n(ids, room, std::int64_t{0});
      positions = std::fill_n(positions, room, std::int64_t{0});
    }
  });
}

std::unique_ptr<runner> pack_table(const sample& data) {
  return by_hand<packed_batch<std::int32_t, std::int32_t>>(data, [&](auto& batch, picks picked) {
    batch.packer.plan(data.rows, picked, data.shape.cap);
    std::int32_t* const ids = batch.ids.resize(data.rows.values.size());
    std::int32_t* starts = batch.marks.resize(picked.size() + 1);
    *starts = 0;
    for (const hand_packer::pack& pack : batch.packer.packs) {
      for (std::size_t item = pack.first; item != hand_packer::none; item = batch.packer.next[item], ++starts) {
        const auto row = data.rows[picked[item]];
        starts[1] = static_cast<std::int32_t>(std::copy_n(row.data(), row.size(), ids + *starts) - ids);
      }
    }
  });
}

struct answer_batch {
  hand_packer packer;
  tensor<std::int64_t> ids, labels, positions;
  tensor<std::int32_t> starts;
  friend outputs shown(const answer_batch& of) { return outputs_of(of.ids, of.labels, of.positions, of.starts); }
};

std::unique_ptr<runner> fine_tune(const sample& data) {
  return by_hand<answer_batch>(data, [&](auto& batch, picks picked) {
    batch.packer.plan(data.rows, picked, data.shape.cap + 2, 2);
    const std::size_t total = total_length(data.rows, picked) + 2 * picked.size();
    std::int64_t* ids = batch.ids.resize(total);
    std::int64_t* labels = batch.labels.resize(total);
    std::int64_t* positions = batch.positions.resize(total);
    std::int32_t* starts = batch.starts.resize(picked.size() + 1);
    *starts = 0;
    for (const hand_packer::pack& pack : batch.packer.packs) {
      for (std::size_t item = pack.first; item != hand_packer::none; item = batch.packer.next[item], ++starts) {
        const auto row = data.rows[picked[item]];
        const std::size_t prompt = row.size() / 3, length = row.size() + 2;
        *ids = cls_id;
        *std::copy_n(row.data(), row.size(), ids + 1) = sep_id;
        labels = std::copy(ids + 1 + prompt, ids + length, std::fill_n(labels, 1 + prompt, ignored));
        std::iota(positions, positions + length, std::int64_t{0});
        ids += length;
        positions += length;
        starts[1] = *starts + static_cast<std::int32_t>(length);
      }
    }
  });
}

struct new_table : jagged {
  friend outputs shown(const new_table& of) { return outputs_of(of.values, of.offsets); }
};

/// Like `map`, it makes a new table each time. Unlike `map`, it knows the size beforehand.
std::unique_ptr<runner> add_specials(const sample& data) {
  return by_hand<new_table>(data, [&rows = data.rows](auto& made, picks picked) {
    made = {};
    made.values.reserve(rows.values.size() + 2 * rows.size());
    made.offsets.reserve(rows.size() + 1);
    for (const std::size_t index : picked) {
      made.values.push_back(cls_id);
      made.values.insert(made.values.end(), rows[index].begin(), rows[index].end());
      made.values.push_back(sep_id);
      made.offsets.push_back(static_cast<std::int64_t>(made.values.size()));
    }
  });
}

const enrolment entries{BENCH_BUILD,
                        {{job::windows, BENCH_NAME, windows},
                         {job::packed, BENCH_NAME, packed},
                         {job::fine_tune, BENCH_NAME, fine_tune},
                         {job::pack_table, BENCH_NAME, pack_table},
                         {job::add_specials, BENCH_NAME, add_specials}}};

}  // namespace
}  // namespace bench
