// Each operation draws its options, applies itself to the model and to `rows`, and calls `next` with the result.
#pragma once

#include <span>
#include <unjag/serving.hpp>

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
    run.may_be_copied = true;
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

/// The rows that have one of the source rows of `train`. No sequence may have tokens among the others too.
plain::rows train_side(trial& run, const list& train);

struct split {
  static constexpr const char* name = "split";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::split_options options{.seed = run.roll(0, 99)};
    const auto sides = uj::try_split(rows, options);
    run.ended = !sides;  // all rows may be linked, or `concat` may have numbered linked ones apart
    if (run.ended) return run.expect(run.may_be_split || run.may_be_copied, message_of(sides));
    run.model = run.may_be_split ? train_side(run, source_rows_of(sides->train))
                                 : plain::take(run.model, labels_of(uj::split(numbered(rows.size()), options).train));
    next(run, sides->train);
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
    const auto cut = uj::truncate(rows, col::ids, options);
    if (run.goes_on(plain::truncate(run.model, options), message_of(cut.validate()))) next(run, cut);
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

inline uj::window_options draw_windows(trial& run) {
  run.may_be_split = true;
  return {run.length(3), run.roll(0, 2), run.roll.side()};
}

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
    const auto made = uj::join(rows, col::ids, wrapping, options);
    if (run.goes_on(plain::join(run.model, options), message_of(made.validate()))) next(run, made);
  }
};

struct joined_windows {
  static constexpr const char* name = "windows(pattern)";
  static void apply(trial& run, const auto& rows, auto next) {
    uj::window_options options = draw_windows(run);
    const std::size_t with_specials = *options.max_length + 2;
    const auto model = plain::join(plain::windows(run.model, options), {with_specials});
    options.max_length = with_specials;
    const auto made = uj::windows(rows, col::ids, wrapping, options);
    if (run.goes_on(model, message_of(made.validate()))) next(run, made);
  }
};

inline uj::pack_options draw_packs(trial& run) {
  run.may_be_split = true;
  return {run.length() + run.length(), static_cast<uj::packing>(run.roll(0, 2)),
          run.roll(0, 2) == 0 ? uj::too_long::cut : uj::too_long::split};
}

struct pack {
  static constexpr const char* name = "pack";
  static void apply(trial& run, const auto& rows, auto next) {
    const uj::pack_options options = draw_packs(run);
    const auto packs = uj::try_pack(rows, col::ids, options);
    if (run.goes_on(plain::pack(run.model, options), message_of(packs))) next(run, *packs);
  }
};

// Feeding a decoder

bool has_empty_row(const plain::rows& model);

struct chunk {
  static constexpr const char* name = "chunk";
  static void apply(trial& run, const auto& rows, auto next) {
    run.ended = run.model.empty() || has_empty_row(run.model);
    if (run.ended) return;
    const std::size_t cells = run.length() + run.length();
    const std::size_t fed = run.roll.size(0, static_cast<int>((plain::count_tokens(run.model) - 1) / cells));
    run.model = plain::chunk(run.model, fed * cells, cells);
    uj::prefill_cursor cursor(rows, col::ids, {.cells = cells});
    for (std::size_t i = 0; i < fed; ++i, cursor.commit()) (void)cursor.chunk();
    next(run, cursor.chunk());
  }
};

inline constexpr uj::field<"done", uj::scalar<std::size_t>> done;
inline constexpr uj::field<"now", uj::scalar<std::size_t>> now;

inline auto with_counts(const copied_rows& rows, const plain::numbers& fed, const plain::numbers& feeding) {
  return rows.map([&](const auto& row) { return uj::record{done = fed[row.index()], now = feeding[row.index()]}; });
}

/// Feeds each row in three steps, of which the first and the last may be empty, and goes on with the second.
struct resume {
  static constexpr const char* name = "resume";
  static void apply(trial& run, const copied_rows& rows, auto next) {
    const plain::rows whole = run.model;
    plain::numbers zeros(rows.size()), firsts, counts, ends, rests;
    for (plain::row& one : run.model) {
      const int length = static_cast<int>(one.length());
      firsts.push_back(run.roll.size(0, std::max(length - 1, 0)));
      counts.push_back(run.roll.size(std::min(length, 1), length - static_cast<int>(firsts.back())));
      ends.push_back(firsts.back() + counts.back());
      rests.push_back(one.length() - ends.back());
      if (length != 0) one = plain::chunk({one}, firsts.back(), counts.back()).at(0);
    }
    const auto feed = [&](const plain::numbers& from, const plain::numbers& count) {
      return uj::resume(with_counts(rows, from, count), col::ids, done, now).drop(done, now);
    };
    std::vector<decltype(out::tokens)::batch_type> fed;
    for (const auto& one : {feed(ends, rests), feed(zeros, firsts), feed(firsts, counts)})
      fed.push_back(out::tokens(one));
    compare_steps(run, whole, fed);
    next(run, feed(firsts, counts));
  }
};

