// The built-in formulas are constexpr functions of plain data, so a device kernel can call them.
#include <cstdint>
#include <cstdio>
#include <span>
#include <unjag/serving.hpp>

namespace uj = unjag;

constexpr uj::field<"ids", uj::ragged<std::int32_t>> ids;
constexpr uj::field<"blocks", uj::ragged<std::int32_t>> blocks;

struct cell {
  std::int64_t mask, position, label, slot;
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

bool is_second(const cell& one) { return one.mask == 1 && one.position == 4 && one.label == 101 && one.slot == 8; }

int main() {
  const auto mask = uj::mask(uj::named<"a">, ids).formula;
  const auto position = uj::positions(uj::named<"b">, ids).formula;
  const auto label = uj::causal_labels(uj::named<"c">, ids).formula;
  const auto slot = uj::slot_mapping(uj::named<"d">, ids, blocks, {.block_size = 4}).formula;
  if (!is_second(cell_at(1, mask, position, label, slot))) return 1;

  cell* cells = nullptr;
  if (cudaMallocManaged(&cells, 2 * sizeof(cell)) != cudaSuccess) return std::puts("skipped: there is no GPU") < 0;
  write_cells<<<1, 2>>>(cells, mask, position, label, slot);
  return cudaDeviceSynchronize() == cudaSuccess && is_second(cells[1]) ? 0 : 1;
}
