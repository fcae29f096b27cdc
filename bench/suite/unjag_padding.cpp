// The main job. This file is compiled once as users would, and once for each forced kernel path.
#include "collating.hpp"

namespace bench {

implementations BENCH_FUNCTION() {
  const auto pad = [](const sample& data) {
    return collating<ids_and_mask>(data, [rows = table_of(data)](picks picked) { return rows.take(picked); });
  };
  return {{job::pad, BENCH_NAME, pad}};
}

}  // namespace bench
