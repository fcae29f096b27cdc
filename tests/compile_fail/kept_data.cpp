// Mistakes with lazy ranges, run-time extents, plain structs and 16-bit floats.
#include <ranges>
#include <unjag/features.hpp>

#include "support/fields.hpp"

struct undeclared_half {
  std::uint16_t bits;
};

struct hidden_pair {
  hidden_pair() = default;
  explicit hidden_pair(float both) : x(both), y(both) {}
  float x, y;
};
struct no_members {};

template <class Last>
struct entity : no_members {
  hidden_pair speed;
  float place[2][2];
  std::array<float, 2> size;
  Last last;
};
template <class Last>
struct uj::tensor_traits<entity<Last>> : uj::plain_struct<float, sizeof(entity<Last>) / sizeof(float)> {};

struct unit {
  float health;
  std::int16_t team[2];
};

template <class Last>
void observe(const std::vector<entity<Last>>& world) {
  (void)uj::borrow(uj::field<"entity", uj::dense<float, sizeof(entity<Last>) / sizeof(float)>>{} = world);
}

constexpr uj::field<"mel", uj::ragged<float, std::dynamic_extent>> mel;

void mistakes(const std::vector<int>& counts,
              [[maybe_unused]] const std::vector<std::vector<std::vector<float>>>& clips) {
  [[maybe_unused]] const auto lazy =
      uj::borrow(counts, col::ids = [](int count) { return std::views::iota(0, count); });
  observe<float>({});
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
#elif CASE == 5
  // error: every member of a plain_struct must be of its element type
  observe<std::int32_t>({});
#elif CASE == 6
  // error: every member of a plain_struct must be of its element type
  observe<std::array<unit, 2>>({});
#endif
}
