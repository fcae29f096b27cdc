// The strategies, each as the calls that run here and as the text that the user is shown.
#include <algorithm>
#include <bit>
#include <stdexcept>
#include <unjag/interop/print.hpp>

#include "recipe.hpp"
#include "trial.hpp"

namespace bench {
namespace {

constexpr std::size_t divide_up(std::size_t total, std::size_t part) { return (total + part - 1) / part; }

/// Views of the rows, cut to `max_length`.
token_lists survey(const token_lists& file, std::optional<std::size_t> max_length, comparison& found) {
  token_lists lists(file.size());
  found.lengths.resize(file.size());
  for (std::size_t row = 0; row < file.size(); ++row) {
    const std::size_t length = found.lengths[row] = file[row].size();
    lists[row] = file[row].first(std::min(length, max_length.value_or(length)));
    found.rows_cut += lists[row].size() < length ? 1U : 0U;
    found.tokens += length;
    found.tokens_cut += length - lists[row].size();
  }
  std::ranges::sort(found.lengths);
  return lists;
}

/// By default a budget holds `batch_size` rows of mean length, so that all strategies make about as many batches.
void choose_sizes(const settings& given, comparison& found) {
  const std::size_t longest = std::min(found.lengths.back(), given.max_length.value_or(found.lengths.back()));
  if (longest > given.budget.value_or(longest)) {
    throw std::runtime_error("a row of " + counted(longest, "token") + " doesn't fit a budget of " +
                             grouped(*given.budget) + "; raise --budget, or cut rows with --max-length");
  }
  const std::size_t length = given.max_length.value_or(std::bit_ceil(longest));
  const std::size_t mean_batch = divide_up(found.tokens_kept() * given.batch_size, found.lengths.size());
  found.budget = given.budget.value_or(divide_up(mean_batch, length) * length);
  found.pack_length = std::min(length, found.budget);
}

std::string braced(const std::vector<std::size_t>& numbers) {
  std::string text;
  for (const std::size_t number : numbers) text += concat(text.empty() ? "{" : ", ", number);
  return text + '}';
}

auto padder(const std::vector<std::size_t>& widths = {}) {
  return uj::collator{uj::padded<std::int64_t>(ids, {.widths = widths}), uj::mask(uj::named<"attention_mask">, ids)};
}

constexpr auto positions = uj::named<"position_ids">;
constexpr const char* next_output = ",\n                             ";
constexpr const char* positions_code = "uj::positions(uj::named<\"position_ids\">, ids)";

class strategies {
 public:
  strategies(const token_lists& lists, const settings& given, comparison& found, progress& tell)
      : rows_(uj::borrow(ids = lists)), given_(given), found_(found), trial_(lists, given, found, tell) {}

  void try_padded() {
    const std::size_t size = given_.batch_size;
    const std::size_t batches = divide_up(rows_.size(), size);
    const auto best = uj::best_widths(rows_, ids, {.count = 8});
    const std::vector widths(best.begin(), best.end());
    padded("arrival", counted(size, "row") + " in file order", uj::fixed_rows{size},
           concat("uj::fixed_rows{", size, '}'));
    padded("buckets", counted(widths.size(), "fixed width") + " up to " + grouped(widths.back()),
           uj::length_buckets{.max_rows = size}, concat("uj::length_buckets{.max_rows = ", size, '}'), widths);
    padded("budget", "sorted, up to " + counted(found_.budget, "cell"),
           uj::token_budget{.cells = found_.budget, .sort = true},
           concat("uj::token_budget{.cells = ", found_.budget, ", .sort = true}"));
    padded("grouped", counted(size, "row") + " of like length, shuffled", uj::length_grouped{.rows = size},
           concat("uj::length_grouped{.rows = ", size, ", .seed = 0, .epoch = 0}"));
    padded("optimal", "least padding, up to " + counted(size, "row"),
           uj::least_padding{.batches = batches, .max_rows = size},
           concat("uj::least_padding{.batches = ", batches, ", .max_rows = ", size, '}'));
    const auto plan = uj::plan(rows_, padder(), uj::fixed_rows{size});
    found_.first_batch = concat(padder()(rows_.take(plan[0])));
  }

  void try_packed(const std::string& name, uj::packing packer, const std::string& packer_name) {
    const std::size_t length = found_.pack_length;
    const auto pack = [&] { return uj::pack(rows_, ids, {.capacity = length, .strategy = packer}); };
    const auto packs = pack();
    const uj::collator collate{uj::padded<std::int64_t>(ids), uj::positions(positions, ids),
                               uj::document_ids(uj::named<"document_ids">, ids)};
    const recipe parts{concat("uj::padded<std::int64_t>(ids)", next_output, positions_code, next_output,
                              "uj::document_ids(uj::named<\"document_ids\">, ids)"),
                       concat("uj::fixed_rows{", found_.budget / length, '}'),
                       concat("{.capacity = ", length, ", .strategy = uj::packing::", packer_name, '}')};
    strategy packed =
        describe(name, concat(counted(packs.size(), "pack"), " of ", grouped(length), " by ", packer_name), parts);
    packed.shares_rows = true;
    packed.packs = packs.size();
    trial_.run(packed, packs, collate,
               [&] { return uj::plan(pack(), collate, uj::fixed_rows{found_.budget / length}); });
  }

  void try_flat() {
    const uj::collator collate{uj::flat<std::int64_t>(ids), uj::positions(positions, ids),
                               uj::cu_seqlens(uj::named<"cu_seqlens">, ids)};
    const recipe parts{concat("uj::flat<std::int64_t>(ids)", next_output, positions_code, next_output,
                              "uj::cu_seqlens(uj::named<\"cu_seqlens\">, ids)"),
                       concat("uj::token_budget{", found_.budget, '}')};
    strategy flat = describe("flat", "file order, up to " + counted(found_.budget, "token"), parts);
    flat.shares_rows = true;
    trial_.run(flat, rows_, collate, [&] { return uj::plan(rows_, collate, uj::token_budget{found_.budget}); });
  }

 private:
  [[nodiscard]] strategy describe(const std::string& name, const std::string& summary, const recipe& parts) const {
    return {name, summary, code_for(parts, given_.max_length)};
  }

  void padded(const std::string& name, const std::string& summary, const auto& policy, const std::string& policy_code,
              const std::vector<std::size_t>& widths = {}) {
    const auto collate = padder(widths);
    const std::string options = widths.empty() ? "" : ", {.widths = " + braced(widths) + '}';
    const recipe parts{concat("uj::padded<std::int64_t>(ids", options, ')', next_output,
                              "uj::mask(uj::named<\"attention_mask\">, ids)"),
                       policy_code};
    trial_.run(
        describe(name, summary, parts), rows_, collate, [&] { return uj::plan(rows_, collate, policy); },
        /*beside_hand_loop=*/name == "arrival");
  }

  decltype(uj::borrow(ids = std::declval<const token_lists&>())) rows_;
  const settings& given_;
  comparison& found_;
  trial trial_;
};

}  // namespace

comparison compare_strategies(const input_rows& file, const settings& given, progress& tell) {
  comparison found;
  found.rows_with_mask = file.rows_with_mask;
  found.padding_removed = file.padding_removed;
  const token_lists lists = survey(file.rows, given.max_length, found);
  choose_sizes(given, found);
  strategies each(lists, given, found, tell);
  each.try_padded();
  each.try_packed("packed", uj::packing::best_fit, "best_fit");
  each.try_packed("tightest", uj::packing::tightest, "tightest");
  each.try_flat();
  return found;
}

}  // namespace bench
