// A batch in pinned memory reaches a CUDA device in one copy. It needs only the CUDA runtime, and exits with 77 if
// there is no device.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstring>
#include <unjag/interop/descriptors.hpp>
#include <unjag/unjag.hpp>
#include <vector>

namespace uj = unjag;

namespace {

constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
constexpr uj::collator collate{uj::padded<std::int64_t>(ids), uj::mask<bool>(uj::named<"attention_mask">, ids)};

/// A memory resource. CUDA's host blocks are aligned to pages.
struct pinned_memory {
  static void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    void* block = nullptr;
    return cudaMallocHost(&block, bytes) == cudaSuccess ? block : nullptr;
  }
  static void deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) { cudaFreeHost(block); }
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("skipped: built, but there is no CUDA device to run it on");
    return 77;
  }
  pinned_memory pinned;
  decltype(collate)::batch_type batch{uj::allocator(pinned)};
  collate.into(batch, uj::table{ids = {{11, 12, 13}, {21}}});

  const auto block = uj::block_of(batch);
  void* device = nullptr;
  bool right =
      cudaMalloc(&device, block.size()) == cudaSuccess &&
      cudaMemcpyAsync(device, block.data(), block.size(), cudaMemcpyHostToDevice, cudaStreamPerThread) == cudaSuccess &&
      cudaStreamSynchronize(cudaStreamPerThread) == cudaSuccess;
  const auto on_device = uj::descriptors(batch, device);  // what the engine takes

  const auto on_host = uj::descriptors(batch);
  for (std::size_t i = 0; right && i < on_host.size(); ++i) {
    std::vector<std::byte> back(on_device[i].bytes());
    right = cudaMemcpy(back.data(), on_device[i].data(), back.size(), cudaMemcpyDeviceToHost) == cudaSuccess &&
            std::memcmp(back.data(), on_host[i].data(), back.size()) == 0;
  }
  cudaFree(device);
  return right ? 0 : 1;
}
