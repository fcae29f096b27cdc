// The xtensor adapter.
#include <unjag/interop/xtensor.hpp>

#include "fields.hpp"

int main() {
  const xt::xtensor<float, 1> corner{1, 2};
  const uj::table labels{col::label = {1, 2}};
  const auto rows =
      labels.map([&](auto row) { return uj::record{col::box = corner * static_cast<float>(row[col::label])}; });
  const auto batch = uj::collator{uj::stacked(col::box)}(rows);
  const auto boxes = uj::as_xtensor(batch[col::box]);
  EXPECT(boxes(1, 1) == 4 && boxes.data() == batch[col::box].data());

  const xt::xtensor<float, 2> scores{{1, 2}, {3, 4}};
  EXPECT(uj::as_view(scores)(1, 0) == 3);

  constexpr auto fixed = uj::named<"fixed">;
  const xt::xtensor_fixed<float, xt::xshape<2>> pair{3, 4};
  const auto pairs = uj::concat(uj::record{fixed = pair});
  static_assert(std::same_as<decltype(pairs[0][fixed]), uj::tensor_view<const float, 1>>);
  EXPECT(equals(pairs[0][fixed], {3, 4}));
}
