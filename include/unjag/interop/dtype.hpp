// Checks on element types, for consumers that learn them at run time.
#pragma once

#include <cstddef>
#include <utility>

#include "../core/dtype.hpp"
#include "../core/error.hpp"
#include "../schema/name.hpp"

namespace unjag {

namespace detail {

template <class T>
constexpr dtype checked_dtype() {
  static_assert(about<(dtype_of<T> == dtype::opaque || facts_of(dtype_of<T>).bytes == sizeof(T)), T>,
                "unjag: dtype_of states a type of another size");
  return dtype_of<T>;
}

/// An error's reason is static text, so there is one for each type that is found in place of `expected`.
struct type_reasons {
  char given[dtypes.size()][48] = {};

  constexpr explicit type_reasons(dtype expected) {
    for (std::size_t actual = 0; actual < dtypes.size(); ++actual) {
      const char* const parts[] = {"the elements are ", dtypes[actual].name.data(), ", not ",
                                   facts_of(expected).name.data()};
      char* next = given[actual];
      for (const char* part : parts) {
        while (*part != 0) *next++ = *part++;
      }
    }
  }
};

template <dtype... Expected>
inline constexpr type_reasons reasons_for[] = {type_reasons(Expected)...};

constexpr error type_fault(const type_reasons& reasons, dtype expected, dtype actual) {
  const auto given = static_cast<std::size_t>(actual);
  return fault(errc::wrong_type, reasons.given[given], static_cast<std::size_t>(expected), given);
}

/// For a type that is known only at run time. It needs every pair, which takes far longer to compile.
template <std::size_t Count = dtypes.size()>
constexpr error type_fault(dtype expected, dtype actual) {
  return [&]<std::size_t... Each>(std::index_sequence<Each...>) {
    return type_fault(reasons_for<static_cast<dtype>(Each)...>[static_cast<std::size_t>(expected)], expected, actual);
  }(std::make_index_sequence<Count>{});
}

}  // namespace detail
}  // namespace unjag
