// A collator bound to a signature, and a batch copied as one block.
#include <cstring>
#include <unjag/interop/model.hpp>

#include "support/sequences.hpp"

namespace {

using shape = std::vector<std::int64_t>;
using signature = std::vector<uj::model_input>;

constexpr uj::collator bert{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids),
                            uj::type_ids(col::types, col::ids), uj::positions<std::int8_t>(col::positions, col::ids)};

template <class T>
list values_of(const uj::descriptor& tensor) {
  REQUIRE(tensor.type() == uj::dtype_of<T>);
  return list_of(std::span(static_cast<const T*>(tensor.data()), tensor.bytes() / sizeof(T)));
}

}  // namespace

TEST_CASE("a bound collator writes only what the model takes, in its types and under its names") {
  const signature model{{"segments", uj::dtype::uint8},
                        {"input_ids", uj::dtype::int32, shape{-1, -1}},
                        {"attention_mask", uj::dtype::int64},
                        {"again", uj::dtype::float32},
                        {.name = "past", .type = uj::dtype::float32, .required = false}};
  const auto bound = uj::for_model(bert, model, {{"segments", col::types}, {"again", col::ids}, {"absent", col::mask}});
  const auto batch = bound(rows_of_lengths({1, 2}));
  const auto inputs = batch.inputs();
  REQUIRE(inputs.size() == 4);
  CHECK(std::string(inputs[0].name()) == "segments");
  CHECK(values_of<std::uint8_t>(inputs[0]) == list{0, 0, 0, 0});
  CHECK(values_of<std::int32_t>(inputs[1]) == list{0, 0, 100, 101});
  CHECK(values_of<std::int64_t>(inputs[2]) == list{1, 0, 1, 1});
  CHECK(values_of<float>(inputs[3]) == list{0, 0, 100, 101});
  CHECK((*batch)[col::positions].size() == 0);
  CHECK(lists_of(uj::unpad(*batch, (*batch)[col::ids])) == lists{{0}, {100, 101}});
  // Positions of int8 would be too few, but this model takes none.
  CHECK(list_of(bound(rows_of_lengths({300}))->shape(col::ids)) == list{1, 300});
}

TEST_CASE("a model's fixed extents become the width and the batch size") {
  const signature model{{"input_ids", uj::dtype::int8, shape{3, 2}},
                        {"attention_mask", uj::dtype::boolean, shape{-1, -1}}};
  const auto bound = uj::for_model(bert, model);
  auto batch = bound(rows_of_lengths({1, 1}));
  const auto unchanged = [&] {
    return lists{values_of<std::int8_t>(batch.inputs()[0]), values_of<bool>(batch.inputs()[1])} ==
           lists{{0, 0, 100, 0, 0, 0}, {1, 0, 1, 0, 0, 0}};
  };
  CHECK(unchanged());
  CHECK(message_of(bound.try_into(batch, rows_of_lengths({1, 3})))
            .starts_with("field 'input_ids', row 1: 3 tokens don't fit a width of 2"));
  CHECK(message_of(bound.try_into(batch, rows_of_lengths({1, 1, 1, 1}))) == "4 rows don't fit a batch of 3");
  CHECK(message_of(bound.try_into(batch, rows_of_lengths({1, 1, 1}))) ==
        "field 'input_ids', row 2: 200 doesn't fit the element type, which ends at 127");
  CHECK(unchanged());
}

TEST_CASE("a mismatch is an error at binding") {
  const auto fault = [](const auto& collate, const signature& model) {
    return message_of(uj::try_for_model(collate, model));
  };
  CHECK(fault(bert, {{"tokens", uj::dtype::int64}}) ==
        "field 'tokens': the model takes this input, but the collator has no such output; give an alias");
  CHECK(fault(bert, {{"input_ids", uj::dtype::opaque}}) ==
        "field 'input_ids': the model takes a type that no batch holds");
  CHECK(fault(bert, {{"input_ids", uj::dtype::int64, shape{-1}}}) ==
        "field 'input_ids': the tensor has 2 axes, but the model takes 1");
  CHECK(fault(bert,
              {{"input_ids", uj::dtype::int64, shape{-1, 8}}, {"attention_mask", uj::dtype::int64, shape{-1, 9}}}) ==
        "field 'attention_mask': the model takes 9 elements on an axis where another input takes 8");
  CHECK(fault(uj::collator{uj::padded(col::ids, {.width = 16})}, {{"input_ids", uj::dtype::int32, shape{1, 8}}}) ==
        "field 'input_ids': an axis has 16 elements, but the model takes 8");
  CHECK(fault(uj::collator{uj::causal_mask<bool>(col::mask, col::ids)},
              {{"attention_mask", uj::dtype::int32, shape{-1, 12, -1, -1}}}) ==
        "field 'attention_mask': an axis has 1 elements, but the model takes 12");
  CHECK(fault(uj::collator{uj::padded(col::ids, {.multiple_of = 0})}, {}) ==
        "field 'input_ids': multiple_of must be at least 1");
  CHECK(code_of(uj::try_for_model(bert, {}, {{"tokens", col::text}})) == uj::errc::invalid_option);
}

TEST_CASE("one copy of a batch's block holds all its tensors") {
  const auto check_copy = [](const auto& batch) {
    const auto block = uj::block_of(batch);
    const std::vector<std::byte> device(block.begin(), block.end());
    const auto own = uj::descriptors(batch);
    const auto moved = uj::descriptors(batch, device.data());
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto* const first = static_cast<const std::byte*>(moved[i].data());
      REQUIRE((first >= device.data() && first + own[i].bytes() <= device.data() + device.size()));
      CHECK((std::memcmp(first, own[i].data(), own[i].bytes()) == 0));
      CHECK(list_of(moved[i].shape()) == list_of(own[i].shape()));
    }
  };
  check_copy(bert(rows_of_lengths({3, 1})));
  constexpr uj::collator fixed{uj::padded(col::ids, uj::width<4>), uj::mask<bool>(col::mask, col::ids)};
  uj::static_batch<decltype(fixed), 2> frame;
  fixed.into(frame, rows_of_lengths({3}));
  check_copy(frame);

  const auto bound = uj::for_model(bert, signature{{"input_ids", uj::dtype::int32},
                                                   {"attention_mask", uj::dtype::boolean}})(rows_of_lengths({1, 2}));
  const auto block = uj::block_of(bound);
  const std::vector<std::byte> device(block.begin(), block.end());
  CHECK(values_of<bool>(bound.inputs()[1].rebased(block, device.data())) == list{1, 0, 1, 1});
  const auto nothing = bert(rows_of_lengths({}));
  CHECK(uj::block_of(nothing).empty());
}
