// Jobs that make new rows: windows, packs and `map`.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::collator padded_packs{uj::padded<std::int64_t>(col::ids, {.width = 2048}),
                                    uj::positions(col::positions, col::ids)};
constexpr uj::collator flat_packs{uj::flat(col::ids), uj::cu_seqlens(col::starts, col::ids)};

std::unique_ptr<runner> windows(const sample& data) {
  return collating<ids_and_mask>(data, [rows = table_of(data)](picks picked) {
    return uj::windows(rows.take(picked), col::ids, {.max_length = window_length, .overlap = window_overlap});
  });
}

std::unique_ptr<runner> packed(const sample& data) {
  return collating<padded_packs>(data, [&data, rows = table_of(data)](picks picked) {
    return uj::pack(rows.take(picked), col::ids, {.capacity = data.shape.cap});
  });
}

/// TRL can only write to new memory, so it is compared with the form that does too.
template <bool NewMemory>
std::unique_ptr<runner> pack_table(const sample& data) {
  using batch_type = decltype(flat_packs)::batch_type;
  const auto step = [&data, rows = table_of(data)](batch_type& batch, picks /*all*/) {
    if (NewMemory) batch = {};
    flat_packs.into(batch, uj::pack(rows, col::ids, {.capacity = data.shape.cap}));
  };
  return stepping(data, batch_type{}, step, tensors_of<batch_type>);
}

std::unique_ptr<runner> map_into(const sample& data) {
  return mapping(data, [](const auto& rows) { return rows.map_into(uj::schema<col::ids>{}, write_with_specials); });
}

std::unique_ptr<runner> map_records(const sample& data) {
  return mapping(data, [](const auto& rows) {
    return rows.map([](auto row) {
      const auto tokens = row[col::ids];
      std::vector<std::int32_t> ids;
      ids.reserve(tokens.size() + 2);
      ids.push_back(cls_id);
      ids.insert(ids.end(), tokens.begin(), tokens.end());
      ids.push_back(sep_id);
      return uj::record{col::ids = std::move(ids)};
    });
  });
}

}  // namespace

implementations unjag_sequences() {
  return {{job::windows, "unjag", windows},
          {job::packed, "unjag", packed},
          {job::pack_table, "unjag", pack_table<false>},
          {job::pack_table, "unjag-new-memory", pack_table<true>},
          {job::add_specials, "unjag", map_into},
          {job::add_specials, "unjag-records", map_records}};
}

}  // namespace bench
