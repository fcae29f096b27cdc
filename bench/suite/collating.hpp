// What the library's implementations share. They use only its public interface, with every check on.
#pragma once

#include <unjag/unjag.hpp>

#include "implementations.hpp"

namespace bench {

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"position_ids", uj::ragged<std::int64_t>> positions;
inline constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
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

/// Makes a new table with `change(table)`, and shows its values and offsets.
template <class Change>
std::unique_ptr<runner> mapping(const sample& data, Change change) {
  const auto step = [change, rows = table_of(data)](token_table& made, picks /*all*/) {
    made = {};
    made = change(rows);
  };
  return stepping(data, token_table{}, step, [copy = jagged{}](const token_table& made) mutable {
    copy = {};
    for (const auto row : made) {
      copy.values.insert(copy.values.end(), row[col::ids].begin(), row[col::ids].end());
      copy.offsets.push_back(static_cast<std::int64_t>(copy.values.size()));
    }
    return outputs_of(copy.values, copy.offsets);
  });
}

inline constexpr auto write_with_specials = [](const auto& row, auto& out) {
  out[col::ids].push_back(cls_id);
  out[col::ids].append(row[col::ids]);
  out[col::ids].push_back(sep_id);
};

}  // namespace bench
