// Reads a batch without compiling the library.
#include "observe.hpp"

int main() {
  const int nearby[] = {4, 5, 6};
  const agent agents[] = {{0.5F, nearby}, {1, {}}};

  const auto tensors = observe(agents);
  const auto seen = unjag::find_tensor(tensors, "seen").view<int, 2>();
  return seen.shape()[1] == 3 && seen(0, 2) == 6 && seen(1, 0) == 0 ? 0 : 1;
}
