// Collating into the caller's memory, and sizes at the limits of 32 and 64 bits.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "support/check.hpp"

#if defined(__SSE2__) || defined(__ARM_NEON) || defined(__wasm_simd128__)
static_assert(uj::detail::kernel::portable::bytes == 16, "the target's own flags must be enough to turn vectors on");
#endif

namespace {

using id_rows = std::vector<std::span<const std::int32_t>>;

auto collator_with(const uj::pad_options<std::int64_t>& options = {}) {
  return uj::collator{uj::padded<std::int64_t>(col::ids, options), uj::mask<std::uint8_t>(col::mask, col::ids)};
}

/// Rows of up to `longest` tokens, and the tensors that they make.
struct sample {
  explicit sample(std::size_t longest) : tokens(longest, 7) {
    for (const std::size_t length : {longest / 2, longest, std::size_t{0}, longest - 1}) {
      spans.emplace_back(tokens.data(), length);
      for (std::size_t cell = 0; cell < longest; ++cell) {
        ids.push_back(cell < length ? 7 : 0);
        mask.push_back(cell < length ? 1 : 0);
      }
    }
  }

  [[nodiscard]] auto rows() const { return uj::borrow(col::ids = spans); }
  [[nodiscard]] bool is_in(const auto& batch) const {
    return batch && list_of((*batch)[col::ids]) == ids && list_of((*batch)[col::mask]) == mask;
  }

  std::vector<std::int32_t> tokens;
  id_rows spans;
  list ids;
  list mask;
};

/// Bytes at an offset from a 64-byte boundary, between guards.
class guarded {
 public:
  guarded(std::size_t offset, std::size_t size) : all_(size + 512, guard) {
    const std::size_t past_boundary = reinterpret_cast<std::uintptr_t>(all_.data()) % 64;
    bytes = std::span(all_).subspan(192 - past_boundary + offset, size);
  }

  [[nodiscard]] bool untouched() const { return only_guards(all_.data(), all_.data() + all_.size()); }
  [[nodiscard]] bool guards_intact() const {
    return only_guards(all_.data(), bytes.data()) &&
           only_guards(bytes.data() + bytes.size(), all_.data() + all_.size());
  }

  std::span<std::byte> bytes;

 private:
  static constexpr std::byte guard{0xa5};

  static bool only_guards(const std::byte* first, const std::byte* last) {
    return std::count(first, last, guard) == last - first;
  }

  std::vector<std::byte> all_;
};

auto into_buffers(std::span<std::byte> ids, std::span<std::byte> mask, const id_rows& spans) {
  return collator_with().try_into(uj::buffers{col::ids = ids, col::mask = mask}, uj::borrow(col::ids = spans));
}

/// A memory resource that hands out one fixed block, and counts what is returned.
struct fixed_resource {
  void* allocate(std::size_t bytes, std::size_t alignment) {
    const std::size_t first = (used + alignment - 1) / alignment * alignment;
    if (first + bytes > block.size()) return nullptr;
    used = first + bytes;
    outstanding += bytes;
    return &block[first];
  }
  void deallocate(void* /*memory*/, std::size_t bytes, std::size_t /*alignment*/) { outstanding -= bytes; }
  [[nodiscard]] bool holds(const void* memory) const { return memory >= block.data() && memory < block.data() + used; }

  alignas(64) std::array<std::byte, 4096> block{};
  std::size_t used = 0;
  std::size_t outstanding = 0;
};

constexpr std::array<std::size_t, 7> widths{1, 3, 8, 17, 64, 67, 300};
constexpr bool wide_sizes = sizeof(std::size_t) == 8;

}  // namespace

TEST_CASE("an arena of the measured size works at every valid alignment") {
  for (const std::size_t width : widths) {
    const sample given(width);
    const std::size_t needed = collator_with().measure(given.rows()).bytes();
    for (std::size_t offset = 0; offset < 64; offset += alignof(std::int64_t)) {
      const guarded arena(offset, needed);
      const auto batch = collator_with().try_into(arena.bytes, given.rows());
      CHECK(given.is_in(batch));
      CHECK((batch && batch->origin(1, width - 1) == uj::token_origin{.source_row = 1, .index = width - 1}));
      CHECK(arena.guards_intact());
    }
  }
}

TEST_CASE("buffers of exactly their tensors' sizes work at every valid alignment") {
  for (const std::size_t width : widths) {
    const sample given(width);
    const auto shape = collator_with().measure(given.rows());
    CHECK(shape.bytes(col::ids) == 4 * width * 8);
    CHECK(shape.bytes(col::mask) == 4 * width);
    for (std::size_t offset = 0; offset < 64; ++offset) {
      const guarded ids(offset - offset % alignof(std::int64_t), shape.bytes(col::ids));
      const guarded mask(offset, shape.bytes(col::mask));
      CHECK(given.is_in(into_buffers(ids.bytes, mask.bytes, given.spans)));
      CHECK((ids.guards_intact() && mask.guards_intact()));
    }
  }
}

