// Structs that are larger than their elements, where reading only those would lose or misplace something.
#include <bitset>
#include <optional>
#include <unjag/unjag.hpp>

namespace uj = unjag;

struct alignas(16) vec3 {
  float x, y, z;
};
template <class Last>
struct alignas(16) with_member {
  float x, y, z;
  Last last;
};
struct with_gap {
  float x;
  alignas(8) float y;
  float z;
};
class alignas(16) hidden {
  [[maybe_unused]] float lanes_[4]{};
};
struct id_first {
  int id;
  float x, y, z;
};
struct id_inside {
  float x;
  int id;
  float y, z;
};

template <class Struct>
struct whole : Struct {};
template <class Struct>
struct uj::tensor_traits<whole<Struct>> : uj::plain_struct<float, 3> {};
template <class Struct>
struct prefix : Struct {};
template <class Struct>
struct uj::tensor_traits<prefix<Struct>> : uj::struct_prefix<float, 3> {};

constexpr uj::field<"path", uj::ragged<float, 3>> path;

template <class Struct>
auto borrow_lists() {
  static const std::vector<std::vector<Struct>> paths;
  return uj::borrow(path = paths);
}

void mistakes() {
  borrow_lists<whole<vec3>>();
  borrow_lists<prefix<with_member<int>>>();
  borrow_lists<prefix<hidden>>();
#if CASE == 1
  // error: the rest may not be padding
  borrow_lists<whole<with_member<float>>>();
#elif CASE == 2
  // error: the rest may not be padding
  borrow_lists<whole<with_member<std::optional<bool>>>>();
#elif CASE == 3
  // error: the rest may not be padding
  borrow_lists<whole<with_gap>>();
#elif CASE == 4
  // error: the rest may not be padding
  borrow_lists<whole<hidden>>();
#elif CASE == 5
  // error: must start with members of its element type
  borrow_lists<prefix<id_first>>();
#elif CASE == 6
  // error: must start with members of its element type
  borrow_lists<prefix<id_inside>>();
#elif CASE == 7
  // error: (?=.*wrong type for this field)(?=.*"legal")
  const std::vector<std::bitset<5>> masks;
  (void)uj::borrow(uj::field<"legal", uj::dense<bool, 4>>{} = masks);
#endif
}
