// The tokens of a lazy range, which a table of runs can't point to. They are made straight into their cells.
#pragma once

#include <cstddef>

#include "../../source/opaque.hpp"
#include "../output.hpp"

namespace unjag::detail {

/// Calls `visit(line, cell, elements)` for each token.
template <class F, class Job, class Visit>
UNJAG_INLINE void for_each_lazy_token(const Job& job, Visit visit) {
  const auto column = job.column(F{});
  job.for_each_segment(F{}, [&](const piece& part, const place& at) {
    for_each_stretch<typename F::kind>(column[at.line], part.length,
                                       [&](std::size_t token, const element_of<F>* elements, std::size_t /*one*/) {
                                         visit(at.line, at.cell + token, elements);
                                       });
  });
}

template <class T, class F, class Job>
status validate_lazy([[maybe_unused]] const Job& job) {
  status outcome;
  if constexpr (!widens_to<element_of<F>, T>) {
    for_each_lazy_token<F>(job, [&](std::size_t line, std::size_t /*cell*/, const element_of<F>* elements) {
      if (outcome) outcome = validate_elements<T>(elements, F::kind::item::stride).at(F::name, job.source_row(line));
    });
  }
  return outcome;
}

template <class F, class Job, class T>
UNJAG_FLATTEN void write_lazy(const Job& job, T* out) {
  constexpr std::size_t stride = F::kind::item::stride;
  for_each_lazy_token<F>(job, [out](std::size_t /*line*/, std::size_t cell, const element_of<F>* elements) {
    UNJAG_UNROLL
    for (std::size_t i = 0; i < stride; ++i) out[cell * stride + i] = cast_to<T>(elements[i]);
  });
}

}  // namespace unjag::detail
