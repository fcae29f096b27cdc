// One schema, a `map` and a collator.
#include <cstdint>
#include <string_view>
#include <vector>

#include <unjag/unjag.hpp>

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"text", uj::utf8> text;
inline constexpr uj::field<"label", uj::scalar<std::int64_t>> label;
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
}  // namespace col

std::vector<std::int32_t> encode(std::string_view text);
void run_model(const std::int64_t* ids, const std::int64_t* mask, const std::int64_t* labels);

void classify(const uj::table<col::text, col::label>& reviews) {
  const auto tokens = reviews.map([](auto row) { return uj::record{col::ids = encode(row[col::text])}; });
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, {.multiple_of = 8}), uj::mask(col::mask, col::ids),
                             uj::stacked(col::label)};
  const auto batch = collate(tokens);
  run_model(batch[col::ids].data(), batch[col::mask].data(), batch[col::label].data());
}
