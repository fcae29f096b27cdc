// How planning grows.
#include <algorithm>
#include <functional>
#include <optional>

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
auto plan_packs(uj::pack_options options) {
  return [options](const sample& data) mutable {
    options.capacity = data.shape.cap;
    static constexpr uj::collator measure{uj::lengths<std::int64_t>(uj::named<"length">, col::ids)};
    const auto source = std::make_shared<const lengths_only>(lengths_only{&data});
    const auto plan = [source, options] { return uj::pack(uj::borrow(*source), col::ids, options); };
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
template <class Policy, class Finish = std::identity>
auto plan_batches(Policy policy, Finish finish = {}) {
  return [policy, finish](const sample& data) {
    const auto step = [policy, finish, source = lengths_only{&data}](uj::batch_plan& made, picks /*all*/) {
      made = {};
      made = finish(uj::plan(source, ids_and_mask, policy));
    };
    return stepping(data, uj::batch_plan{}, step,
                    [order = std::vector<std::size_t>{}](const uj::batch_plan& made) mutable {
                      order.clear();
                      for (const uj::row_group group : made) order.insert(order.end(), group.begin(), group.end());
                      return outputs_of(order);
                    });
  };
}

/// A rank's work is the same for any number of ranks, and the only one gets every row.
uj::batch_plan balance(const uj::batch_plan& plan) { return plan.shard(0, 1, uj::balanced{.quadratic_at = 4096}); }

std::unique_ptr<runner> plan_widths(const sample& data) {
  using widths = uj::tensor<std::size_t, 1>;
  const auto step = [source = lengths_only{&data}](widths& made, picks /*all*/) {
    made = uj::best_widths(source, col::ids, {.count = width_count});
  };
  return stepping(data, widths{}, step, [](const widths& made) { return outputs_of(made); });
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

const enrolment entries{
    BENCH_BUILD,
    {{job::plan_packs, "best_fit", plan_packs({})},
     {job::plan_packs, "tightest", plan_packs({.strategy = uj::packing::tightest})},
     {job::plan_rules, "in_order", plan_packs({.strategy = uj::packing::in_order, .max_documents = most_documents})},
     {job::plan_rules, "best_fit", plan_packs({.max_documents = most_documents})},
     {job::plan_rules, "tightest", plan_packs({.strategy = uj::packing::tightest, .max_documents = most_documents})},
     {job::plan_widths, "best_widths", plan_widths},
     {job::plan_batches, "sort", sort_rows},
     {job::plan_batches, "token_budget", plan_batches(uj::token_budget{.cells = 16384, .sort = true})},
     {job::plan_batches, "length_grouped", plan_batches(uj::length_grouped{.rows = 32})},
     {job::plan_batches, "balanced", plan_batches(uj::length_grouped{.rows = 32}, balance)},
     {job::plan_batches, "least_padding", plan_batches(uj::least_padding{.batch_cost = 4096, .max_rows = 64})}}};

}  // namespace
}  // namespace bench
