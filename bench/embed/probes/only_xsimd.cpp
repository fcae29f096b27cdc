// The yardstick for compile time.
#include <xsimd/xsimd.hpp>
