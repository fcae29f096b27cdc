#include "checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <string_view>

namespace bench {
namespace {

template <class T>
std::span<const T> as(bytes tensor) {
  return {reinterpret_cast<const T*>(tensor.data()), tensor.size() / sizeof(T)};
}

bool same(bytes a, bytes b) { return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0; }

/// Sums of floats near 1 that were added in another order.
bool close(bytes a, bytes b) {
  return std::ranges::equal(as<float>(a), as<float>(b), [](float x, float y) { return std::abs(x - y) <= 1e-5F; });
}

/// Within five standard deviations.
bool is_likely(std::size_t hits, std::size_t trials, double chance) {
  const double expected = static_cast<double>(trials) * chance;
  return std::abs(static_cast<double>(hits) - expected) <= 5 * std::sqrt(expected * (1 - chance));
}

/// The labels undo the corruption, and the shares are those asked for.
bool is_corruption(const sample& data, picks picked, const outputs& got) {
  hand_batch<> plain;
  hand_loop(plain, data.rows, picked);
  const auto ids = as<std::int64_t>(got.at(0));
  const auto labels = as<std::int64_t>(got.at(2));
  if (!same(got.at(1), outputs_of(plain.mask)[0])) return false;
  if (ids.size() != plain.ids.size() || labels.size() != ids.size()) return false;
  std::size_t tokens = 0, chosen = 0, masked = 0, kept = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    tokens += plain.mask[i] == 1;
    if (labels[i] == ignored) {
      if (ids[i] != plain.ids[i]) return false;
    } else {
      if (plain.mask[i] == 0 || labels[i] != plain.ids[i] || ids[i] < 0 || ids[i] >= vocab_size) return false;
      ++chosen;
      masked += ids[i] == mask_id;
      kept += ids[i] == plain.ids[i];
    }
  }
  return is_likely(chosen, tokens, 0.15) && is_likely(masked, chosen, 0.8) && is_likely(kept, chosen, 0.1);
}

/// At most 1% more than the lower bound.
bool are_few(std::size_t packs, const sample& data) {
  return packs * data.shape.cap * 100 <= static_cast<std::size_t>(data.rows.offsets.back()) * 101;
}

/// Every row is there once, in an order that fills few packs.
bool is_packing(const sample& data, const outputs& got) {
  const auto ids = as<std::int32_t>(got.at(0));
  const auto starts = as<std::int32_t>(got.at(1));
  if (ids.size() != data.rows.values.size() || starts.size() != data.rows.size() + 1) return false;
  if (starts.front() != 0 || starts.back() != data.rows.offsets.back() || !std::ranges::is_sorted(starts)) return false;
  const auto hash = [](std::span<const std::int32_t> row) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(row.data()), row.size_bytes()});
  };
  std::size_t balance = 0, packs = 0, room = 0;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    const auto length = static_cast<std::size_t>(starts[row + 1] - starts[row]);
    balance += hash(ids.subspan(static_cast<std::size_t>(starts[row]), length)) - hash(data.rows[row]);
    if (length > room) {
      ++packs;
      room = data.shape.cap;
    }
    room -= length;
  }
  return balance == 0 && are_few(packs, data);
}

bool are_pack_lengths(const sample& data, std::span<const std::int64_t> lengths) {
  return std::reduce(lengths.begin(), lengths.end()) == data.rows.offsets.back() &&
         std::cmp_less_equal(std::ranges::max(lengths), data.shape.cap) && are_few(lengths.size(), data);
}

bool are_ruled_packs(const sample& data, std::span<const std::int64_t> lengths) {
  return std::reduce(lengths.begin(), lengths.end()) == data.rows.offsets.back() &&
         std::cmp_less_equal(std::ranges::max(lengths), data.shape.cap) &&
         lengths.size() * most_documents >= data.rows.size();
}

/// The last fits every row, and they pad less than even steps do.
bool are_good_widths(const sample& data, std::span<const std::size_t> widths) {
  if (widths.size() != width_count || !std::ranges::is_sorted(widths)) return false;
  const std::size_t step = (widths.back() + width_count - 1) / width_count;
  std::uint64_t cells = 0, even_cells = 0;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    if (data.length(row) > widths.back()) return false;
    cells += *std::ranges::lower_bound(widths, data.length(row));
    even_cells += (data.length(row) + step - 1) / step * step;
  }
  return cells < even_cells;
}

/// Every row is there once, and neighbours differ far less in length than random rows do.
bool is_grouping(const sample& data, std::span<const std::size_t> order) {
  std::vector<bool> seen(data.rows.size());
  std::size_t steps = 0, previous = 0;
  for (const std::size_t row : order) {
    if (row >= seen.size() || seen[row]) return false;
    seen[row] = true;
    steps += std::max(data.length(row), previous) - std::min(data.length(row), previous);
    previous = data.length(row);
  }
  return order.size() == seen.size() && std::cmp_less(steps * 5, data.rows.offsets.back());
}

bool is_sum(const outputs& got, std::uint64_t sum) { return same(got.at(0), bytes_of(&sum, 1)); }

std::uint64_t sum_of(std::span<const std::int32_t> ids) {
  return std::accumulate(ids.begin(), ids.end(), std::uint64_t{0});
}

std::uint64_t sum_of_rows(const sample& data, picks picked) {
  std::uint64_t sum = 0;
  for (const std::size_t row : picked) sum += sum_of(data.rows[row]);
  return sum;
}

std::uint64_t sum_of_windows(std::span<const std::int32_t> rest) {
  std::uint64_t sum = 0;
  for (; rest.size() > window_length; rest = rest.subspan(window_length - window_overlap)) {
    sum += sum_of(rest.first(window_length));
  }
  return sum + sum_of(rest);
}

}  // namespace

bool is_right(job task, const sample& data, picks picked, const outputs& got,
              const std::function<outputs()>& reference) {
  switch (task) {
    case job::masked_lm:
      return is_corruption(data, picked, got);
    case job::pack_table:
      return is_packing(data, got);
    case job::mean_pool:
      return std::ranges::equal(got, reference(), close);
    case job::plan_packs:
      return are_pack_lengths(data, as<std::int64_t>(got.at(0)));
    case job::plan_rules:
      return are_ruled_packs(data, as<std::int64_t>(got.at(0)));
    case job::plan_widths:
      return are_good_widths(data, as<std::size_t>(got.at(0)));
    case job::plan_batches:
      return is_grouping(data, as<std::size_t>(got.at(0)));
    case job::stream:
    case job::stream_buckets:
    case job::origins:
    case job::epoch:
      return is_sum(got, sum_of_rows(data, picked));
    case job::stream_empty:
      return is_sum(got, picked.size() * (picked.size() + 1) / 2);
    case job::pack_windows:
      return is_sum(got, sum_of_windows(data.rows.values));
    default:
      return std::ranges::equal(got, reference(), same);
  }
}

}  // namespace bench
