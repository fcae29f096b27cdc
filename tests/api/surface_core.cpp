// Fields, records, tensors, errors and allocators.
#include <exception>
#include <memory_resource>

#include "fields.hpp"

struct matrix {
  float cells[4];
};

template <>
struct unjag::tensor_traits<matrix> {
  using element_type = float;
  using kind = uj::dense<float, 2, 2>;
  static auto shape(const matrix&) { return std::array{2, 2}; }
  static const float* elements(const matrix& value) { return value.cells; }
};

struct lazy_matrix {
  float fill;
};

template <>
struct unjag::tensor_traits<lazy_matrix> {
  static matrix evaluate(const lazy_matrix& value) { return {{value.fill, value.fill, value.fill, value.fill}}; }
};

namespace {

struct no_memory {
  void* allocate(std::size_t, std::size_t) { return nullptr; }
  void deallocate(void*, std::size_t, std::size_t) {}
};

static_assert(UNJAG_VERSION == 10000 * UNJAG_VERSION_MAJOR + 100 * UNJAG_VERSION_MINOR + UNJAG_VERSION_PATCH);
static_assert(decltype(col::ids)::name == std::string_view("ids"));
static_assert(std::same_as<decltype(col::ids)::kind, uj::ragged<std::int32_t>>);
static_assert(uj::element<float> && !uj::element<std::string>);
static_assert(uj::memory_resource<no_memory> && uj::memory_resource<uj::workspace> && !uj::memory_resource<int>);

void kinds() {
  const uj::record one{col::ids = list{1, 2},
                       col::label = 3,
                       col::box = std::array{1.F, 2.F},
                       col::points = std::vector{std::array{3.F, 4.F}},
                       col::choices = std::vector<list>{{5}, {6, 7}},
                       col::text = "a",
                       col::pieces = std::vector<std::string>{"b", "c"}};
  EXPECT(one[col::label] == 3 && equals(one[col::ids], {1, 2}));

  const auto rows = uj::concat(one);
  const auto row = rows[0];
  static_assert(std::same_as<decltype(row[col::ids]), std::span<const std::int32_t>>);
  static_assert(std::same_as<decltype(row[col::label]), std::int64_t>);
  static_assert(std::same_as<decltype(row[col::box]), uj::tensor_view<const float, 1>>);
  static_assert(std::same_as<decltype(row[col::points]), uj::tensor_view<const float, 2>>);
  static_assert(std::same_as<decltype(row[col::text]), std::string_view>);
  EXPECT(row[col::points](0, 1) == 4 && row[col::choices][1][1] == 7 && row[col::pieces][1] == "c");
  EXPECT(row[uj::named<"label">] == 3);

  constexpr auto stored = uj::named<"stored">;
  constexpr auto lazy = uj::named<"lazy">;
  const auto matrices = uj::concat(uj::record{stored = matrix{{1, 2, 3, 4}}, lazy = lazy_matrix{5}});
  EXPECT(matrices[0][stored](1, 0) == 3 && matrices[0][lazy](1, 1) == 5);
}

void tensors() {
  using view_type = uj::tensor_view<int, 2>;
  static_assert(std::same_as<view_type::element_type, int> && std::same_as<view_type::value_type, int>);
  static_assert(view_type::rank == 2);
  std::array cells{1, 2, 3, 4, 5, 6};
  const view_type view(cells.data(), view_type::shape_type{2, 3});
  EXPECT(view.data() == cells.data() && equals(view.shape(), {2, 3}) && view.size() == 6);
  EXPECT(view.end() - view.begin() == 6 && view(1, 0) == 4 && view[1][2] == 6);

  uj::result<uj::tensor<int, 2>> made = uj::tensor<int, 2>::try_allocate({2, 3});
  const uj::tensor<int, 2> owned = std::move(*made);
  static_assert(!std::copyable<uj::tensor<int, 2>>);
  EXPECT(owned.size() == 6);
}

uj::status first_failure(const uj::status& first, const uj::result<int>& second) {
  UNJAG_TRY(first);
  UNJAG_TRY(second);
  return {};
}

void errors() {
  uj::error bare{};
  bare.code = uj::errc::too_long;
  bare.expected = 4;
  bare.actual = 5;
  bare.reason = "%a is over %e";
  EXPECT(bare.row == uj::error::no_row);
  const uj::error placed = bare.at("ids", 2);
  EXPECT(bare.field.empty() && placed.field == "ids" && placed.row == 2 && placed.expected == 4 && placed.actual == 5);
  const uj::error_text text = placed.message();
  EXPECT(text.view().ends_with("5 is over 4") && text.view() == text.c_str());

  const uj::status failed = bare;
  EXPECT(!failed && failed.at("ids", 2).error().row == 2);
  const uj::result<list> good = list{1};
  EXPECT(good && (*good)[0] == 1 && good->size() == 1 && good.value()[0] == 1);
  EXPECT(first_failure({}, 1) && !first_failure(failed, 1) && !first_failure({}, bare));

  static_assert(std::derived_from<uj::exception, std::exception>);
  bool caught = false;
  try {
    failed.at("ids", 2).value();
  } catch (const uj::exception& thrown) {
    caught = thrown.error().field == "ids" && text.view() == thrown.what();
  }
  EXPECT(caught);

  using enum uj::errc;
  std::array codes{invalid_option,  too_long,       misaligned,    wrong_shape,  wrong_row_count, wrong_type,
                   missing_value,   bad_offsets,    out_of_range,  narrowing,    overflow,        no_room,
                   bad_destination, source_changed, source_failed, out_of_memory};
  std::ranges::sort(codes);
  EXPECT(std::ranges::adjacent_find(codes) == codes.end());
}

void allocators() {
  using tensor = uj::tensor<int, 1>;
  no_memory none;
  uj::workspace scratch;
  std::pmr::monotonic_buffer_resource level;
  EXPECT(fails(tensor::try_allocate({4}, uj::allocator(none)), uj::errc::out_of_memory));
  EXPECT(tensor::try_allocate({4}, uj::allocator{}) && tensor::try_allocate({4}, scratch));
  EXPECT(tensor::try_allocate({4}, uj::allocator(level)));
}

}  // namespace

int main() {
  kinds();
  tensors();
  errors();
  allocators();
}
