// The yardstick for compile time.
#include <xsimd/xsimd.hpp>

#if defined(WITH_INTRINSICS) && defined(__x86_64__)
#include <immintrin.h>
#endif
