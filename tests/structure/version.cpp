// The version macros agree with meson.build. compiler.py also takes this file's compile command as its model.
#include <unjag/core/version.hpp>

#include <cstdio>
#include <string>

int main() {
  const auto macros = std::to_string(UNJAG_VERSION_MAJOR) + '.' + std::to_string(UNJAG_VERSION_MINOR) + '.' +
                      std::to_string(UNJAG_VERSION_PATCH);
  std::printf("version.hpp has %s, meson.build has %s\n", macros.c_str(), MESON_VERSION);
  return macros == MESON_VERSION ? 0 : 1;
}
