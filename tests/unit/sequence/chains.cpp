// Chains of operations against a reference that copies every token, along with all that is known of it.
#include "support/sequences.hpp"

namespace {

constexpr int cls = -1;
constexpr int sep = -2;
constexpr uj::field<"copy", uj::ragged<std::int32_t>, uj::aligned_with<col::ids>> copy;

namespace plain {

struct token {
  std::int64_t id = 0;
  std::int64_t tag = -100;
  uj::token_origin origin;
  std::size_t document = 0;  ///< equal for the tokens of one document
};
using row = std::vector<token>;
using rows = std::vector<row>;

row part_of(const row& whole, std::size_t first, std::size_t count) {
  const auto begin = whole.begin() + static_cast<std::ptrdiff_t>(first);
  return {begin, begin + static_cast<std::ptrdiff_t>(std::min(count, whole.size() - first))};
}

row truncate(const row& whole, std::size_t most, uj::side side) {
  return part_of(whole, side == uj::side::left && whole.size() > most ? whole.size() - most : 0, most);
}

rows truncate(rows all, uj::truncate_options options) {
  for (row& one : all) one = truncate(one, *options.max_length, options.side);
  return all;
}

rows windows(const rows& all, uj::window_options options) {
  rows cut;
  for (row rest : all) {
    cut.push_back(truncate(rest, *options.max_length, options.side));
    while (rest.size() > *options.max_length) {
      const std::size_t left = rest.size() - (*options.max_length - *options.overlap);
      rest = truncate(rest, left, options.side == uj::side::left ? uj::side::right : uj::side::left);
      cut.push_back(truncate(rest, *options.max_length, options.side));
    }
  }
  return cut;
}

row join(std::size_t source_row, const row& first, const row& second) {
  row both{{.id = cls, .origin = {source_row, 0, 0, true}}};
  both.insert(both.end(), first.begin(), first.end());
  both.push_back({.id = sep, .origin = {source_row, 0, 0, true}});
  for (token one : second) {
    one.origin.part = 1;
    both.push_back(one);
  }
  both.push_back({.id = sep, .origin = {source_row, 1, 0, true}});
  return both;
}

rows wrap(const rows& all, std::size_t capacity) {
  rows packs;
  for (std::size_t number = 0; number < all.size(); ++number) {
    for (token one : all[number]) {
      if (packs.empty() || packs.back().size() == capacity) packs.emplace_back();
      one.document = number;
      packs.back().push_back(one);
    }
  }
  return packs;
}

/// Everything about each token that a model or the way back could see.
lists describe(const rows& all) {
  lists seen;
  for (const row& one : all) {
    list& out = seen.emplace_back();
    std::int64_t position = 0;
    for (std::size_t i = 0; i < one.size(); ++i) {
      const token& at = one[i];
      position = i != 0 && at.document == one[i - 1].document ? position + 1 : 0;
      const list origin = list_of(std::array{at.origin.source_row, at.origin.part, at.origin.index});
      out.insert(out.end(), {at.id, at.tag, position, origin[0], origin[1], origin[2], at.origin.special ? 1 : 0});
    }
  }
  return seen;
}

}  // namespace plain

template <class Dataset>
lists describe(const Dataset& rows) {
  const uj::collator collate{uj::padded(col::ids), uj::padded(col::tags), uj::positions(col::positions, col::ids)};
  const auto batch = collate(rows);
  plain::rows seen(batch.size());
  std::size_t documents = 0;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    std::int64_t position = 0;
    for (std::size_t i = 0; const auto origin = batch.origin(row, i); ++i) {
      if (batch[col::positions](row, i) == 0) position = 0, ++documents;
      REQUIRE(batch[col::positions](row, i) == position++);
      seen[row].push_back({batch[col::ids](row, i), batch[col::tags](row, i), *origin, documents});
    }
  }
  return plain::describe(seen);
}

/// The same random rows in both forms.
struct sample {
  std::vector<std::vector<std::int32_t>> questions, ids, tags;
  plain::rows plain_questions, plain_ids;

  explicit sample(dice& roll) {
    for (std::size_t row = 0, count = roll.size(0, 6); row < count; ++row) {
      fill(row, roll.size(0, 3), questions.emplace_back(), plain_questions.emplace_back());
      fill(row, roll.size(0, 14), ids.emplace_back(), plain_ids.emplace_back());
      auto& own = tags.emplace_back();
      for (plain::token& one : plain_ids.back()) one.tag = own.emplace_back(roll(0, 99));
    }
  }

