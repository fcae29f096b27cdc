// Descriptors and, where its header is installed, DLPack.
#include <unjag/interop/descriptors.hpp>

#include "scarce_memory.hpp"
#include "support/check.hpp"

namespace {

struct half {
  std::uint16_t bits;
};
struct unstated {
  char bytes[3];
};

}  // namespace

template <>
inline constexpr uj::dtype uj::dtype_of<half> = uj::dtype::float16;

namespace {

constexpr uj::field<"weight", uj::scalar<half>> weight;
constexpr uj::collator collate{uj::padded(col::ids), uj::carried(col::text), uj::mask<bool>(col::mask, col::ids),
                               uj::max_seqlen(uj::named<"longest">, col::ids), uj::stacked(weight)};

auto two_rows() { return uj::table{col::ids = {{1, 2, 3}, {4}}, col::text = {"a", "b"}, weight = {{7}, {8}}}; }

}  // namespace

static_assert(uj::dtype_of<long long> == uj::dtype::int64 && uj::dtype_of<unsigned char> == uj::dtype::uint8);
static_assert(uj::dtype_of<float> == uj::dtype::float32 && uj::dtype_of<double> == uj::dtype::float64);

TEST_CASE("a batch is described tensor by tensor, without its strings") {
  const auto batch = collate(two_rows());
  const auto [ids, mask, longest, weights] = uj::descriptors(batch);
  CHECK(std::string(ids.name()) == "input_ids");
  CHECK(ids.type() == uj::dtype::int32);
  CHECK(list_of(ids.shape()) == list{2, 3});
  CHECK(ids.data() == batch[col::ids].data());
  CHECK(ids.bytes() == 24);
  CHECK(mask.type() == uj::dtype::boolean);
  CHECK(longest.shape().empty());
  CHECK(longest.bytes() == 8);
  CHECK(weights.type() == uj::dtype::float16);
}

TEST_CASE("so are a static batch, and any view") {
  const uj::static_batch<decltype(uj::collator{uj::padded(col::ids, uj::width<4>)}), 3> frame;
  const auto [ids] = uj::descriptors(frame);
  CHECK(list_of(ids.shape()) == list{3, 4});
  CHECK(ids.data() == frame[col::ids].data());

  unstated values[2] = {};
  const uj::descriptor odd("odd", uj::tensor_view<unstated, 1>(values, {2}));
  CHECK(odd.type() == uj::dtype::opaque);
  CHECK(odd.bytes() == 6);
}

#ifdef WITH_DLPACK
#include <unjag/interop/dlpack.hpp>

namespace {

/// Type code, bits, then the shape and the strides.
lists layout_of(const uj::dlpack_tensor& exported) {
  const DLTensor& tensor = exported.get()->dl_tensor;
  return {{tensor.dtype.code, tensor.dtype.bits * tensor.dtype.lanes},
          list(tensor.shape, tensor.shape + tensor.ndim),
          list(tensor.strides, tensor.strides + tensor.ndim)};
}

}  // namespace

TEST_CASE("an unversioned DLPack tensor keeps its batch until it is deleted") {
  until_there_is_enough([](uj::allocator memory) -> uj::status {
    auto ids = std::move(uj::to_dlpack(collate(two_rows()))[0]);
    const DLTensor before = ids.get()->dl_tensor;
    const auto old = ids.try_release_unversioned(memory);
    CHECK((ids.get() == nullptr) == old.ok());
    UNJAG_TRY(old);
    CHECK(code_of(ids.try_release_unversioned()) == uj::errc::missing_value);
    const DLTensor& after = (*old)->dl_tensor;
    CHECK(after.data == before.data);
    CHECK(list(after.shape, after.shape + after.ndim) == list{2, 3});
    (*old)->deleter(*old);
    return {};
  });
}

TEST_CASE("DLPack tensors can point into a copy of the batch on a device") {
  const auto batch = uj::collator{uj::padded(col::ids), uj::mask(col::mask, col::ids)}(rows_of_lengths({2, 1}));
  const auto block = uj::block_of(batch);
  const std::vector<std::byte> copy(block.begin(), block.end());
  const auto tensors = uj::to_dlpack(uj::descriptors(batch, copy.data()), DLDevice{kDLCUDA, 3});
  const DLTensor& mask = tensors[1].get()->dl_tensor;
  CHECK(list{mask.device.device_type, mask.device.device_id} == list{kDLCUDA, 3});
  CHECK(mask.data == copy.data() + 64);
  CHECK(list_of(std::span(static_cast<const std::int64_t*>(mask.data), 4)) == list{1, 1, 1, 0});
  CHECK(layout_of(tensors[1]) == lists{{kDLInt, 64}, {2, 2}, {2, 1}});
}

TEST_CASE("DLPack tensors are the batch's own") {
  auto batch = collate(two_rows());
  const void* const values = batch[col::ids].data();
  const auto [ids, mask, longest, weights] = uj::to_dlpack(std::move(batch));
  CHECK(std::string(mask.name()) == "attention_mask");
  CHECK(ids.get()->version.major == 1);
  CHECK(ids.get()->flags == 0);
  CHECK(ids.get()->dl_tensor.data == values);
  CHECK(ids.get()->dl_tensor.device.device_type == kDLCPU);
  CHECK(layout_of(ids) == lists{{kDLInt, 32}, {2, 3}, {3, 1}});
  CHECK(layout_of(mask) == lists{{kDLBool, 8}, {2, 3}, {3, 1}});
  CHECK(layout_of(longest) == lists{{kDLInt, 64}, {}, {}});
  CHECK(layout_of(weights) == lists{{kDLFloat, 16}, {2}, {1}});

  const auto empty = uj::to_dlpack(collate(two_rows().slice(0, 0)));
  CHECK(empty[0].get()->dl_tensor.data == nullptr);
  CHECK(layout_of(uj::to_dlpack(uj::tensor<std::uint8_t, 3>::try_allocate({2, 3, 4}).value())) ==
        lists{{kDLUInt, 8}, {2, 3, 4}, {12, 4, 1}});
}

TEST_CASE("the batch lives until the last deleter runs") {
  scarce_memory memory{2};
  DLManagedTensorVersioned* kept = uj::to_dlpack(collate(two_rows().with_memory(memory)))[0].release();
  CHECK(memory.out == 2);
  CHECK(static_cast<const std::int32_t*>(kept->dl_tensor.data)[3] == 4);
  kept->deleter(kept);
  CHECK(memory.out == 0);
}

TEST_CASE("a failed export leaves the batch") {
  scarce_memory memory{1};
  auto batch = collate(two_rows().with_memory(memory));
  CHECK(code_of(uj::try_to_dlpack(std::move(batch))) == uj::errc::out_of_memory);
  CHECK(lists_of(batch[col::ids]) == lists{{1, 2, 3}, {4, 0, 0}});  // NOLINT(bugprone-use-after-move)
}
#endif
