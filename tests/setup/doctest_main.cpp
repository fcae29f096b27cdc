#include <ostream>

#ifdef _LIBCPP_HAS_NO_FILESYSTEM
// Debian's libc++ for WebAssembly declares file streams but leaves them out. doctest needs one only for `--out`.
template <>
class std::basic_fstream<char> : public std::ostream {
 public:
  basic_fstream() : std::ostream(nullptr) {}
  void open(const char*, openmode) {}
  bool is_open() const { return false; }
  void close() {}
};
#endif

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