TEST_CASE("memory that is too small or misaligned is refused, and nothing is written") {
  const sample given(5);
  const std::size_t needed = collator_with().measure(given.rows()).bytes();
  const guarded aligned(0, needed);
  const guarded odd(1, needed);

  const auto short_arena = collator_with().try_into(aligned.bytes.first(needed - 1), given.rows());
  CHECK(code_of(short_arena) == uj::errc::no_room);
  CHECK(short_arena.error().expected == static_cast<std::int64_t>(needed));
  CHECK(code_of(collator_with().try_into(odd.bytes, given.rows())) == uj::errc::bad_destination);
  CHECK(message_of(into_buffers(aligned.bytes, odd.bytes.first(19), given.spans)) ==
        "field 'attention_mask': the destination has 19 bytes, but 20 are needed");
  CHECK(code_of(into_buffers(odd.bytes, aligned.bytes, given.spans)) == uj::errc::bad_destination);
  CHECK((aligned.untouched() && odd.untouched()));
}

TEST_CASE("no rows need no memory") {
  const id_rows none;
  CHECK(collator_with().try_into(std::span<std::byte>(), uj::borrow(col::ids = none)));
  CHECK(into_buffers({}, {}, none));
}

TEST_CASE("a destination may touch its source or another output, but not overlap them") {
  alignas(64) std::array<std::int32_t, 128> shared{1, 2};
  const auto before = shared;
  const auto bytes = std::as_writable_bytes(std::span(shared));
  const id_rows spans{std::span(shared).first(2)};

  CHECK(code_of(collator_with().try_into(bytes, uj::borrow(col::ids = spans))) == uj::errc::bad_destination);
  CHECK(code_of(into_buffers(bytes.subspan(64), bytes.subspan(7), spans)) == uj::errc::bad_destination);
  CHECK(message_of(into_buffers(bytes.subspan(8), bytes.subspan(23), spans)) ==
        "field 'attention_mask': the buffer overlaps another output's");
  CHECK(shared == before);
  CHECK(into_buffers(bytes.subspan(8), bytes.subspan(24), spans));
}

TEST_CASE("a batch can't be refilled from its own tensor") {
  const uj::collator collate{uj::padded(col::ids, uj::width<2>)};
  const sample given(2);
  auto owned = collate(given.rows());
  uj::static_batch<decltype(collate), 4> fixed;
  CHECK(collate.try_into(fixed, given.rows()));

  const auto refill = [&](auto& batch) {
    const id_rows own{{batch[col::ids][1].data(), 2}};
    CHECK(code_of(collate.try_into(batch, uj::borrow(col::ids = own))) == uj::errc::bad_destination);
    CHECK(list_of(batch[col::ids]) == given.ids);
  };
  refill(owned);
  refill(fixed);
}

TEST_CASE("a table, and the batches made from it, take and return the caller's memory") {
  fixed_resource memory;
  {
    const sample given(5);
    const uj::table rows(uj::allocator(memory), col::ids = given.spans);
    CHECK(memory.holds(rows[1][col::ids].data()));
    const auto batch = collator_with().try_collate(rows);
    CHECK(given.is_in(batch));
    CHECK(memory.holds((*batch)[col::ids].data()));

    decltype(collator_with())::batch_type reused{uj::allocator(memory)};
    CHECK(collator_with().try_into(reused, given.rows()));
    CHECK(memory.holds(reused[col::ids].data()));
    CHECK(code_of(collator_with({.width = 1000}).try_into(reused, given.rows())) == uj::errc::out_of_memory);
    CHECK(list_of(reused[col::ids]) == given.ids);
  }
  CHECK(memory.outstanding == 0);
}

TEST_CASE("a size that doesn't fit size_t is an error, and never wraps round") {
  const sample given(2);
  const auto measure = [&](const uj::pad_options<std::int64_t>& options) {
    return collator_with(options).try_measure(given.rows());
  };
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max();
  CHECK(code_of(measure({.width = most})) == uj::errc::overflow);
  CHECK(code_of(measure({.multiple_of = most})) == uj::errc::overflow);
  CHECK(code_of(measure({.width = most / 4 + 1})) == uj::errc::overflow);   // the cells would wrap to 0
  CHECK(code_of(measure({.width = most / 32 + 1})) == uj::errc::overflow);  // the bytes would
  CHECK(code_of(measure({.width = most / 65})) == uj::errc::overflow);  // only the two tensors together are too large
  CHECK(measure({.width = most / 128}));
  CHECK(code_of(uj::tensor<float, 2>::try_allocate({most / 2 + 1, 2})) == uj::errc::overflow);

  constexpr std::uint64_t two_to_32 = std::uint64_t{1} << 32U;
  const auto four_gigabytes = measure({.width = two_to_32 / 32});
  if constexpr (wide_sizes) {
    CHECK((four_gigabytes && std::uint64_t{four_gigabytes->bytes(col::ids)} == two_to_32));
  } else {
    CHECK(code_of(four_gigabytes) == uj::errc::overflow);
    CHECK(code_of(measure({.width = two_to_32 + 2})) == uj::errc::invalid_option);
  }

  const std::array<std::uint64_t, 2> offsets{0, two_to_32 + 1};
  CHECK(code_of(uj::borrow(col::ids = uj::values_and_offsets(given.tokens, offsets)).validate()) ==
        uj::errc::bad_offsets);
}
