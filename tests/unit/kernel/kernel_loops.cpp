// Each form of output, in each layout, destination and kernel path, against a plain model. Rows and buffers end at a
// page that can't be touched.
#include <doctest/doctest.h>

#include <deque>
#include <random>
#include <unjag/features.hpp>
#include <unjag/serving.hpp>
#include <vector>

#include "support/fenced.hpp"
#include "support/kernel_paths.hpp"

namespace {

namespace uj = unjag;
using uj::named;
using uj::detail::cast_to;

template <uj::detail::kernel::path Path>
struct forcing : uj::detail::no_constraints {
  static constexpr auto path = Path;
};

template <auto Path, class... Outputs, class Destination, class D, class... Executor>
auto write_by(const uj::collator<Outputs...>& collate, Destination&& out, const D& rows, Executor... run) {
  using namespace uj::detail;
  const auto& plan = collator_access::plan_of(collate);
  if constexpr (requires { written_to(destination_of(out), plan); }) {
    return collate_into<forcing<Path>>(destination_of(out), history_of(out), plan, rows, run...);
  } else {
    return collate_into(destination_of(out), history_of(out), engine<forcing<Path>, D, Outputs...>(plan, rows), run...);
  }
}

void backwards(std::size_t count, uj::task work) {
  while (count != 0) work(--count);
}

enum class shape : std::uint8_t { whole, joined, packed, nested };

template <class In, class Out, shape Shape, bool Flat>
struct trial {
  static constexpr uj::field<"ids", uj::ragged<In>> ids{};
  static constexpr uj::field<"lists", uj::ragged<uj::ragged<In>>> lists{};
  static constexpr uj::field<"text", uj::ragged<In>> text{};
  static constexpr uj::field<"bonus", uj::scalar<std::int32_t>> bonus{};
  static constexpr auto along = std::get < Shape == shape::nested ? 1 : 0 > (std::tuple{ids, lists});
  static constexpr int pad = 99;

  struct first_tokens {
    using field = uj::field<"first">;
    using element_type = std::int32_t;
    using along = decltype(trial::along);
    static constexpr bool splits = true;
    static constexpr auto shape(const auto& layout) { return layout.per_token(); }
    void write(const auto& job, std::int32_t* out) const {
      job.for_each_segment(
          trial::along,
          [&](const auto& tokens, const auto& at) {
            for (std::size_t i = 0; i < tokens.length; ++i) out[at.cell + i] = at.position + i == 0;
          },
          [&](std::size_t cell, std::size_t count) { std::fill_n(out + cell, count, 2); });
    }
  };

  std::mt19937 random{7};
  uj::side side = uj::side::right;
  std::size_t spacing = 1;
  std::deque<fenced<In>> memory;
  std::vector<std::span<const In>> spans;
  std::vector<std::vector<std::span<const In>>> groups;
  std::vector<std::int32_t> bonuses;

  [[nodiscard]] auto tokens() const {
    if constexpr (!Flat) {
      return uj::padded<Out>(along, {.value = pad, .side = side});
    } else if constexpr (Shape == shape::whole) {
      return uj::flat<Out>(along);
    } else {
      return uj::flat<Out>(
          along, {.value = pad, .multiple_of = 8, .document_multiple = spacing, .filler = uj::filler::no_sequence});
    }
  }

  [[nodiscard]] auto outputs() const {
    const auto mixed = [](auto token, std::int32_t more) {
      return cast_to<std::int32_t>(token.value) + 3 * token.position + 5 * token.document + (token.special ? 7 : 0) +
             more;
    };
    return uj::collator{
        tokens(),
        uj::mask<Out>(named<"mask">, along),
        uj::per_token<std::int32_t>(named<"mixed">, along, {.value = -1}, mixed, bonus),
        uj::per_sequence<std::int32_t>(named<"end">, along, [](auto one) { return one.first + one.length; }),
        uj::running_total(
            named<"total">, along, [](auto one, std::int32_t more) { return one.length - more; }, bonus),
        first_tokens{}};
  }

  void draw(std::size_t count, std::size_t longest) {
    while (memory.size() < 16) memory.emplace_back(700);
    spans.clear();
    groups.clear();
    bonuses.clear();
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t length = longest == 1 && random() % 8 != 0 ? 1 : random() % (longest + 1);
      if (row < memory.size()) {
        memory[row].use(length, random() % 2 == 0);
        for (std::size_t i = 0; i < length; ++i) memory[row].data()[i] = cast_to<In>(random() % 90);
      }
      spans.push_back(row < memory.size() ? std::span<const In>(memory[row].data(), length)
                                          : spans[row % memory.size()]);
      if (groups.empty() || random() % 2 == 0) groups.emplace_back();
      groups.back().push_back(spans.back());
    }
    for (std::size_t row = 0; row < (Shape == shape::nested ? groups.size() : count); ++row)
      bonuses.push_back(bonus_of(row));
  }

