// What the library's implementations share. They use only its public interface, with every check on.
#pragma once

#include <unjag/unjag.hpp>

#include "../implementations.hpp"
#include "../inputs.hpp"

namespace bench {
namespace {  // each build has its own

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"position_ids", uj::ragged<std::int64_t>> positions;
inline constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
inline constexpr auto types = uj::named<"token_type_ids">;
inline constexpr auto starts = uj::named<"cu_seqlens">;
}  // namespace col

inline constexpr uj::collator ids_and_mask{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids)};

using token_table = uj::table<col::ids>;

inline token_table table_of(const sample& data) { return token_table{col::ids = lists_of(data.rows)}; }

template <class Batch>
outputs tensors_of(const Batch& batch) {
  outputs all;
  batch.for_each([&](auto /*field*/, const auto& tensor) { all.push_back(bytes_of(tensor.data(), tensor.size())); });
  return all;
}

/// Collates `choose(picks)` into one reused batch.
template <const auto& Collate, class Choose>
std::unique_ptr<runner> collating(const sample& data, Choose choose) {
  using batch_type = typename std::remove_cvref_t<decltype(Collate)>::batch_type;
  auto step = [rows_for = std::move(choose)](batch_type& batch, picks picked) {
    Collate.into(batch, rows_for(picked));
  };
  return stepping(data, batch_type{}, std::move(step), tensors_of<batch_type>);
}

template <const auto& Collate>
std::unique_ptr<runner> from_table(const sample& data) {
  return collating<Collate>(data, [rows = table_of(data)](picks picked) { return rows.take(picked); });
}

/// Borrows `Field` from a `vector<vector<T>>`.
template <const auto& Collate, const auto& Field = col::ids, class T = std::int32_t>
std::unique_ptr<runner> from_lists(const sample& data) {
  return collating<Collate>(
      data, [lists = lists_of<T>(data.rows)](picks picked) { return uj::borrow(Field = lists).take(picked); });
}

}  // namespace
}  // namespace bench
