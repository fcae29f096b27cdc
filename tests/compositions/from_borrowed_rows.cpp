#include "operations.hpp"

namespace {

struct borrowed {
  static constexpr const char* name = "borrow";
  static void read(trial& run, auto next) {
    const sample data(run);
    run.model = data.model;
    next(run, uj::borrow(data.lines, col::ids = &sample::line::ids, col::tags = &sample::line::tags));
  }
};

}  // namespace

steps from_borrowed_rows() { return op::views::after<borrowed>(); }
