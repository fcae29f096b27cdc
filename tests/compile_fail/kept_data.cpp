// Mistakes with lazy ranges, run-time extents and 16-bit floats.
#include <ranges>
#include <unjag/features.hpp>

#include "support/fields.hpp"

struct undeclared_half {
  std::uint16_t bits;
};

constexpr uj::field<"mel", uj::ragged<float, std::dynamic_extent>> mel;

void mistakes(const std::vector<int>& counts,
              [[maybe_unused]] const std::vector<std::vector<std::vector<float>>>& clips) {
  [[maybe_unused]] const auto lazy =
      uj::borrow(counts, col::ids = [](int count) { return std::views::iota(0, count); });
#if CASE == 1
  // error: (?=.*can't be cut or joined)(?=.*"input_ids")
  (void)uj::truncate(lazy, col::ids, {.max_length = 2});
#elif CASE == 2
  // error: (?=.*can be borrowed, but not stored)(?=.*"mel")
  (void)uj::table{mel = clips};
#elif CASE == 3
  // error: would become this struct's bits
  (void)uj::pad<undeclared_half>(clips[0]);
#elif CASE == 4
  // error: (?=.*needs items with an axis)(?=.*"input_ids")
  (void)uj::channels_first(uj::padded(col::ids));
#endif
}
