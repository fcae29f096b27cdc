// Names that the other programs reach only through braces or overloads.
#include <unjag/interop/xtensor.hpp>

#include "fields.hpp"

int main() {
  const xt::xtensor<float, 2> scores{{1, 2}, {3, 4}};
  EXPECT(uj::as_view(scores)(1, 0) == 3);

  const uj::collator collate{uj::padded(col::ids, uj::width<2>), uj::mask(col::mask, col::ids)};
  uj::static_batch<decltype(collate), 1> frame;
  const uj::finish_options options{.live_token = true};
  collate.finish(frame, options);
  EXPECT(frame[col::mask](0, 0) + frame[col::mask](0, 1) == 1);
}
