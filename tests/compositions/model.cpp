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

row window(const row& whole, std::size_t first, std::size_t count) {
  return for_each_token(cut(whole, [&](std::size_t place) { return place >= first && place - first < count; }),
                        [&, split = count != whole.length()](token& each) { each.in_window |= split; });
}

/// Documents stay whole while they fit. The next keeps its special tokens, if those fit, and what others it can.
row spare(row one, uj::side side, std::size_t room) {
  if (one.length() <= room) return one;
  const bool left = side == uj::side::left;
  if (left) std::ranges::reverse(one.documents);
  for (document& each : one.documents) {
    const std::size_t length = each.tokens.size();
    const auto specials = static_cast<std::size_t>(std::ranges::count(each.tokens, true, &token::special));
    if (specials > room) each.tokens.clear();
    if (!left) std::ranges::reverse(each.tokens);
    while (each.tokens.size() > room) each.tokens.erase(std::ranges::find(each.tokens, false, &token::special));
    if (!left) std::ranges::reverse(each.tokens);
    if (left && each.is_chunk()) each.position += length - each.tokens.size();
    each.changed |= each.is_chunk();
    room -= std::min(room, length);
  }
  if (left) std::ranges::reverse(one.documents);
  std::erase_if(one.documents, [](const document& each) { return each.tokens.empty(); });
  return one;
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
    if (each.packed_row) return;
    each.sequence = sequence;
    each.in_window = false;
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
  const document& old = one.documents[0];
  if (one.documents.size() > 1 || old.following) return std::nullopt;
  row made = for_each_token(fresh(one.source_row, ids, tags), [&](token& each) {
    if (old.tokens.empty()) return;
    each.packed_row = old.tokens[0].packed_row;
    if (!old.is_chunk()) return;
    each.part = old.tokens[0].part;
    each.index += old.tokens[0].index;
    each.through += old.tokens[0].through;
  });
  made.documents[0] = {made.tokens(), old.position, old.preceding, std::nullopt, old.is_chunk()};
  return made;
}

std::optional<rows> truncate(rows all, uj::truncate_options options) {
  for (row& one : all) {
    one = spare(one, options.side, *options.max_length);
    if (one.documents.empty()) return std::nullopt;
  }
  return all;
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
      made.push_back(window(one, options.side == uj::side::left ? length - passed - count : passed, count));
      if (passed + count == length) break;
    }
  }
  return made;
}

std::optional<rows> join(rows all, uj::join_options options) {
  for (row& one : all) {
    const std::size_t kept = std::min(one.length(), *options.max_length - 2);
    document made{spare(one, options.side, kept).tokens()};
    auto& tokens = made.tokens;
    if (tokens.size() != kept || one.documents[0].is_chunk() || one.documents.back().is_chunk()) return std::nullopt;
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
std::optional<rows> pack(rows all, uj::pack_options options) {
  if (options.too_long == uj::too_long::cut && options.strategy != uj::packing::wrapped) {
    const auto shortened = truncate(all, {options.capacity});
    if (!shortened) return std::nullopt;
    all = *shortened;
  }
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
      const row piece = for_each_token(window(from, address % most, last - first), [&](token& each) {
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

rows after_cache(rows all, std::size_t cached) {
  for (row& one : all) {
    for (document& each : one.documents) {
      if (cached != 0) each = {each.tokens, each.position + cached, each.preceding.value_or(0), each.following, true};
    }
  }
  return all;
}

rows said_twice(rows all) {
  for (row& one : all) {
    for (token again : one.tokens()) {
      again.part += 2;
      one.documents.back().tokens.push_back(again);
    }
  }
  return all;
}

}  // namespace plain
