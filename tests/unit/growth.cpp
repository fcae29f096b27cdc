// Work and memory grow with the job. They are counted, not timed.
#include <list>
#include <new>

#include "support/sequences.hpp"

namespace {

struct counted_memory {
  std::size_t held = 0;
  std::size_t ever = 0;

  void* allocate(std::size_t bytes, std::size_t alignment) {
    held += bytes;
    ever += bytes;
    return ::operator new(bytes, std::align_val_t{alignment});
  }
  void deallocate(void* block, std::size_t bytes, std::size_t alignment) {
    held -= bytes;
    ::operator delete(block, std::align_val_t{alignment});
  }
};

/// A linked list that counts the steps along it.
struct counted_list {
  struct iterator {
    using value_type = std::int32_t;
    using difference_type = std::ptrdiff_t;

    std::list<std::int32_t>::const_iterator at;
    std::size_t* steps = nullptr;

    const std::int32_t& operator*() const { return *at; }
    iterator& operator++() { return ++at, ++*steps, *this; }
    iterator operator++(int) { return std::exchange(*this, ++iterator(*this)); }
    bool operator==(const iterator&) const = default;
  };

  std::list<std::int32_t> items;
  std::size_t* steps;

  [[nodiscard]] iterator begin() const { return {items.begin(), steps}; }
  [[nodiscard]] iterator end() const { return {items.end(), steps}; }
  [[nodiscard]] std::size_t size() const { return items.size(); }
};

constexpr uj::collator collate{uj::padded(col::ids)};

/// The bytes that a stream of rows with these lengths allocates, and so copies.
std::size_t bytes_to_stream(const std::vector<int>& lengths, auto policy) {
  const std::vector<std::int32_t> tokens(64);
  const auto line = [&](int length) { return std::span(tokens).first(static_cast<std::size_t>(length)); };
  counted_memory memory;
  std::size_t rows = 0;
  auto lines = uj::stream(lengths, {.portion_rows = 128, .memory = uj::allocator(memory)}, col::ids = line);
  for (const auto& batch : std::move(lines).batches(collate, policy)) rows += batch.size();
  CHECK(rows == lengths.size());
  return memory.ever;
}

}  // namespace

TEST_CASE("a window of a long pack reads only its own documents") {
  const auto reads = [](std::size_t documents) {
    std::size_t count = 0;
    const std::vector<std::vector<std::int32_t>> lines(documents, {1, 2, 3});
    const auto rows = uj::borrow(lines, col::ids = [&](const auto& line) { return ++count, std::span(line); });
    const auto windows =
        uj::windows(uj::pack(rows, col::ids, {.capacity = 3 * documents}), col::ids, {.max_length = 8});
    CHECK(collate(windows).tokens() == 3 * documents);
    return count;
  };
  CHECK(reads(3000) < 11 * reads(300));
}

TEST_CASE("the lists of a pack that lost its middle are read in one pass") {
  const auto reads = [](std::size_t documents) {
    std::size_t count = 0;
    const std::vector<std::vector<std::int32_t>> lines(documents, {1, 2});
    const auto rows = uj::borrow(
        lines, col::ids = [&](const auto& line) { return ++count, std::span(line); },
        col::text = [&](const auto& line) { return std::string_view(&line == &lines.back() ? "last" : "a"); });
    constexpr auto names = uj::per_document(col::text);
    const auto packs = uj::pack(rows, col::ids, {.capacity = 2 * documents});
    const auto cut = uj::truncate(packs, col::ids, {.max_length = documents}, uj::keep_ends{.last = 2});
    const auto renamed = cut.map([&](auto row) { return uj::record{names = row[names]}; });
    const auto again = uj::truncate(renamed, col::ids, {.max_length = documents / 2}, uj::keep_ends{.last = 2});
    const auto batch = uj::collator{uj::carried(names)}(again);
    CHECK(batch[names][0].size() == documents / 4);
    CHECK(batch[names][0][documents / 4 - 1] == "last");
    return count;
  };
  CHECK(reads(2000) < 11 * reads(200));
}

TEST_CASE("windows and packs walk a linked list once") {
  const auto steps = [](std::size_t tokens) {
    std::size_t count = 0;
    const std::vector<counted_list> lines{{std::list<std::int32_t>(tokens, 1), &count}};
    const auto rows = uj::borrow(col::ids = lines);
    CHECK(collate(uj::windows(rows, col::ids, {.max_length = 8})).tokens() == tokens);
    const auto joined = uj::join(rows, col::ids, uj::pattern{col::ids, 2});
    CHECK(collate(uj::pack(joined, col::ids, {.capacity = 8, .strategy = uj::packing::wrapped})).tokens() ==
          tokens + 1);
    return count;
  };
  CHECK(steps(3000) < 11 * steps(300));
}

TEST_CASE("rows that wait in a stream aren't copied again for each chunk") {
  const auto empty_rows = [](std::size_t count) {
    return bytes_to_stream(std::vector(count, 0), uj::token_budget{.cells = 8});
  };
  CHECK(empty_rows(40'000) < 20 * empty_rows(4'000));

  const auto lengths = dice(1).lengths(20'000, 1, 64);
  CHECK(bytes_to_stream(lengths, uj::length_buckets{.cells = 4096}) <
        4 * bytes_to_stream(lengths, uj::token_budget{.cells = 4096}));
}

TEST_CASE("one long early row doesn't make map hold much more than its data") {
  std::vector<std::vector<std::int32_t>> lines(2000, std::vector<std::int32_t>(10));
  lines[0].resize(100'000);
  counted_memory memory;
  const auto rows = uj::borrow(col::ids = lines).with_memory(uj::allocator(memory));
  const auto mapped = rows.map([](auto row) { return uj::record{col::ids = row[col::ids]}; });
  CHECK(memory.held < 3 * sizeof(std::int32_t) * 120'000);
}
