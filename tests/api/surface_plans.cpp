// Balanced ranks, best widths, packing rules and the options of labels.
#include "fields.hpp"

int main() {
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
      uj::corruption_labels(uj::named<"masked">, col::ids,
                            {.mask_id = 0, .probability = 0, .random_share = 0, .ignore = -1, .at_least_one = true})};
  const auto batch = train(uj::windows(rows.slice(0, 1), col::ids, {.max_length = 3, .overlap = 2}));
  EXPECT(equals(batch[uj::named<"next">], {-1, 2, 3, -1, -1, -1, 4, -1}));
  EXPECT(std::ranges::count(batch[uj::named<"masked">], -1) == 6);
}
