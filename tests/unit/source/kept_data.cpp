// Rows borrowed as applications keep them: computed, lazy, wrapped round, in structs, in matrices, or missing.
#include <deque>
#include <list>
#include <optional>
#include <ranges>
#include <unjag/features.hpp>

#include "support/check.hpp"

namespace {

struct point {
  float x, y, z;
};

}  // namespace

template <>
struct uj::tensor_traits<point> : uj::plain_struct<float, 3> {};

namespace {

constexpr uj::field<"state", uj::dense<float, 2>> state;
constexpr uj::field<"at", uj::dense<float, 3>> at;
constexpr uj::field<"path", uj::ragged<float, 3>> path;
constexpr uj::field<"known", uj::scalar<bool>> known;
constexpr auto given_rows = uj::named<"given">;

struct agent {
  float health;
  std::vector<int> seen;
  std::optional<point> target;
  std::optional<std::vector<point>> route;
};

const std::vector<point> places{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
const std::vector<agent> agents{{10, {2, 0}, point{1, 1, 2}, {}}, {20, {}, {}, places}, {30, {1}, {}, {}}};

const auto gathered = [](const agent& one) {
  return one.seen | std::views::transform([](int index) { return places[static_cast<std::size_t>(index)]; });
};

}  // namespace

TEST_CASE("a projection may return a computed array or struct") {
  const auto rows = uj::borrow(
      agents, state = [](const agent& one) { return std::array{one.health / 10, one.health}; },
      at = [](const agent& one) { return point{one.health, 0, 1}; },
      col::ids = [](const agent& one) { return std::array{7, static_cast<int>(one.health)}; });
  const uj::collator collate{uj::stacked(state), uj::stacked<int>(at), uj::padded(col::ids),
                             uj::row_mask(given_rows, {.size = 3})};
  const auto batch = collate(rows.slice(1));
  CHECK(lists_of(batch[state]) == lists{{2, 20}, {3, 30}, {0, 0}});
  CHECK(lists_of(batch[at]) == lists{{20, 0, 1}, {30, 0, 1}, {0, 0, 0}});
  CHECK(lists_of(batch[col::ids]) == lists{{7, 20}, {7, 30}, {0, 0}});
  const auto stored = uj::concat(rows, rows);
  CHECK(list_of(stored[4][state]) == list{2, 20});
  CHECK(list_of(stored[4][col::ids]) == list{7, 20});
}

TEST_CASE("a lazy range is written straight into its cells") {
  const auto rows = uj::borrow(
      agents, path = gathered,
      col::ids = [](const agent& one) { return one.seen | std::views::filter([](int index) { return index != 0; }); });
  const auto batch = uj::collator{uj::padded(path, {.value = -1, .side = uj::side::left}), uj::mask(col::mask, path),
                                  uj::flat<std::int64_t>(col::ids), uj::positions(col::positions, col::ids)}(rows);
  CHECK(lists_of(batch[path]) == lists{{7, 8, 9, 1, 2, 3}, {-1, -1, -1, -1, -1, -1}, {-1, -1, -1, 4, 5, 6}});
  CHECK(lists_of(batch[col::mask]) == lists{{1, 1}, {0, 0}, {0, 1}});
  CHECK(list_of(batch[col::ids]) == list{2, 1});
  CHECK(message_of(uj::collator{uj::padded<bool>(col::ids)}.try_collate(rows)) ==
        "field 'input_ids', row 0: 2 doesn't fit the element type, which ends at 1");
  CHECK(message_of(uj::collator{uj::padded(path, uj::width<1>)}.try_collate(rows))
            .starts_with("field 'path', row 0: 2 items"));
}

TEST_CASE("a retained batch holds no stale token of a lazy range") {
  const uj::collator collate{uj::padded(path, uj::width<100>)};
  uj::retained<uj::static_batch<decltype(collate), 2>> kept;
  const auto rows = uj::borrow(agents, path = gathered);
  for (const std::size_t first : {2U, 0U, 2U, 1U}) {
    collate.into(kept, rows.slice(first, 2));
    uj::static_batch<decltype(collate), 2> fresh;
    collate.into(fresh, rows.slice(first, 2));
    CHECK(std::ranges::equal(kept[path], fresh[path]));
  }
}

TEST_CASE("rings, deques and lists give what vectors of the same items do") {
  const std::array<std::int32_t, 6> storage{1, 2, 3, 4, 5, 6};
  std::vector<uj::ring<std::int32_t>> rings;
  for (std::size_t head = 0; head < 6; ++head) {
    for (std::size_t count = 0; count <= 6; ++count) rings.emplace_back(storage, head, count);
  }
  std::vector<std::vector<std::int32_t>> plain;
  for (const auto& one : rings) plain.emplace_back(one.begin(), one.end());
  CHECK(list_of(plain[4 * 7 + 3]) == list{5, 6, 1});

  const auto results = [](const auto& kept) {
    const uj::collator collate{uj::padded(col::ids), uj::positions(col::positions, col::ids),
                               uj::type_ids(col::types, col::ids)};
    const auto rows = uj::borrow(col::question = kept);
    const auto cut = uj::truncate(rows, col::question, {.max_length = 3, .side = uj::side::left});
    const auto joined = uj::join(cut, col::ids, uj::pattern{100, col::question, 200});
    const auto windows = uj::windows(rows.rename(col::question, col::ids), col::ids, {.max_length = 4, .overlap = 1});
    lists all;
    for (const auto& batch : std::array{collate(joined), collate(windows)}) {
      batch.for_each([&](auto /*field*/, auto tensor) { all.push_back(list_of(tensor)); });
      for (const auto row : uj::unpad(batch, batch[col::ids])) all.push_back(list_of(row));
    }
    return all;
  };
  CHECK(results(rings) == results(plain));

  for (int token = 0; token < 700; ++token) plain[3].push_back(token);
  std::vector<std::deque<std::int32_t>> deques;
  std::vector<std::list<std::int32_t>> linked;
  for (const auto& one : plain) {
    deques.emplace_back(one.begin(), one.end());
    linked.emplace_back(one.begin(), one.end());
  }
  CHECK(results(deques) == results(plain));
  CHECK(lists_of(uj::borrow(col::ids = linked), col::ids) == lists_of(uj::borrow(col::ids = plain), col::ids));

  rings[2] = uj::ring(storage, 6, 1);
  CHECK(message_of(uj::collator{uj::padded(col::ids)}.try_collate(uj::borrow(col::ids = rings))) ==
        "field 'input_ids', row 2: the ring's head or count is outside its storage");
}

TEST_CASE("a missing value or list gets a fill and a mask") {
  const auto rows = uj::borrow(
      agents, at = uj::value_or(&agent::target, point{-1, -1, -1}),
      known = [](const agent& one) { return one.target.has_value(); }, path = uj::value_or(&agent::route),
      col::label = uj::value_or([](const agent& one) { return one.seen.empty() ? nullptr : one.seen.data(); }, -5));
  const auto batch = uj::collator{uj::stacked(at), uj::stacked<float>(known), uj::flat(path),
                                  uj::lengths(col::mask, path), uj::stacked(col::label)}(rows);
  CHECK(lists_of(batch[at]) == lists{{1, 1, 2}, {-1, -1, -1}, {-1, -1, -1}});
  CHECK(list_of(batch[known]) == list{1, 0, 0});
  CHECK(list_of(batch[col::mask]) == list{0, 3, 0});
  CHECK(list_of(batch[path]) == list{1, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK(list_of(batch[col::label]) == list{2, -5, 1});
}

TEST_CASE("a matrix is a column of its rows, and never of its elements") {
  const float cells[] = {1, 2, 3, 4, 5, 6};
  const uj::tensor_view<const float, 2> matrix(cells, {3, 2});
  const auto batch = uj::collator{uj::stacked(state)}(uj::borrow(state = matrix).slice(1));
  CHECK(lists_of(batch[state]) == lists{{3, 4}, {5, 6}});
  CHECK(lists_of(uj::table{state = matrix}, state) == lists{{1, 2}, {3, 4}, {5, 6}});
  CHECK(message_of(uj::borrow(at = matrix).validate()) == "field 'at', row 0: an axis has 2 elements, not 3");

  constexpr uj::field<"score", uj::scalar<float>> score;
  CHECK(message_of(uj::borrow(score = matrix).validate()) == "field 'score': the column has 2 axes, not 1");
  CHECK(message_of(uj::try_table(score = matrix)) == "field 'score': the column has 2 axes, not 1");
}

TEST_CASE("windows can drop the short tail") {
  const auto cut =
      uj::windows(rows_of_lengths({8, 2, 7}), col::ids, {.max_length = 4, .overlap = 1, .drop_short = true});
  CHECK(lists_of(cut, col::ids) == lists{{0, 1, 2, 3}, {3, 4, 5, 6}, {200, 201, 202, 203}, {203, 204, 205, 206}});
  CHECK(cut.report().rows_dropped == 1);
  CHECK(cut.report().tokens_dropped == 3);
}

TEST_CASE("live windows are those of the whole signal, however it arrives") {
  std::vector<int> signal(40);
  for (std::size_t i = 0; i < signal.size(); ++i) signal[i] = static_cast<int>(i);
  for (const std::size_t hop : {1U, 3U, 5U, 12U}) {
    lists wanted;
    for (std::size_t first = 0; first + 5 <= signal.size(); first += hop)
      wanted.push_back(list_of(std::span(signal).subspan(first, 5)));
    uj::live_windows<int, 8> live({.hop = hop, .length = 5});
    for (const std::size_t piece : {1U, 2U, 7U, 40U}) {
      lists got;
      live.clear();
      for (std::size_t first = 0; first < signal.size(); first += piece) {
        live.push(std::span(signal).subspan(first, std::min(piece, signal.size() - first)),
                  [&](auto window) { got.push_back(list_of(window)); });
      }
      CHECK(got == wanted);
    }
  }
  CHECK(code_of(uj::live_windows<int, 4>({.length = 5}).try_push(signal, [](auto /*window*/) {})) ==
        uj::errc::invalid_option);
}

TEST_CASE("rings keep their aligned fields through packing and copying") {
  const std::array<std::int32_t, 5> storage{1, 2, 3, 4, 5};
  const std::vector<uj::ring<std::int32_t>> rings{{storage, 3, 4}, {storage, 0, 0}, {storage, 4, 2}, {storage, 1, 3}};
  const std::vector<uj::ring<std::int32_t>> tag_rings{
      {storage, 4, 4}, {storage, 2, 0}, {storage, 0, 2}, {storage, 3, 3}};
  const std::vector<std::vector<std::int32_t>> ids{{4, 5, 1, 2}, {}, {5, 1}, {2, 3, 4}};
  const std::vector<std::vector<std::int32_t>> tags{{5, 1, 2, 3}, {}, {1, 2}, {4, 5, 1}};
  const auto results = [](const auto& rows) {
    const uj::collator collate{uj::flat(col::ids), uj::flat(col::tags), uj::positions(col::positions, col::ids),
                               uj::causal_labels(col::labels, col::ids), uj::cu_seqlens(col::mask, col::ids)};
    const auto packs = uj::pack(rows, col::ids, {.capacity = 6});
    lists all;
    for (const auto& batch : std::array{collate(rows), collate(packs), collate(uj::concat(rows, rows))}) {
      batch.for_each([&](auto /*field*/, auto tensor) { all.push_back(list_of(tensor)); });
    }
    return all;
  };
  const lists wanted = results(uj::borrow(col::ids = ids, col::tags = tags));
  CHECK(results(uj::borrow(col::ids = rings, col::tags = tags)) == wanted);
  CHECK(results(uj::borrow(col::ids = rings, col::tags = tag_rings)) == wanted);
}

TEST_CASE("a borrowed list that has lost rows is refused") {
  std::list<std::vector<std::int32_t>> queue{{1}, {2}};
  const auto rows = uj::borrow(queue, col::ids = [](const auto& one) { return std::span(one); });
  queue.pop_front();
  CHECK(code_of(rows.validate()) == uj::errc::source_changed);
}
