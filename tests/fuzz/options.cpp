// Any combination of options gives the right rows, or the right error.
#include "options/batches.hpp"
#include "options/sequences.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  drawer draw(data, size);
  draw.PickValueInArray({fuzz_pad, fuzz_plan, fuzz_truncate, fuzz_join, fuzz_windows, fuzz_pack})(draw);
  return 0;
}
