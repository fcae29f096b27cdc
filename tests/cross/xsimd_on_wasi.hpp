// Included first in every file of the wasm32 target. xsimd turns its WebAssembly vectors on only for Emscripten,
// though they need nothing from it, so the tests would otherwise run the scalar path.
#pragma once

#define __EMSCRIPTEN__ 1
#include <xsimd/config/xsimd_config.hpp>
#undef __EMSCRIPTEN__

static_assert(XSIMD_WITH_WASM, "the wasm32 target needs xsimd 13 or later");
