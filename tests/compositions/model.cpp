#include "model.hpp"

#include <algorithm>
#include <utility>

namespace plain {
namespace {

std::string new_sequence() {
  static std::size_t made = 0;
  return std::to_string(made++) + ":";
}

template <class Change>
row for_each_token(row one, Change change) {
  for (document& each : one.documents) std::ranges::for_each(each.tokens, change);
  return one;
}

/// The tokens of a row for whose place `keeps` holds.
template <class Keeps>
row cut(const row& whole, Keeps keeps) {
  row rest{whole.source_row, {}};
  std::size_t place = 0;
  for (const document& old : whole.documents) {
    document made = old;
    made.tokens.clear();
    for (const token& one : old.tokens) {
      if (keeps(place++)) made.tokens.push_back(one);
      if (made.tokens.empty() && made.is_chunk()) ++made.position;
    }
    if (!made.tokens.empty()) rest.documents.push_back(std::move(made));
  }
  if (rest.documents.empty()) rest.documents.emplace_back();
  for (document& made : rest.documents) made.changed |= made.is_chunk() && rest.length() != place;
  return rest;
}

row cut(const row& whole, std::size_t first, std::size_t count) {
  return cut(whole, [&](std::size_t place) { return place >= first && place - first < count; });
}

token literal(std::int32_t id, std::size_t part) { return {.id = id, .part = part, .special = true}; }

}  // namespace

std::vector<token> row::tokens() const {
  std::vector<token> all;
  for (const document& one : documents) all.insert(all.end(), one.tokens.begin(), one.tokens.end());
  return all;
}

std::size_t row::length() const {
  std::size_t total = 0;
  for (const document& one : documents) total += one.tokens.size();
  return total;
}

std::size_t count_tokens(const rows& all) {
  std::size_t total = 0;
  for (const row& one : all) total += one.length();
  return total;
}

row fresh(std::size_t source_row, const values& ids, const values& tags) {
  row made{source_row};
  const std::string sequence = new_sequence();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    made.documents[0].tokens.push_back({.id = ids[i], .tag = tags[i], .sequence = sequence, .index = i, .through = i});
  }
  return made;
}

row paired(const row& question, const row& answer) {
  row made{question.source_row};
  auto& tokens = made.documents[0].tokens = question.tokens();
  tokens.insert(tokens.begin(), literal(cls, 0));
  for (token one : answer.tokens()) {
    one.tag = no_tag;
    one.part = 1;
    one.through += question.length();
    tokens.push_back(one);
  }
  tokens.push_back(literal(sep, 1));
  return detached(made);
}

row copy(row one, std::size_t number) {
  return for_each_token(std::move(one), [&](token& each) { each.sequence += std::to_string(number); });
}

rows take(const rows& all, const numbers& chosen) {
  numbers times(all.size());
  numbers seen(all.size());
  for (const std::size_t number : chosen) ++times[number];
  rows taken;
  for (const std::size_t number : chosen) {
    taken.push_back(times[number] == 1 ? all[number] : copy(all[number], seen[number]++));
  }
  return taken;
}

rows slice(const rows& all, std::size_t first, std::size_t count) {
  rows some;
  for (std::size_t i = first; i < all.size() && some.size() < count; ++i) some.push_back(all[i]);
  return some;
}

row detached(row one) {
  const std::string sequence = new_sequence();
  return for_each_token(std::move(one), [&](token& each) {
    if (!each.packed_row) each.sequence = sequence;
  });
}

rows renumbered(rows all, std::size_t first) {
  for (row& one : all) one = detached({first++, std::move(one.documents)});
  return all;
}