/// Feeds each row after a cache, and then once more after itself.
struct after_cache {
  static constexpr const char* name = "after_cache";
  static void apply(trial& run, const copied_rows& rows, auto next) {
    const std::size_t count = has_empty_row(run.model) ? 0 : run.roll.size(0, 5);
    const plain::numbers cached(rows.size(), count);
    const auto feed = [&](const plain::numbers& held) {
      return uj::after_cache(with_counts(rows, held, held), col::ids, done).drop(done, now);
    };
    if (!run.may_be_split) {
      plain::numbers later;
      for (const plain::row& one : run.model) later.push_back(count + one.length());
      std::vector<decltype(out::tokens)::batch_type> fed;
      for (const auto& one : {feed(later), feed(cached)}) fed.push_back(out::tokens(one));
      compare_steps(run, plain::said_twice(run.model), fed);
    }
    run.model = plain::after_cache(run.model, count);
    next(run, feed(cached));
  }
};

// Making columns

/// What a function makes of a row: nothing, or one or two rows of the same or of other lengths.
std::vector<plain::values> variants(const plain::values& row, int how);
std::optional<plain::rows> make_variants(const plain::rows& model, int how);
/// The model numbers a chunk's new tokens from its first, which an empty one lacks, and a special token doesn't say.
bool has_unknown_origins(const plain::rows& model);

/// Replaces only the tokens, so the tags must keep their structure beside them.
struct map {
  static constexpr const char* name = "map";
  static void apply(trial& run, const auto& rows, auto next) {
    run.model = make_variants(run.model, 0).value();
    next(run, rows.map([](const auto& row) { return uj::record{col::ids = values_of(row[col::ids])}; }));
  }
};

struct flat_map {
  static constexpr const char* name = "flat_map";
  static void apply(trial& run, const auto& rows, auto next) {
    const int how = run.roll(0, 3);
    run.may_be_copied = true;
    const bool unknown = how > 1 && has_unknown_origins(run.model);
    const auto made = rows.try_flat_map(uj::schema<col::ids, col::tags>{}, [&](const auto& row, auto add) {
      const auto ids = variants(values_of(row[col::ids]), how);
      const auto tags = variants(values_of(row[col::tags]), how);
      for (std::size_t i = 0; i < ids.size(); ++i) add(uj::record{col::ids = ids[i], col::tags = tags[i]});
    });
    if (!run.goes_on(make_variants(run.model, how), message_of(made))) return;
    run.ended = unknown || (how > 1 && has_unknown_origins(run.model));
    if (!run.ended) next(run, *made);
  }
};

struct flat_map_datasets {
  static constexpr const char* name = "flat_map(datasets)";
  static void apply(trial& run, const auto& rows, auto next) {
    const plain::numbers twice{0, 0};
    run.may_be_copied = true;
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
    const auto made = rows.try_map_batches(
        run.roll(1, 3), [&](const auto& some) { return uj::join(some, col::ids, wrapping, options); });
    if (run.goes_on(plain::join(run.model, options), message_of(made))) next(run, *made);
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
    read_chunk(run, uj::stream(rows, {.portion_rows = count}), number, next);
  }
};

/// By rank, and then by worker.
struct shards {
  static constexpr const char* name = "stream(rows).shard.shard";
  static void apply(trial& run, const auto& rows, auto next) {
    const std::size_t ranks = run.roll.size(1, 2);
    const std::size_t rank = run.roll.size(1, static_cast<int>(ranks)) - 1;
    const std::size_t worker = run.roll.size(0, 1);
    plain::numbers dealt;
    for (std::size_t row = rank + ranks * worker; row < rows.size(); row += ranks * 2) dealt.push_back(row);
    run.ended = dealt.empty();
    if (run.ended) return;
    run.model = plain::take(plain::renumbered(run.model), dealt);
    read_chunk(run, uj::stream(rows, {.portion_rows = rows.size()}).shard(rank, ranks).shard(worker, 2), 0, next);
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
