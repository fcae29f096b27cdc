// Who takes part. Sources that are compiled more than once get their function's name from the build.
#pragma once

#include "runner.hpp"

namespace bench {

implementations hand_o2();
implementations hand_native();
implementations common_practice();

implementations unjag_automatic();
implementations unjag_avx2();
implementations unjag_portable();
implementations unjag_variants();
implementations unjag_sequences();
implementations unjag_scale();

/// The peers that `bench/peers/serve.py` offers on the other end of a socket.
implementations python_peers(int socket);

/// What `bench/peers/libtorch.cpp` exports. It is loaded at run time, so that no build needs libtorch.
extern "C" void add_libtorch(implementations& all);

}  // namespace bench
