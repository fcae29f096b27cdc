// `into` writes a static batch in one pass, and `push` and `finish` in two. They must agree.
#include <array>
#include <memory>
#include <span>
#include <vector>

#include "support/check.hpp"

namespace {

constexpr uj::field<"place", uj::dense<float, 2>> place;
constexpr uj::field<"square", uj::ragged<float>> square;

void check_agreement(const auto& collate, const auto& rows) {
  using frame = uj::static_batch<std::remove_cvref_t<decltype(collate)>, 6>;
  const auto contents = [](const frame& written) {
    std::vector<std::vector<double>> all;
    const auto add = [&](const auto& values) {
      auto& copy = all.emplace_back();
      for (const auto value : values) copy.push_back(static_cast<double>(value));
    };
    add(written.used());
    written.for_each([&](auto /*field*/, auto tensor) { add(tensor); });
    return all;
  };
  const auto at_once = std::make_unique<frame>();
  const auto pushed = std::make_unique<frame>();
  collate.into(*at_once, rows);
  collate.push(*pushed, rows);
  collate.finish(*pushed);
  CHECK(contents(*at_once) == contents(*pushed));
}

struct own_source {
  using schema = uj::schema<col::ids, col::label, place>;
  std::vector<std::int32_t> tokens{1, 2, 3};
  std::array<float, 2> point{4, 5};

  [[nodiscard]] std::size_t size() const { return 2; }
  [[nodiscard]] auto get(decltype(col::ids) /*field*/, std::size_t row) const { return std::span(tokens).subspan(row); }
  [[nodiscard]] std::int64_t get(decltype(col::label) /*field*/, std::size_t row) const { return row == 0 ? 7 : 8; }
  [[nodiscard]] const auto& get(decltype(place) /*field*/, std::size_t /*row*/) const { return point; }
};

}  // namespace

TEST_CASE("a static batch of composed rows is the same at once as pushed") {
  const auto rows = rows_of_lengths({3, 0, 5});
  const auto joined = uj::join(rows, col::ids, uj::pattern{101, col::ids, 102});
  for (const uj::side side : {uj::side::left, uj::side::right}) {
    const uj::collator collate{uj::padded(col::ids, uj::width<8>, {.value = -1, .side = side}),
                               uj::mask(col::mask, col::ids),
                               uj::type_ids(col::types, col::ids),
                               uj::positions(col::positions, col::ids),
                               uj::causal_labels(col::labels, col::ids, {.shift = true}),
                               uj::causal_mask(square, col::ids)};
    check_agreement(collate, joined);
    check_agreement(collate, uj::windows(joined, col::ids, {.max_length = 4}));
    check_agreement(collate, uj::pack(joined, col::ids, {.capacity = 8}));
  }
}

TEST_CASE("so is one of the user's own source, or of a record") {
  const uj::collator collate{uj::padded(col::ids, uj::width<4>), uj::mask(col::mask, col::ids), uj::stacked(col::label),
                             uj::stacked(place)};
  check_agreement(collate, own_source{});
  check_agreement(collate, uj::record{col::ids = std::vector{1}, col::label = 2, place = std::array{3.F, 4.F}});
}
