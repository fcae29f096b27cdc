// The private description of a row that sequence operations rewrite in place of its tokens.
// A row is a list of documents, and a document a list of segments. Every row has at least one, if only an empty one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/arithmetic.hpp"

namespace unjag {

/// Where a token came from.
struct token_origin {
  std::size_t source_row = 0;
  std::size_t part = 0;   ///< which part of a `join`, else 0
  std::size_t index = 0;  ///< within that part's field, before any cut; 0 for a special token
  bool special = false;   ///< a literal that `join` added

  bool operator==(const token_origin&) const = default;
};

namespace detail {

/// A stretch of tokens with consecutive origins.
struct piece {
  /// Only `pack` mixes source rows, so other operations leave the number to the dataset.
  static constexpr std::size_t this_row = overflowed;

  std::size_t length = 0;
  std::size_t start = 0;
  std::size_t source_row = this_row;
  std::size_t position = 0;  ///< of the document's first token; read where it opens
  std::uint8_t part = 0;
  bool special = false;
  bool opens = true;       ///< the first of its document
  bool continues = false;  ///< a later chunk holds the end of this sequence

  [[nodiscard]] constexpr token_origin origin(std::size_t offset, std::size_t own_row) const {
    return {source_row == this_row ? own_row : source_row, part, special ? 0 : start + offset, special};
  }
};

template <class T>
struct segment : piece {
  const T* data = nullptr;
  bool repeats = false;  ///< `data` is one value that stands for every element

  constexpr T operator[](std::size_t element) const { return data[repeats ? 0 : element]; }
};

}  // namespace detail
}  // namespace unjag
