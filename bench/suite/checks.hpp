#pragma once

#include "runner.hpp"

namespace bench {

/// Whether `got` is a right answer for one batch. Where there is only one right answer, it must equal `reference()`.
bool is_right(job task, const sample& data, picks picked, const outputs& got,
              const std::function<outputs()>& reference);

}  // namespace bench
