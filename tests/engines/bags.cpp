// Reads samples of sparse features as JSON, and prints their tensors in both orders for with_bags.py.
#include <iostream>

#include "conformance/translate.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  constexpr uj::field<"values", uj::ragged<uj::ragged<std::int64_t>>> values;
  const std::vector<std::vector<std::vector<std::int64_t>>> samples = json::parse(std::cin);
  const auto tensors_of = [&](const auto& ids) {
    return outputs_of(uj::collator{ids, uj::lengths(uj::named<"lengths">, values),
                                   uj::cu_seqlens(uj::named<"offsets">, values)}(uj::borrow(values = samples)));
  };
  std::cout << json{{"by_row", tensors_of(uj::flat(values))},
                    {"by_list", tensors_of(uj::list_by_list(uj::flat(values), samples.at(0).size()))}};
}
