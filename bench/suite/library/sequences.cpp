// Jobs that make new rows: windows and packs.
#include "collating.hpp"

namespace bench {
namespace {

constexpr uj::collator padded_packs{uj::padded<std::int64_t>(col::ids, {.width = 2048}),
                                    uj::positions(col::positions, col::ids)};
constexpr uj::collator flat_packs{uj::flat(col::ids), uj::cu_seqlens(col::starts, col::ids)};

constexpr uj::collator answers{uj::flat<std::int64_t>(col::ids),
                               uj::causal_labels(col::labels, col::ids, {.parts = {1}}),
                               uj::positions(col::positions, col::ids), uj::cu_seqlens(col::starts, col::ids)};

/// The first third of a row is its prompt.
std::unique_ptr<runner> fine_tune(const sample& data) {
  return collating<answers>(data, [&data, lists = lists_of(data.rows)](picks picked) {
    static constexpr uj::field<"prompt", uj::ragged<std::int32_t>> prompt;
    static constexpr uj::field<"answer", uj::ragged<std::int32_t>> answer;
    const auto rows = uj::borrow(
        lists, prompt = [](const auto& row) { return std::span(row).first(row.size() / 3); },
        answer = [](const auto& row) { return std::span(row).subspan(row.size() / 3); });
    const auto joined = uj::join(rows.take(picked), col::ids, uj::pattern{cls_id, prompt, answer, sep_id});
    return uj::pack(joined.select(col::ids), col::ids, {.capacity = data.shape.cap + 2});
  });
}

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

const enrolment entries{BENCH_BUILD,
                        {{job::windows, BENCH_NAME, windows},
                         {job::packed, BENCH_NAME, packed},
                         {job::fine_tune, BENCH_NAME, fine_tune},
                         {job::pack_table, BENCH_NAME, pack_table<false>},
                         {job::pack_table, BENCH_NAME "-new-memory", pack_table<true>}}};

}  // namespace
}  // namespace bench
