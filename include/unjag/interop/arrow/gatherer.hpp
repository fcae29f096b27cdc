// Copies small chunks into large ones. Holding a chunk takes kilobytes, here and in its producer, and a shuffled
// dataset has one for each row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../table/table_builder.hpp"

namespace unjag::detail::arrow {

/// Of the first rows of a column whose offsets start at 0.
template <class Kind>
std::size_t bytes_in(const cells<Kind>& column, std::size_t rows) {
  if constexpr (fixed_kind<Kind>) {
    return rows * Kind::stride * sizeof(typename Kind::element_type);
  } else {
    return rows == 0
               ? 0
               : rows * sizeof(std::int64_t) + bytes_in(column.items, static_cast<std::size_t>(column.offsets[rows]));
  }
}

/// The same rows, in buffers with no room to spare.
template <class Kind>
stored<Kind> exact_copy(const cells<Kind>& column, std::size_t rows, allocator memory, status& outcome) {
  if (rows == 0) return {};
  if constexpr (fixed_kind<Kind>) {
    buffer<typename Kind::element_type> values(memory);
    if (outcome) outcome = values.append(column.values, rows * Kind::stride);
    return {{{values.data()}}, {values.keeper()}, {}};
  } else {
    buffer<std::int64_t> offsets(memory);
    if (outcome) outcome = offsets.append(column.offsets, rows + 1);
    const auto items = exact_copy(column.items, static_cast<std::size_t>(column.offsets[rows]), memory, outcome);
    return {{{offsets.data(), items.rows}}, {offsets.keeper(), items.owners}, {}};
  }
}

template <class... Fields>
class chunk_gatherer {
  using chunk = table_of<field_list<Fields...>>;

 public:
  explicit chunk_gatherer(allocator memory) : staged_(memory), memory_(memory) {}

  /// Passes each chunk on to `keep`, as it is or as part of a later one.
  template <class Keep>
  status add(chunk rows, Keep keep) {
    const std::size_t bytes = (bytes_in(column_of(rows, Fields{}).rows, rows.size()) + ...);
    if (bytes >= small_bytes || ++small_chunks_ <= harmless_chunks) {
      UNJAG_TRY(flush(keep));
      return keep(std::move(rows));
    }
    status outcome;
    for (std::size_t row = 0; outcome && row < rows.size(); ++row) {
      (void)(succeeds(outcome, staged_[Fields{}].append(column_of(rows, Fields{})[row])) && ...);
    }
    rows_ += rows.size();
    bytes_ += bytes;
    return outcome && bytes_ >= gathered_bytes ? flush(keep) : outcome;
  }

  template <class Keep>
  status flush(Keep keep) {
    if (rows_ == 0) return {};
    status outcome;
    chunk rows =
        access::assemble(stored_numbering({0, rows_}), {memory_},
                         make_entry<Fields>(exact_copy(staged_[Fields{}].view().rows, rows_, memory_, outcome))...);
    UNJAG_TRY(outcome);
    (staged_[Fields{}].shrink_to(0), ...);
    rows_ = bytes_ = 0;
    return keep(std::move(rows));
  }

 private:
  static constexpr std::size_t small_bytes = std::size_t{1} << 15U;
  static constexpr std::size_t gathered_bytes = std::size_t{1} << 18U;
  /// So many are left where they are, however small.
  static constexpr std::size_t harmless_chunks = 16;

  table_builder<field_list<Fields...>> staged_;
  allocator memory_;
  std::size_t small_chunks_ = 0;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace unjag::detail::arrow