  [[nodiscard]] auto borrowed() const {
    return uj::borrow(col::question = questions, col::ids = ids, col::tags = tags);
  }
  [[nodiscard]] auto table() const { return uj::table{col::question = questions, col::ids = ids, col::tags = tags}; }

 private:
  void fill(std::size_t row, std::size_t length, std::vector<std::int32_t>& values, plain::row& tokens) {
    for (std::size_t i = 0; i < length; ++i)
      tokens.push_back({.id = values.emplace_back(++next_), .origin = {row, 0, i}});
  }

  std::int32_t next_ = 0;
};

constexpr uj::pattern pair{cls, col::question, sep, col::ids, sep};

uj::window_options some_windows(dice& roll) {
  const int most = roll(1, 9);
  return {most, roll(0, most - 1), roll.side()};
}

uj::pack_options wrapped(std::size_t capacity) { return {capacity, uj::packing::wrapped}; }

}  // namespace

TEST_CASE("any chain of truncate, windows, filter and map, then pack, equals the reference") {
  // `concat` gives every step the same type, so that the chain can be chosen at run time.
  dice roll(3);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const sample given(roll);
    const auto settle = [](const auto& rows, plain::rows& wanted) {
      for (std::size_t row = 0; row < wanted.size(); ++row) {
        for (plain::token& one : wanted[row]) one.origin.source_row = row;
      }
      return uj::concat(rows);
    };
    plain::rows wanted;
    for (std::size_t row = 0; row < given.ids.size(); ++row) {
      wanted.push_back(plain::join(row, given.plain_questions[row], given.plain_ids[row]));
    }
    auto rows = settle(uj::join(given.table(), col::ids, pair).drop(col::question), wanted);
    for (int step = roll(0, 4); step > 0; --step) {
      const int choice = roll(0, 3);
      if (choice == 0) {
        const uj::truncate_options options{roll(0, 12), roll.side()};
        wanted = plain::truncate(wanted, options);
        rows = settle(uj::truncate(rows, col::ids, options, uj::keep_ends{}), wanted);
      } else if (choice == 1) {
        const auto options = some_windows(roll);
        wanted = plain::windows(wanted, options);
        rows = settle(uj::windows(rows, col::ids, options), wanted);
      } else if (choice == 2) {
        std::erase_if(wanted, [](const plain::row& one) { return one.size() % 3 == 0; });
        rows = settle(rows.filter([](auto row) { return row.length(col::ids) % 3 != 0; }), wanted);
      } else {
        for (plain::row& one : wanted) {
          for (plain::token& at : one) at.tag = at.id;
        }
        rows = settle(rows.map([](auto row) { return uj::record{col::tags = row[col::ids]}; }), wanted);
      }
    }
    const std::size_t capacity = roll.size(1, 20);
    CHECK(describe(uj::pack(rows, col::ids, wrapped(capacity))) == plain::describe(plain::wrap(wanted, capacity)));
  }
}

TEST_CASE("views of borrowed rows stack: windows with a question, pack, map, windows and truncate") {
  dice roll(4);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const sample given(roll);
    const uj::window_options asked{roll(9, 14), roll(0, 2), roll.side()};
    const std::size_t capacity = roll.size(1, 30);
    const auto again = some_windows(roll);
    const uj::truncate_options last{roll(0, 9), roll.side()};

    plain::rows wanted;
    for (std::size_t row = 0; row < given.ids.size(); ++row) {
      const plain::row& question = given.plain_questions[row];
      const uj::window_options room{*asked.max_length - 3 - question.size(), asked.overlap, asked.side};
      for (const plain::row& window : plain::windows({given.plain_ids[row]}, room)) {
        wanted.push_back(plain::join(row, question, window));
      }
    }
    wanted = plain::truncate(plain::windows(plain::wrap(wanted, capacity), again), last);

    const auto pairs = uj::windows(given.borrowed(), col::ids, pair, col::ids, asked).drop(col::question);
    const auto packs =
        uj::pack(pairs, col::ids, wrapped(capacity)).map([](auto row) { return uj::record{copy = row[col::ids]}; });
    const auto rows = uj::truncate(uj::windows(packs, col::ids, again), col::ids, last, uj::keep_ends{});
    CHECK(describe(rows) == plain::describe(wanted));
    CHECK(lists_of(rows, copy) == lists_of(rows, col::ids));
  }
}
