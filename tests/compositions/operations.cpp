#include "operations.hpp"

#include <map>

sample::sample(trial& run) : lines(run.roll.size(run.rows - 2, run.rows + 2)) {
  const int shortest = run.roll(0, 3) == 0 ? 0 : 1;
  for (line& one : lines) {
    for (int length = run.roll(shortest, run.longest); length != 0; --length) {
      one.ids.push_back(run.roll(1, 99'999));
      one.tags.push_back(run.roll(1, 99'999));
    }
    model.push_back(plain::fresh(model.size(), one.ids, one.tags));
  }
}

token_table sample::table() const {
  return uj::concat(uj::borrow(lines, col::ids = &line::ids, col::tags = &line::tags));
}

namespace op {

plain::numbers draw_rows(trial& run, bool twice) {
  plain::numbers chosen;
  for (std::size_t row = 0; row < run.model.size(); ++row) {
    const int times = run.roll(0, 7) == 0 ? 0 : run.roll(1, twice ? 2 : 1);
    chosen.insert(chosen.begin() + run.roll(0, static_cast<int>(chosen.size())), static_cast<std::size_t>(times), row);
  }
  return chosen;
}

uj::table<col::label> numbered(std::size_t count) { return uj::table{col::label = numbers_below(count)}; }

plain::numbers labels_of(const uj::table<col::label>& rows) {
  plain::numbers labels;
  for (const auto row : rows) labels.push_back(static_cast<std::size_t>(row[col::label]));
  return labels;
}

plain::rows train_side(trial& run, const list& train) {
  plain::rows kept;
  std::map<std::string, bool> sides;
  for (const plain::row& one : run.model) {
    const bool trains = std::ranges::count(train, static_cast<std::int64_t>(one.source_row)) != 0;
    if (trains) kept.push_back(one);
    for (const plain::token& token : one.tokens()) {
      if (!token.special) run.expect(sides.emplace(token.sequence, trains).first->second == trains, "a leak");
    }
  }
  return kept;
}

std::vector<plain::values> variants(const plain::values& row, int how) {
  const auto middle = row.begin() + std::ssize(row) / 2;
  if (how == 0) return {row};
  if (how == 1) return std::vector(row.size() % 3, row);
  if (how == 2) return {{row.begin(), middle}, {middle, row.end()}};
  plain::values longer = row;
  longer.push_back(0);
  return {longer};
}

std::optional<plain::rows> make_variants(const plain::rows& model, int how) {
  plain::rows made;
  for (const plain::row& one : model) {
    sample::line old;
    for (const plain::token& token : one.tokens()) {
      old.ids.push_back(token.id);
      old.tags.push_back(token.tag);
    }
    const auto ids = variants(old.ids, how);
    const auto tags = variants(old.tags, how);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const auto variant = plain::replace(one, ids[i], tags[i]);
      if (!variant) return std::nullopt;
      made.push_back(ids.size() == 1 ? *variant : plain::copy(*variant, i));
    }
  }
  return made;
}

bool has_unknown_origins(const plain::rows& model) {
  return std::ranges::any_of(model, [](const plain::row& one) {
    const plain::document& head = one.documents[0];
    return head.is_chunk() && (head.tokens.empty() || head.tokens[0].special);
  });
}

bool has_empty_row(const plain::rows& model) { return std::ranges::count(model, 0U, &plain::row::length) != 0; }

std::pair<copied_rows, plain::rows> draw_others(trial& run) {
  const sample others(run);
  if (run.roll(0, 1) == 0) return {uj::concat(others.table(), copied_rows()), others.model};
  const uj::pack_options options = draw_packs(run);
  return {uj::concat(uj::pack(others.table(), col::ids, options)), plain::pack(others.model, options).value()};
}

}  // namespace op
