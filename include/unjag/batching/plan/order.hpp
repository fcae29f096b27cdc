// Orders of rows. Each depends only on its arguments: not on the compiler, the library or the platform.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "../../core/random.hpp"
#include "../../source/dataset.hpp"

namespace unjag {

/// What the order of a shuffle is a function of.
struct shuffle_options {
  detail::seed_option seed = 0;
  detail::seed_option epoch{};  ///< the rows' own by default
};

/// How many rows `split` sets aside, and which.
struct split_options {
  double test = 0.1;  ///< the share of rows for testing, rounded up
  detail::seed_option seed = 0;
};

/// The two datasets that `split` gives.
template <class Dataset>
struct train_test {
  Dataset train;
  Dataset test;
};

namespace detail {

constexpr status validate_seed(seed_option seed, seed_option epoch = 0) {
  return seed.valid() && epoch.valid() ? status() : bad_option("seed and epoch must not be negative");
}

inline result<buffer<std::size_t>> permutation(std::size_t count, random_key key, allocator memory) {
  auto order = count_to(count, memory);
  if (order) permute(order->data(), count, key);
  return order;
}

template <class Key>
constexpr bool has_nan(const Key& key) {
  if constexpr (std::floating_point<Key>) {
    return is_nan(key);
  } else if constexpr (array_size<Key> != unknown_size) {
    return std::any_of(key.begin(), key.end(), [](const auto& item) { return has_nan(item); });
  } else {
    return !(key <= Key(key));
  }
}

template <class D>
using taken_from = typename decltype(take_owned(std::declval<const D&>(), {}))::value_type;

}  // namespace detail

/// The rows in random order. The result has the given epoch.
template <detail::any_dataset D>
result<detail::taken_from<D>> try_shuffle(const D& rows, shuffle_options options = {}) {
  UNJAG_TRY(detail::validate_seed(options.seed, options.epoch));
  const std::uint64_t epoch = options.epoch.value_or(rows.epoch());
  auto order = detail::permutation(rows.size(), {*options.seed, epoch, detail::random_use::shuffle}, rows.memory());
  UNJAG_TRY(order);
  return detail::take_owned(rows.with_epoch(epoch), std::move(*order).share());
}

/// The rows in random order. It shares or borrows the columns as `rows` does. Throws on failure.
template <detail::any_dataset D, class = detail::this_build>
auto shuffle(const D& rows, shuffle_options options = {}) {
  return try_shuffle(rows, options).value();
}

/// The rows by ascending `key_of(row)`, which is called once for each. Equal ones keep their order.
template <detail::any_dataset D, class KeyOf>
result<detail::taken_from<D>> try_sort(const D& rows, KeyOf key_of) {
  using key = std::remove_cvref_t<std::invoke_result_t<KeyOf&, const detail::scratch_row<D>&>>;
  static_assert(std::is_trivially_copyable_v<key>,
                "unjag: a sort key is a number, a string_view or a std::array of them");
  struct keyed_row {
    key value;
    std::size_t row;
  };
  detail::buffer<keyed_row> keys(rows.memory());
  UNJAG_TRY(keys.reserve(rows.size()));
  const auto note = [&](const auto& row) -> status {
    const key value = key_of(row);
    if (detail::has_nan(value)) return detail::fault(errc::missing_value, "the sort key is not a number");
    return keys.push_back({value, row.index()});
  };
  UNJAG_TRY(detail::for_each_row(rows, detail::consecutive{0, rows.size()}, note));
  std::sort(keys.begin(), keys.end(), [](const keyed_row& a, const keyed_row& b) {
    return a.value < b.value || (!(b.value < a.value) && a.row < b.row);
  });
  detail::buffer<std::size_t> order(rows.memory());
  UNJAG_TRY(order.resize(keys.size()));
  for (std::size_t i = 0; i < keys.size(); ++i) order[i] = keys[i].row;
  return detail::take_owned(rows, std::move(order).share());
}

/// The rows by ascending `key_of(row)`, with the same columns as `rows`. Throws on a NaN key.
template <detail::any_dataset D, class KeyOf, class = detail::this_build>
auto sort(const D& rows, KeyOf key_of) {
  return try_sort(rows, std::move(key_of)).value();
}

/// A random share of the rows and the rest, each in their present order.
template <detail::any_dataset D>
result<train_test<detail::taken_from<D>>> try_split(const D& rows, split_options options = {}) {
  if (!detail::is_share(options.test)) return detail::bad_option("the test share must be from 0 to 1");
  UNJAG_TRY(detail::validate_seed(options.seed));
  auto order = detail::permutation(rows.size(), {*options.seed, 0, detail::random_use::split}, rows.memory());
  UNJAG_TRY(order);
  // In millionths, so that 0.1 of 30 rows is 3 however the product would round.
  constexpr std::uint64_t million = 1'000'000;
  const auto share = (static_cast<std::uint64_t>(options.test * (2 * million)) + 1) / 2;
  const auto tested = static_cast<std::size_t>((rows.size() * share + million - 1) / million);
  std::sort(order->begin(), order->begin() + tested);
  std::sort(order->begin() + tested, order->end());
  const auto both = std::move(*order).share();
  auto train = detail::take_owned(rows, both.subarray(tested, both.size() - tested));
  auto test = detail::take_owned(rows, both.subarray(0, tested));
  UNJAG_TRY(train);
  UNJAG_TRY(test);
  return train_test<detail::taken_from<D>>{std::move(*train), std::move(*test)};
}

/// A random share of the rows and the rest, with the same columns as `rows`. Throws on a bad option.
template <detail::any_dataset D, class = detail::this_build>
auto split(const D& rows, split_options options = {}) {
  return try_split(rows, options).value();
}

}  // namespace unjag
