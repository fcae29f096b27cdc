#include "operations.hpp"

namespace {

struct table {
  static constexpr const char* name = "table";
  static void read(trial& run, auto next) {
    const sample data(run);
    run.model = data.model;
    next(run, data.table().with_epoch(++run.epoch));
  }
};

/// The second chunk, whose rows aren't numbered from 0.
struct streamed {
  static constexpr const char* name = "stream";
  static void read(trial& run, auto next) {
    sample data(run);
    const std::size_t count = data.lines.size();
    data.lines.insert(data.lines.begin(), count, {});
    run.model = plain::renumbered(data.model, count);
    op::read_chunk(
        run,
        uj::stream(data.lines, {.portion_rows = count}, col::ids = &sample::line::ids, col::tags = &sample::line::tags),
        1, next);
  }
};

}  // namespace

// What is known of these rows at compile time picks special paths, so all outputs are read from them directly.
steps from_tables() {
  using namespace op;
  using with_all_outputs = each_of<take, op::truncate, join, pack, chunk>;
  using others = each_of<keep_ends, windows, flat_map>;
  return together(with_all_outputs::after<table, finish_with_all_outputs>(), others::after<table>(),
                  with_all_outputs::after<streamed, finish_with_all_outputs>(), others::after<streamed>());
}
