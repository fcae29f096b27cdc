// A stream's chunks as one dataset, the large ones left where they are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "gatherer.hpp"
#include "import.hpp"

namespace unjag::detail::arrow {

template <class Kind>
struct chunk_cells {
  std::size_t first_row;
  cells<Kind> rows;
};

template <class Kind>
struct chunked_view {
  using kind = Kind;
  static constexpr column_traits traits{};

  const std::uint32_t* chunk_of_row = nullptr;  ///< four bytes a row spare every access a search
  const chunk_cells<Kind>* chunks = nullptr;

  UNJAG_INLINE auto operator[](std::size_t row) const {
    const chunk_cells<Kind>& chunk = chunks[chunk_of_row[row]];
    return chunk.rows[row - chunk.first_row];
  }
};

template <class Kind>
struct chunked : chunked_view<Kind> {
  owner keeper;

  [[nodiscard]] UNJAG_INLINE chunked_view<Kind> lent() const { return *this; }
};

template <class... Fields>
using chunked_table = dataset<stored_numbering, entry<Fields, chunked<typename Fields::kind>>...>;

/// All that the columns of a `chunked_table` refer to.
template <class... Fields>
class chunk_store {
  using chunk = table_of<field_list<Fields...>>;

 public:
  explicit chunk_store(allocator memory)
      : chunk_of_row_(memory), columns_({buffer<chunk_cells<typename Fields::kind>>(memory)}...) {}
  chunk_store(chunk_store&&) noexcept = default;
  chunk_store& operator=(chunk_store&&) = delete;
  ~chunk_store() {
    // One link at a time: left to themselves, they would recurse as deep as the stream is long.
    while (last_.data() != nullptr) last_ = std::move(static_cast<link*>(last_.data())->earlier);
  }

  status add(chunk rows) {
    const std::size_t first = chunk_of_row_.size();
    if (chunks_ == highest<std::uint32_t>) return fault(errc::overflow, "the number of arrays overflows");
    UNJAG_TRY(chunk_of_row_.grow_by(rows.size()));
    std::fill_n(chunk_of_row_.data() + first, rows.size(), chunks_++);
    status outcome;
    (void)(succeeds(outcome,
                    value_at<typename Fields::key>(columns_).push_back({first, column_of(rows, Fields{}).rows})) &&
           ...);
    UNJAG_TRY(outcome);
    auto added = owner::of_object(link{std::move(rows), last_}, chunk_of_row_.memory());
    UNJAG_TRY(added);
    last_ = std::move(*added);
    return {};
  }

  result<chunked_table<Fields...>> finish() && {
    const allocator memory = chunk_of_row_.memory();
    return transform(owner::of_object(std::move(*this), memory), [&](const owner& keeper) {
      const auto& store = *static_cast<const chunk_store*>(keeper.data());
      return access::assemble(
          stored_numbering({0, store.chunk_of_row_.size()}), {memory},
          make_entry<Fields>(chunked<typename Fields::kind>{
              {store.chunk_of_row_.data(), value_at<typename Fields::key>(store.columns_).data()}, keeper})...);
    });
  }

 private:
  struct link {
    chunk rows;
    owner earlier;
  };

  buffer<std::uint32_t> chunk_of_row_;
  by_field<entry<Fields, buffer<chunk_cells<typename Fields::kind>>>...> columns_;
  std::uint32_t chunks_ = 0;
  owner last_;
};

template <class... Fields>
result<chunked_table<Fields...>> read_all(ArrowArrayStream& stream, from_arrow_options options) {
  chunk_reader<Fields...> next_chunk(stream, options);
  chunk_store<Fields...> store(options.memory);
  chunk_gatherer<Fields...> gatherer(options.memory);
  const auto keep = [&](auto rows) { return store.add(std::move(rows)); };
  for (;;) {
    auto next = next_chunk();
    UNJAG_TRY(next);
    if (!*next) break;
    UNJAG_TRY(gatherer.add(std::move(**next), keep));
  }
  UNJAG_TRY(gatherer.flush(keep));
  return std::move(store).finish();
}

}  // namespace unjag::detail::arrow
