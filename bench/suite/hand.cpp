// A hand loop for every job. This file is compiled at -O2 and again at -O3 -march=native.
#include <algorithm>
#include <numeric>

#include "hand_loop.hpp"
#include "hand_packer.hpp"
#include "implementations.hpp"

namespace bench {
namespace {

/// An output in a buffer that never shrinks.
template <class T>
struct tensor {
  std::vector<T> buffer;
  std::size_t count = 0;

  T* resize(std::size_t cells) { return reuse(buffer, count = cells); }
  const T* data() const { return buffer.data(); }
  std::size_t size() const { return count; }
};

template <class T>
outputs shown(const hand_batch<T>& batch) {
  return {bytes_of(batch.ids.data(), batch.rows * batch.width), bytes_of(batch.mask.data(), batch.rows * batch.width)};
}

/// Flattened, because the linker would otherwise keep one build's copy of each inline function for both.
template <class State, class Step>
std::unique_ptr<runner> by_hand(const sample& data, Step step) {
  auto flattened = [inner = std::move(step)](State& state, picks picked)
                       __attribute__((flatten)) { inner(state, picked); };
  return stepping(data, State{}, std::move(flattened), [](const State& state) { return shown(state); });
}

template <class T>
void write_mask(T* mask, std::size_t length, std::size_t width) {
  std::fill(std::fill_n(mask, length, T{1}), mask + width, T{0});
}

std::size_t total_length(const jagged& rows, picks picked) {
  std::size_t total = 0;
  for (const std::size_t row : picked) total += rows[row].size();
  return total;
}

template <class T>
std::unique_ptr<runner> pad(const sample& data) {
  return by_hand<hand_batch<T>>(data, [&](auto& batch, picks picked) { hand_loop(batch, data.rows, picked); });
}

std::unique_ptr<runner> pad_borrowed(const sample& data) {
  return by_hand<hand_batch<>>(
      data, [lists = lists_of(data.rows)](auto& batch, picks picked) { hand_loop(batch, lists, picked); });
}

std::unique_ptr<runner> pad_left(const sample& data) {
  return by_hand<hand_batch<>>(data, [&rows = data.rows](auto& batch, picks picked) {
    const std::size_t width = batch.width = longest(rows, picked);
    batch.rows = picked.size();
    std::int64_t* ids = reuse(batch.ids, picked.size() * width);
    std::int64_t* mask = reuse(batch.mask, picked.size() * width);
    for (const std::size_t index : picked) {
      const auto row = rows[index];
      ids = std::copy_n(row.data(), row.size(), std::fill_n(ids, width - row.size(), std::int64_t{0}));
      mask = std::fill_n(std::fill_n(mask, width - row.size(), std::int64_t{0}), row.size(), std::int64_t{1});
    }
  });
}

struct frame_batch {
  tensor<float> values, mask;
  friend outputs shown(const frame_batch& of) { return outputs_of(of.values, of.mask); }
};

std::unique_ptr<runner> frames(const sample& data) {
  constexpr std::size_t step = frame{}.size();
  std::vector<float> floats;
  for (const frame& one : frames_of(data.rows.values)) floats.insert(floats.end(), one.begin(), one.end());
  return by_hand<frame_batch>(data, [&rows = data.rows, source = std::move(floats)](auto& batch, picks picked) {
    const std::size_t width = longest(rows, picked);
    float* values = batch.values.resize(picked.size() * width * step);
    float* mask = batch.mask.resize(picked.size() * width);
    for (const std::size_t index : picked) {
      const std::size_t length = rows[index].size();
      const float* first = source.data() + static_cast<std::size_t>(rows.offsets[index]) * step;
      std::fill(std::copy_n(first, length * step, values), values + width * step, 0.F);
      write_mask(mask, length, width);
      values += width * step;
      mask += width;
    }
  });
}

struct flat_batch {
  tensor<std::int64_t> ids, positions;
  tensor<std::int32_t> starts;
  friend outputs shown(const flat_batch& of) { return outputs_of(of.ids, of.positions, of.starts); }
};

std::unique_ptr<runner> flat(const sample& data) {
  return by_hand<flat_batch>(data, [&rows = data.rows](auto& batch, picks picked) {
    const std::size_t total = total_length(rows, picked);
    std::int64_t* const ids = batch.ids.resize(total);
    std::int64_t* const positions = batch.positions.resize(total);
    std::int32_t* starts = batch.starts.resize(picked.size() + 1);
    std::size_t at = 0;
    *starts = 0;
    for (const std::size_t index : picked) {
      const auto row = rows[index];
      std::copy_n(row.data(), row.size(), ids + at);
      std::iota(positions + at, positions + at + row.size(), std::int64_t{0});
      *++starts = static_cast<std::int32_t>(at += row.size());
    }
  });
}

struct corrupted_batch {
  hand_batch<> padded;
  tensor<std::int64_t> labels;
  std::uint64_t random = 0;

  /// SplitMix64. Unlike the library's, these draws depend on the order of the batches.
  std::uint64_t draw() {
    std::uint64_t z = random += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }
  friend outputs shown(const corrupted_batch& of) {
    outputs all = bench::shown(of.padded);
    all.push_back(outputs_of(of.labels).front());
    return all;
  }
};

std::unique_ptr<runner> masked_lm(const sample& data) {
  return by_hand<corrupted_batch>(data, [&rows = data.rows](auto& batch, picks picked) {
    constexpr std::uint64_t percent = UINT64_MAX / 100;
    hand_loop(batch.padded, rows, picked);
    const std::size_t width = batch.padded.width;
    std::int64_t* ids = batch.padded.ids.data();
    std::int64_t* labels = batch.labels.resize(picked.size() * width);
    for (const std::size_t index : picked) {
      std::fill_n(labels, width, ignored);
      for (std::size_t i = 0, length = rows[index].size(); i < length; ++i) {
        if (batch.draw() >= 15 * percent || ids[i] == cls_id || ids[i] == sep_id) continue;
        labels[i] = ids[i];
        const std::uint64_t kind = batch.draw();
        if (kind < 90 * percent) ids[i] = kind < 80 * percent ? mask_id : static_cast<std::int64_t>(kind % vocab_size);
      }
      ids += width;
      labels += width;
    }
  });
}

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

}  // namespace

implementations BENCH_FUNCTION() {
  return {{job::pad, BENCH_NAME, pad<std::int64_t>},
          {job::pad_left, BENCH_NAME, pad_left},
          {job::pad_int32, BENCH_NAME, pad<std::int32_t>},
          {job::pad_borrowed, BENCH_NAME, pad_borrowed},
          {job::frames, BENCH_NAME, frames},
          {job::flat, BENCH_NAME, flat},
          {job::masked_lm, BENCH_NAME, masked_lm},
          {job::windows, BENCH_NAME, windows},
          {job::packed, BENCH_NAME, packed},
          {job::pack_table, BENCH_NAME, pack_table},
          {job::add_specials, BENCH_NAME, add_specials}};
}

}  // namespace bench
