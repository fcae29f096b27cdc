#include <unjag/unjag.hpp>

#include <vector>

static_assert(UNJAG_VERSION_MAJOR > 0 || UNJAG_VERSION_MINOR > 0);

int main() {
  auto batch = unjag::pad(std::vector<std::vector<int>>{{1, 2}, {3}}, {.value = 0});
  return batch.shape()[1] == 2 && batch(1, 1) == 0 ? 0 : 1;
}
