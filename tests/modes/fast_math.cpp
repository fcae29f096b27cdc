// With -ffast-math a compiler assumes that there is no NaN. One in the data must be refused all the same.
#include <array>
#include <bit>
#include <cstdint>
#include <unjag/unjag.hpp>
#include <vector>

#include "api/expect.hpp"

namespace uj = unjag;

namespace {

template <class T, class Bits>
void refuses(Bits pattern) {
  constexpr uj::field<"values", uj::ragged<T>> values;
  constexpr uj::field<"score", uj::scalar<T>> score;
  const volatile Bits hidden = pattern;
  const auto nan = std::bit_cast<T>(Bits{hidden});
  const uj::table rows{values = std::vector<std::vector<T>>{{1, nan}, {2}}, score = std::vector<T>{nan, 1}};

  EXPECT(fails(uj::collator{uj::padded<std::int32_t>(values)}.try_collate(rows), uj::errc::narrowing));
  EXPECT(fails(uj::collator{uj::flat<std::uint8_t>(values)}.try_collate(rows), uj::errc::narrowing));
  EXPECT(fails(uj::collator{uj::stacked<std::int64_t>(score)}.try_collate(rows), uj::errc::narrowing));
  EXPECT(fails(uj::collator{uj::stacked<bool>(score)}.try_collate(rows), uj::errc::narrowing));
  EXPECT(fails(rows.try_cast(uj::field<"score", uj::scalar<int>>{}), uj::errc::narrowing));
  EXPECT(fails(uj::collator{uj::padded<int>(values, {.value = nan})}.try_collate(rows.slice(1)),
               uj::errc::invalid_option));
  EXPECT(uj::collator{uj::padded<float>(values)}.try_collate(rows).ok());

  EXPECT(fails(uj::try_sort(rows, [&](auto row) { return row[score]; }), uj::errc::missing_value));
  EXPECT(fails(uj::try_sort(rows, [&](auto row) { return std::array{T{0}, row[score]}; }), uj::errc::missing_value));
  EXPECT(fails(uj::try_split(rows, {.test = nan}), uj::errc::invalid_option));
  EXPECT(fails(uj::try_plan(rows, uj::collator{uj::padded(values)}, uj::length_grouped{.rows = 1, .jitter = nan}),
               uj::errc::invalid_option));
}

}  // namespace

int main() {
  refuses<float>(std::uint32_t{0x7fc00000});
  refuses<double>(std::uint64_t{0xfff8000000000000});
}
