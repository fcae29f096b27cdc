#pragma once

#include <cstddef>

#include "support/check.hpp"

/// Grants a number of blocks, and counts those that are out.
struct scarce_memory {
  int grants = 0;
  int out = 0;

  void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    if (grants-- <= 0) return nullptr;
    ++out;
    return uj::allocator().acquire(bytes);
  }
  void deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) {
    --out;
    uj::allocator().release(block, bytes);
  }
};

/// Lets each allocation of `work(allocator)` fail in turn.
template <class Work>
void until_there_is_enough(Work work) {
  for (int grants = 0;; ++grants) {
    scarce_memory memory{grants};
    const uj::status outcome = work(uj::allocator(memory));
    CHECK(memory.out == 0);
    CHECK((grants > 0 || !outcome));
    if (outcome) return;
    REQUIRE(outcome.error().code == uj::errc::out_of_memory);
  }
}
