// A strategy as C++ for the user to copy.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "text.hpp"

namespace bench {

struct recipe {
  std::string outputs;  ///< the collator's arguments
  std::string policy;
  std::string packing{};  ///< the options of `pack`, if it packs
};

inline std::string code_for(const recipe& parts, std::optional<std::size_t> max_length) {
  std::string rows = "uj::borrow(ids = lists)";
  if (max_length) rows = concat("uj::truncate(", rows, ", ids, {.max_length = ", *max_length, "})");
  const bool packs = !parts.packing.empty();
  return concat(
      "#include <cstdint>\n"
      "#include <unjag/unjag.hpp>\n"
      "#include <vector>\n\n"
      "namespace uj = unjag;\n"
      "inline constexpr uj::field<\"input_ids\", uj::ragged<std::int32_t>> ids;\n\n"
      "void for_each_batch(const std::vector<std::vector<std::int32_t>>& lists, auto run_model) {\n"
      "  const auto rows = ",
      rows, ";\n", packs ? concat("  const auto packs = uj::pack(rows, ids, ", parts.packing, ");\n") : "",
      "  const uj::collator collate{", parts.outputs, "};\n",  //
      "  const auto plan = uj::plan(", packs ? "packs" : "rows", ", collate, ", parts.policy, ");\n",
      "  for (const auto& batch : uj::batches(", packs ? "packs" : "rows", ", collate, plan)) run_model(batch);\n}\n");
}

}  // namespace bench
