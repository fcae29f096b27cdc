// A tensor is found by its name, and read only as what it is.
#include <unjag/interop/descriptors.hpp>

#include "support/check.hpp"

TEST_CASE("a descriptor is found by name, and viewed with its own type and rank") {
  const uj::table rows{col::ids = {{1, 2}, {3}}};
  const auto batch =
      uj::collator{uj::padded<std::int64_t>(col::ids), uj::max_seqlen<int>(uj::named<"longest">, col::ids)}(rows);
  const auto tensors = uj::descriptors(batch);
  const uj::descriptor ids = uj::find_tensor(tensors, "input_ids");
  CHECK(ids.view<std::int64_t, 2>().data() == batch[col::ids].data());
  CHECK(ids.view<const std::int64_t, 2>().shape() == batch[col::ids].shape());
  CHECK(uj::find_tensor(tensors, "longest").view<int, 0>()() == 2);

  const auto text = [](const auto& outcome) { return outcome ? "" : std::string(outcome.error().message().view()); };
  CHECK(text(uj::try_find_tensor(tensors, "input")) == "field 'input': none of the 2 tensors has this name");
  CHECK(text(ids.try_view<std::uint64_t, 2>()) == "field 'input_ids': the elements are int64, not uint64");
  CHECK(text(ids.try_view<std::int64_t, 1>()) == "field 'input_ids': the tensor has 2 axes, not 1");
  CHECK(!uj::descriptor().try_view<float, 0>());
}
