// Built at -O2 with warnings as errors. GCC 12 finds undefined behaviour in a remainder loop that it should see is
// never entered, when the count of row numbers is a constant multiple of the block.
#include <cstddef>
#include <span>
#include <unjag/unjag.hpp>
#include <vector>

namespace uj = unjag;

constexpr uj::field<"health", uj::scalar<float>> health;

// Not static, or the compiler would know the numbers too.
std::size_t rows_in_batch(const std::vector<float>& values,
                          const std::size_t* numbers) {  // NOLINT(misc-use-internal-linkage)
  const auto rows = uj::borrow(health = values);
  return uj::collator{uj::stacked(health)}(rows.take(std::span<const std::size_t>(numbers, 200))).size();
}

int main() {
  const std::vector<std::size_t> numbers(200);
  return rows_in_batch({1, 2}, numbers.data()) == 200 ? 0 : 1;
}
