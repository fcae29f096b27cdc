// What must hold between measuring a batch and writing it.
#include <cstring>

#include "support/check.hpp"

namespace {

constexpr auto out = uj::named<"out">;

/// Overwrites what is given back to it.
struct scribbling_memory {
  static void* allocate(std::size_t bytes, std::size_t alignment) {
    return ::operator new(bytes, std::align_val_t{alignment});
  }
  static void deallocate(void* block, std::size_t bytes, std::size_t alignment) {
    std::memset(block, 0x55, bytes);
    ::operator delete(block, std::align_val_t{alignment});
  }
};

}  // namespace

TEST_CASE("a running total is told the same when it is measured and when it is written") {
  const auto batch = uj::collator{uj::flat(col::ids), uj::running_total(out, col::ids, [](auto row) {
                                    return row.first + row.length;
                                  })}(rows_of_lengths({2, 3}));
  CHECK(list_of(batch[out]) == list{0, 2, 5});
}

TEST_CASE("a batch that grows keeps its old memory until the new one is written") {
  scribbling_memory memory;
  const uj::collator collate{uj::stacked(col::label)};
  decltype(collate)::batch_type batch{uj::allocator(memory)};
  collate.into(batch, uj::table{col::label = {7}});
  const std::int64_t* const before = batch[col::label].data();
  const std::vector<int> many(1000);
  collate.into(batch, uj::borrow(many, col::label = [before](int) { return *before; }));
  CHECK(list_of(batch[col::label]) == list(1000, 7));
}

TEST_CASE("rows that shrink before an executor shares them out are an error") {
  const std::vector<std::int32_t> tokens(100'000);
  const std::vector<int> four(4);
  std::size_t calls = 0;
  std::size_t honest = SIZE_MAX;
  const auto rows =
      uj::borrow(four, col::ids = [&](int) { return std::span(tokens).first(++calls > honest ? 10 : tokens.size()); });
  const uj::collator collate{uj::flat(col::ids)};
  CHECK(collate.try_measure(rows).ok());
  honest = std::exchange(calls, 0);
  decltype(collate)::batch_type batch;
  const auto in_turn = [](std::size_t count, uj::task work) {
    for (std::size_t i = 0; i < count; ++i) work(i);
  };
  CHECK(code_of(collate.try_into(batch, rows, in_turn)) == uj::errc::source_changed);
}
