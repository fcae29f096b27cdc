// Built at -O2 with warnings as errors. GCC sees the size of a list that is returned by value, and a vector is wider.
#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <unjag/collate.hpp>
#include <vector>

namespace uj = unjag;

namespace {

template <class T>
struct few {
  std::array<T, 3> items;
  std::size_t count;

  static constexpr std::size_t capacity() { return 3; }
  [[nodiscard]] const T* begin() const { return items.data(); }
  [[nodiscard]] const T* end() const { return items.data() + count; }
};

/// Each projection gives two tokens for a row, and the last is the row's own number.
template <class T>
bool ends_with_last_row(const std::vector<int>& numbers, auto projection) {
  constexpr uj::field<"ids", uj::ragged<T>> ids;
  const auto batch = uj::collator{uj::flat(ids)}(uj::borrow(numbers, ids = projection));
  return batch[ids].size() == 2 * numbers.size() && batch[ids](2 * numbers.size() - 1) == numbers.back();
}

bool holds_items(const std::vector<int>& numbers) {
  using point = std::array<int, 2>;
  constexpr uj::field<"points", uj::ragged<int, 2>> points;
  const auto list = [](int n) { return few<point>{{point{n, 7}}, static_cast<std::size_t>(n) % 3}; };
  const auto batch = uj::collator{uj::padded(points)}(uj::borrow(numbers, points = list));
  return batch[points](0, 0, 1) == 7;
}

}  // namespace

int main(int count, char** /*arguments*/) {
  const std::vector<int> numbers(40, count);  // 1, which the compiler can't know
  const auto bytes = [](int n) {
    return few<std::uint8_t>{{0, static_cast<std::uint8_t>(n)}, static_cast<std::size_t>(n) % 3 + 1};
  };
  const bool right =
      ends_with_last_row<int>(numbers, [](int n) { return few<int>{{0, n}, static_cast<std::size_t>(n) % 3 + 1}; }) &&
      ends_with_last_row<std::uint8_t>(numbers, bytes) &&
      ends_with_last_row<std::int64_t>(numbers, [](int n) { return std::array<std::int64_t, 2>{0, n}; }) &&
      ends_with_last_row<int>(numbers, [](int n) { return std::views::iota(n - 1, n + 1); });
  return right && holds_items(numbers) ? 0 : 1;
}
