// The built-in formulas are constexpr functions of plain data, so a device kernel can call them.
#include <array>
#include <cstdint>
#include <cstdio>
#include <span>
#include <unjag/serving.hpp>

namespace uj = unjag;

constexpr uj::field<"ids", uj::ragged<std::int32_t>> ids;
constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;

struct cell {
  std::int64_t mask, position, label, slot;
  bool operator==(const cell&) const = default;
};

template <class Mask, class Position, class Label, class Slot>
__host__ __device__ cell cell_at(int offset, Mask mask, Position position, Label label, Slot slot) {
  const std::int32_t held[] = {7, 2};
  const uj::token_info<std::int32_t, std::int64_t> token{100 + offset, 3 + offset, offset, 0, 0, false};
  return {mask(token), position(token), label(token), slot(token, std::span<const std::int32_t>(held))};
}

template <class... Formulas>
__global__ void write_cells(cell* out, Formulas... formulas) {
  out[threadIdx.x] = cell_at(static_cast<int>(threadIdx.x), formulas...);
}

int main() {
  const auto mask = uj::mask(uj::named<"a">, ids).formula;
  const auto position = uj::positions(uj::named<"b">, ids).formula;
  const auto label = uj::causal_labels(uj::named<"c">, ids).formula;
  const auto slot = uj::slot_mapping(uj::named<"d">, ids, blocks, {.block_size = 4}).formula;
  if (cell_at(1, mask, position, label, slot) != cell{1, 4, 101, 8}) return 1;

  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
    return std::puts("skipped: there is no GPU") < 0;
  std::array<cell, 5> cells{};  // the tokens cross from one block to the next
  cell* on_device = nullptr;
  if (cudaMalloc(&on_device, sizeof cells) != cudaSuccess) return 1;
  write_cells<<<1, cells.size()>>>(on_device, mask, position, label, slot);
  bool right = cudaMemcpy(cells.data(), on_device, sizeof cells, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int offset = 0; const cell& made : cells) right &= made == cell_at(offset++, mask, position, label, slot);
  cudaFree(on_device);
  std::puts(right ? "the device's cells equal the host's" : "the device's cells are wrong");
  return right ? 0 : 1;
}
