// The headers as clang-cl sees them: with `_MSC_VER`, and without `__GNUC__`. The other libraries come first, since
// they are this system's.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#undef UNJAG_DETAIL_PREFER_XSIMD
#undef __GNUC__
#define _MSC_VER 1940  // NOLINT(*-reserved-identifier, cert-dcl*)
#include <unjag/unjag.hpp>

int main() {
  namespace kernel = unjag::detail::kernel;
  const bool has_avx2 = __builtin_cpu_supports("avx2") != 0;
  const auto padded = unjag::pad<long long>(std::vector<std::vector<int>>{std::vector<int>(20, 7), {1}});
  return (kernel::fastest_path() >= kernel::path::avx2) == has_avx2 && padded(0, 19) == 7 && padded(1, 1) == 0 ? 0 : 1;
}
