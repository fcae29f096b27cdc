#include <set>

#include "support/sequences.hpp"

namespace {

constexpr uj::collator padded{uj::padded(col::ids, {.multiple_of = 4})};

struct line {
  std::vector<std::int32_t> ids;
};

/// A single-pass range that doesn't know its size. Row `r` is 1 to 12 tokens from `100 * r` on.
class lines {
 public:
  explicit lines(int count) : count_(count) {}

  struct iterator {
    using value_type = line;
    using difference_type = std::ptrdiff_t;

    lines* source;

    line operator*() const {
      line one{std::vector<std::int32_t>(static_cast<std::size_t>(source->next_ * 7 % 12 + 1))};
      std::iota(one.ids.begin(), one.ids.end(), 100 * source->next_);
      return one;
    }
    iterator& operator++() { return ++source->next_, *this; }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return source->next_ == source->count_; }
  };

  iterator begin() { return {this}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  int count_;
  int next_ = 0;
};

auto stream_of(int count, int portion_rows, uj::allocator memory = {}) {
  return uj::stream(lines(count), {portion_rows, memory}, col::ids = &line::ids);
}

uj::table<col::ids> table_of(int count) { return *stream_of(count, count).try_next().value(); }

template <class Stream>
lists rows_in(Stream stream) {
  lists all;
  while (const auto chunk = stream.try_next().value()) {
    for (const list& row : lists_of(*chunk, col::ids)) all.push_back(row);
  }
  return all;
}

struct peak_meter {
  std::size_t held = 0;
  std::size_t peak = 0;

  void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    peak = std::max(peak, held += bytes);
    return uj::allocator().acquire(bytes);
  }
  void deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) {
    held -= bytes;
    uj::allocator().release(block, bytes);
  }
};

}  // namespace

TEST_CASE("a stream gives the batches of a table, whatever its chunks") {
  const auto rows = table_of(50);
  const auto same = [&](const auto& policy) {
    for (const int portion_rows : {1, 7, 50, 99}) {
      CHECK(outputs_of(stream_of(50, portion_rows).batches(padded, policy), col::ids) ==
            outputs_of(uj::batches(rows, padded, policy), col::ids));
    }
    CHECK(outputs_of(stream_of(0, 3).batches(padded, policy), col::ids).empty());
  };
  same(uj::fixed_rows{8});
  same(uj::fixed_rows{.rows = 8, .drop_last = true});
  same(uj::token_budget{40});
}

TEST_CASE("buckets wait across chunks until they are full") {
  const lists groups = source_rows_in(stream_of(100, 7).batches(padded, uj::length_buckets{.max_rows = 8}));
  const lists whole = groups_of(uj::plan(table_of(100), padded, uj::length_buckets{.max_rows = 8}));
  CHECK(std::ranges::is_permutation(groups, whole));
}

TEST_CASE("a stream maps, filters, cuts, joins and windows as a table does, and adds up the reports") {
  const auto ask = [](auto row) { return uj::record{col::question = row[col::ids].first(1)}; };
  const auto keep = [](auto row) { return row.source_row() % 5 != 0; };
  const uj::pattern shape{col::question, -1, col::ids};
  const uj::window_options options{.max_length = 7, .overlap = 1};

  const auto kept = uj::drop_longer(table_of(40).map(ask).filter(keep), col::ids, 11);
  const auto cut = uj::truncate(kept, col::ids, {.max_length = 9});
  const auto windows = uj::windows(cut, col::ids, shape, col::ids, options);
  uj::fit_report wanted = kept.report();
  (wanted += cut.report()) += windows.report();

  uj::fit_report total;
  CHECK(rows_in(stream_of(40, 6)
                    .map(ask)
                    .filter(keep)
                    .drop_longer(col::ids, 11, &total)
                    .truncate(col::ids, {.max_length = 9}, &total)
                    .windows(col::ids, shape, col::ids, options, &total)
                    .drop(col::question)) == lists_of(windows, col::ids));
  CHECK(total == wanted);
  CHECK(total.rows_dropped * total.rows_cut * total.rows_split != 0);
  CHECK(rows_in(stream_of(2, 1)
                    .join(col::ids, uj::pattern{col::ids, -1})
                    .truncate(col::ids, {.max_length = 3}, {.last = 1})
                    .select(col::ids)) == lists{{0, -1}, {100, 101, -1}});
}

