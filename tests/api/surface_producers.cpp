// The option for Arrow's wider numbers, and DLPack's unversioned struct.
#include <unjag/interop/arrow.hpp>

#include "fields.hpp"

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

int main() {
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
