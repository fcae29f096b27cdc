// Puts one strategy through its paces: plans it, checks every batch, then times it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <unjag/unjag.hpp>
#include <vector>

#include "comparison.hpp"
#include "text.hpp"
#include "timing.hpp"

namespace bench {

namespace uj = unjag;

inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;

class trial {
 public:
  /// `found` gains a strategy with each run.
  trial(const token_lists& lists, const settings& given, comparison& found, progress& tell)
      : lists_(lists), given_(given), found_(found), tell_(tell) {}

  /// `rows` are the lists, or packs of them. With `beside_hand_loop`, the hand loop writes the same batches.
  template <class Rows, class Collator>
  void run(strategy result, const Rows& rows, const Collator& collate, const std::function<uj::batch_plan()>& make_plan,
           bool beside_hand_loop = false) {
    tell_("Trying " + result.name);
    const uj::batch_plan plan = make_plan();
    typename Collator::batch_type batch;
    hand_batch<> by_hand;
    std::vector<bool> seen(lists_.size());
    for (const uj::row_group group : plan) require_room(collate.measure(rows.take(group)).cells(), result);
    for (const uj::row_group group : plan) {
      collate.into(batch, rows.take(group));
      result.cells += batch.cells();
      require(holds_its_rows(batch, seen), result);
      if (beside_hand_loop) {
        hand_loop(by_hand, lists_, group);
        require(equal_cells(batch, by_hand), result);
      }
    }
    for (std::size_t row = 0; row < seen.size(); ++row) require(seen[row] || lists_[row].empty(), result);
    require(result.cells == plan.cells(), result);
    result.batches = plan.size();
    result.padding = plan.padding();

    std::vector<std::function<void()>> jobs;
    jobs.emplace_back([&] { benchmark::DoNotOptimize(make_plan().size()); });
    jobs.push_back(for_each_group(plan, [&](uj::row_group group) { collate.into(batch, rows.take(group)); }));
    if (beside_hand_loop) {
      jobs.push_back(for_each_group(plan, [&](uj::row_group group) { hand_loop(by_hand, lists_, group); }));
    }
    const auto seconds = time_jobs(jobs, given_.seconds);
    result.plan_seconds = seconds[0];
    result.collate_seconds = seconds[1];
    if (beside_hand_loop) found_.hand_seconds = seconds[2];
    found_.strategies.push_back(std::move(result));
  }

 private:
  static std::function<void()> for_each_group(const uj::batch_plan& plan, auto write) {
    return [&plan, write] {
      for (const uj::row_group group : plan) {
        write(group);
        benchmark::ClobberMemory();
      }
    };
  }

  static void require(bool correct, const strategy& tried) {
    if (!correct) throw std::logic_error("the " + tried.name + " batches are wrong, which is a bug in unjag");
  }

  /// One very long row among short ones, or a few stated lengths, would otherwise take memory out of all proportion to
  /// the file.
  void require_room(std::uint64_t cells, const strategy& tried) const {
    const std::uint64_t limit =
        std::max<std::uint64_t>(1U << 24U, given_.reading.lengths ? 0 : 4 * found_.tokens_kept());
    if (cells <= limit) return;
    throw std::runtime_error("one " + tried.name + " batch would have " + grouped(cells) +
                             " cells, over the limit of " + grouped(limit) +
                             "; give a --max-length or a smaller --batch-size");
  }

  /// Each document is the whole of a list that no batch has held before.
  bool holds_its_rows(const auto& batch, std::vector<bool>& seen) const {
    bool correct = true;
    batch.sequence().for_each_document([&](std::size_t row, std::size_t cell, std::size_t length) {
      correct = correct && !seen[row] && std::ranges::equal(std::span(batch[ids].data() + cell, length), lists_[row]);
      seen[row] = true;
    });
    return correct;
  }

  static bool equal_cells(const auto& batch, const hand_batch<>& by_hand) {
    const std::size_t cells = by_hand.rows * by_hand.width;
    bool equal = true;
    batch.for_each([&](auto field, auto tensor) {
      equal = equal &&
              std::ranges::equal(tensor, std::span(field.name == ids.name ? by_hand.ids : by_hand.mask).first(cells));
    });
    return equal;
  }

  const token_lists& lists_;
  const settings& given_;
  comparison& found_;
  progress& tell_;
};

}  // namespace bench