TEST_CASE("windowed, packed and shuffled rows come back whole, in memory that doesn't grow with the stream") {
  const auto pipeline = [](int count, uj::allocator memory) {
    return stream_of(count, 24, memory)
        .windows(col::ids, {.max_length = 8, .overlap = 2})
        .pack(col::ids, {.capacity = 16})
        .shuffle(20, {.seed = 1})
        .batches(padded, uj::length_grouped{.rows = 4});
  };
  uj::row_collector<std::int32_t> collector;
  for (const auto& batch : pipeline(200, {})) collector.add(batch, batch[col::ids]);
  CHECK(lists_of(collector.finish()) == lists_of(table_of(200), col::ids));

  const auto peak_for = [&](int count) {
    peak_meter meter;
    CHECK(!source_rows_in(pipeline(count, meter)).empty());
    CHECK(meter.held == 0);
    return meter.peak;
  };
  const std::size_t small = peak_for(1000);
  CHECK(peak_for(10000) < small + small / 4);
}

TEST_CASE("a shuffled stream resumes with the same batches, and changes with the epoch") {
  const uj::collator collate{
      uj::corrupted(uj::padded(col::ids), {.mask_id = 9999, .vocab_size = 9999, .special_ids = {}})};
  const auto epoch = [&](int number) {
    return stream_of(60, 5).shuffle(16, {.seed = 1, .epoch = number}).batches(collate, uj::fixed_rows{4});
  };
  const lists all = outputs_of(epoch(1), col::ids);
  CHECK(outputs_of(epoch(1).skip(6), col::ids) == lists(all.begin() + 6, all.end()));
  CHECK(outputs_of(epoch(1).skip(99), col::ids).empty());
  CHECK(sorted(joined_up(source_rows_in(epoch(1)))) == numbers_below(60));
  CHECK(source_rows_in(epoch(1)) != source_rows_in(epoch(2)));
  CHECK(sorted(joined_up(all)) != sorted(joined_up(outputs_of(epoch(2), col::ids))));
}

TEST_CASE("the shards of a stream's batches have equal counts, or repeat no row") {
  for (const int count : {0, 1, 10, 23}) {
    const auto all = [&] { return stream_of(count, 3).batches(padded, uj::token_budget{24}); };
    const lists whole = source_rows_in(all());
    for (const std::size_t world : {1U, 3U, 30U}) {
      std::set<list> equal;
      lists disjoint;
      for (std::size_t rank = 0; rank < world; ++rank) {
        const lists own = source_rows_in(all().shard(rank, world));
        CHECK(own.size() == (whole.size() + world - 1) / world);
        equal.insert(own.begin(), own.end());
        disjoint.push_back(joined_up(source_rows_in(all().shard(rank, world, uj::sharding::disjoint))));
      }
      CHECK(equal == std::set(whole.begin(), whole.end()));
      CHECK(sorted(joined_up(disjoint)) == numbers_below(static_cast<std::size_t>(count)));
    }
    CHECK_THROWS_AS(source_rows_in(all().shard(3, 3)), uj::exception);
  }
  CHECK(rows_in(stream_of(13, 5).shard(0, 12)) == lists{{0}, {1200}});
}

TEST_CASE("a stream of datasets is numbered through") {
  const std::vector parts{rows_of_lengths({1, 1}), rows_of_lengths({}), rows_of_lengths({2})};
  CHECK(source_rows_in(uj::stream(parts).batches(padded, uj::fixed_rows{3})) == lists{{0, 1, 2}});
  CHECK(rows_in(uj::stream(parts).flat_map([](auto row) { return std::vector(row.index(), row); })) == lists{{100}});
}

TEST_CASE("a stream may move after it has started") {
  auto first = std::optional(stream_of(3, 2));
  CHECK(first->try_next().value()->size() == 2);
  auto second = std::move(*first);
  first.reset();
  CHECK(rows_in(std::move(second)) == lists{{200, 201, 202}});
}

TEST_CASE("an error names the row in the whole stream, and ends it") {
  auto packs = stream_of(20, 2).pack(col::ids, {.capacity = 9});
  CHECK(packs.try_next().value());
  CHECK(message_of(packs.try_next()) ==
        "field 'input_ids', row 3: a length of 10 exceeds the capacity of 9; choose cut, split or drop");
  CHECK(!packs.try_next().value());
  CHECK(code_of(stream_of(1, 0).try_next()) == uj::errc::invalid_option);
  CHECK(code_of(stream_of(1, 1).shuffle(0).try_next()) == uj::errc::invalid_option);
}

TEST_CASE("a stream of a dataset returns a bad row's error, and doesn't throw it") {
  const std::vector<std::vector<std::int32_t>> ids{{1}, {2, 3}}, tags{{1}, {2}};
  auto rows = uj::stream(uj::borrow(col::ids = ids, col::tags = tags));
  const auto chunk = rows.try_next();
  REQUIRE(code_of(chunk) == uj::errc::misaligned);
  CHECK(chunk.error().row == 1);
}
