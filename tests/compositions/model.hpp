// Rows as plain lists of tokens, each of which stores all that is known of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/sequences.hpp"

namespace plain {

inline constexpr int cls = -1;
inline constexpr int sep = -2;
inline constexpr int no_tag = -100;

struct token {
  std::int32_t id = 0;
  std::int32_t tag = no_tag;
  std::string sequence{};                   ///< equal for the tokens that come back as one row
  std::optional<std::size_t> packed_row{};  ///< its source row, once that is no longer its row's
  std::size_t part = 0;
  std::size_t index = 0;    ///< in its part
  std::size_t through = 0;  ///< in all parts together
  bool special = false;
  bool in_window = false;  ///< or in a split: other rows hold more of its source row
};

struct document {
  std::vector<token> tokens;

  // Of a chunk of a prompt
  std::size_t position = 0;
  std::optional<std::int32_t> preceding{};
  std::optional<std::int32_t> following{};
  bool changed = false;  ///< so that the tokens around it no longer fit

  [[nodiscard]] bool is_chunk() const { return preceding || following; }
};

struct row {
  std::size_t source_row = 0;
  std::vector<document> documents{1};

  [[nodiscard]] std::vector<token> tokens() const;
  [[nodiscard]] std::size_t length() const;
};

using rows = std::vector<row>;
using numbers = std::vector<std::size_t>;
using values = std::vector<std::int32_t>;

/// A row that is a sequence of its own.
row fresh(std::size_t source_row, const values& ids, const values& tags);
/// `question`, then `answer` as part 1, with special tokens around both.
row paired(const row& question, const row& answer);

/// A row may be chosen twice at most.
rows take(const rows& all, const numbers& chosen);
rows slice(const rows& all, std::size_t first, std::size_t count);
rows renumbered(rows all, std::size_t first = 0);
/// Tokens that aren't packed become a sequence of their own.
row detached(row one);
/// One of two rows made from it.
row copy(row one, std::size_t number);
/// Nothing if that would merge documents, or move the next chunk.
std::optional<row> replace(row one, const values& ids, const values& tags);

// Those that give an optional refuse to cut special tokens, or to move a chunk.
std::optional<rows> truncate(rows all, uj::truncate_options options);
rows truncate(rows all, uj::truncate_options options, uj::keep_ends ends);
rows windows(const rows& all, uj::window_options options);
/// `cls`, the row, and `sep` as part 1.
std::optional<rows> join(rows all, uj::join_options options);
std::optional<rows> pack(rows all, uj::pack_options options);
/// `count` tokens from token `first` on, counted through all rows.
rows chunk(const rows& all, std::size_t first, std::size_t count);
rows after_cache(rows all, std::size_t cached);
/// Each row's tokens, and then the same again as later parts.
rows said_twice(rows all);

std::size_t count_tokens(const rows& all);

}  // namespace plain
