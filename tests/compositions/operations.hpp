// Each operation draws its options, applies itself to the model and to `rows`, and calls `next` with the result.
#pragma once

#include <span>

#include "outputs.hpp"

namespace op {

/// Most rows, in random order; with `twice`, some of them twice.
plain::numbers draw_rows(trial& run, bool twice);
/// A table whose labels count its rows, to find out the order that a seed gives.
uj::table<col::label> numbered(std::size_t count);
plain::numbers labels_of(const uj::table<col::label>& rows);

inline plain::values values_of(std::span<const std::int32_t> row) { return {row.begin(), row.end()}; }

// Choosing rows

struct take {
  static constexpr const char* name = "take";
  static void apply(trial& run, const auto& rows, auto next) {
    const plain::numbers chosen = draw_rows(run, true);
    run.model = plain::take(run.model, chosen);
    next(run, rows.take(chosen));
  }
};

struct take_span {
  static constexpr const char* name = "take(span)";
  static void apply(trial& run, const auto& rows, auto next) {
    const plain::numbers chosen = draw_rows(run, false);
    run.model = plain::take(run.model, chosen);
    next(run, rows.take(std::span(chosen)));
  }
};

struct slice {
  static constexpr const char* name = "slice";
  static void apply(trial& run, const auto& rows, auto next) {
    const std::size_t first = run.roll.size(0, 1);
    const std::size_t count = run.roll.size(run.rows / 2, run.rows);
    run.model = plain::slice(run.model, first, count);
    next(run, rows.slice(first, count));
  }
};

struct filter {
  static constexpr const char* name = "filter";
  static void apply(trial& run, const auto& rows, auto next) {
    std::erase_if(run.model, [](const plain::row& one) { return one.length() % 4 == 1; });
    next(run, rows.filter([](const auto& row) { return row[col::ids].size() % 4 != 1; }));
  }
};

struct drop_longer {
  static constexpr const char* name = "drop_longer";
  static void apply(trial& run, const auto& rows, auto next) {
    const std::size_t most = run.length(4);
    std::erase_if(run.model, [&](const plain::row& one) { return one.length() > most; });
    next(run, uj::drop_longer(rows, col::ids, most));
  }
};

struct sort {
  static constexpr const char* name = "sort";
  static void apply(trial& run, const auto& rows, auto next) {
    plain::numbers order = labels_of(numbered(run.model.size()));
    std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(run.model[row].length(), row); });
    run.model = plain::take(run.model, order);
    next(run, uj::sort(rows, [](const auto& row) { return row.length(col::ids); }));
  }
};

struct shuffle {
  static constexpr const char* name = "shuffle";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::shuffle_options options{.seed = run.roll(0, 99), .epoch = ++run.epoch};
    run.model = plain::take(run.model, labels_of(uj::shuffle(numbered(rows.size()), options)));
    next(run, uj::shuffle(rows, options));
  }
};

struct split {
  static constexpr const char* name = "split";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::split_options options{.seed = run.roll(0, 99)};
    run.model = plain::take(run.model, labels_of(uj::split(numbered(rows.size()), options).train));
    next(run, uj::split(rows, options).train);
  }
};

struct renumbered {
  static constexpr const char* name = "renumbered";
  static void apply(trial& run, const auto& rows, auto next) {
    run.model = plain::renumbered(run.model);
    next(run, rows.renumbered());
  }
};

// Fitting a length

struct truncate {
  static constexpr const char* name = "truncate";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::truncate_options options{run.length(), run.roll.side()};
    run.model = plain::truncate(run.model, options);
    next(run, uj::truncate(rows, col::ids, options));
  }
};

struct keep_ends {
  static constexpr const char* name = "keep_ends";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::truncate_options options{run.length(4), run.roll.side()};
    const uj::keep_ends ends{run.roll(0, 2), run.roll(0, 2)};
    run.model = plain::truncate(run.model, options, ends);
    next(run, uj::truncate(rows, col::ids, options, ends));
  }
};

inline uj::window_options draw_windows(trial& run) { return {run.length(3), run.roll(0, 2), run.roll.side()}; }

