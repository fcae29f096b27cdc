#include "translate.hpp"

namespace {

/// Rows that have lengths and no tokens: planning reads nothing else.
struct lengths_only {
  using schema = uj::schema<col::ids>;

  std::vector<std::size_t> lengths;

  [[nodiscard]] std::size_t size() const { return lengths.size(); }
  [[nodiscard]] uj::tensor_view<const std::int32_t, 1> get(decltype(col::ids) /*field*/, std::size_t row) const {
    return {nullptr, {lengths[row]}};
  }
};

json groups_of(const uj::batch_plan& plan) {
  json groups = json::array();
  for (const uj::row_group group : plan) groups.push_back(std::vector(group.begin(), group.end()));
  return {{"batches", groups}};
}

}  // namespace

json budget_case(const json& given) {
  lengths_only rows;
  for (const json& length : given.at("lengths")) {
    if (!length.is_number_unsigned()) throw std::invalid_argument("a length is not a count");
    rows.lengths.push_back(length.get<std::size_t>());
  }
  uj::token_budget budget;
  read_option(given, "budget", budget.cells);
  if (given.at("cost") == "flat") return groups_of(uj::plan(rows, uj::collator{uj::flat(col::ids)}, budget));
  if (given.at("cost") != "padded") throw std::invalid_argument("unknown cost");
  uj::pad_options<std::int32_t> padding;
  read_option(given, "multiple", padding.multiple_of);
  return groups_of(uj::plan(rows, uj::collator{uj::padded(col::ids, padding)}, budget));
}
