// `shuffle`, `sort` and `split`. Each result depends only on the arguments, and not on the compiler, the standard
// library or the platform.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../../core/random.hpp"
#include "../../source/dataset.hpp"
#include "../../source/new_source.hpp"

namespace unjag {

/// The seed and the epoch, which together determine the order of a shuffle.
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

/// Groups the rows that share a source row, directly or through their packed documents, by union-find. Returns the
/// first row of each row's group.
template <class D>
result<buffer<std::size_t>> first_of_groups(const D& rows) {
  struct link {
    std::uint64_t source;  ///< a packed document's dataset; 0 for the row's own number, which `concat` may change
    std::size_t source_row;
    std::size_t row;

    [[nodiscard]] auto key() const { return std::pair(source, source_row); }
  };
  buffer<link> links(rows.memory());
  status outcome = validate_size(rows);
  for (std::size_t row = 0; outcome && row < rows.size(); ++row) {
    UNJAG_TRY(links.push_back({0, rows.source_row(row), row}));
    UNJAG_TRY(for_each_packed_sequence(rows, row, [&](const sequence_id& document) {
      const link next{document.identity.source().bits, document.source_row, row};
      if (outcome && next.key() != links[links.size() - 1].key()) outcome = links.push_back(next);
    }));
  }
  UNJAG_TRY(outcome);
  std::sort(links.begin(), links.end(), [](const link& a, const link& b) { return a.key() < b.key(); });

  auto firsts = count_to(rows.size(), rows.memory());
  UNJAG_TRY(firsts);
  auto& earlier = *firsts;
  const auto find = [&](std::size_t row) {
    while (earlier[row] != row) row = earlier[row] = earlier[earlier[row]];
    return row;
  };
  for (std::size_t i = 1; i < links.size(); ++i) {
    if (links[i].key() != links[i - 1].key()) continue;
    const std::size_t a = find(links[i - 1].row);
    const std::size_t b = find(links[i].row);
    earlier[larger(a, b)] = smaller(a, b);
  }
  for (std::size_t& row : earlier) row = earlier[row];
  return firsts;
}

/// Draws whole groups at random until they have at least `wanted` rows. Fills `order` with the drawn rows and then the
/// others, and returns how many were drawn.
inline result<std::size_t> draw_groups(buffer<std::size_t>& order, const buffer<std::size_t>& first_of_group,
                                       std::size_t wanted, random_key key) {
  const std::size_t rows = first_of_group.size();
  buffer<std::size_t> sizes(order.memory());
  UNJAG_TRY(sizes.assign(rows, 0));
  UNJAG_TRY(order.resize(rows));
  std::size_t groups = 0;
  for (const std::size_t first : first_of_group) {
    if (sizes[first]++ == 0) order[groups++] = first;
  }
  if (groups == 1 && wanted != 0 && wanted < rows) {
    return bad_option("all these rows are linked by their source rows; split before windows or pack");
  }
  permute(order.data(), groups, key);
  if (wanted < rows) --groups;  // one is left to train on
  std::size_t drawn = 0;
  for (std::size_t i = 0; i < groups && drawn < wanted; ++i) drawn += std::exchange(sizes[order[i]], 0);
  for (std::size_t row = 0, front = 0, back = drawn; row < rows; ++row) {
    order[sizes[first_of_group[row]] == 0 ? front++ : back++] = row;
  }
  return drawn;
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

/// A random share of the rows and the rest, each in their present order. Rows with tokens of one source row stay
/// together.
template <detail::any_dataset D>
result<train_test<detail::taken_from<D>>> try_split(const D& rows, split_options options = {}) {
  if (!detail::is_share(options.test)) return detail::bad_option("the test share must be from 0 to 1");
  UNJAG_TRY(detail::validate_seed(options.seed));
  if (detail::context_of(rows).lost_siblings) {
    return detail::bad_option(
        "concat has numbered apart windows or copies of one row; split before making them, or split renumbered() rows");
  }
  const auto groups = detail::first_of_groups(rows);
  UNJAG_TRY(groups);
  // In millionths, so that 0.1 of 30 rows is 3 however the product would round.
  constexpr std::uint64_t million = 1'000'000;
  const auto share = (static_cast<std::uint64_t>(options.test * (2 * million)) + 1) / 2;
  const auto wanted = static_cast<std::size_t>((rows.size() * share + million - 1) / million);
  detail::buffer<std::size_t> order(rows.memory());
  const auto tested = detail::draw_groups(order, *groups, wanted, {*options.seed, 0, detail::random_use::split});
  UNJAG_TRY(tested);
  const auto both = std::move(order).share();
  auto train = detail::take_owned(rows, both.subarray(*tested, both.size() - *tested));
  auto test = detail::take_owned(rows, both.subarray(0, *tested));
  UNJAG_TRY(train);
  UNJAG_TRY(test);
  return train_test<detail::taken_from<D>>{std::move(*train), std::move(*test)};
}

/// A random share of the rows and the rest, with the same columns as `rows`. Rows with tokens of one source row stay
/// together. Throws on a bad option, or if that leaves nothing to split.
template <detail::any_dataset D, class = detail::this_build>
auto split(const D& rows, split_options options = {}) {
  return try_split(rows, options).value();
}

}  // namespace unjag