  static std::int32_t bonus_of(std::size_t row) {
    return Shape == shape::packed ? 4 : static_cast<std::int32_t>(row % 5);
  }

  [[nodiscard]] auto rows() const {
    if constexpr (Shape == shape::whole) {
      return uj::borrow(ids = spans, bonus = bonuses);
    } else if constexpr (Shape == shape::joined) {
      return uj::join(uj::borrow(text = spans, bonus = bonuses), ids, uj::pattern{91, text, 92});
    } else if constexpr (Shape == shape::packed) {
      return uj::pack(uj::borrow(ids = spans), ids,
                      {.capacity = 700, .strategy = uj::packing::in_order, .max_documents = 3})
          .map([](auto /*row*/) { return uj::record{bonus = std::int32_t{4}}; });
    } else {
      return uj::borrow(lists = groups, bonus = bonuses);
    }
  }

  struct line {
    std::int32_t more;
    std::vector<std::vector<int>> documents;
  };

  [[nodiscard]] std::vector<line> lines() const {
    const auto numbers = [](std::span<const In> given) {
      std::vector<int> made;
      if (Shape == shape::joined) made.push_back(91);
      for (const In token : given) made.push_back(cast_to<int>(token));
      if (Shape == shape::joined) made.push_back(92);
      return made;
    };
    std::vector<line> all;
    std::size_t most = 0;
    for (const auto& group : groups) most = std::max(most, group.size());
    for (std::size_t row = 0; Shape == shape::nested && row < groups.size(); ++row) {
      for (std::size_t i = 0; i < most; ++i)
        all.push_back(i < groups[row].size() ? line{bonus_of(row), {numbers(groups[row][i])}} : line{0, {{}}});
    }
    for (std::size_t row = 0; Shape != shape::nested && row < spans.size(); ++row) {
      if (Shape == shape::packed && spans[row].empty()) continue;
      const auto room = [&] {
        std::size_t used = 0;
        for (const auto& document : all.back().documents) used += document.size();
        return all.back().documents.size() < 3 && used + spans[row].size() <= 700;
      };
      if (Shape != shape::packed || all.empty() || !room()) all.push_back({bonus_of(row), {}});
      all.back().documents.push_back(numbers(spans[row]));
    }
    return all;
  }

  /// Each tensor, in the collator's order.
  [[nodiscard]] std::vector<std::vector<int>> model() const {
    std::vector<int> values, mask, mixed, end, total{0}, first;
    const auto pad_to = [&](std::size_t size) {
      values.resize(size, pad);
      mask.resize(size, 0);
      mixed.resize(size, -1);
      first.resize(size, 2);
    };
    const auto length_of = [](const line& one) {
      std::size_t length = 0;
      for (const auto& document : one.documents) length += document.size();
      return length;
    };
    const std::vector<line> all = lines();
    std::size_t width = 0;
    for (const line& one : all) width = std::max(width, length_of(one));
    int number = 0;
    for (const line& one : all) {
      const std::size_t start = Flat ? 0 : values.size();
      if (!Flat) number = 0;
      if (!Flat && side == uj::side::left) pad_to(start + width - length_of(one));
      for (const auto& document : one.documents) {
        for (int i = 0; const int token : document) {
          values.push_back(token);
          mask.push_back(1);
          mixed.push_back(token + 3 * i + 5 * number + (token > 90 ? 7 : 0) + one.more);
          first.push_back(i++ == 0);
        }
        ++number;
        total.push_back(total.back() + static_cast<int>(document.size()) - one.more);
        if (Flat) end.push_back(static_cast<int>(values.size()));
        if (Flat && Shape != shape::whole) pad_to((values.size() + spacing - 1) / spacing * spacing);
      }
      if (Flat) continue;
      const bool only_pads = Shape == shape::nested && is_missing(&one - all.data(), all.size());
      end.push_back(only_pads ? 0 : static_cast<int>(values.size() - start));
      pad_to(start + width);
    }
    if (Flat && Shape != shape::whole) pad_to((values.size() + 7) / 8 * 8);
    return {values, mask, mixed, end, total, first};
  }

  [[nodiscard]] bool is_missing(std::ptrdiff_t index, std::size_t count) const {
    const std::size_t each = count / groups.size();
    return static_cast<std::size_t>(index) % each >= groups[static_cast<std::size_t>(index) / each].size();
  }

  static std::vector<std::vector<int>> contents(const auto& batch) {
    std::vector<std::vector<int>> all;
    batch.for_each([&](auto /*field*/, const auto& tensor) {
      all.emplace_back();
      for (const auto value : tensor) all.back().push_back(cast_to<int>(value));
    });
    return all;
  }

