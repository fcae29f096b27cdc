// `map` and its relatives, with and without a second thread.
#include "collating.hpp"
#include "two_threads.hpp"

namespace bench {
namespace {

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

constexpr auto write_with_specials = [](const auto& row, auto& out) {
  out[col::ids].push_back(cls_id);
  out[col::ids].append(row[col::ids]);
  out[col::ids].push_back(sep_id);
};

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

/// A few nanoseconds of work for each token, which is still far less than a tokenizer's.
constexpr auto write_hashed = [](const auto& row, auto& out) {
  std::uint32_t state = 0;
  for (const std::int32_t id : row[col::ids]) {
    state = (state * 31 + static_cast<std::uint32_t>(id)) % 30'011;
    out[col::ids].push_back(static_cast<std::int32_t>(state));
  }
};

auto shared_map(auto write, auto... executor) {
  return [=](const sample& data) {
    return mapping(data,
                   [=](const token_table& rows) { return rows.map_into(uj::schema<col::ids>{}, write, executor...); });
  };
}

const enrolment entries{BENCH_BUILD,
                        {{job::add_specials, BENCH_NAME, map_into},
                         {job::add_specials, BENCH_NAME "-records", map_records},
                         {job::shared_map, "one-thread", shared_map(write_with_specials)},
                         {job::shared_map, "two-threads", shared_map(write_with_specials, two_threads)},
                         {job::shared_hash, "one-thread", shared_map(write_hashed)},
                         {job::shared_hash, "two-threads", shared_map(write_hashed, two_threads)}}};

}  // namespace
}  // namespace bench
