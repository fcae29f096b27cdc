// Audio: each item of a row is a frame of features. Clips are padded to a few fixed widths, then pooled.
#include <array>
#include <cstdint>
#include <vector>

#include <unjag/unjag.hpp>

#include "expect.hpp"

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"frames", uj::ragged<float, 2>> frames;  // a row is [n, 2]
inline constexpr uj::field<"frame_mask", uj::ragged<bool>> mask;
inline constexpr uj::field<"frame_count", uj::scalar<std::int32_t>> count;
}  // namespace col

struct clip {
  std::vector<std::array<float, 2>> frames;
};

int main() {
  const std::vector<clip> clips{{.frames = {{1, 10}, {2, 20}, {3, 30}}}, {.frames = {{4, 40}}}};

  constexpr float silence = -80;
  const uj::collator collate{
      uj::padded(col::frames, {.value = silence, .widths = {4, 16, 64}}),
      uj::mask(col::mask, col::frames),
      uj::lengths(col::count, col::frames),
  };
  const auto batch = collate(uj::borrow(clips, col::frames = &clip::frames));

  expect(batch[col::frames].shape(), {2, 4, 2});
  expect(batch[col::frames][0], {1, 10, 2, 20, 3, 30, silence, silence});
  expect(batch[col::mask][1], {true, false, false, false});
  expect(batch[col::count], {3, 1});

  // The mean of an encoder's [clips, width, features] output, over real frames only.
  const auto embeddings = uj::pool(batch, batch[col::frames], uj::pooling::mean);
  expect(embeddings[0], {2, 20});
  expect(embeddings[1], {4, 40});
}
