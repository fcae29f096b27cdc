// How planning and streams grow, and what a second thread gains.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <ranges>
#include <thread>

#include <unjag/batching/loader.hpp>

#include "collating.hpp"

namespace bench {
namespace {

/// Planning reads no tokens, so these rows have none.
struct lengths_only {
  using schema = uj::schema<col::ids>;

  const sample* data;

  std::size_t size() const { return data->rows.size(); }
  uj::tensor_view<const std::int32_t, 1> get(decltype(col::ids) /*field*/, std::size_t row) const {
    return {nullptr, {data->length(row)}};
  }
};

/// Shows the length of each pack.
auto plan_packs(uj::packing strategy) {
  return [strategy](const sample& data) {
    static constexpr uj::collator measure{uj::lengths<std::int64_t>(uj::named<"length">, col::ids)};
    const auto source = std::make_shared<const lengths_only>(lengths_only{&data});
    const auto plan = [&data, source, strategy] {
      return uj::pack(uj::borrow(*source), col::ids, {.capacity = data.shape.cap, .strategy = strategy});
    };
    using packs = std::optional<decltype(plan())>;
    const auto step = [plan](packs& made, picks /*all*/) {
      made.reset();
      made.emplace(plan());
    };
    return stepping(data, packs{}, step, [lengths = decltype(measure)::batch_type{}](const packs& made) mutable {
      measure.into(lengths, *made);
      return tensors_of(lengths);
    });
  };
}

/// Shows the rows in the plan's order.
template <class Policy>
auto plan_batches(Policy policy) {
  return [policy](const sample& data) {
    const auto step = [policy, source = lengths_only{&data}](uj::batch_plan& made, picks /*all*/) {
      made = {};
      made = uj::plan(source, ids_and_mask, policy);
    };
    return stepping(data, uj::batch_plan{}, step,
                    [order = std::vector<std::size_t>{}](const uj::batch_plan& made) mutable {
                      order.clear();
                      for (const uj::row_group group : made) order.insert(order.end(), group.begin(), group.end());
                      return outputs_of(order);
                    });
  };
}

/// Sorts keys that hold a length and a row, which is faster than looking lengths up in each comparison.
std::unique_ptr<runner> sort_rows(const sample& data) {
  using keys = std::vector<std::uint64_t>;
  const auto step = [&data](keys& order, picks picked) {
    order = keys(picked.size());
    for (const std::size_t row : picked) order[row] = std::uint64_t{data.length(row)} << 32U | row;
    std::sort(order.begin(), order.end());
    for (std::uint64_t& key : order) key &= UINT32_MAX;
  };
  return stepping(data, keys{}, step, [](const keys& order) { return outputs_of(order); });
}

/// Shows the sum of all ids, which `consume(picks)` returns.
template <class Consume>
std::unique_ptr<runner> summing(const sample& data, Consume consume) {
  return stepping(
      data, std::uint64_t{}, [consume](std::uint64_t& sum, picks picked) { sum = consume(picked); },
      [](const std::uint64_t& sum) { return outputs{bytes_of(&sum, 1)}; });
}

/// The consumer reads ids and mask once, which takes about as long as writing them.
template <class Batches>
std::uint64_t sum_of_ids(Batches&& batches) {
  std::uint64_t sum = 0;
  for (const auto& batch : batches) {
    const auto ids = batch[col::ids];
    const auto mask = batch[col::mask];
    sum = std::inner_product(
        ids.begin(), ids.end(), mask.begin(), sum,
        [](std::uint64_t total, std::int64_t id) { return total + static_cast<std::uint64_t>(id); }, std::multiplies());
  }
  return sum;
}

std::unique_ptr<runner> stream(const sample& data) {
  return summing(data, [&data](picks picked) {
    return sum_of_ids(uj::stream(
                          picked, col::ids = [&data](std::size_t row) { return data.rows[row]; })
                          .shuffle(4096)
                          .pack(col::ids, {.capacity = data.shape.cap})
                          .batches(ids_and_mask, uj::fixed_rows{16}));
  });
}

auto epoch(bool ahead) {
  return [ahead](const sample& data) {
    return summing(data, [ahead, rows = table_of(data)](picks /*all*/) {
      auto batches = uj::batches(rows, ids_and_mask, uj::fixed_rows{256});
      return ahead ? sum_of_ids(uj::loader(std::move(batches))) : sum_of_ids(batches);
    });
  };
}

/// The caller's thread and one more, whose start is part of the time.
constexpr auto two_threads = [](std::size_t count, uj::task work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::thread second(drain);
  drain();
  second.join();
};

auto shared_pad(auto... executor) {
  return [=](const sample& data) {
    using batch_type = decltype(ids_and_mask)::batch_type;
    const auto step = [=, rows = table_of(data)](batch_type& batch, picks picked) {
      ids_and_mask.into(batch, rows.take(picked), executor...);
    };
    return stepping(data, batch_type{}, step, tensors_of<batch_type>);
  };
}

/// A few nanoseconds of work for each token, which is still far less than a tokenizer's.
constexpr auto write_hashed = [](const auto& row, auto& out) {
  std::uint32_t state = 0;
  for (const std::int32_t id : row[col::ids]) {
    state = (state * 31 + static_cast<std::uint32_t>(id)) % 30'011;
    out[col::ids].push_back(static_cast<std::int32_t>(state));
  }
};

auto shared_map(auto write, auto... executor) {
  return [=](const sample& data) {
    return mapping(data,
                   [=](const token_table& rows) { return rows.map_into(uj::schema<col::ids>{}, write, executor...); });
  };
}

}  // namespace

implementations unjag_scale() {
  return {{job::plan_packs, "best_fit", plan_packs(uj::packing::best_fit)},
          {job::plan_packs, "tightest", plan_packs(uj::packing::tightest)},
          {job::plan_batches, "sort", sort_rows},
          {job::plan_batches, "token_budget", plan_batches(uj::token_budget{.cells = 16384, .sort = true})},
          {job::plan_batches, "length_grouped", plan_batches(uj::length_grouped{.rows = 32})},
          {job::plan_batches, "least_padding", plan_batches(uj::least_padding{.batch_cost = 4096, .max_rows = 64})},
          {job::stream, "unjag", stream},
          {job::epoch, "one-thread", epoch(false)},
          {job::epoch, "two-threads", epoch(true)},
          {job::shared_pad, "one-thread", shared_pad()},
          {job::shared_pad, "two-threads", shared_pad(two_threads)},
          {job::shared_map, "one-thread", shared_map(write_with_specials)},
          {job::shared_map, "two-threads", shared_map(write_with_specials, two_threads)},
          {job::shared_hash, "one-thread", shared_map(write_hashed)},
          {job::shared_hash, "two-threads", shared_map(write_hashed, two_threads)}};
}

}  // namespace bench
