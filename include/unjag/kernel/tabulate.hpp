// A function of each index, in loops of a fixed length that -O2 vectorises.
#pragma once

#include <cstddef>

#include "dispatch.hpp"

namespace unjag::detail::kernel {
inline namespace UNJAG_DETAIL_BUILD {

struct tabulate_loop {
  static constexpr std::size_t block = 16;

  template <class Vectors, class Out, class Value>
  UNJAG_INLINE static void run(Out* out, std::size_t count, Value value) {
    for (std::size_t done = 0; done < count; done += block) {
      const std::size_t first = smaller(done, count - block);
      UNJAG_NO_ALIASING
      for (std::size_t i = 0; i < block; ++i) out[first + i] = value(first + i);
    }
  }
};

/// `out[i] = value(i)`. It may call `value` twice for an index, and `value` must not read `out`.
template <path Path = path::UNJAG_KERNEL, class Out, class Value>
UNJAG_INLINE void tabulate(Out* out, std::size_t count, const Value& value) {
  if constexpr (for_speed) {
    if (count >= tabulate_loop::block) return dispatch<Path, tabulate_loop>(chosen_path<Path>(), out, count, value);
  }
  for (std::size_t i = 0; i < count; ++i) out[i] = value(i);
}

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail::kernel