  template <auto Path>
  void run() {
    typename decltype(outputs())::batch_type batch;
    uj::retained<decltype(batch)> kept;
    fenced<std::byte> arena(1 << 23);
    std::deque<fenced<std::byte>> own;
    while (own.size() < 6) own.emplace_back(1 << 21);
    for (std::size_t round = 0; round < 40; ++round) {
      CAPTURE(round);
      constexpr std::size_t longest[] = {1, 5, 20, 60, 128, 300};
      side = random() % 3 == 0 ? uj::side::left : uj::side::right;
      spacing = random() % 2 == 0 ? 1 : 4;
      round == 0 ? draw(300, 500) : draw(random() % 12, longest[random() % std::size(longest)]);
      const auto collate = outputs();
      const auto given = rows();
      const auto wanted = model();
      const auto sizes = collate.measure(given);

      REQUIRE(write_by<Path>(collate, batch, given, backwards).ok());
      REQUIRE(contents(batch) == wanted);
      REQUIRE(write_by<Path>(collate, kept, given, backwards).ok());
      REQUIRE(contents(*kept) == wanted);
      arena.use(sizes.bytes(), true);
      REQUIRE(contents(*write_by<Path>(collate, std::span(arena.data(), sizes.bytes()), given, backwards)) == wanted);

      std::size_t next = 0;
      const auto buffer = [&](auto field) {
        own[next].use(sizes.bytes(field), true);
        return std::span(own[next++].data(), sizes.bytes(field));
      };
      const uj::buffers each{along = buffer(along),
                             named<"mask"> = buffer(named<"mask">),
                             named<"mixed"> = buffer(named<"mixed">),
                             named<"end"> = buffer(named<"end">),
                             named<"total"> = buffer(named<"total">),
                             named<"first"> = buffer(named<"first">)};
      REQUIRE(contents(*write_by<Path>(collate, each, given, backwards)) == wanted);
    }
  }
};

}  // namespace

TEST_CASE_TEMPLATE("the loop writes what a plain model does", Trial,
                   trial<std::int32_t, std::int64_t, shape::whole, false>,
                   trial<std::int64_t, std::int16_t, shape::whole, true>,
                   trial<float, uj::float16, shape::joined, false>,
                   trial<std::uint16_t, std::uint8_t, shape::packed, true>,
                   trial<std::uint8_t, uj::bfloat16, shape::nested, false>) {
  for_each_path([](auto chosen, const char* name) {
    INFO(doctest::String(name));
    Trial().template run<decltype(chosen)::value>();
  });
}

TEST_CASE("a projection that gives another row each time can't make the loop leave its memory") {
  static constexpr uj::field<"ids", uj::ragged<std::int32_t>> ids;
  static constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;
  std::mt19937 random(3);
  fenced<std::int32_t> source(100);
  source.use(100, true);
  std::fill_n(source.data(), 100, 1);
  const std::vector<std::size_t> lengths{30, 3, 0, 50, 17};
  const auto fickle = [&](std::size_t usual) {
    return std::span<const std::int32_t>(source.data(), 100).last(random() % 16 == 0 ? random() % 101 : usual);
  };
  const auto rows = uj::borrow(lengths, ids = fickle, blocks = fickle);
  fenced<std::byte> arena(1 << 20);
  const auto check = [&](auto chosen, const auto& collate) {
    int written = 0;
    int stopped = 0;
    for (int round = 0; round < 300; ++round) {
      const auto sizes = collate.try_measure(rows);
      if (!sizes) continue;
      arena.use(sizes->bytes(), true);
      const auto made = write_by<decltype(chosen)::value>(collate, std::span(arena.data(), sizes->bytes()), rows);
      written += made ? 1 : 0;
      stopped += !made && made.error().code == uj::errc::source_changed ? 1 : 0;
      REQUIRE(arena.surroundings_intact());
    }
    CHECK((written > 0 && stopped > 0));
  };
  for_each_path([&](auto chosen, const char* /*name*/) {
    check(chosen, uj::collator{uj::padded(ids, {.side = uj::side::left}), uj::positions(named<"a">, ids),
                               uj::causal_labels(named<"b">, ids, {.shift = true}), uj::causal_mask(named<"c">, ids),
                               uj::cached_mask(named<"d">, ids, {.side = uj::side::left})});
    check(chosen, uj::collator{uj::flat(ids), uj::cu_seqlens(named<"a">, ids), uj::logits_indices(named<"b">, ids),
                               uj::block_table(named<"c">, blocks),
                               uj::page_indices(named<"d">, ids, blocks, {.block_size = 4})});
  });
  check(std::integral_constant<uj::detail::kernel::path, uj::detail::kernel::path::portable>{},
        uj::collator{uj::slot_mapping(named<"a">, ids, blocks, {.block_size = 4})});
}
