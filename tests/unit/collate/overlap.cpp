// A destination that overlaps borrowed memory is refused, whatever operations lie between.
#include "support/sequences.hpp"

namespace {

constexpr uj::field<"values", uj::ragged<std::int64_t>> values;
constexpr uj::field<"aligned", uj::ragged<std::int64_t>, uj::aligned_with<values>> aligned;

/// Two rows with the tokens 1 2 and 3 4, in memory that has room for an output on each side of every array.
struct borrowed {
  static constexpr std::size_t tokens_at = 32;
  static constexpr std::size_t offsets_at = 64;
  list memory = list(96);

  borrowed() {
    std::ranges::copy(list{1, 2, 3, 4}, &memory[tokens_at]);
    std::ranges::copy(list{0, 2, 4}, &memory[offsets_at]);
  }

  [[nodiscard]] auto column() const {
    return uj::values_and_offsets(std::span(&memory[tokens_at], 4), std::span(&memory[offsets_at], 3));
  }

  /// The outcome of writing from the last token, from the last offset, and from just past each.
  std::vector<bool> accepts(const auto& rows, auto field) {
    std::vector<bool> accepted;
    for (const std::size_t first : {tokens_at + 3, offsets_at + 2, tokens_at + 4, offsets_at + 3}) {
      const auto outcome =
          uj::collator{uj::flat(field)}.try_into(uj::buffers{field = std::span(&memory[first], 16)}, rows);
      accepted.push_back(code_of(outcome) != uj::errc::bad_destination);
    }
    return accepted;
  }
};

const std::vector<bool> only_past_them{false, false, true, true};

}  // namespace

TEST_CASE("the overlap check reaches the last token and the last offset through every operation") {
  borrowed data;
  const auto rows = uj::borrow(values = data.column());
  const std::vector<std::size_t> backwards{1, 0};
  uj::prefill_cursor cursor(rows, values, {.cells = 4});
  const auto packs = uj::pack(rows, values, {.capacity = 4});
  CHECK(data.accepts(rows, values) == only_past_them);
  CHECK(data.accepts(rows.slice(1), values) == only_past_them);
  CHECK(data.accepts(rows.take(backwards), values) == only_past_them);
  CHECK(data.accepts(rows.take(std::span(backwards)), values) == only_past_them);
  CHECK(data.accepts(uj::truncate(rows, values, {.max_length = 2}), values) == only_past_them);
  CHECK(data.accepts(uj::truncate(rows, values, {.max_length = 1}, {.last = 1}), values) == only_past_them);
  CHECK(data.accepts(uj::windows(rows, values, {.max_length = 1}), values) == only_past_them);
  CHECK(data.accepts(uj::join(rows, values, uj::pattern{101, values}), values) == only_past_them);
  CHECK(data.accepts(packs, values) == only_past_them);
  CHECK(data.accepts(*uj::stream(std::vector{packs}).try_next().value(), values) == only_past_them);
  CHECK(data.accepts(cursor.chunk(), values) == only_past_them);
}

TEST_CASE("the overlap check reaches the token after a chunk, which is its last target") {
  borrowed data;
  const auto rows = uj::borrow(values = data.column());
  uj::prefill_cursor cursor(rows, values, {.cells = 3});
  CHECK(data.accepts(cursor.chunk(), values) == only_past_them);
}

TEST_CASE("the overlap check reaches an aligned field, and the rows whose structure a new field takes") {
  borrowed data;
  const lists leader{{5, 6}, {7, 8}};
  const auto rows = uj::borrow(values = leader, aligned = data.column());
  CHECK(data.accepts(uj::join(rows, values, uj::pattern{101, values}), aligned) == only_past_them);

  const auto cut = uj::truncate(uj::borrow(values = data.column()), values, {.max_length = 2});
  const auto mapped = cut.map([](auto row) { return uj::record{aligned = row[values]}; });
  CHECK(data.accepts(mapped, aligned) == only_past_them);
}

TEST_CASE("the overlap check reaches a span of special tokens") {
  list memory{101, 102, 0, 0, 0};
  const auto rows = uj::join(uj::table{values = {{1}}}, values, uj::pattern{std::span(memory).first(2), values});
  const uj::collator collate{uj::flat(values)};
  CHECK(code_of(collate.try_into(uj::buffers{values = std::span(memory).subspan(1)}, rows)) ==
        uj::errc::bad_destination);
  CHECK(collate.try_into(uj::buffers{values = std::span(memory).subspan(2)}, rows).ok());
}

TEST_CASE("a batch refuses views of its own tensor, whatever holds them, and a buffer refuses the vector that it is") {
  /// Like xtensor's adaptors, it has an allocator but owns nothing.
  struct adaptor : std::span<const std::int64_t> {
    static std::allocator<std::int64_t> get_allocator() { return {}; }
  };
  const uj::collator collate{uj::flat(values)};
  std::vector<list> owned{{1, 2}, {3}};
  auto batch = collate(uj::borrow(values = owned));
  const std::vector<adaptor> views{{std::span(batch[values].data() + 1, 2)}};
  CHECK(code_of(collate.try_into(batch, uj::borrow(values = views))) == uj::errc::bad_destination);
  CHECK(code_of(collate.try_into(uj::buffers{values = std::span(owned[0])}, uj::borrow(values = owned).slice(0, 1))) ==
        uj::errc::bad_destination);
}
