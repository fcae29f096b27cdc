#pragma once

#include <type_traits>
#include <unjag/kernel/dispatch.hpp>

/// Calls `visit(path, name)` for each kernel path that this processor has; `path` is an integral constant.
template <class Visit>
void for_each_path(Visit visit) {
  using namespace unjag::detail::kernel;
  visit(std::integral_constant<path, path::scalar>{}, "scalar");
  visit(std::integral_constant<path, path::portable>{}, portable::bytes == 0 ? "portable (no vectors)" : "portable");
#ifdef UNJAG_DETAIL_X86
  if (fastest_path() >= path::avx2) visit(std::integral_constant<path, path::avx2>{}, "avx2");
  if (fastest_path() >= path::avx512) visit(std::integral_constant<path, path::avx512>{}, "avx512");
#endif
}