struct windows {
  static constexpr const char* name = "windows";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::window_options options = draw_windows(run);
    run.model = plain::windows(run.model, options);
    next(run, uj::windows(rows, col::ids, options));
  }
};

inline constexpr uj::pattern wrapping{plain::cls, col::ids, uj::special{plain::sep, 1}};

struct join {
  static constexpr const char* name = "join";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::join_options options{2 * run.length() + 2, uj::longest_first, run.roll.side()};
    run.model = plain::join(run.model, options);
    next(run, uj::join(rows, col::ids, wrapping, options));
  }
};

struct joined_windows {
  static constexpr const char* name = "windows(pattern)";
  static void apply(trial& run, const auto& rows, auto next) {
    uj::window_options options = draw_windows(run);
    const std::size_t with_specials = *options.max_length + 2;
    run.model = plain::join(plain::windows(run.model, options), {with_specials});
    options.max_length = with_specials;
    next(run, uj::windows(rows, col::ids, wrapping, options));
  }
};

inline uj::pack_options draw_packs(trial& run) {
  return {run.length() + run.length(), static_cast<uj::packing>(run.roll(0, 2)),
          run.roll(0, 2) == 0 ? uj::too_long::cut : uj::too_long::split};
}

struct pack {
  static constexpr const char* name = "pack";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::pack_options options = draw_packs(run);
    run.model = plain::pack(run.model, options);
    next(run, uj::pack(rows, col::ids, options));
  }
};

struct chunk {
  static constexpr const char* name = "chunk";
  static void apply(trial& run, const auto& rows, auto next) {
    run.ended = run.model.empty() || std::ranges::count(run.model, 0U, &plain::row::length) != 0;
    if (run.ended) return;
    const std::size_t cells = run.length() + run.length();
    const std::size_t fed = run.roll.size(0, static_cast<int>((plain::count_tokens(run.model) - 1) / cells));
    run.model = plain::chunk(run.model, fed * cells, cells);
    uj::prefill_cursor cursor(rows, col::ids, {.cells = cells});
    for (std::size_t i = 0; i < fed; ++i, cursor.commit()) (void)cursor.chunk();
    next(run, cursor.chunk());
  }
};

// Making columns

/// What a function makes of a row: nothing, or one or two rows of the same or of other lengths.
std::vector<plain::values> variants(const plain::values& row, int how);
/// False if that would merge the documents of a pack.
bool make_variants(trial& run, int how);

/// Replaces only the tokens, so the tags must keep their structure beside them.
struct map {
  static constexpr const char* name = "map";
  static void apply(trial& run, const auto& rows, auto next) {
    make_variants(run, 0);
    next(run, rows.map([](const auto& row) { return uj::record{col::ids = values_of(row[col::ids])}; }));
  }
};

struct flat_map {
  static constexpr const char* name = "flat_map";
  static void apply(trial& run, const auto& rows, auto next) {
    const int how = run.roll(0, 3);
    run.ended = !make_variants(run, how);
    const auto made = rows.try_flat_map(uj::schema<col::ids, col::tags>{}, [&](const auto& row, auto add) {
      const auto ids = variants(values_of(row[col::ids]), how);
      const auto tags = variants(values_of(row[col::tags]), how);
      for (std::size_t i = 0; i < ids.size(); ++i) add(uj::record{col::ids = ids[i], col::tags = tags[i]});
    });
    run.expect(code_of(made) == (run.ended ? uj::errc::misaligned : uj::errc{}), message_of(made));
    if (made && !run.ended) next(run, *made);
  }
};

struct flat_map_datasets {
  static constexpr const char* name = "flat_map(datasets)";
  static void apply(trial& run, const auto& rows, auto next) {
    const plain::numbers twice{0, 0};
    plain::rows made;
    for (const plain::row& one : run.model) {
      for (std::size_t i = 0; i < twice.size(); ++i) made.push_back(plain::copy(plain::detached(one), i));
    }
    run.model = made;
    next(run, rows.flat_map([&](const auto& row) { return uj::concat(row).take(std::span(twice)); }));
  }
};

