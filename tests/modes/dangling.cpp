// Clang warns for each view that outlives the temporary it was taken from, and for no other. Built with `-verify`.
#include <span>
#include <string_view>
#include <unjag/unjag.hpp>
#include <vector>

#include "support/fields.hpp"

namespace {

constexpr uj::field<"points", uj::ragged<float, 2>> points;

void use(const auto&... /*views*/) {}

[[maybe_unused]] void joined_rows(const uj::table<col::ids, points>& rows) {
  const auto joined = uj::join(rows, col::ids, uj::pattern{101, col::ids});
  const auto frames = uj::join(rows, points, uj::pattern{0, points});
  const std::span<const std::int32_t> whole = joined[0][col::ids];          // expected-warning {{destroyed}}
  const std::span<const std::int32_t> part = joined[0][col::ids].first(1);  // expected-warning {{destroyed}}
  const std::int32_t* const address = joined[0][col::ids].data();           // expected-warning {{destroyed}}
  const std::int32_t& element = joined[0][col::ids][0];                     // expected-warning {{destroyed}}
  const std::int32_t& front = joined[0][col::ids].front();                  // expected-warning {{destroyed}}
  const std::int32_t& back = joined[0][col::ids].back();                    // expected-warning {{destroyed}}
  const uj::tensor_view<const float, 2> matrix = frames[0][points];         // expected-warning {{destroyed}}
  const float& cell = frames[0][points](0, 0);                              // expected-warning {{destroyed}}
  use(whole, part, address, element, front, back, matrix, cell);

  const auto owning = joined[0][col::ids].subspan(1);
  const auto iterator = joined[0][col::ids].begin();
  const std::span<const std::int32_t> of_a_table = rows[0][col::ids];
  use(owning, iterator, of_a_table);
}

[[maybe_unused]] void tensors(const std::vector<std::vector<int>>& lists) {
  const uj::tensor_view<int, 2> view = uj::pad(lists);             // expected-warning {{destroyed}}
  const uj::tensor_view<const int, 2> read_only = uj::pad(lists);  // expected-warning {{destroyed}}
  const int* const address = uj::pad(lists).data();                // expected-warning {{destroyed}}
  use(view, read_only, address);

  const auto named = uj::pad(lists);
  const uj::tensor_view<const int, 2> of_a_view = uj::tensor_view<int, 2>(named);
  use(of_a_view);
}

[[maybe_unused]] void messages(const uj::error& cause) {
  const char* const text = cause.message().c_str();      // expected-warning {{destroyed}}
  const std::string_view view = cause.message().view();  // expected-warning {{destroyed}}
  use(text, view);
}

}  // namespace

int main() {}
