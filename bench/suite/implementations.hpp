// Who takes part.
#pragma once

#include <string_view>

#include "runner.hpp"

namespace bench {

/// What the sources of one build have enrolled. meson.build names the builds.
implementations& built_as(std::string_view build);

/// Each source ends with one of these, so that linking it is all that it takes to be measured.
struct enrolment {
  enrolment(std::string_view build, std::initializer_list<implementation> entries);
};

/// The peers that `bench/peers/serve.py` offers on the other end of a socket.
implementations python_peers(int socket);

/// What `bench/peers/libtorch.cpp` exports. It is loaded at run time, so that no build needs libtorch.
extern "C" void add_libtorch(implementations& all);

}  // namespace bench