struct map_batches {
  static constexpr const char* name = "map_batches";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::join_options options{2 * run.length() + 2, uj::longest_first, run.roll.side()};
    run.model = plain::join(run.model, options);
    next(run, rows.map_batches(run.roll(1, 3),
                               [&](const auto& some) { return uj::join(some, col::ids, wrapping, options); }));
  }
};

// Copying rows

/// Rows of another source, which may be packs.
std::pair<copied_rows, plain::rows> draw_others(trial& run);

struct concat {
  static constexpr const char* name = "concat";
  static void apply(trial& run, const auto& rows, auto next) {
    const auto [others, model] = draw_others(run);
    run.model.insert(run.model.end(), model.begin(), model.end());
    run.model = plain::renumbered(run.model);
    next(run, uj::concat(rows, others));
  }
};

struct pending {
  static constexpr const char* name = "pending_batch";
  static void apply(trial& run, const auto& rows, auto next) {
    uj::pending_batch waiting(uj::collator{uj::flat(col::ids), uj::flat(col::tags)}, {.max_rows = 1 << 20});
    for (int batches = run.roll(1, 2); batches != 0; --batches) {
      waiting.clear();
      run.expect(waiting.add(rows), "add");
    }
    run.model = plain::renumbered(run.model);
    next(run, waiting.rows());
  }
};

/// Goes on with one chunk, if there are enough.
void read_chunk(trial& run, auto chunks, std::size_t number, auto next) {
  for (; number != 0; --number) (void)chunks.try_next().value();
  const auto found = chunks.try_next().value();
  run.expect(found.has_value() != run.model.empty(), "the number of chunks");
  run.ended = !found;
  if (found) next(run, *found);
}

struct stream_rows {
  static constexpr const char* name = "stream(rows)";
  static void apply(trial& run, const auto& rows, auto next) {
    const std::size_t count = run.roll.size(run.rows / 2, run.rows);
    const std::size_t number = count < rows.size() ? run.roll.size(0, 1) : 0;
    run.model = plain::slice(plain::renumbered(run.model), number * count, count);
    read_chunk(run, uj::stream(rows, {.chunk_rows = count}), number, next);
  }
};

/// Two datasets through a shuffle buffer, which puts them into one chunk.
struct stream_datasets {
  static constexpr const char* name = "stream(datasets).shuffle";
  static void apply(trial& run, const copied_rows& rows, auto next) {
    const auto [others, model] = draw_others(run);
    run.model.insert(run.model.end(), model.begin(), model.end());
    const uj::shuffle_options options{.seed = run.roll(0, 99), .epoch = ++run.epoch};
    const auto order = uj::stream(std::vector{numbered(run.model.size())}).shuffle(1 << 20, options).try_next().value();
    if (order) run.model = plain::take(plain::renumbered(run.model), labels_of(*order));
    read_chunk(run, uj::stream(std::vector{rows, others}).shuffle(1 << 20, options), 0, next);
  }
};

/// Applies `Operation`, then `Next`.
template <class Operation, class Next>
struct then {
  void operator()(trial& run, const auto& rows) const {
    run.history += std::string(" ") + Operation::name;
    Operation::apply(run, rows, Next{});
  }
};

template <class... Operations>
struct each_of {
  /// A step for each, which applies it to the rows that `Source::read` gives.
  template <class Source, class Next = finish>
  static steps after() {
    return {step{Source::name, [](trial& run) { Source::read(run, then<Operations, Next>{}); }}...};
  }
};

/// Each wraps a column in a type of its own.
using views = each_of<take, truncate, keep_ends, windows, join, pack, chunk, flat_map>;

/// The result of an operation on the last step's copy, as a source.
template <class Operation>
struct result_of {
  static constexpr const char* name = Operation::name;
  static void read(trial& run, auto next) { then<Operation, decltype(next)>{}(run, copied_rows(run.copy)); }
};

}  // namespace op

template <class... Steps>
steps together(steps all, const Steps&... more) {
  (all.insert(all.end(), more.begin(), more.end()), ...);
  return all;
}
