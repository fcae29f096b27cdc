// Other outputs, one row for each source row.
#include "by_hand.hpp"

namespace bench {
namespace {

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

const enrolment entries{
    BENCH_BUILD,
    {{job::frames, BENCH_NAME, frames}, {job::flat, BENCH_NAME, flat}, {job::masked_lm, BENCH_NAME, masked_lm}}};

}  // namespace
}  // namespace bench
