// The adapters that need no other library: descriptors, Arrow and printing.
#include <sstream>
#include <unjag/interop/arrow.hpp>
#include <unjag/interop/descriptors.hpp>
#include <unjag/interop/model.hpp>
#include <unjag/interop/print.hpp>

#include "fields.hpp"

struct half {
  std::uint16_t bits;
};
template <>
inline constexpr uj::dtype uj::dtype_of<half> = uj::dtype::float16;

namespace {

using table = uj::table<col::ids>;

constexpr uj::collator collate{uj::padded(col::ids), uj::mask(col::mask, col::ids)};

using enum uj::dtype;
static_assert(uj::dtype_of<bool> == boolean && uj::dtype_of<float> == float32 && uj::dtype_of<double> == float64);
static_assert(uj::dtype_of<std::int8_t> == int8 && uj::dtype_of<std::uint8_t> == uint8);
static_assert(uj::dtype_of<std::int16_t> == int16 && uj::dtype_of<std::uint16_t> == uint16);
static_assert(uj::dtype_of<std::int32_t> == int32 && uj::dtype_of<std::uint32_t> == uint32);
static_assert(uj::dtype_of<std::int64_t> == int64 && uj::dtype_of<std::uint64_t> == uint64);
static_assert(uj::dtype_of<half> == float16 && float16 != bfloat16 && uj::dtype_of<executor> == opaque);
static_assert(uj::descriptor::max_rank == 8);

void describing(const table& rows) {
  const auto batch = collate(rows);
  const std::array<uj::descriptor, 2> all = uj::descriptors(batch);
  EXPECT(std::string_view(all[1].name()) == "mask" && all[1].type() == int64 && equals(all[1].shape(), {2, 2}));
  const uj::descriptor own("own", batch[col::ids]);
  EXPECT(own.data() == batch[col::ids].data() && own.bytes() == 16);
  EXPECT(uj::find_tensor(all, "mask").view<std::int64_t, 2>().data() == all[1].data());
  EXPECT(!uj::try_find_tensor(all, "other") && !own.try_view<float, 2>());
}

void printing(const table& rows) {
  const auto batch = collate(rows);
  std::ostringstream whole, view, error;
  whole << batch;
  view << batch[col::ids];
  error << rows.try_take({9}).error();
  EXPECT(whole.str().find("mask") != std::string::npos && !view.str().empty() && !error.str().empty());
}

void admitting(const table& rows) {
  const std::vector<uj::model_input> signature{{std::string(col::ids.name), int16, {{4, 8}}}};
  const auto bound = uj::for_model(uj::collator{uj::with_range(uj::padded(col::ids), 0, 4)}, signature);
  static_assert(decltype(bound)::schema::size == 1);
  EXPECT(bound.measure(rows).cells() == 32);
  EXPECT(fails(bound.try_measure(uj::table{col::ids = {{4}}}), uj::errc::out_of_range));
  EXPECT(uj::plan(rows, bound, {.cells = 32}).size() == 1);
  uj::pending_batch pending(bound, {.cells = 32});
  EXPECT(pending.add(rows));
}

void arrow_arrays(const table& rows) {
  ArrowSchema type;
  ArrowArray array;
  uj::to_arrow(rows, type, array);
  const table same = uj::from_arrow<col::ids>(type, array);
  EXPECT(same[0][col::ids].data() == rows[0][col::ids].data());
  EXPECT(uj::try_to_arrow(rows, type, array) && uj::from_arrow<col::ids>(type, array, {}).size() == 2);
  EXPECT(uj::try_to_arrow(rows, type, array) && uj::try_from_arrow<col::ids>(type, array, {}));
  EXPECT(fails(uj::try_from_arrow<col::ids>(type, array), uj::errc::missing_value));
}

void arrow_streams(const table& rows) {
  uj::workspace memory;
  std::array<char, 64> message{};
  const uj::from_arrow_options options{.memory = memory, .stream_message = message};
  ArrowArrayStream stream;
  uj::to_arrow(rows, stream, uj::to_arrow_options{.array_rows = 1});
  const uj::arrow_table<col::ids> chunks = uj::from_arrow<col::ids>(stream, options);
  const table copied = uj::concat(chunks);
  EXPECT(equals(copied[1][col::ids], {3}));
  EXPECT(uj::try_to_arrow(rows, stream) && uj::from_arrow<col::ids>(stream).size() == 2);
  EXPECT(uj::try_to_arrow(rows, stream, {.array_rows = 1}) && uj::try_from_arrow<col::ids>(stream));
  uj::to_arrow(rows, stream);
  EXPECT(uj::try_from_arrow<col::ids>(stream, options));

  uj::to_arrow(rows, stream);
  EXPECT(uj::stream_from_arrow<col::ids>(stream).try_next().value()->size() == 2);
  uj::to_arrow(rows, stream, {.array_rows = 1});
  EXPECT(uj::stream_from_arrow<col::ids>(stream, options).try_next().value()->size() == 1);
}

}  // namespace

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION == 1
#include <unjag/interop/dlpack.hpp>

void unversioned() {
  uj::dlpack_tensor exported = uj::to_dlpack(uj::pad(std::vector<list>{{1, 2}, {3}}));
  DLManagedTensor* const old = exported.release_unversioned(uj::allocator{});
  EXPECT(old->dl_tensor.ndim == 2);
  old->deleter(old);
  EXPECT(fails(exported.try_release_unversioned(), uj::errc::missing_value));
}
#else
void unversioned() {}
#endif

void other_producers() {
  constexpr uj::field<"ids", uj::ragged<std::int64_t>> wide;
  ArrowSchema type;
  ArrowArray array;
  uj::to_arrow(uj::table{wide = {{1, 2}}}, type, array);
  const auto rows = uj::from_arrow<col::ids>(type, array, {.memory = {}, .stream_message = {}, .narrow = true});
  EXPECT(equals(rows[0][col::ids], {1, 2}));
  unversioned();

  constexpr uj::field<"has_ids", uj::scalar<bool>, uj::presence_of<col::ids>> has_ids;
  uj::to_arrow(rows, type, array);
  const auto optional = uj::from_arrow<col::ids, has_ids>(type, array);
  EXPECT(optional[0][has_ids]);
}

int main() {
  const table rows = uj::table{col::ids = {{1, 2}, {3}}};
  describing(rows);
  printing(rows);
  admitting(rows);
  arrow_arrays(rows);
  arrow_streams(rows);
  other_producers();
}
