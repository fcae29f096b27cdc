// Streams and their stages.
#include <functional>

#include "fields.hpp"

namespace {

struct line {
  list tokens;
};

template <class Stream>
std::size_t count_rows(Stream stream) {
  std::size_t rows = 0;
  while (const auto chunk = stream.try_next().value()) rows += chunk->size();
  return rows;
}

auto six_rows() { return uj::stream(std::vector<line>(6, {{1, 2, 3}}), {.portion_rows = 4}, col::ids = &line::tokens); }

void sources() {
  uj::workspace memory;
  const uj::stream_options options{.portion_rows = 2, .memory = memory};
  const std::vector<line> lines(3, {{1}});
  const std::vector records(3, uj::record{col::ids = list{1}});
  const std::vector tables(3, uj::table{col::ids = {{1}, {2}}});
  EXPECT(count_rows(uj::stream(lines, col::ids = [](const line& one) { return one.tokens; })) == 3);
  EXPECT(count_rows(uj::stream(records)) == 3 && count_rows(uj::stream(records, options)) == 3);
  EXPECT(count_rows(uj::stream(tables)) == 6 && count_rows(uj::stream(tables, options)) == 6);
}

void table_stages() {
  executor pool;
  const auto label = [](auto) { return uj::record{col::label = 1}; };
  const auto twice = [](auto) { return std::vector(2, uj::record{col::label = 1}); };
  EXPECT(count_rows(six_rows().map(label, std::ref(pool)).drop(col::label)) == 6);
  EXPECT(count_rows(six_rows().flat_map(twice).select(col::label)) == 12);
  EXPECT(count_rows(six_rows().filter([](auto row) { return row.index() == 0; })) == 2);
  EXPECT(count_rows(six_rows().then([](const auto& chunk) { return chunk.slice(1); })) == 4);
  EXPECT(count_rows(six_rows().then([](const auto& chunk) { return chunk.try_take({0}); })) == 2);
  EXPECT(count_rows(six_rows().shuffle(4)) == 6 && count_rows(six_rows().shuffle(4, {.seed = 1, .epoch = 2})) == 6);
  EXPECT(count_rows(six_rows().shard(1, 2)) == 3);
}

void sequence_stages() {
  constexpr uj::pattern wrapped{101, col::ids};
  uj::fit_report lost;
  EXPECT(count_rows(six_rows().truncate(col::ids, {.max_length = 2}, &lost)) == 6 && lost.tokens_cut == 6);
  EXPECT(count_rows(six_rows().truncate(col::ids, {.max_length = 2}, uj::keep_ends{.last = 1})) == 6);
  EXPECT(count_rows(six_rows().drop_longer(col::ids, 2, &lost)) == 0 && lost.rows_dropped == 6);
  EXPECT(count_rows(six_rows().join(col::ids, wrapped)) == 6);
  EXPECT(count_rows(six_rows().join(col::ids, wrapped, {.max_length = 4}, &lost)) == 6);
  EXPECT(count_rows(six_rows().windows(col::ids, {.max_length = 2}, &lost)) == 12 && lost.rows_split == 6);
  EXPECT(count_rows(six_rows().windows(col::ids, wrapped, {.max_length = 3})) == 12);
  EXPECT(count_rows(six_rows().windows(col::ids, wrapped, col::ids, {.max_length = 3})) == 12);
  EXPECT(count_rows(six_rows().pack(col::ids, {.capacity = 6}, &lost)) == 3);
}

}  // namespace

int main() {
  sources();
  table_stages();
  sequence_stages();

  std::size_t tokens = 0;
  for (const auto& batch : six_rows().batches(uj::collator{uj::padded(col::ids)}, uj::fixed_rows{3}).skip(1))
    tokens += batch.tokens();
  EXPECT(tokens == 9);
}
