#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "../workloads.hpp"

namespace bench {

/// Best-fit decreasing in reused buffers: a counting sort, then a queue of packs for each amount of room left.
class hand_packer {
 public:
  static constexpr std::size_t none = SIZE_MAX;

  /// Positions among the picks are linked into packs.
  struct pack {
    std::size_t first, last, next_waiting;
  };

  /// Each row will have `specials` more tokens.
  void plan(const jagged& rows, picks picked, std::size_t capacity, std::size_t specials = 0) {
    sort_longest_first(rows, picked, capacity);
    packs.clear();
    next.assign(picked.size(), none);
    waiting_.resize(capacity + 1);
    any_waiting_.assign(capacity / 64 + 1, 0);
    for (const std::size_t item : sorted_) {
      const std::size_t length = rows[picked[item]].size() + specials;
      std::size_t room = least_room(length);
      std::size_t chosen = packs.size();
      if (room == none) {
        room = capacity;
        packs.push_back({item, item, none});
      } else {
        chosen = dequeue(room);
        next[packs[chosen].last] = item;
        packs[chosen].last = item;
      }
      enqueue(room - length, chosen);
    }
  }

  std::vector<pack> packs;
  std::vector<std::size_t> next;

 private:
  struct queue {
    std::size_t first, last;
  };

  static std::uint64_t bit(std::size_t room) { return std::uint64_t{1} << (room % 64); }

  void sort_longest_first(const jagged& rows, picks picked, std::size_t capacity) {
    starts_.assign(capacity + 2, 0);
    for (const std::size_t row : picked) ++starts_[capacity - rows[row].size() + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    sorted_.resize(picked.size());
    for (std::size_t i = 0; i < picked.size(); ++i) sorted_[starts_[capacity - rows[picked[i]].size()]++] = i;
  }

  std::size_t least_room(std::size_t length) const {
    std::uint64_t wanted = ~(bit(length) - 1);
    for (std::size_t word = length / 64; word < any_waiting_.size(); ++word, wanted = ~std::uint64_t{0}) {
      const std::uint64_t found = any_waiting_[word] & wanted;
      if (found != 0) return word * 64 + static_cast<std::size_t>(std::countr_zero(found));
    }
    return none;
  }

  void enqueue(std::size_t room, std::size_t index) {
    const bool others = (any_waiting_[room / 64] & bit(room)) != 0;
    (others ? packs[waiting_[room].last].next_waiting : waiting_[room].first) = index;
    waiting_[room].last = index;
    any_waiting_[room / 64] |= bit(room);
  }

  std::size_t dequeue(std::size_t room) {
    const std::size_t index = waiting_[room].first;
    waiting_[room].first = packs[index].next_waiting;
    if (index == waiting_[room].last) any_waiting_[room / 64] &= ~bit(room);
    return index;
  }

  std::vector<std::size_t> starts_, sorted_;
  std::vector<queue> waiting_;
  std::vector<std::uint64_t> any_waiting_;
};

}  // namespace bench