std::optional<row> replace(row one, const values& ids, const values& tags) {
  if (ids.size() == one.length()) {
    for (document& each : one.documents) each.changed |= each.is_chunk();
    std::size_t i = 0;
    return for_each_token(std::move(one), [&](token& each) {
      each.id = ids[i];
      each.tag = tags[i++];
    });
  }
  if (one.documents.size() > 1) return std::nullopt;
  return for_each_token(fresh(one.source_row, ids, tags), [&](token& each) {
    if (one.length() != 0) each.packed_row = one.documents[0].tokens[0].packed_row;
  });
}

rows truncate(rows all, uj::truncate_options options, uj::keep_ends ends) {
  const std::size_t head = options.side == uj::side::left ? *ends.first : *options.max_length - *ends.last;
  const std::size_t tail = *options.max_length - head;
  for (row& one : all) {
    one = cut(one, [&, length = one.length()](std::size_t place) { return place < head || place + tail >= length; });
  }
  return all;
}

rows windows(const rows& all, uj::window_options options) {
  rows made;
  for (const row& one : all) {
    const std::size_t length = one.length();
    for (std::size_t passed = 0;; passed += *options.max_length - *options.overlap) {
      const std::size_t count = std::min(*options.max_length, length - passed);
      made.push_back(cut(one, options.side == uj::side::left ? length - passed - count : passed, count));
      if (passed + count == length) break;
    }
  }
  return made;
}

rows join(rows all, uj::join_options options) {
  for (row& one : all) {
    document made{one.tokens(), one.documents[0].position, one.documents[0].preceding, one.documents.back().following};
    made.changed = made.is_chunk();
    auto& tokens = made.tokens;
    const auto excess =
        static_cast<std::ptrdiff_t>(std::max(tokens.size() + 2, *options.max_length) - *options.max_length);
    const auto gone = options.side == uj::side::left ? tokens.begin() : tokens.end() - excess;
    tokens.erase(gone, gone + excess);
    for (token& each : tokens) {
      each.part = 0;
      each.index = each.through;
    }
    tokens.insert(tokens.begin(), literal(cls, 0));
    tokens.push_back(literal(sep, 1));
    one.documents = {made};
  }
  return all;
}

// Which tokens share a pack is tested elsewhere, so a table of their addresses is packed to find that out.
rows pack(const rows& all, uj::pack_options options) {
  constexpr std::size_t most = 1 << 16;
  std::vector<values> addresses;
  for (const row& one : all) {
    values own(one.length());
    std::iota(own.begin(), own.end(), static_cast<std::int32_t>(addresses.size() * most));
    addresses.push_back(own);
  }
  rows packs;
  for (const list& held : lists_of(uj::pack(uj::table{col::ids = addresses}, col::ids, options), col::ids)) {
    row made{all[static_cast<std::size_t>(held[0]) / most].source_row, {}};
    for (std::size_t first = 0, last = 1; first < held.size(); first = last++) {
      while (last < held.size() && held[last] == held[last - 1] + 1) ++last;
      const auto address = static_cast<std::size_t>(held[first]);
      const row& from = all[address / most];
      const row piece = for_each_token(cut(from, address % most, last - first), [&](token& each) {
        each.packed_row = each.packed_row.value_or(from.source_row);
      });
      made.documents.insert(made.documents.end(), piece.documents.begin(), piece.documents.end());
    }
    packs.push_back(std::move(made));
  }
  return packs;
}

rows chunk(const rows& all, std::size_t first, std::size_t count) {
  rows made;
  std::size_t place = 0;
  for (const row& one : all) {
    row held{one.source_row, {}};
    for (const document& old : one.documents) {
      document part = old;
      part.tokens.clear();
      for (const token& each : old.tokens) {
        if (place < first) {
          part.preceding = each.id;
          ++part.position;
        }
        if (place >= first && place < first + count) part.tokens.push_back(each);
        if (place++ == first + count) part.following = each.id;
      }
      if (!part.tokens.empty()) held.documents.push_back(std::move(part));
    }
    if (!held.documents.empty()) made.push_back(std::move(held));
  }
  return made;
}

}  // namespace plain
