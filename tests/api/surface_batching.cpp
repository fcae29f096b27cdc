// Plans, ranges of batches, order, the loader, and the classes for servers.
#include <unjag/batching/loader.hpp>

#include "fields.hpp"

namespace {

using table = uj::table<col::ids, col::label>;

constexpr uj::collator collate{uj::padded(col::ids)};
using batch_type = decltype(collate)::batch_type;

template <class Batches>
std::size_t count_rows(Batches batches) {
  std::size_t rows = 0;
  for (const auto& batch : batches) rows += batch.size();
  return rows;
}

void policies(const table& rows) {
  EXPECT(uj::plan(rows, collate, uj::fixed_rows{.rows = 3, .drop_last = true}).rows_dropped() == 1);
  EXPECT(uj::plan(rows, collate, uj::token_budget{.cells = 8, .max_rows = 2, .sort = true}).padding() == 0);
  EXPECT(uj::plan(rows, collate, uj::length_buckets{.cells = 8, .max_rows = 4}).size() == 2);
  EXPECT(uj::plan(rows, collate, uj::length_grouped{.rows = 2, .seed = 1, .epoch = 2, .jitter = 0.1, .drop_last = true})
             .cells() == 10);
  EXPECT(uj::plan(rows, collate, uj::least_padding{.batches = 2, .max_rows = 4}).cells() == 10);
  EXPECT(uj::plan(rows, collate, uj::least_padding{.batch_cost = 100, .max_rows = 4}).size() == 1);
  EXPECT(fails(uj::try_plan(rows, collate, uj::token_budget{3}), uj::errc::too_long));
}

void plans(const table& rows) {
  const uj::batch_plan plan = uj::plan(rows, collate, uj::fixed_rows{2});
  EXPECT(plan.size() == 2 && plan.begin() != plan.end() && plan.rows() == 4 && plan.tokens() == 10);
  const uj::row_group group = plan[1];
  EXPECT(equals(group, {2, 3}) && rows.take(group).source_row(0) == 2 && rows.try_take(group));
  EXPECT(plan.skip(1).size() == 1 && plan.shard(2, 3).size() == 1 &&
         plan.shard(2, 3, uj::sharding::disjoint).size() == 0);
  EXPECT(plan.try_shard(0, 2) && fails(plan.try_shard(2, 2, uj::sharding::equal), uj::errc::invalid_option));

  const list results{5, 6, 7, 8};
  list all(4);
  plan.restore_order(results, all);
  EXPECT(all == results && plan.try_restore_order(results, all));
  EXPECT(count_rows(uj::batches(rows, collate, plan)) == 4);
}

void ranges(const table& rows) {
  const auto singles = [&] { return uj::batches(rows, collate, uj::fixed_rows{1}); };
  EXPECT(count_rows(singles().skip(1)) == 3 && count_rows(singles().shard(2, 3)) == 2);
  EXPECT(count_rows(singles().shard(2, 3, uj::sharding::disjoint)) == 1);

  auto range = singles();
  decltype(range)::batch_type batch{range.memory()};
  const uj::result<bool> more = range.try_next(batch);
  EXPECT(more.value() && batch.tokens() == 4);

  uj::loader ahead(singles(), 1);
  EXPECT(ahead.try_next(batch).value() && batch.tokens() == 4 && count_rows(uj::loader(singles())) == 4);
}

void order(const table& rows) {
  const uj::shuffle_options shuffling{.seed = 1, .epoch = 2};
  EXPECT(uj::shuffle(rows).size() == 4 && uj::shuffle(rows, shuffling).epoch() == 2);
  EXPECT(uj::try_shuffle(rows) && uj::try_shuffle(rows, shuffling));

  EXPECT(uj::sort(rows, [](auto row) { return row.length(col::ids); }).source_row(0) == 1);
  EXPECT(uj::try_sort(rows, [](auto row) { return std::array{row[col::label], std::int64_t{0}}; }));
  EXPECT(uj::sort(rows, [](auto row) { return std::string_view(row.index() == 3 ? "a" : "b"); }).source_row(0) == 3);

  const uj::split_options halves{.test = 0.5, .seed = 1};
  const uj::train_test parts = uj::split(rows);
  EXPECT(parts.train.size() == 3 && parts.test.size() == 1);
  const auto [train, test] = uj::split(rows, halves);
  EXPECT(train.size() == test.size() && uj::try_split(rows) && uj::try_split(rows, halves));
}

void servers(const table& rows) {
  uj::workspace memory;
  uj::pending_batch pending(collate, {.cells = 8}, memory);
  EXPECT(pending.empty() && pending.add(uj::record{col::ids = std::array{1, 2}}) && pending.add(rows[1]));
  EXPECT(!pending.try_add(rows[0]).value() && pending.size() == 2 && pending.cells() == 4);
  EXPECT(collate(pending.rows()).tokens() == 3);
  pending.clear();
  EXPECT(pending.empty() && uj::pending_batch(collate, {.max_rows = 4}).add(rows));

  std::size_t chunks = 0;
  for (uj::prefill_cursor cursor(rows, col::ids, {.cells = 3}); !cursor.done(); cursor.commit()) {
    EXPECT(row_of(cursor.chunk(), 0).length(col::ids) <= 3);
    ++chunks;
  }
  EXPECT(chunks == 4);
  uj::prefill_cursor resumed(rows, col::ids, {.cells = 8, .max_rows = 1}, col::label);
  EXPECT(resumed.try_chunk().value().size() == 1);
}

void ranks_and_widths() {
  const uj::table rows{col::ids = {{1, 2, 3, 4}, {5}, {6, 7, 8, 9}, {10}}};

  const auto plan = uj::plan(rows, uj::collator{uj::padded(col::ids)}, uj::fixed_rows{1});
  const uj::balanced how{.quadratic_at = 4096, .sharding = uj::sharding::disjoint};
  EXPECT(plan.shard(1, 2, how).cells() == 5);
  EXPECT(fails(plan.try_shard(2, 2, uj::balanced{}), uj::errc::invalid_option));

  const uj::best_width_options two{.count = 2, .multiple_of = 2};
  const uj::tensor<std::size_t, 1> widths = uj::best_widths(rows, col::ids, two);
  EXPECT(equals(widths, {2, 4}));
  EXPECT(equals(uj::best_widths(list{3, 4, 9}, two, uj::allocator{}), {4, 10}));
  EXPECT(fails(uj::try_best_widths(rows, col::ids, {}), uj::errc::invalid_option));
  EXPECT(fails(uj::try_best_widths(list{-1}, two), uj::errc::out_of_range));

  EXPECT(uj::pack(rows, col::ids, {.capacity = 16, .strategy = uj::packing::in_order, .max_documents = 3}).size() == 2);

  const uj::collator train{
      uj::padded(col::ids, {.widths = widths}),
      uj::causal_labels(uj::named<"next">, col::ids, {.ignore = -1, .ignore_first = true, .once = true}),
      uj::corruption_labels(
          uj::named<"masked">, col::ids,
          {.mask_id = 0, .special_ids = {}, .probability = 0, .random_share = 0, .ignore = -1, .at_least_one = true})};
  const auto batch = train(uj::windows(rows.slice(0, 1), col::ids, {.max_length = 3, .overlap = 2}));
  EXPECT(equals(batch[uj::named<"next">], {-1, 2, 3, -1, -1, -1, 4, -1}));
  EXPECT(std::ranges::count(batch[uj::named<"masked">], -1) == 6);
}

}  // namespace

int main() {
  const table rows = uj::table{col::ids = {{1, 2, 3, 4}, {5}, {6, 7, 8, 9}, {10}}, col::label = {3, 2, 1, 0}};
  policies(rows);
  plans(rows);
  ranges(rows);
  order(rows);
  servers(rows);
  ranks_and_widths();
}
