#include <algorithm>

#include "translate.hpp"

json scored_case(const json& given) {
  uj::window_options options{.side = side_of(given)};
  read_option(given, "max_length", options.max_length);
  read_option(given, "overlap", options.overlap);
  const auto windows =
      uj::windows(token_table(col::ids, given.at("rows")), col::ids, uj::pattern{1, col::ids}, options);
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, {.width = options.max_length}),
                             uj::causal_labels(col::labels, col::ids)};
  return outputs_of(collate(windows));
}

json widths_case(const json& given) {
  uj::best_width_options options;
  read_option(given, "count", options.count);
  read_option(given, "multiple", options.multiple_of);
  const auto lengths = given.at("lengths").get<std::vector<std::int64_t>>();
  const auto widths = uj::best_widths(lengths, options);
  std::uint64_t cells = 0;
  for (const std::int64_t length : lengths)
    cells += *std::ranges::lower_bound(widths, static_cast<std::size_t>(length));
  return {{"widths", std::vector(widths.begin(), widths.end())}, {"cells", cells}};
}
