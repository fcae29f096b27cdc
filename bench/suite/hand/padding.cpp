// Ids and a mask.
#include "by_hand.hpp"

namespace bench {
namespace {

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

std::unique_ptr<runner> pad_fixed(const sample& data) {
  return by_hand<hand_batch<>>(data, [&rows = data.rows, width = data.shape.cap](auto& batch, picks picked) {
    batch.rows = picked.size();
    batch.width = width;
    std::int64_t* ids = reuse(batch.ids, picked.size() * width);
    std::int64_t* mask = reuse(batch.mask, picked.size() * width);
    for (const std::size_t index : picked) {
      const auto row = rows[index];
      std::fill(std::copy_n(row.data(), row.size(), ids), ids + width, std::int64_t{0});
      write_mask(mask, row.size(), width);
      ids += width;
      mask += width;
    }
  });
}

const enrolment entries{BENCH_BUILD,
                        {{job::pad, BENCH_NAME, pad<std::int64_t>},
                         {job::pad_int32, BENCH_NAME, pad<std::int32_t>},
                         {job::pad_borrowed, BENCH_NAME, pad_borrowed},
                         {job::pad_left, BENCH_NAME, pad_left},
                         {job::pad_fixed, BENCH_NAME, pad_fixed}}};

}  // namespace
}  // namespace bench
