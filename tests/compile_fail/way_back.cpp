// Results that can't go back to their rows.
#include <ranges>
#include <unjag/unjag.hpp>
#include <vector>

#include "support/fields.hpp"

enum unbounded { stay, walk };
struct undeclared {
  float x, y;
};

void mistakes(const uj::table<col::ids>& rows, const std::vector<int>& actions, std::vector<int>& all) {
  const auto batch = uj::collator{uj::flat(col::ids)}(rows);
  uj::restore_order(batch, actions, all);
#if CASE == 1
  // error: the destination is const, or gives copies
  uj::restore_order(batch, actions, all | std::views::transform([](int one) { return one; }));
#elif CASE == 2
  // error: only integers narrow
  uj::restore_order(batch, std::vector<float>(2), all);
#elif CASE == 3
  // error: a struct needs tensor_traits
  uj::restore_order(batch, uj::tensor_view<float, 2>(), std::span<undeclared>());
#elif CASE == 4
  // error: an enum with no underlying type
  uj::restore_order(batch, actions, std::span<unbounded>());
#elif CASE == 5
  // error: fewer axes than the destination
  uj::restore_order(batch, actions, std::span<int[2]>());
#elif CASE == 6
  // error: pairs of results and a destination
  uj::restore_order(batch, actions, all, actions);
#elif CASE == 7
  // error: subsampled needs one padded axis
  (void)uj::subsampled(batch, [](std::size_t length) { return length / 2; });
#endif
}
