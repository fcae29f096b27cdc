// Linked with the objects of module.cpp in each order. Every one must fail in its own way, whichever came first.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <exception>

#include "../../docs/examples/expect.hpp"
#include "module.hpp"

namespace {

using collate_function = batch (*)(const id_rows&);

const id_rows good{{1, 2, 3}, std::vector<std::int32_t>(37, 4)};
const id_rows too_long{std::vector<std::int32_t>(41)};

bool works(collate_function function) {
  const batch made = function(good);
  return made[col::ids](0, 2) == 3 && std::ranges::count(made[col::ids], 4) == 37 &&
         std::ranges::count(made[col::mask], 1) == 40;
}

bool throws(collate_function function) {
  try {
    function(too_long);
  } catch (const uj::exception& thrown) {
    return thrown.error().code == uj::errc::too_long;
  }
  return false;
}

}  // namespace

int main() {
  expect(works(collate_ordinary) && throws(collate_ordinary));
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) expect(works(collate_with_avx2) && throws(collate_with_avx2));
#endif

  expect(works(collate_without_exceptions));
  // Only a direct abort passes: an exception that nothing catches would abort too, by way of terminate.
  std::set_terminate([] { std::_Exit(EXIT_FAILURE); });
  std::signal(SIGABRT, [](int /*signal*/) { std::_Exit(EXIT_SUCCESS); });
  collate_without_exceptions(too_long);
  return EXIT_FAILURE;
}
