// Padding against a plain loop, and plans against what each policy promises.
#pragma once

#include "draw.hpp"

inline void fuzz_pad(drawer& draw) {
  const lists rows = draw.rows();
  uj::pad_options<std::int16_t> options{.side = draw.side()};
  const std::int64_t value = draw.set(options.value).value_or(0);
  const std::int64_t multiple = draw.set(options.multiple_of).value_or(1);
  const number fixed = draw.set(options.width);
  list sizes(draw.ConsumeIntegralInRange<std::size_t>(0, 3));
  for (std::int64_t& size : sizes) draw.set(size);
  options.widths = sizes;
  const auto batch =
      uj::collator{uj::padded<std::int16_t>(col::ids, options), uj::mask(col::mask, col::ids)}.try_collate(
          table_of(rows));

  bool invalid = multiple < 1 || (fixed && (!sizes.empty() || *fixed < 0 || *fixed % multiple != 0));
  for (const std::int64_t size : sizes)
    invalid = invalid || !std::in_range<std::uint32_t>(size) || size % multiple != 0;
  if (invalid || !std::in_range<std::int16_t>(value)) {
    assert(!batch && (!invalid || batch.error().code == uj::errc::invalid_option));
    return;
  }

  const std::int64_t longest = longest_of(rows);
  if (fixed) sizes = {*fixed};
  if (sizes.empty()) sizes = {longest == 0 ? 0 : ((longest - 1) / multiple + 1) * multiple};
  std::erase_if(sizes, [&](std::int64_t size) { return size < longest; });
  if (refused(batch, sizes.empty(), uj::errc::too_long)) return;
  const std::int64_t width = std::ranges::min(sizes);
  if (!batch) {
    assert(width > 4096 && (batch.error().code == uj::errc::out_of_memory || batch.error().code == uj::errc::overflow));
    return;
  }
  const bool on_left = options.side == uj::side::left;
  lists ones = rows;
  for (list& row : ones) std::ranges::fill(row, 1);
  assert(std::cmp_equal(batch->shape(col::ids)[1], width));
  assert(list_of((*batch)[col::ids]) == pad_by_hand(rows, width, value, on_left));
  assert(list_of((*batch)[col::mask]) == pad_by_hand(ones, width, 0, on_left));
}

/// Plans batches of rows with these lengths, and checks them.
class plan_check {
 public:
  explicit plan_check(drawer& draw) : rows_(draw.rows()), multiple_(draw.ConsumeIntegralInRange(1, 9)) {}

  /// Nothing if the plan is rightly refused.
  std::optional<uj::batch_plan> operator()(const auto& policy, bool invalid, number max_rows,
                                           number budget = {}) const {
    const auto plan =
        uj::try_plan(table_of(rows_), uj::collator{uj::padded(col::ids, {.multiple_of = multiple_})}, policy);
    invalid = invalid || max_rows.value_or(1) < 1 || budget.value_or(1) < 1;
    if (refused(plan, invalid, uj::errc::invalid_option)) return {};
    if (refused(plan, width(longest_of(rows_)) > budget.value_or(unlimited), uj::errc::too_long)) return {};

    std::vector<bool> seen(rows_.size());
    std::int64_t all_cells = 0;
    for (const uj::row_group group : plan.value()) {
      std::int64_t widest = 0;
      for (const std::size_t row : group) {
        assert(!seen.at(row));
        seen[row] = true;
        widest = std::max(widest, width(length_of(rows_[row])));
      }
      assert(!group.empty() && std::ssize(group) <= max_rows.value_or(unlimited));
      assert(std::ssize(group) * widest <= budget.value_or(unlimited));
      all_cells += std::ssize(group) * widest;
    }
    assert(std::cmp_equal(plan->cells(), all_cells));
    assert(std::cmp_equal(std::ranges::count(seen, false), plan->rows_dropped()));
    return *plan;
  }

  [[nodiscard]] std::int64_t size() const { return std::ssize(rows_); }

  /// The fewest cells in up to `batches` batches, by trying every cut of the sorted rows.
  [[nodiscard]] std::int64_t fewest_cells(std::int64_t batches, std::int64_t max_rows) const {
    list widths;
    for (const list& row : rows_) widths.push_back(width(length_of(row)));
    std::ranges::sort(widths);
    list best(widths.size() + 1, unlimited / 2);  // for the first rows, in the batches so far
    best[0] = 0;
    for (std::int64_t batch = 0; batch < std::min(batches, size()); ++batch) {
      for (std::size_t end = widths.size(); end > 0; --end) {
        for (std::size_t count = 1; count <= end && std::cmp_less_equal(count, max_rows); ++count) {
          best[end] = std::min(best[end], best[end - count] + static_cast<std::int64_t>(count) * widths[end - 1]);
        }
      }
    }
    return best.back();
  }

 private:
  [[nodiscard]] std::int64_t width(std::int64_t length) const {
    return (length + multiple_ - 1) / multiple_ * multiple_;
  }

  lists rows_;
  int multiple_;
};

inline void fuzz_plan(drawer& draw) {
  const plan_check check(draw);
  switch (draw.ConsumeIntegralInRange(0, 4)) {
    case 0: {
      uj::fixed_rows policy{.drop_last = draw.ConsumeBool()};
      const std::int64_t rows = draw.set(policy.rows).value_or(0);
      const auto plan = check(policy, false, rows);
      assert(!plan || std::cmp_equal(plan->rows_dropped(), policy.drop_last ? check.size() % rows : 0));
      break;
    }
    case 1: {
      uj::token_budget policy{.sort = draw.ConsumeBool()};
      const number max_rows = draw.set(policy.max_rows);
      const number cells = draw.set(policy.cells);
      check(policy, !max_rows && !cells, max_rows, cells);
      break;
    }
    case 2: {
      uj::length_buckets policy;
      const number max_rows = draw.set(policy.max_rows);
      const number cells = draw.set(policy.cells);
      check(policy, !max_rows && !cells, max_rows, cells);
      break;
    }
    case 3: {
      uj::length_grouped policy{.seed = draw.ConsumeIntegral<std::uint8_t>(),
                                .jitter = draw.ConsumeFloatingPointInRange(-0.25, 1.25),
                                .drop_last = draw.ConsumeBool()};
      const std::int64_t rows = draw.set(policy.rows).value_or(0);
      check(policy, policy.jitter < 0 || policy.jitter > 1, rows);
      break;
    }
    default: {
      uj::least_padding policy;
      const number batches = draw.set(policy.batches);
      const number cost = draw.set(policy.batch_cost);
      const number max_rows = draw.set(policy.max_rows);
      const std::int64_t most = max_rows.value_or(unlimited);
      const bool invalid = batches.has_value() == cost.has_value() || batches.value_or(1) < 1 || cost.value_or(0) < 0 ||
                           most < 1 || (batches && check.size() > 0 && (check.size() - 1) / most >= *batches);
      if (const auto plan = check(policy, invalid, max_rows)) {
        assert(!batches || std::cmp_less_equal(plan->size(), *batches));
        const std::int64_t allowed = batches.value_or(static_cast<std::int64_t>(plan->size()));
        assert(std::cmp_equal(plan->cells(), check.fewest_cells(allowed, most)));
      }
    }
  }
}
